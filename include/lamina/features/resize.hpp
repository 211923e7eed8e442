// Bringing pictures to one size and one number of channels. A picture is height x width x channels.
#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "lamina/core/tensor.hpp"

namespace lamina {

/// A position in a picture, in pixels: x runs right and y down from the centre of the top left pixel.
struct Point {
  double x = 0;
  double y = 0;

  friend bool operator==(const Point&, const Point&) = default;
};

namespace detail {

inline void require_picture(std::string_view caller, const Shape& shape) {
  require(shape.rank() == 3 && shape.elements() > 0, caller,
          ": expected a picture of height x width x channels, found ", shape);
}

/// A stretch of one axis, measured between pixel edges.
struct Extent {
  double start;
  double length;
};

/// Resamples `extent` of axis 0 or 1 to `size` pixels, with a triangle filter that widens as the picture shrinks.
inline Tensor<float> resample_axis(TensorView<const float> image, int axis, Extent extent, Index size) {
  const Index found = image.shape()[axis];
  const Index outer = axis == 0 ? 1 : image.shape()[0];
  const Index inner = image.size() / (outer * found);
  const double scale = extent.length / static_cast<double>(size);
  const double radius = std::max(scale, 1.0);
  Tensor<float> result(image.shape().with(axis, size));
  for (Index to = 0; to < size; ++to) {
    const double centre = extent.start + (static_cast<double>(to) + 0.5) * scale - 0.5;
    const Index first = std::max<Index>(static_cast<Index>(std::ceil(centre - radius)), 0);
    const Index last = std::min(static_cast<Index>(std::floor(centre + radius)), found - 1);
    const auto weight = [&](Index from) { return 1 - std::abs(static_cast<double>(from) - centre) / radius; };
    double total = 0;
    for (Index from = first; from <= last; ++from) total += weight(from);
    for (Index from = first; from <= last; ++from) {
      const auto share = static_cast<float>(weight(from) / total);
      for (Index line = 0; line < outer; ++line) {
        const float* source = image.data() + (line * found + from) * inner;
        float* target = result.data() + (line * size + to) * inner;
        for (Index i = 0; i < inner; ++i) target[i] += share * source[i];
      }
    }
  }
  return result;
}

/// The largest central part of a picture that has the proportions of `to`.
struct CentralCrop {
  CentralCrop(const Shape& from, const Shape& to) {
    require_picture("fit_image", from);
    require_picture("fit_image", to);
    const auto size = [](const Shape& shape, int axis) { return static_cast<double>(shape[axis]); };
    scale = std::min(size(from, 0) / size(to, 0), size(from, 1) / size(to, 1));
    rows = {(size(from, 0) - scale * size(to, 0)) / 2, scale * size(to, 0)};
    columns = {(size(from, 1) - scale * size(to, 1)) / 2, scale * size(to, 1)};
  }

  double scale = 1;
  Extent rows{};
  Extent columns{};
};

}  // namespace detail

/// Stretches a picture to a new size. Bilinear, and it averages when it shrinks, so fine detail does not alias.
inline Tensor<float> resize(TensorView<const float> image, Index height, Index width) {
  detail::require_picture("resize", image.shape());
  require(height > 0 && width > 0, "resize: expected a positive size, found ", height, " x ", width);
  const auto rows = detail::resample_axis(image, 0, {0, static_cast<double>(image.shape()[0])}, height);
  return detail::resample_axis(rows, 1, {0, static_cast<double>(image.shape()[1])}, width);
}

/// Turns grey, grey and alpha, RGB or RGBA into grey (1 channel, by Rec. 601 luma) or RGB (3). Alpha is dropped.
inline Tensor<float> with_channels(TensorView<const float> image, Index channels) {
  detail::require_picture("with_channels", image.shape());
  const Index found = image.shape()[2];
  require(found <= 4 && (channels == 1 || channels == 3), "with_channels: turns 1 to 4 channels into 1 or 3, found ",
          found, " into ", channels);
  auto result = Tensor<float>::uninitialized(image.shape().with(2, channels));
  for (Index pixel = 0; pixel < image.size() / found; ++pixel) {
    const float* source = image.data() + pixel * found;
    float* target = result.data() + pixel * channels;
    if (found < 3) {
      std::fill_n(target, channels, source[0]);
    } else if (channels == 3) {
      std::copy_n(source, 3, target);
    } else {
      *target = 0.299F * source[0] + 0.587F * source[1] + 0.114F * source[2];
    }
  }
  return result;
}

/// Brings any picture to `shape` without distortion: scales it to cover that shape, cuts off what sticks out on both
/// sides, and converts its channels.
inline Tensor<float> fit_image(TensorView<const float> image, const Shape& shape) {
  const detail::CentralCrop crop(image.shape(), shape);
  const auto rows = detail::resample_axis(image, 0, crop.rows, shape[0]);
  return with_channels(detail::resample_axis(rows, 1, crop.columns, shape[1]), shape[2]);
}

/// Where points of a picture of shape `from` land when fit_image brings it to shape `to`.
inline std::vector<Point> fit_points(std::vector<Point> points, const Shape& from, const Shape& to) {
  const detail::CentralCrop crop(from, to);
  for (Point& point : points) {
    point = {(point.x + 0.5 - crop.columns.start) / crop.scale - 0.5,
             (point.y + 0.5 - crop.rows.start) / crop.scale - 0.5};
  }
  return points;
}

}  // namespace lamina
