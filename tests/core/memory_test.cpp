#include "lamina/core/memory.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "lamina/core/random.hpp"
#include "support/catch.hpp"

namespace memory_test {

using namespace lamina;

/// Takes buffers in nested scopes, checks that none overwrites another, and lists where they were.
void compute(Arena& arena, Random& random, int depth, std::vector<const int*>& addresses) {
  const Arena::Scope scope(arena);
  std::vector<std::span<int>> buffers;
  for (Index count = 1 + random.below(4); count > 0; --count) {
    const Index size = random.below(Index{1} << random.below(16));
    buffers.emplace_back(arena.take<int>(size), detail::to_size(size));
    std::fill(buffers.back().begin(), buffers.back().end(), static_cast<int>(buffers.size()) + 10 * depth);
    addresses.push_back(buffers.back().data());
    if (depth > 0) compute(arena, random, depth - 1, addresses);
  }
  int mark = 10 * depth;
  for (const std::span<int> buffer : buffers) {
    REQUIRE(reinterpret_cast<std::uintptr_t>(buffer.data()) % 64 == 0);
    REQUIRE(std::count(buffer.begin(), buffer.end(), ++mark) == std::ssize(buffer));
  }
}

std::vector<const int*> compute(Arena& arena, std::uint64_t seed) {
  Random random(seed);
  std::vector<const int*> addresses;
  compute(arena, random, 2, addresses);
  return addresses;
}

TEST_CASE("A scope gives back what was taken in it, and nothing else", "[core]") {
  Arena arena;
  const float* kept = arena.take<float>(5);
  const float* temporary = nullptr;
  {
    const Arena::Scope scope(arena);
    temporary = arena.take<float>(7);
  }
  CHECK(temporary != kept);
  CHECK(arena.take<float>(3) == temporary);
  arena.reset();
  CHECK(arena.take<float>(2) == kept);
}

TEST_CASE("Buffers are aligned and apart, and after one reset the same computation needs no more memory", "[core]") {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    CAPTURE(seed);
    Arena arena;
    compute(arena, seed);
    arena.reset();
    const Index capacity = arena.capacity();
    const auto addresses = compute(arena, seed);
    CHECK(arena.capacity() == capacity);
    arena.reset();
    CHECK(compute(arena, seed) == addresses);
  }
}

}  // namespace memory_test
