// A test for infinity and NaN that -ffast-math cannot remove.
#pragma once

#include <bit>
#include <cstdint>

namespace lamina {

inline bool is_finite(double value) {
  constexpr std::uint64_t exponent = std::uint64_t{0x7ff} << 52;
  const volatile auto bits = std::bit_cast<std::uint64_t>(value);  // or the optimiser sees through the cast
  return (bits & exponent) != exponent;
}

}  // namespace lamina
