// Sorts gradients into bins by their direction, on the calling thread.
#pragma once

#include "lamina/kernels/filter.hpp"
#include "lamina/kernels/math.hpp"

#define LAMINA_LEAVES "lamina/kernels/simd/orientations.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// Writes height x bins x width. Bin b stands for the direction 2π b / bins, from x towards y, and each gradient's
/// length is split between the two nearest of at least two bins.
inline void bin_orientations(PlaneSize size, const float* along_x, const float* along_y, Index bins, float* to) {
  dispatch<float>([&](auto target) {
    for (Index y = 0; y < size.height; ++y) {
      const Index row = y * size.width;
      bin_line(target, size.width, along_x + row, along_y + row, bins, to + row * bins);
    }
  });
}

}  // namespace lamina::kernels
