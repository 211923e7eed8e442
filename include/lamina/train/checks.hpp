// The ranges that options of training may have. A NaN or an infinity is in none of them.
#pragma once

#include "lamina/core/error.hpp"
#include "lamina/core/finite.hpp"

namespace lamina::detail {

inline void check_not_negative(const char* name, double value) {
  require(is_finite(value) && value >= 0, name, ": expected a number of at least 0, found ", value);
}
inline void check_positive(const char* name, double value) {
  require(is_finite(value) && value > 0, name, ": expected a number above 0, found ", value);
}
inline void check_fraction(const char* name, double value) {
  require(is_finite(value) && value >= 0 && value < 1, name, ": expected at least 0 and below 1, found ", value);
}
inline void check_probability(const char* name, double value) {
  require(is_finite(value) && value >= 0 && value <= 1, name, ": expected a number from 0 to 1, found ", value);
}

}  // namespace lamina::detail
