// Smoothing, gradients and edges of grey pictures, which are height x width x 1.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include "lamina/features/grey.hpp"

namespace lamina {

/// Smooths with a Gaussian of `sigma` pixels, cut off at 3 sigma. Beyond its edge a picture repeats its outermost
/// pixels.
inline Tensor<float> gaussian_blur(TensorView<const float> image, double sigma) {
  const kernels::PlaneSize size = detail::require_grey("gaussian_blur", image);
  const std::vector<float> taps = detail::gaussian_taps("gaussian_blur", sigma, 3);
  auto result = Tensor<float>::uninitialized(image.shape());
  Arena scratch;
  kernels::filter_plane(scratch, size, taps, taps, image.data(), result.data());
  return result;
}

/// height x width x 2: the change per pixel along x, then along y. Central differences, and one-sided ones at the
/// edges.
inline Tensor<float> gradients(TensorView<const float> image) {
  const kernels::PlaneSize size = detail::require_grey("gradients", image);
  Arena scratch;
  auto* planes = scratch.take<float>(2 * size.pixels());
  kernels::differentiate_plane(scratch, size, image.data(), planes, planes + size.pixels());
  return detail::as_two_channels(size, planes, planes + size.pixels());
}

struct CannyOptions {
  /// Of the smoothing, in pixels. 0 is none.
  double sigma = 1;
  /// An edge starts where the smoothed picture's slope, per pixel, exceeds `high`, and runs on while it exceeds `low`.
  /// At sigma 1 a step of 1 has a slope of 0.32.
  double low = 0.02;
  double high = 0.05;
};

namespace detail {

/// How far away in memory the neighbour lies that is most nearly in the direction (x, y) or its opposite.
inline Index neighbour_along(float x, float y, Index stride) {
  constexpr float tan_eighth = std::numbers::sqrt2_v<float> - 1;
  if (std::abs(y) <= tan_eighth * std::abs(x)) return 1;
  if (std::abs(x) <= tan_eighth * std::abs(y)) return stride;
  return (x > 0) == (y > 0) ? stride + 1 : stride - 1;
}

}  // namespace detail

/// Canny's edges, one pixel thick: 1 on an edge and 0 elsewhere, in the picture's shape.
inline Tensor<float> canny_edges(TensorView<const float> image, const CannyOptions& options = {}) {
  const kernels::PlaneSize size = detail::require_grey("canny_edges", image);
  require(options.low >= 0 && options.low <= options.high,
          "canny_edges: expected 0 <= low <= high, found low = ", options.low, " and high = ", options.high);
  const std::vector<float> taps = detail::gaussian_taps("canny_edges", options.sigma, 3);
  const auto [height, width] = size;
  Arena scratch;
  auto slopes = Tensor<float>::uninitialized({2, height, width});
  auto edges = Tensor<float>::uninitialized(image.shape());
  const TensorView<float> along_x = slopes.sample(0);
  const TensorView<float> along_y = slopes.sample(1);
  kernels::filter_plane(scratch, size, taps, taps, image.data(), edges.data());
  kernels::differentiate_plane(scratch, size, edges.data(), along_x.data(), along_y.data());

  // Squared slopes, in a frame of zeros so that every pixel has eight neighbours.
  const Index stride = width + 2;
  Tensor<float> strength({height + 2, stride});
  strength.matrix().block(1, 1, height, width) = along_x.matrix().cwiseAbs2() + along_y.matrix().cwiseAbs2();
  const auto low = static_cast<float>(options.low * options.low);
  const auto high = static_cast<float>(options.high * options.high);
  Tensor<std::uint8_t> unreached(strength.shape());  // ridges that are too weak to start an edge
  std::vector<Index> reached;
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0, at = (y + 1) * stride + 1; x < width; ++x, ++at) {
      if (strength[at] <= low) continue;
      const Index step = detail::neighbour_along(along_x[y * width + x], along_y[y * width + x], stride);
      // A sharp step is equally steep on both sides. The margin gives it to the first, whatever the rounding.
      constexpr float margin = 1.0001F;
      if (strength[at] <= margin * strength[at - step] || margin * strength[at] < strength[at + step]) continue;
      strength[at] > high ? reached.push_back(at) : void(unreached[at] = 1);
    }
  }

  edges.array().setZero();
  while (!reached.empty()) {
    const Index at = reached.back();
    reached.pop_back();
    edges[(at / stride - 1) * width + at % stride - 1] = 1;
    for (const Index row : {at - stride, at, at + stride}) {
      for (Index next = row - 1; next <= row + 1; ++next) {
        if (std::exchange(unreached[next], 0) != 0) reached.push_back(next);
      }
    }
  }
  return edges;
}

}  // namespace lamina
