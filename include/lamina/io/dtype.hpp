// The element types of safetensors files, and their conversion to the types of tensors.
#pragma once

#include <Eigen/Core>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "lamina/core/finite.hpp"
#include "lamina/core/shape.hpp"

namespace lamina::detail {

static_assert(std::endian::native == std::endian::little, "lamina: files are supported on little-endian machines only");

/// Calls `visit` with a zero of the C++ type that a file's "dtype" stands for.
template <class Visit>
auto visit_dtype(std::string_view dtype, const Visit& visit) {
  if (dtype == "F32") return visit(float{});
  if (dtype == "F64") return visit(double{});
  if (dtype == "F16") return visit(Eigen::half{});
  if (dtype == "BF16") return visit(Eigen::bfloat16{});
  if (dtype == "I64") return visit(std::int64_t{});
  if (dtype == "I32") return visit(std::int32_t{});
  if (dtype == "I16") return visit(std::int16_t{});
  if (dtype == "I8") return visit(std::int8_t{});
  if (dtype == "U64") return visit(std::uint64_t{});
  if (dtype == "U32") return visit(std::uint32_t{});
  if (dtype == "U16") return visit(std::uint16_t{});
  if (dtype == "U8" || dtype == "BOOL") return visit(std::uint8_t{});
  fail("expected the type F16, BF16, F32, F64, I8 to I64, U8 to U64 or BOOL, found \"", dtype.substr(0, 20), "\"");
}

inline Index dtype_size(std::string_view dtype) {
  return visit_dtype(dtype, [](auto element) { return Index{sizeof(element)}; });
}

template <class T>
std::string dtype_of() {
  static_assert(sizeof(T) <= 8, "lamina: safetensors has no such element type");
  if constexpr (std::same_as<T, bool>) return "BOOL";
  return text(std::is_floating_point_v<T> ? "F" : std::is_signed_v<T> ? "I" : "U", 8 * sizeof(T));
}

/// Rounds to a floating-point type, and throws unless an integer type can hold the value exactly.
template <class T, class Element>
T convert_element(Element element) {
  if constexpr (std::is_class_v<Element>) {
    return convert_element<T>(static_cast<float>(element));
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(element);
  } else {
    using Limits = std::numeric_limits<T>;
    bool fits = false;
    if constexpr (std::is_integral_v<Element>) {
      fits = std::cmp_greater_equal(element, +Limits::min()) && std::cmp_less_equal(element, +Limits::max());
    } else {
      const double real = element;
      fits = is_finite(real) && real == std::floor(real) && real >= static_cast<double>(Limits::min()) &&
             real < std::ldexp(1.0, Limits::digits);
    }
    require(fits, "expected whole numbers from ", +Limits::min(), " to ", +Limits::max(), ", found ", +element);
    return static_cast<T>(element);
  }
}

/// Converts `count` elements that lie at any alignment.
template <class T>
void convert_elements(std::string_view dtype, const char* bytes, Index count, T* out) {
  visit_dtype(dtype, [=](auto element) {
    for (Index i = 0; i < count; ++i) {
      std::memcpy(static_cast<void*>(&element), bytes + i * Index{sizeof(element)}, sizeof(element));
      out[i] = convert_element<T>(element);
    }
  });
}

}  // namespace lamina::detail
