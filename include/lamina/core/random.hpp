// Seeded random numbers that are the same with every compiler and standard library.
#pragma once

#include <cmath>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <utility>

#include "lamina/core/shape.hpp"

namespace lamina {

/// The SplitMix64 generator. Its whole state is one number, so it is trivial to copy, save and derive streams from.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(seed) {}

  /// Random(state()) goes on exactly as this generator will.
  std::uint64_t state() const { return state_; }

  /// 64 random bits.
  std::uint64_t bits() { return mix(state_ += golden_ratio); }
  /// Uniform in [low, high).
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }
  double normal(double mean = 0, double deviation = 1) {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return mean + deviation * radius * std::cos(2 * std::numbers::pi * uniform());
  }
  /// Uniform among 0, 1, ..., count - 1.
  Index below(Index count) {
    require(count > 0, "cannot draw one of ", count, " choices");
    return static_cast<Index>(bits() % static_cast<std::uint64_t>(count));
  }

  template <class Range>
  void shuffle(Range& items) {
    const auto first = std::begin(items);
    for (Index count = std::end(items) - first; count > 1; --count)
      std::iter_swap(first + count - 1, first + below(count));
  }

  /// An independent generator for each key. This one does not advance.
  Random fork(Index key) const {
    // mix(0) is 0: without the complement, the default seed would be one of its own forks.
    return Random(mix(mix(~state_) + golden_ratio * (static_cast<std::uint64_t>(key) + 1)));
  }

 private:
  static constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

  static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

}  // namespace lamina
