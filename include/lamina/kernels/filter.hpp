// Separable filters on dense planes of one channel. Beyond its edge a plane repeats its outermost pixels.
#pragma once

#include <algorithm>
#include <span>

#include "lamina/kernels/rows.hpp"

namespace lamina::kernels {

struct PlaneSize {
  Index height = 0;
  Index width = 0;

  Index pixels() const { return height * width; }
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/filter.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// to(y, x) = Σ_ij down[i] across[j] from(y + i - down.size() / 2, x + j - across.size() / 2), on the calling thread.
/// Both counts of taps are odd, and the planes are distinct.
inline void filter_plane(Arena& scratch, PlaneSize size, std::span<const float> down, std::span<const float> across,
                         const float* from, float* to) {
  constexpr Index band = 16;  // rows that pass through both filters while they are in cache
  const Index radius = std::ssize(across) / 2;
  const Index margin = round_up(radius, 16);
  const Index stride = round_up(size.width, 16) + 2 * margin;
  const Arena::Scope scope(scratch);
  const Rows<float> lines{scratch.take<float>(band * stride) + margin, stride};
  dispatch<float>([&](auto target) {
    for (Index first = 0; first < size.height; first += band) {
      const Range rows{first, std::min(size.height, first + band)};
      filter_down(target, size, rows, down, from, radius, lines);
      filter_across(target, rows.size(), size.width, across, lines.from(0, -radius), to + first * size.width);
    }
  });
}

/// The slopes along x and y: central differences inside, one-sided ones at the edges.
inline void differentiate_plane(Arena& scratch, PlaneSize size, const float* from, float* along_x, float* along_y) {
  constexpr float same[] = {1};
  constexpr float slope[] = {-0.5F, 0, 0.5F};
  filter_plane(scratch, size, same, slope, from, along_x);
  filter_plane(scratch, size, slope, same, from, along_y);
  for (const Index x : {Index{0}, size.width - 1}) {
    for (Index y = 0; y < size.height; ++y) along_x[y * size.width + x] *= 2;
  }
  for (const Index y : {Index{0}, size.height - 1}) {
    for (Index x = 0; x < size.width; ++x) along_y[y * size.width + x] *= 2;
  }
}

}  // namespace lamina::kernels
