// What the kernel tests share: every target, random operands, and comparison with plain loops in double.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "lamina/core/random.hpp"
#include "lamina/kernels/dispatch.hpp"
#include "support/catch.hpp"

namespace kernel_harness {

using lamina::Index;
using Doubles = std::vector<double>;

/// Calls check(T{}) in float on each instruction set of this CPU, then in double.
template <class Check>
void on_every_target(const Check& check) {
  struct Restore {
    lamina::Isa isa = lamina::isa();
    ~Restore() { lamina::set_isa(isa); }
  } const restore;
  for (const lamina::Isa isa : lamina::supported_isas()) {
    INFO("float on " << to_string(isa));
    lamina::set_isa(isa);
    check(float{});
  }
  INFO("double");
  check(double{});
}

/// Values in (-1, 1) that float holds exactly.
inline Doubles draw(lamina::Random& random, Index count) {
  Doubles values(static_cast<std::size_t>(count));
  for (double& value : values) value = static_cast<float>(random.uniform(-1, 1));
  return values;
}

inline Index between(lamina::Random& random, Index low, Index high) { return low + random.below(high - low + 1); }

/// Exactly as long as the values, so that a sanitizer sees any access beyond them.
template <class T>
std::vector<T> as(const Doubles& values) {
  return {values.begin(), values.end()};
}

/// A buffer that shows whether a kernel wrote all of it.
template <class T>
std::vector<T> unwritten(std::size_t count) {
  return std::vector<T>(count, std::numeric_limits<T>::quiet_NaN());
}

/// The largest difference, relative to the largest expected value. A NaN counts as infinite.
template <class T>
double error(const std::vector<T>& found, const Doubles& expected) {
  REQUIRE(found.size() == expected.size());
  double worst = 0;
  double largest = 1e-3;
  for (std::size_t i = 0; i < found.size(); ++i) {
    worst = std::isnan(found[i]) ? HUGE_VAL : std::max(worst, std::abs(double{found[i]} - expected[i]));
    largest = std::max(largest, std::abs(expected[i]));
  }
  return worst / largest;
}

template <class T>
inline constexpr double tolerance = sizeof(T) == 4 ? 1e-5 : 1e-13;

/// Random operands for every step of an epilogue, each present or not.
struct Steps {
  Steps(lamina::Random& random, Index size, Index channels)
      : scale(draw(random, random.below(3) == 0 ? channels : 0)),
        bias(draw(random, random.below(2) * channels)),
        addend(draw(random, random.below(3) == 0 ? size : 0)),
        gate(draw(random, random.below(3) == 0 ? size : 0)),
        rectify(random.below(3) == 0) {}

  Doubles applied_to(Doubles values) const {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!scale.empty()) values[i] *= scale[i % scale.size()];
      if (!bias.empty()) values[i] += bias[i % bias.size()];
      if (!addend.empty()) values[i] += addend[i];
      if ((rectify && values[i] < 0) || (!gate.empty() && gate[i] <= 0)) values[i] = 0;
    }
    return values;
  }

  /// Calls function(epilogue) with the operands in T.
  template <class T, class Function>
  void use(const Function& function) const {
    const std::vector<T> operands[] = {as<T>(scale), as<T>(bias), as<T>(addend), as<T>(gate)};
    const auto data = [&](int i) { return operands[i].empty() ? nullptr : operands[i].data(); };
    function(lamina::kernels::Epilogue<T>{data(0), data(1), data(2), rectify, data(3)});
  }

  Doubles scale;
  Doubles bias;
  Doubles addend;
  Doubles gate;
  bool rectify;
};

}  // namespace kernel_harness
