// The mean and deviation of a figure that was measured several times.
#pragma once

#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "common/text.hpp"

namespace examples {

struct Spread {
  explicit Spread(const std::vector<double>& values) : count(values.size()) {
    lamina::require(count > 0, "there is no mean of no values");
    mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count);
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    if (count > 1) deviation = std::sqrt(squares / static_cast<double>(count - 1));
  }

  /// " ± 1.2", or nothing for a single value.
  std::string margin(int decimals = 1) const { return count > 1 ? " ± " + fixed(deviation, decimals) : ""; }
  std::string str(int decimals = 1) const { return fixed(mean, decimals) + margin(decimals); }

  std::size_t count;
  double mean = 0;
  double deviation = 0;  ///< of the sample, with n - 1
};

}  // namespace examples
