// Kernels with a constant per channel. Short rows are read several to a line, so that vectors are full.
#pragma once

#include <numeric>

#include "lamina/kernels/rows.hpp"

namespace lamina::kernels {

/// The values in a line of a dense rows x channels matrix: a multiple of `channels`.
inline Index line_width(Index rows, Index channels) {
  if (channels > 64) return channels;
  const Index whole_vectors = 16 / std::gcd<Index>(channels, 16);
  return channels * std::min(round_up(64 / channels, whole_vectors), divide_up(rows, 8));
}

/// Fills a line with copies of its first `channels` values.
template <class T>
void repeat_along_line(T* line, Index channels, Index width) {
  for (Index filled = channels; filled < width; filled *= 2) {
    std::copy_n(line, std::min(filled, width - filled), line + filled);
  }
}

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/lines.inl"
#include "lamina/kernels/each_target.inl"
