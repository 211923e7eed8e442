// The products between transformed tiles and transformed filters: a small one for each point. The inputs lie in chunks
// of channels, so that the register tile finds its rows at constant offsets.
#pragma once

#include "lamina/kernels/winograd_transform.hpp"

namespace lamina::kernels::winograd {

/// One chunk of input channels under one tap along depth. It has `chunk` rows of the filters.
struct Run {
  Index offset;
  Index channels;
};

/// Filters and outputs have rows of `width` values, which is a whole number of vectors.
template <class T>
struct PointProducts {
  Index points;
  Index tiles;
  Index width;
  std::span<const Run> runs;
  Transformed<T> inputs;
  Transformed<T> filters;
  Transformed<T> outputs;
  Lookahead* lookahead;
};

}  // namespace lamina::kernels::winograd

#define LAMINA_LEAVES "lamina/kernels/simd/winograd_product.inl"
#include "lamina/kernels/each_target.inl"
