// The steps of dense Lucas-Kanade flow between its window sums, on the calling thread.
#pragma once

#include "lamina/kernels/filter.hpp"

namespace lamina::kernels {

/// Planes of one size, which is at least 2 x 2 and has fewer than 2³¹ pixels.
template <class T>
struct FlowPlanes {
  PlaneSize size{};
  const T* from = nullptr;
  const T* to = nullptr;
  T* slope[2];   ///< g: of `from`, along x and y
  T* flow[2];    ///< u
  T* terms[3];   ///< what is to be summed over windows
  T* tensor[3];  ///< the window sums of gx², gx gy and gy²
  T* target[2];  ///< the window sums of g (g·u + from(p) - to(p + u))
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/optical_flow.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// Improves the flow in place. Each iteration solves (tensor + damping) u' = target + damping u at every pixel, and
/// moves u by at most a pixel along each axis: beyond that the linear model does not hold.
inline void refine_flow(Arena& scratch, const FlowPlanes<float>& planes, std::span<const float> window, float damping,
                        Index iterations) {
  const auto sum_windows = [&](std::span<float* const> sums) {
    for (std::size_t i = 0; i < sums.size(); ++i) {
      filter_plane(scratch, planes.size, window, window, planes.terms[i], sums[i]);
    }
  };
  differentiate_plane(scratch, planes.size, planes.from, planes.slope[0], planes.slope[1]);
  dispatch<float>([&](auto target) { flow_tensor_terms(target, planes); });
  sum_windows(planes.tensor);
  for (Index iteration = 0; iteration < iterations; ++iteration) {
    dispatch<float>([&](auto target) { flow_target_terms(target, planes); });
    sum_windows(planes.target);
    dispatch<float>([&](auto target) { solve_flow(target, planes, damping); });
  }
}

}  // namespace lamina::kernels
