// The Netpbm formats PBM, PGM and PPM: as text or binary, with any maximum value up to 65535.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>

#include "lamina/io/raster.hpp"

namespace lamina::detail {

class PnmDecoder {
 public:
  static bool recognizes(std::string_view bytes) {
    return bytes.size() > 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6' &&
           (is_space(bytes[2]) || bytes[2] == '#');
  }

  /// `bytes` must be recognized.
  explicit PnmDecoder(std::string_view bytes) : kind_(bytes[1] - '0'), rest_(bytes.substr(2)) {}

  Raster decode(Index max_pixels) {
    const Index width = number("the width");
    const Index height = number("the height");
    check_image_size(height, width, max_pixels);
    const Shape shape{height, width, kind_ % 3 == 0 ? 3 : 1};
    white_ = is_bitmap() ? 1 : number("the maximum value");
    require(white_ >= 1 && white_ <= 65535, "the maximum value must be from 1 to 65535, found ", white_);

    const Index binary_size = is_bitmap() ? height * divide_up(width, 8) : shape.elements() * (white_ > 255 ? 2 : 1);
    if (!is_text()) end_header(binary_size);
    const Index needed = is_text() ? shape.elements() : binary_size;
    require(std::ssize(rest_) >= needed, "the image is truncated: its pixels need at least ", needed, " bytes, found ",
            rest_.size());

    auto samples = Tensor<std::uint16_t>::uninitialized(shape);
    for (Index at = 0; at < samples.size(); ++at) {
      const Index value = is_text() ? text_sample() : binary_sample(at, width);
      require(value <= white_, "a pixel has the value ", value, ", above the image's maximum of ", white_);
      samples[at] = static_cast<std::uint16_t>(is_bitmap() ? 1 - value : value);  // in a bitmap, 1 is black
    }
    return {std::move(samples), white_};
  }

 private:
  static bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
  bool is_text() const { return kind_ <= 3; }
  bool is_bitmap() const { return kind_ % 3 == 1; }

  void skip_comment() {
    if (rest_.starts_with('#')) rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
  }

  /// Reads a number of at most `digits` digits, after any blanks and comments.
  Index number(const char* meaning, std::size_t digits = std::string_view::npos) {
    for (skip_comment(); !rest_.empty() && is_space(rest_.front()); skip_comment()) rest_.remove_prefix(1);
    require(!rest_.empty(), "the image is truncated: it ends before ", meaning);
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + std::min(digits, rest_.size()), value);
    require(error == std::errc() && value <= INT32_MAX, "the image is damaged: ", meaning,
            " is not a whole number from 0 to ", INT32_MAX);
    rest_.remove_prefix(to_size(end - rest_.data()));
    return static_cast<Index>(value);
  }

  /// One blank ends the header. CR LF counts as one only if the pixels then fit exactly, for LF may be a pixel.
  void end_header(Index pixel_bytes) {
    skip_comment();
    require(!rest_.empty(), "the image is truncated: it ends before its pixels");
    require(is_space(rest_.front()), "the image is damaged: no blank follows its header");
    rest_.remove_prefix(rest_.starts_with("\r\n") && std::ssize(rest_) == pixel_bytes + 2 ? 2 : 1);
  }

  Index text_sample() { return is_bitmap() ? number("a pixel", 1) : number("a pixel"); }

  Index binary_sample(Index at, Index width) const {
    const auto byte = [&](Index position) -> Index { return static_cast<unsigned char>(rest_[to_size(position)]); };
    if (is_bitmap()) return (byte(at / width * divide_up(width, 8) + at % width / 8) >> (7 - at % width % 8)) & 1;
    return white_ > 255 ? byte(2 * at) * 256 + byte(2 * at + 1) : byte(at);
  }

  int kind_;  // the digit after the P
  std::string_view rest_;
  Index white_ = 1;
};

}  // namespace lamina::detail
