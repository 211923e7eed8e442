// Projects weighted points onto lines at many angles, on the calling thread.
#pragma once

#include <span>

#include "lamina/kernels/dispatch.hpp"

namespace lamina::kernels {

template <class T>
struct WeightedPoint {
  T x;
  T y;
  T weight;
};

/// A point falls at x cosines[a] + y sines[a] + bins / 2 of line a, which must be from 0 to below bins - 1.
template <class T>
struct Projection {
  std::span<const WeightedPoint<T>> points;
  const T* cosines;
  const T* sines;
  Index angles;
  Index bins;
  T* lines;  ///< angles x bins
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/radon.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// Writes the lines. Each point's weight is split between the two nearest bins.
inline void project_points(Arena& scratch, const Projection<float>& projection) {
  const Arena::Scope scope(scratch);
  auto* shares = scratch.take<float>(2 * lanes_of<float>() * projection.bins);
  dispatch<float>([&](auto target) { project_lines(target, projection, shares); });
}

}  // namespace lamina::kernels
