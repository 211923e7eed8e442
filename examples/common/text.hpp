// Numbers as text, and text as HTML.
#pragma once

#include <algorithm>
#include <iomanip>
#include <string>
#include <string_view>

#include "lamina/core/error.hpp"

namespace examples {

using lamina::detail::text;

/// With a fixed count of decimals, and never as "-0.0".
inline std::string fixed(double value, int decimals = 1) {
  const std::string digits = text(std::setiosflags(std::ios::fixed), std::setprecision(decimals), value);
  return digits.front() == '-' && digits.find_first_not_of("-0.") == std::string::npos ? digits.substr(1) : digits;
}

/// A difference, which always shows its sign.
inline std::string with_sign(double value, int decimals = 1) {
  const std::string digits = fixed(value, decimals);
  return digits.front() == '-' ? digits : '+' + digits;
}

/// Rounded to a whole number, with commas between the thousands.
inline std::string grouped(double value) {
  std::string digits = fixed(value, 0);
  const std::size_t sign = digits.front() == '-' ? 1 : 0;
  for (std::size_t end = digits.size(); end > sign + 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

/// The characters in UTF-8 text.
inline std::size_t width_of(std::string_view utf8) {
  return static_cast<std::size_t>(std::count_if(utf8.begin(), utf8.end(), [](char c) { return (c & 0xc0) != 0x80; }));
}

/// Safe as the content of an element or a quoted attribute.
inline std::string escaped(std::string_view plain) {
  constexpr std::string_view special = "&<>\"'";
  std::string html;
  for (const char c : plain)
    html += special.find(c) == std::string_view::npos ? std::string(1, c) : text("&#", +c, ';');
  return html;
}

inline std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string result;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
    unsigned bits = 0;
    for (std::size_t i = 0; i < 3; ++i) bits = bits << 8 | (i < count ? static_cast<unsigned char>(bytes[at + i]) : 0U);
    for (std::size_t i = 0; i < 4; ++i) result += i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return result;
}

}  // namespace examples
