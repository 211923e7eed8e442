// Dense optical flow: Lucas and Kanade's least squares around every pixel, iterated from coarse to fine.
#pragma once

#include <algorithm>
#include <vector>

#include "lamina/features/grey.hpp"
#include "lamina/kernels/optical_flow.hpp"

namespace lamina {

struct FlowOptions {
  /// The most sizes in the pyramid, each half of the one before. Each doubles the motion that can be followed. None
  /// has a side below 8 pixels.
  Index levels = 4;
  /// Steps per level, each of at most a pixel along each axis.
  Index iterations = 3;
  /// Of the Gaussian window within which motion is taken to be the same, in pixels. It is cut off at 2 sigma.
  double sigma = 2;
  /// Where the window's mean squared slope is well below this, a step changes little. It suits values from 0 to 1.
  double damping = 1e-4;
};

namespace detail {

/// One level of the pyramid. Its pixel (x, y) lies at (2x, 2y) of the level before.
struct FlowLevel {
  kernels::PlaneSize size;
  const float* from;
  const float* to;
};

inline FlowLevel halved(Arena& scratch, const FlowLevel& fine) {
  const kernels::PlaneSize size{divide_up(fine.size.height, 2), divide_up(fine.size.width, 2)};
  const auto halve = [&](const float* plane) {
    constexpr float binomial[] = {0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F};
    auto* coarse = scratch.take<float>(size.pixels());
    const Arena::Scope scope(scratch);
    auto* smooth = scratch.take<float>(fine.size.pixels());
    kernels::filter_plane(scratch, fine.size, binomial, binomial, plane, smooth);
    for (Index y = 0; y < size.height; ++y) {
      for (Index x = 0; x < size.width; ++x) coarse[y * size.width + x] = smooth[2 * (y * fine.size.width + x)];
    }
    return coarse;
  };
  return {size, halve(fine.from), halve(fine.to)};
}

/// One component of a level's flow, in the pixels and at the size of the level before it.
inline void double_flow(kernels::PlaneSize small, const float* coarse, kernels::PlaneSize size, float* fine) {
  for (Index y = 0; y < size.height; ++y, fine += size.width) {
    const float* above = coarse + y / 2 * small.width;
    const float* below = coarse + std::min((y + 1) / 2, small.height - 1) * small.width;
    float left = fine[0] = above[0] + below[0];
    for (Index x = 1; x < small.width; ++x) {
      const float right = fine[2 * x] = above[x] + below[x];
      fine[2 * x - 1] = (left + right) / 2;
      left = right;
    }
    fine[size.width - 1] = left;
  }
}

}  // namespace detail

/// height x width x 2: how far each pixel of `from` has moved in `to`, along x and then y, so that
/// to(p + flow(p)) ≈ from(p). Both are grey pictures of one shape, at least 2 x 2. Plain regions take the flow of the
/// coarser levels, and so of the nearest texture.
inline Tensor<float> optical_flow(TensorView<const float> from, TensorView<const float> to,
                                  const FlowOptions& options = {}) {
  const kernels::PlaneSize size = detail::require_grey("optical_flow", from);
  require(from.shape() == to.shape(), "optical_flow: expected pictures of one shape, found ", from.shape(), " and ",
          to.shape());
  detail::require_grey("optical_flow", to);
  require(std::min(size.height, size.width) >= 2 && std::max(size.height, size.width) <= 32768,
          "optical_flow: expected sides of 2 to 32768 pixels, found ", from.shape());
  require(options.levels >= 1 && options.iterations >= 1 && options.sigma > 0 && options.damping >= 1e-15,
          "optical_flow: expected levels and iterations of at least 1, a sigma above 0 and a damping of at least ",
          "1e-15, found ", options.levels, ", ", options.iterations, ", ", options.sigma, " and ", options.damping);
  const std::vector<float> window = detail::gaussian_taps("optical_flow", options.sigma, 2);

  const kernels::FlushDenormals flush;
  Arena scratch;
  std::vector<detail::FlowLevel> pyramid{{size, from.data(), to.data()}};
  while (std::ssize(pyramid) < options.levels &&
         std::min(pyramid.back().size.height, pyramid.back().size.width) >= 15) {
    pyramid.push_back(detail::halved(scratch, pyramid.back()));
  }
  const auto plane = [&] { return scratch.take<float>(size.pixels()); };
  kernels::FlowPlanes<float> planes{.slope = {plane(), plane()},
                                    .flow = {plane(), plane()},
                                    .terms = {plane(), plane(), plane()},
                                    .tensor = {plane(), plane(), plane()},
                                    .target = {plane(), plane()}};
  for (auto level = pyramid.rbegin(); level != pyramid.rend(); ++level) {
    for (const int axis : {0, 1}) {
      std::swap(planes.flow[axis], planes.target[axis]);
      if (level == pyramid.rbegin()) {
        std::fill_n(planes.flow[axis], level->size.pixels(), 0.F);
      } else {
        detail::double_flow(planes.size, planes.target[axis], level->size, planes.flow[axis]);
      }
    }
    planes.size = level->size;
    planes.from = level->from;
    planes.to = level->to;
    kernels::refine_flow(scratch, planes, window, static_cast<float>(options.damping), options.iterations);
  }
  return detail::as_two_channels(size, planes.flow[0], planes.flow[1]);
}

}  // namespace lamina
