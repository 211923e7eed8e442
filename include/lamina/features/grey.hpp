// What the features of grey pictures share: the check of their input, and Gaussian windows.
#pragma once

#include <cmath>
#include <string_view>
#include <vector>

#include "lamina/core/finite.hpp"
#include "lamina/features/resize.hpp"
#include "lamina/kernels/filter.hpp"

namespace lamina::detail {

inline kernels::PlaneSize require_grey(std::string_view caller, TensorView<const float> image) {
  const Shape& shape = image.shape();
  require_picture(caller, shape);
  require(shape[2] == 1, caller, ": expected a grey picture, found ", shape, "; with_channels(picture, 1) makes one");
  require(is_finite(image.array().square().sum()), caller,
          ": the picture holds an infinity, a NaN, or values too large to square");
  return {shape[0], shape[1]};
}

/// A Gaussian that sums to 1, out to `reach` times sigma on either side.
inline std::vector<float> gaussian_taps(std::string_view caller, double sigma, double reach) {
  require(sigma >= 0 && sigma <= 1000, caller, ": expected a sigma from 0 to 1000 pixels, found ", sigma);
  const auto radius = static_cast<Index>(std::ceil(reach * sigma));
  std::vector<float> taps;
  double total = 0;
  for (Index i = -radius; i <= radius; ++i) {
    const double distance = i == 0 ? 0 : static_cast<double>(i) / sigma;
    total += taps.emplace_back(static_cast<float>(std::exp(-distance * distance / 2)));
  }
  for (float& tap : taps) tap = static_cast<float>(tap / total);
  return taps;
}

inline Tensor<float> as_two_channels(kernels::PlaneSize size, const float* first, const float* second) {
  auto result = Tensor<float>::uninitialized({size.height, size.width, 2});
  float* pixel = result.data();
  for (Index i = 0; i < size.pixels(); ++i, pixel += 2) {
    pixel[0] = first[i];
    pixel[1] = second[i];
  }
  return result;
}

}  // namespace lamina::detail
