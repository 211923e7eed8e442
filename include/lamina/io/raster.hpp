// Raster: an image as a decoder yields it, before scaling, turning and channel conversion.
#pragma once

#include <cstdint>
#include <variant>

#include "lamina/core/tensor.hpp"

namespace lamina::detail {

struct Raster {
  /// Height x width x channels.
  std::variant<Tensor<std::uint8_t>, Tensor<std::uint16_t>> samples;
  /// The sample value that stands for 1.
  Index white = 255;
};

/// Decoders call this before they allocate.
inline void check_image_size(Index height, Index width, Index max_pixels) {
  require(height > 0 && width > 0, "the image has no pixels: it is ", width, " wide and ", height, " high");
  require(width <= max_pixels / height, "the image is ", width, " by ", height, " pixels, and the limit is ",
          max_pixels, " in all (the option max_pixels)");
}

}  // namespace lamina::detail
