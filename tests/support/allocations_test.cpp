// The counter is a replaced operator new, or a hook where a sanitizer has replaced the operator already.
#include "support/allocations.hpp"

#include <atomic>
#include <cstdlib>
#include <new>
#include <vector>

#include "lamina/core/tensor.hpp"
#include "support/catch.hpp"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define LAMINA_SANITIZED
#elifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define LAMINA_SANITIZED
#endif
#endif

namespace allocations_test {

std::atomic<long> count{0};

TEST_CASE("The allocation counter sees containers and tensors", "[support]") {
  static std::vector<int> list;
  static lamina::Tensor<float> tensor;
  CHECK(support::steady_allocations([] { list = std::vector<int>(5); }) == 1);
  CHECK(support::steady_allocations([] { tensor = lamina::Tensor<float>({5}); }) == 1);
  CHECK(support::steady_allocations([] { tensor.fill(1); }) == 0);
}

}  // namespace allocations_test

long support::allocations_so_far() { return allocations_test::count; }

#ifdef LAMINA_SANITIZED

extern "C" void __sanitizer_malloc_hook(const volatile void* /*block*/, std::size_t /*size*/) {
  ++allocations_test::count;
}

#else

// Out of line, or GCC takes the pairing of new with free for a mistake. The other forms call these.
[[gnu::noinline]] void* operator new(std::size_t size, std::align_val_t alignment) {
  ++allocations_test::count;
  void* block = nullptr;
  if (posix_memalign(&block, std::max(static_cast<std::size_t>(alignment), sizeof(void*)), size) != 0) {
    throw std::bad_alloc();
  }
  return block;
}
[[gnu::noinline]] void* operator new(std::size_t size) {
  return operator new(size, std::align_val_t{alignof(std::max_align_t)});
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}

#endif
