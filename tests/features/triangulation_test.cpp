#include "lamina/features/triangulation.hpp"

#include <limits>
#include <set>

#include "lamina/core/random.hpp"
#include "support/catch.hpp"

namespace triangulation_test {

using namespace lamina;

/// How far the nearest point lies outside the triangle's circumcircle.
double clearance(const std::vector<Point>& points, const Triangle& triangle) {
  const Point a = points[triangle[0]];
  const Point b{points[triangle[1]].x - a.x, points[triangle[1]].y - a.y};
  const Point c{points[triangle[2]].x - a.x, points[triangle[2]].y - a.y};
  const double scale = 2 * (b.x * c.y - b.y * c.x);
  const Point centre{(c.y * (b.x * b.x + b.y * b.y) - b.y * (c.x * c.x + c.y * c.y)) / scale,
                     (b.x * (c.x * c.x + c.y * c.y) - c.x * (b.x * b.x + b.y * b.y)) / scale};
  double nearest = std::numeric_limits<double>::max();
  for (const Point& p : points) nearest = std::min(nearest, std::hypot(p.x - a.x - centre.x, p.y - a.y - centre.y));
  return nearest - std::hypot(centre.x, centre.y);
}

TEST_CASE("triangles tile the hull, use every point, and have empty circumcircles", "[features][triangulation]") {
  const bool on_grid = GENERATE(false, true);  // a grid is full of repeated, collinear and cocircular points
  Random random(GENERATE(1U, 2U, 3U));
  std::vector<Point> points{{0, 0}, {9, 0}, {0, 6}, {9, 6}};
  for (int i = 0; i < 60; ++i) {
    const Point p{random.uniform(0, 9), random.uniform(0, 6)};
    points.push_back(on_grid ? Point{std::round(p.x), std::round(p.y)} : p);
  }
  double area = 0;
  std::set<std::pair<double, double>> unused;
  for (const Point& p : points) unused.emplace(p.x, p.y);
  for (const Triangle& triangle : triangulate(points)) {
    area += std::abs(detail::turn(points[triangle[0]], points[triangle[1]], points[triangle[2]])) / 2;
    REQUIRE(clearance(points, triangle) > -1e-6);
    for (const std::size_t corner : triangle) unused.erase({points[corner].x, points[corner].y});
  }
  CHECK(area == Approx(54));
  CHECK(unused.empty());
}

TEST_CASE("points on a line give no triangle, and a NaN is refused", "[features][triangulation]") {
  CHECK(triangulate({}).empty());
  CHECK(triangulate(std::vector<Point>{{0, 0}, {2, 1}, {4, 2}, {6, 3}}).empty());
  CHECK_THROWS_WITH(triangulate(std::vector<Point>{{0, 0}, {std::nan(""), 1}}), ContainsSubstring("point 1"));
}

}  // namespace triangulation_test
