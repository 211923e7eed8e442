// Piecewise affine warps, and morphing one picture into another.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "lamina/core/tensor.hpp"
#include "lamina/features/resize.hpp"
#include "lamina/features/triangulation.hpp"

namespace lamina {
namespace detail {

/// Writes the channels of a picture at a point, bilinearly. Beyond its edge the picture repeats its outermost pixels.
inline void sample_bilinear(TensorView<const float> image, Point point, float* pixel) {
  const Index height = image.shape()[0];
  const Index width = image.shape()[1];
  const Index channels = image.shape()[2];
  const double x = std::clamp(point.x, 0.0, static_cast<double>(width - 1));
  const double y = std::clamp(point.y, 0.0, static_cast<double>(height - 1));
  const auto column = static_cast<Index>(x);
  const auto row = static_cast<Index>(y);
  const auto across = static_cast<float>(x - static_cast<double>(column));
  const auto down = static_cast<float>(y - static_cast<double>(row));
  const float* above = image.data() + (row * width + column) * channels;
  const float* below = above + (row + 1 < height ? width * channels : 0);
  const Index right = column + 1 < width ? channels : 0;
  for (Index c = 0; c < channels; ++c) {
    const float top = above[c] + across * (above[c + right] - above[c]);
    const float bottom = below[c] + across * (below[c + right] - below[c]);
    pixel[c] = top + down * (bottom - top);
  }
}

/// Fills the triangle `to` of the result from the triangle `from` of the image.
inline void warp_triangle(TensorView<const float> image, const std::array<Point, 3>& from,
                          const std::array<Point, 3>& to, TensorView<float> result) {
  const double area = turn(to[0], to[1], to[2]);
  if (area == 0) return;
  const Index width = result.shape()[1];
  const Index channels = result.shape()[2];
  const auto pixel = [](double at, Index size) {
    return static_cast<Index>(std::clamp(at, 0.0, static_cast<double>(size - 1)));
  };
  const auto [left, right] = std::minmax({to[0].x, to[1].x, to[2].x});
  const auto [top, bottom] = std::minmax({to[0].y, to[1].y, to[2].y});
  const Index last_row = pixel(bottom + 1, result.shape()[0]);
  for (Index row = pixel(top, result.shape()[0]); row <= last_row; ++row) {
    for (Index column = pixel(left, width); column <= pixel(right + 1, width); ++column) {
      const Point here{static_cast<double>(column), static_cast<double>(row)};
      const double a = turn(here, to[1], to[2]) / area;
      const double b = turn(to[0], here, to[2]) / area;
      const double c = 1 - a - b;
      if (std::min({a, b, c}) < -1e-9) continue;
      sample_bilinear(image,
                      {a * from[0].x + b * from[1].x + c * from[2].x, a * from[0].y + b * from[1].y + c * from[2].y},
                      result.data() + (row * width + column) * channels);
    }
  }
}

/// Eight points on a rectangle that encloses the picture and all of both sets of landmarks.
inline std::vector<Point> frame_around(const Shape& picture, std::span<const Point> a, std::span<const Point> b) {
  Point low{-1, -1};
  Point high{static_cast<double>(picture[1]), static_cast<double>(picture[0])};
  for (const auto points : {a, b}) {
    for (const Point& point : points) {
      low = {std::min(low.x, point.x - 1), std::min(low.y, point.y - 1)};
      high = {std::max(high.x, point.x + 1), std::max(high.y, point.y + 1)};
    }
  }
  const Point mid{(low.x + high.x) / 2, (low.y + high.y) / 2};
  return {low,  {mid.x, low.y},  {high.x, low.y}, {high.x, mid.y},
          high, {mid.x, high.y}, {low.x, high.y}, {low.x, mid.y}};
}

}  // namespace detail

/// Moves the points `from` of a picture to `to`, and each triangle between them affinely. Points may lie outside the
/// picture. Pixels that no triangle of `to` covers stay as they are.
inline Tensor<float> warp_triangles(TensorView<const float> image, std::span<const Point> from,
                                    std::span<const Point> to, std::span<const Triangle> triangles) {
  detail::require_picture("warp_triangles", image.shape());
  require(from.size() == to.size(), "warp_triangles: ", from.size(), " points cannot move to ", to.size(), " places");
  for (std::size_t i = 0; i < from.size(); ++i) {
    require(is_finite(from[i].x + from[i].y + to[i].x + to[i].y), "warp_triangles: point ", i, " is not finite");
  }
  Tensor<float> result(image);
  for (const auto& [a, b, c] : triangles) {
    require(std::max({a, b, c}) < from.size(), "warp_triangles: a triangle names point ", std::max({a, b, c}), " of ",
            from.size());
    detail::warp_triangle(image, {from[a], from[b], from[c]}, {to[a], to[b], to[c]}, result);
  }
  return result;
}

/// (1 - amount) a + amount b, for two pictures of one shape.
inline Tensor<float> cross_fade(TensorView<const float> a, TensorView<const float> b, double amount) {
  require(a.shape() == b.shape(), "cross_fade: expected pictures of one shape, found ", a.shape(), " and ", b.shape());
  auto result = Tensor<float>::uninitialized(a.shape());
  result.array() = static_cast<float>(1 - amount) * a.array() + static_cast<float>(amount) * b.array();
  return result;
}

/// The pictures between two pictures of one shape: landmarks travel in straight lines, the Delaunay triangles between
/// them follow, and the colours cross-fade. With no landmarks it is a plain cross-fade.
class Morph {
 public:
  Morph(Tensor<float> first, std::vector<Point> first_landmarks, Tensor<float> last, std::vector<Point> last_landmarks)
      : first_(std::move(first)),
        last_(std::move(last)),
        from_(std::move(first_landmarks)),
        to_(std::move(last_landmarks)) {
    detail::require_picture("Morph", first_.shape());
    require(first_.shape() == last_.shape(), "Morph: expected pictures of one shape, found ", first_.shape(), " and ",
            last_.shape());
    require(from_.size() == to_.size(), "Morph: one picture has ", from_.size(), " landmarks and the other ",
            to_.size());
    if (from_.empty()) return;
    for (const Point& point : detail::frame_around(first_.shape(), from_, to_)) {
      from_.push_back(point);
      to_.push_back(point);
    }
    triangles_ = triangulate(between(0.5));
  }

  /// The first picture at 0, the last at 1.
  Tensor<float> at(double amount) const {
    require(amount >= 0 && amount <= 1, "Morph: expected an amount from 0 to 1, found ", amount);
    const std::vector<Point> points = between(amount);
    return cross_fade(warp_triangles(first_, from_, points, triangles_), warp_triangles(last_, to_, points, triangles_),
                      amount);
  }

 private:
  std::vector<Point> between(double amount) const {
    std::vector<Point> points(from_.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
      points[i] = {std::lerp(from_[i].x, to_[i].x, amount), std::lerp(from_[i].y, to_[i].y, amount)};
    }
    return points;
  }

  Tensor<float> first_;
  Tensor<float> last_;
  std::vector<Point> from_;
  std::vector<Point> to_;
  std::vector<Triangle> triangles_;
};

}  // namespace lamina
