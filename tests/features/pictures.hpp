// Grey pictures drawn from a formula, and a loop over the instruction sets.
#pragma once

#include <cmath>

#include "kernels/harness.hpp"
#include "support/tensors.hpp"

namespace pictures {

using namespace lamina;

/// The picture whose pixel (x, y) is value(x, y).
inline Tensor<float> drawn(Index height, Index width, const auto& value) {
  Tensor<float> picture({height, width, 1});
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      picture[y * width + x] = static_cast<float>(value(static_cast<double>(x), static_cast<double>(y)));
    }
  }
  return picture;
}

inline void on_every_isa(const auto& check) {
  kernel_harness::on_every_target([&](auto scalar) {
    if constexpr (sizeof scalar == sizeof(float)) check();
  });
}

}  // namespace pictures
