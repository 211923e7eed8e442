#include "lamina/features/optical_flow.hpp"

#include "features/pictures.hpp"

namespace optical_flow_test {

using namespace lamina;
using pictures::drawn;

constexpr Index height = 45;
constexpr Index width = 62;

/// Waves of several lengths and directions.
double texture(double x, double y) {
  return 0.5 + 0.15 * std::sin(0.17 * x + 0.05 * y) + 0.15 * std::cos(0.04 * x - 0.19 * y) +
         0.1 * std::sin(0.45 * x + 0.31 * y + 1) + 0.1 * std::sin(0.36 * x - 0.55 * y + 2);
}

/// The mean distance from the true flow, away from the borders, when the texture moves by motion(x, y).
double error_of(const auto& motion, const FlowOptions& options = {}) {
  const Tensor<float> from =
      drawn(height, width, [&](double x, double y) { return texture(x + motion(x, y).x, y + motion(x, y).y); });
  const Tensor<float> flow = optical_flow(from, drawn(height, width, texture), options);
  REQUIRE(flow.shape() == Shape{height, width, 2});
  const Tensor<float> errors = drawn(height, width, [&](double x, double y) {
    const float* found = flow.data() + 2 * std::lround(y * width + x);
    return std::hypot(found[0] - motion(x, y).x, found[1] - motion(x, y).y);
  });
  return errors.matrix().block(8, 8, height - 16, width - 16).mean();
}

TEST_CASE("flow finds a shift to a small part of a pixel", "[features][flow]") {
  pictures::on_every_isa([] { CHECK(error_of([](double, double) { return Point{0.4, -0.7}; }) < 0.03); });
}

TEST_CASE("the pyramid follows motion that one level cannot", "[features][flow]") {
  const auto far = [](double, double) { return Point{-6.5, 4.25}; };
  CHECK(error_of(far) < 0.05);
  CHECK(error_of(far, {.levels = 1}) > 2);
}

TEST_CASE("flow follows a rotation with a zoom", "[features][flow]") {
  CHECK(error_of([](double x, double y) {
          return Point{0.03 * (x - 30) - 0.06 * (y - 22), 0.06 * (x - 30) + 0.03 * (y - 22)};
        }) < 0.1);
}

TEST_CASE("the plain inside of a silhouette moves with its outline", "[features][flow]") {
  const auto disc = [](double middle) {
    return drawn(height, width, [&](double x, double y) { return std::hypot(x - middle, y - 22) < 11; });
  };
  const Tensor<float> flow = optical_flow(disc(28), disc(31));
  for (const int x : {17, 22, 28, 34, 39}) {
    CHECK(std::hypot(flow(22, x, 0) - 3, flow(22, x, 1)) < 0.3);
  }
}

TEST_CASE("nothing flows between equal pictures, or blank ones, of any size", "[features][flow]") {
  const Shape shape = GENERATE(Shape{2, 2, 1}, Shape{3, 40, 1}, Shape{33, 15, 1});
  const Tensor<float> noise = support::random_tensor(shape);
  CHECK(optical_flow(noise, noise).array().abs().maxCoeff() < 1e-4);
  CHECK(optical_flow(Tensor<float>(shape), Tensor<float>(shape, 1.F)) == Tensor<float>(shape.with(2, 2)));
}

TEST_CASE("flow between unrelated pictures is bounded by its steps", "[features][flow]") {
  const Tensor<float> flow =
      optical_flow(support::random_tensor({17, 20, 1}, 1), support::random_tensor({17, 20, 1}, 2));
  CHECK((flow.array().abs() <= 3 + 2 * 3).all());
}

TEST_CASE("flow refuses wrong pictures and options", "[features][flow]") {
  const Tensor<float> grey({3, 4, 1});
  const Tensor<float> line({1, 4, 1});
  CHECK_THROWS_WITH(optical_flow(grey, line), ContainsSubstring("[3, 4, 1] and [1, 4, 1]"));
  CHECK_THROWS_WITH(optical_flow(line, line), ContainsSubstring("sides of 2"));
  CHECK_THROWS_WITH(optical_flow(grey, Tensor<float>({3, 4, 1}, INFINITY)), ContainsSubstring("infinity"));
  CHECK_THROWS_WITH(optical_flow(grey, grey, {.levels = 0}), ContainsSubstring("found 0, 3"));
}

}  // namespace optical_flow_test
