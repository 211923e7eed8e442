// Histograms of gradient directions in the manner of SIFT, for upright patches on a regular grid.
#pragma once

#include <algorithm>
#include <cmath>

#include "lamina/features/grey.hpp"
#include "lamina/kernels/orientations.hpp"
#include "lamina/kernels/product.hpp"

namespace lamina {

struct DescriptorOptions {
  /// The side of a patch, and the step from one to the next, in pixels.
  Index patch = 16;
  Index stride = 6;
  /// A patch has cells x cells histograms, each of this many directions around the full circle.
  Index cells = 4;
  Index orientations = 8;
  /// A descriptor of length 1 is cut off here and scaled to length 1 again, so that no one edge outweighs the rest.
  double clip = 0.2;
  /// A patch whose mean slope per pixel is at most this gives zeros, and not its noise at full length.
  double contrast = 1e-3;
};

namespace detail {

/// cells x patch: each pixel's share in each cell along one axis, times a Gaussian of half the patch. They sum to 1.
inline Tensor<float> cell_weights(Index cells, Index patch) {
  auto weights = Tensor<float>::uninitialized({cells, patch});
  for (Index pixel = 0; pixel < patch; ++pixel) {
    const double at = (static_cast<double>(pixel) + 0.5) / static_cast<double>(patch);
    const double window = std::exp(-2 * (at - 0.5) * (at - 0.5));
    for (Index cell = 0; cell < cells; ++cell) {
      const double distance = std::abs(at * static_cast<double>(cells) - 0.5 - static_cast<double>(cell));
      weights[cell * patch + pixel] = static_cast<float>(window * std::max(1 - distance, 0.0));
    }
  }
  weights.array() /= weights.array().sum();
  return weights;
}

/// to(cell, j) = Σ_k weights(cell, k) from(k, j), for dense rows of `width`.
inline void pool_cells(const Tensor<float>& weights, Index width, const float* from, float* to) {
  kernels::multiply<float>({.rows = weights.shape()[0],
                            .columns = width,
                            .depth = weights.shape()[1],
                            .a = weights.data(),
                            .a_rows = kernels::strided(weights.shape()[1]),
                            .a_depth = kernels::strided(1),
                            .b = from,
                            .b_depth = width,
                            .c = to,
                            .c_rows = kernels::strided(width)});
}

inline void normalise_descriptors(TensorView<float> descriptors, const DescriptorOptions& options) {
  for (auto descriptor : descriptors.matrix().rowwise()) {
    if (descriptor.sum() <= options.contrast) {
      descriptor.setZero();
    } else {
      descriptor = descriptor.cwiseMin(static_cast<float>(options.clip) * descriptor.norm());
      descriptor.normalize();
    }
  }
}

}  // namespace detail

/// rows x columns x (cells² orientations): a descriptor for each patch that fits into a grey picture, on a grid that is
/// centred on it. A descriptor is ordered by cell column, cell row and direction, where direction o is
/// 360° o / orientations from x towards y. Each gradient is shared linearly among the nearest cells and directions.
inline Tensor<float> dense_descriptors(TensorView<const float> image, const DescriptorOptions& options = {}) {
  const kernels::PlaneSize size = detail::require_grey("dense_descriptors", image);
  const auto [patch, stride, cells, orientations, clip, contrast] = options;
  require(cells >= 1 && cells <= patch && stride >= 1 && orientations >= 2 && orientations <= 360,
          "dense_descriptors: expected 1 <= cells <= patch, a stride of at least 1 and 2 to 360 orientations, found ",
          cells, " cells, a patch of ", patch, ", a stride of ", stride, " and ", orientations, " orientations");
  require(clip > 0 && contrast >= 0, "dense_descriptors: expected a clip above 0 and a contrast of at least 0, found ",
          clip, " and ", contrast);
  require(patch <= std::min(size.height, size.width), "dense_descriptors: a patch of ", patch,
          " pixels does not fit into a picture of ", image.shape());
  const Index rows = (size.height - patch) / stride + 1;
  const Index columns = (size.width - patch) / stride + 1;
  const Index top = (size.height - patch) % stride / 2;
  const Index left = (size.width - patch) % stride / 2;
  const Index depth = cells * orientations;  // the values that one column of pixels gives to a row of patches
  auto result = Tensor<float>::uninitialized({rows, columns, cells * depth});

  const kernels::FlushDenormals flush;
  kernels::Workspace workspace{.scratch = {}, .threads = 1};
  const auto take = [&](Index count) { return workspace.scratch.take<float>(count); };
  float* along_x = take(size.pixels());
  float* along_y = take(size.pixels());
  float* binned = take(size.pixels() * orientations);
  float* strip = take(depth * size.width);
  float* turned = take(size.width * depth);
  kernels::differentiate_plane(workspace.scratch, size, image.data(), along_x, along_y);
  kernels::bin_orientations(size, along_x, along_y, orientations, binned);
  const Tensor<float> weights = detail::cell_weights(cells, patch);
  const Index line = orientations * size.width;
  for (Index row = 0; row < rows; ++row) {
    detail::pool_cells(weights, line, binned + (top + row * stride) * line, strip);
    kernels::transpose<float>(workspace, 1, depth, size.width, strip, turned);
    const TensorView<float> descriptors = result.sample(row);
    for (Index column = 0; column < columns; ++column) {
      detail::pool_cells(weights, depth, turned + (left + column * stride) * depth,
                         descriptors.data() + column * cells * depth);
    }
    detail::normalise_descriptors(descriptors, options);
  }
  return result;
}

}  // namespace lamina
