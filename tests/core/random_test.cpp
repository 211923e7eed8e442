#include "lamina/core/random.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "support/catch.hpp"

namespace random_test {

using namespace lamina;

constexpr int draws = 30000;

/// The Kolmogorov-Smirnov statistic of the draws against a distribution function. Above 1.95 has probability 0.001.
template <class Draw, class Distribution>
double misfit(Draw draw, Distribution distribution) {
  std::vector<double> values(draws);
  std::generate(values.begin(), values.end(), draw);
  std::ranges::sort(values);
  double distance = 0;
  double rank = 0;
  for (const double value : values) distance = std::max(distance, std::abs(distribution(value) - ++rank / draws));
  return distance * std::sqrt(draws);
}

/// Checks that there are so many outcomes, each within four deviations of an equal share.
template <class Draw>
void check_equally_likely(int outcomes, Draw draw) {
  std::map<decltype(draw()), int> counts;
  for (int i = 0; i < draws; ++i) ++counts[draw()];
  CHECK(std::ssize(counts) == outcomes);
  const double share = double{draws} / outcomes;
  for (const auto& entry : counts) CHECK(std::abs(entry.second - share) < 4 * std::sqrt(share));
}

TEST_CASE("Random gives SplitMix64's published sequence", "[core]") {
  Random random(1234567);
  CHECK(random.bits() == 6457827717110365317U);
  CHECK(random.bits() == 3203168211198807973U);
  CHECK(random.bits() == 9817491932198370423U);
}

TEST_CASE("A generator resumes from its state", "[core]") {
  Random random(1);
  random.normal();
  Random resumed(random.state());
  CHECK(resumed.normal() == random.normal());
}

TEST_CASE("uniform and normal follow their distributions", "[core]") {
  Random random(2);
  CHECK(misfit([&] { return random.uniform(-2, 3); }, [](double x) { return (x + 2) / 5; }) < 1.95);
  CHECK(misfit([&] { return random.normal(1, 3); },
               [](double x) { return std::erfc((1 - x) / (3 * std::numbers::sqrt2)) / 2; }) < 1.95);
}

TEST_CASE("below draws each choice equally often", "[core]") {
  Random random(3);
  check_equally_likely(7, [&] { return random.below(7); });
  CHECK(random.below(1) == 0);
  CHECK_THROWS_WITH(random.below(0), "cannot draw one of 0 choices");
}

TEST_CASE("shuffle gives each order equally often", "[core]") {
  Random random(4);
  check_equally_likely(24, [&] {
    std::array items{0, 1, 2, 3};
    random.shuffle(items);
    return items;
  });
  std::vector<int> nothing;
  CHECK_NOTHROW(random.shuffle(nothing));
}

TEST_CASE("Forks are repeatable, leave the parent alone, and share no numbers", "[core]") {
  std::set<std::uint64_t> seen;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const Random parent(seed);
    CHECK(parent.fork(3).bits() == parent.fork(3).bits());
    for (Random stream :
         {parent, parent.fork(0), parent.fork(1), parent.fork(-1), parent.fork(0).fork(1), parent.fork(1).fork(0)}) {
      for (int i = 0; i < 100; ++i) seen.insert(stream.bits());
    }
  }
  CHECK(seen.size() == std::size_t{5} * 6 * 100);
}

}  // namespace random_test
