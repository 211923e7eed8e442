// The Radon transform of a grey picture, and the R transform, which describes a shape wherever it lies.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string_view>
#include <vector>

#include "lamina/features/grey.hpp"
#include "lamina/kernels/radon.hpp"

namespace lamina {
namespace detail {

using WeightedPoints = std::vector<kernels::WeightedPoint<float>>;

/// The pixels that are not zero.
inline WeightedPoints lit_pixels(std::string_view caller, TensorView<const float> image) {
  const auto [height, width] = require_grey(caller, image);
  require(std::max(height, width) <= 1 << 20, caller, ": a side of ", image.shape(), " is too long");
  WeightedPoints points;
  for (Index y = 0; y < height; ++y) {
    const float* row = image.data() + y * width;
    for (Index x = 0; x < width; ++x) {
      if (row[x] != 0) points.push_back({static_cast<float>(x), static_cast<float>(y), row[x]});
    }
  }
  return points;
}

inline void move_origin(WeightedPoints& points, Point origin) {
  for (auto& point : points) {
    point.x = static_cast<float>(point.x - origin.x);
    point.y = static_cast<float>(point.y - origin.y);
  }
}

/// angles x bins, for points within `radius` of the origin.
inline Tensor<float> project(std::string_view caller, const WeightedPoints& points, double radius, Index angles) {
  require(angles >= 1, caller, ": expected at least 1 angle, found ", angles);
  const Index bins = 2 * static_cast<Index>(std::ceil(radius)) + 3;
  auto lines = Tensor<float>::uninitialized({angles, bins});
  auto directions = Tensor<float>::uninitialized({2, angles});
  for (Index a = 0; a < angles; ++a) {
    const double angle = std::numbers::pi * static_cast<double>(a) / static_cast<double>(angles);
    directions[a] = static_cast<float>(std::cos(angle));
    directions[angles + a] = static_cast<float>(std::sin(angle));
  }
  Arena scratch;
  kernels::project_points(scratch, {points, directions.data(), directions.data() + angles, angles, bins, lines.data()});
  return lines;
}

}  // namespace detail

/// angles x bins: T(θ, ρ) = Σ f(x, y) δ(ρ - x cos θ - y sin θ), with x right and y down from the picture's centre.
/// Row a has θ = 180° a / angles. Bins are a pixel wide, their count is odd, and the middle one has ρ = 0. Each pixel
/// is split between the two nearest bins, so every row sums to the picture's sum.
inline Tensor<float> radon_transform(TensorView<const float> image, Index angles = 180) {
  detail::WeightedPoints points = detail::lit_pixels("radon_transform", image);
  const Point centre{static_cast<double>(image.shape()[1] - 1) / 2, static_cast<double>(image.shape()[0] - 1) / 2};
  detail::move_origin(points, centre);
  return detail::project("radon_transform", points, std::hypot(centre.x, centre.y), angles);
}

/// `angles` values: R(θ) = Σ_ρ T(θ, ρ)², scaled to sum to 1. The picture is 0 outside the shape, and within it 1 or a
/// depth. Moving or scaling the shape leaves R as it is, and turning the shape shifts R cyclically. A blank picture
/// gives zeros.
inline Tensor<float> r_transform(TensorView<const float> image, Index angles = 180) {
  detail::WeightedPoints points = detail::lit_pixels("r_transform", image);
  // Bins are laid out from the shape's own centre, so that they fall on it alike wherever it lies.
  Point sum;
  double mass = 0;
  for (const auto& point : points) {
    const double weight = std::abs(point.weight);
    sum = {sum.x + weight * point.x, sum.y + weight * point.y};
    mass += weight;
  }
  if (mass > 0) detail::move_origin(points, {sum.x / mass, sum.y / mass});
  float farthest = 0;
  for (auto& point : points) {
    farthest = std::max(farthest, point.x * point.x + point.y * point.y);
    point.weight = static_cast<float>(point.weight / mass);  // so that the squares stay in range
  }
  Tensor<float> r =
      detail::project("r_transform", points, std::sqrt(farthest), angles).matrix().rowwise().squaredNorm();
  if (const float total = r.array().sum(); total > 0) r.array() /= total;
  return r;
}

}  // namespace lamina
