// Delaunay triangulation of a few hundred points, such as the landmarks of a face.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "lamina/core/finite.hpp"
#include "lamina/features/resize.hpp"

namespace lamina {

/// Three positions in a list of points.
using Triangle = std::array<std::size_t, 3>;

namespace detail {

/// Twice the signed area of the triangle abc.
inline double turn(Point a, Point b, Point c) { return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x); }

/// Whether d is inside the circle through a, b and c, where turn(a, b, c) > 0, by more than rounding can explain.
inline bool in_circle(Point a, Point b, Point c, Point d) {
  const auto lift = [&](Point p) { return (p.x - d.x) * (p.x - d.x) + (p.y - d.y) * (p.y - d.y); };
  const double size = lift(a) + lift(b) + lift(c);
  return lift(a) * turn(d, b, c) + lift(b) * turn(d, c, a) + lift(c) * turn(d, a, b) > 1e-12 * size * size;
}

/// Triangles with a positive turn, held as the corner that faces each directed edge.
class Mesh {
 public:
  explicit Mesh(std::span<const Point> points) : points_(points) {}

  /// Adds a triangle whose corner c is new, and flips edges until no circle holds a point (Lawson's method).
  void add(std::size_t a, std::size_t b, std::size_t c) {
    link(a, b, c);
    std::vector<Edge> doubtful{{a, b}};
    while (!doubtful.empty()) {
      const auto [from, to] = doubtful.back();
      doubtful.pop_back();
      const auto near = facing_.find({from, to});
      const auto far = facing_.find({to, from});
      if (near == facing_.end() || far == facing_.end()) continue;
      const std::size_t left = near->second;
      const std::size_t right = far->second;
      if (!in_circle(points_[from], points_[to], points_[left], points_[right])) continue;
      facing_.erase(near);
      facing_.erase(far);
      link(from, right, left);
      link(right, to, left);
      doubtful.insert(doubtful.end(), {{from, right}, {right, to}, {to, left}, {left, from}});
    }
  }

  std::vector<Triangle> triangles() const {
    std::vector<Triangle> result;
    for (const auto& [edge, corner] : facing_) {
      if (edge.first < edge.second && edge.first < corner) result.push_back({edge.first, edge.second, corner});
    }
    return result;
  }

 private:
  using Edge = std::pair<std::size_t, std::size_t>;

  void link(std::size_t a, std::size_t b, std::size_t c) {
    facing_[{a, b}] = c;
    facing_[{b, c}] = a;
    facing_[{c, a}] = b;
  }

  std::span<const Point> points_;
  std::map<Edge, std::size_t> facing_;
};

}  // namespace detail

/// Triangles that tile the convex hull of the points, with no point inside any triangle's circumcircle. Of points that
/// coincide only the first is used, and points that all lie on one line give no triangle.
inline std::vector<Triangle> triangulate(std::span<const Point> points) {
  for (const Point& point : points) {
    require(is_finite(point.x) && is_finite(point.y), "triangulate: point ", &point - points.data(), " is not finite");
  }
  std::vector<std::size_t> order(points.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::tie(points[a].x, points[a].y, a) < std::tie(points[b].x, points[b].y, b);
  });
  order.erase(std::unique(order.begin(), order.end(), [&](auto a, auto b) { return points[a] == points[b]; }),
              order.end());

  // Sweeping from left to right, each point lies outside the hull so far and joins the edges that it can see.
  detail::Mesh mesh(points);
  std::array<std::vector<std::size_t>, 2> chains;
  for (const std::size_t next : order) {
    for (std::size_t side = 0; side < 2; ++side) {
      auto& chain = chains[side];
      for (; chain.size() >= 2; chain.pop_back()) {
        const std::size_t a = chain[chain.size() - 1 - side];
        const std::size_t b = chain[chain.size() - 2 + side];
        if (detail::turn(points[a], points[b], points[next]) <= 0) break;
        mesh.add(a, b, next);
      }
      chain.push_back(next);
    }
  }
  return mesh.triangles();
}

}  // namespace lamina
