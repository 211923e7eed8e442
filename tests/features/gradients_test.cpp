#include "lamina/features/gradients.hpp"

#include "features/pictures.hpp"
#include "lamina/features/motion_history.hpp"

namespace gradients_test {

using namespace lamina;
using pictures::drawn;
using pictures::on_every_isa;
using support::difference;
using support::random_tensor;

TEST_CASE("a blur is the Gaussian mean, with the outermost pixels repeated", "[features][gradients]") {
  const Index width = GENERATE(1, 7, 21, 40, 67);
  const double sigma = width == 7 ? 6 : 0.6;  // one window is wider than the picture, and than a vector
  const Index height = width == 7 ? 3 : 18;
  const Tensor<float> picture = random_tensor({height, width, 1});
  const auto radius = static_cast<int>(std::ceil(3 * sigma));
  const Tensor<float> expected = drawn(height, width, [&](double x, double y) {
    double sum = 0;
    double total = 0;
    for (int i = -radius; i <= radius; ++i) {
      for (int j = -radius; j <= radius; ++j) {
        const double weight = std::exp(-(i * i + j * j) / (2 * sigma * sigma));
        sum += weight * picture[std::clamp<Index>(std::lround(y) + i, 0, height - 1) * width +
                                std::clamp<Index>(std::lround(x) + j, 0, width - 1)];
        total += weight;
      }
    }
    return sum / total;
  });
  on_every_isa([&] { CHECK(difference(gaussian_blur(picture, sigma), expected) < 1e-5); });
  CHECK(gaussian_blur(picture, 0) == picture);
}

TEST_CASE("gradients are central differences, and one-sided at the edges", "[features][gradients]") {
  const Tensor<float> picture = drawn(4, 19, [](double x, double y) { return x * x + 3 * x * y - 2 * y * y; });
  Tensor<float> expected({4, 19, 2});
  for (int y = 0; y < 4; ++y) {
    for (int x = 0; x < 19; ++x) {
      expected(y, x, 0) = static_cast<float>(std::clamp(2 * x, 1, 35) + 3 * y);
      expected(y, x, 1) = static_cast<float>(3 * x - std::clamp(4 * y, 2, 10));
    }
  }
  on_every_isa([&] { CHECK(gradients(picture) == expected); });
  CHECK(gradients(Tensor<float>({1, 1, 1}, 5.F)) == Tensor<float>({1, 1, 2}));
}

TEST_CASE("a step gives an edge one pixel thick, from border to border", "[features][canny]") {
  on_every_isa([] {
    CHECK(canny_edges(drawn(9, 21, [](double x, double) { return x > 11; })) ==
          drawn(9, 21, [](double x, double) { return x == 11; }));
    CHECK(canny_edges(drawn(13, 6, [](double, double y) { return y < 5; })) ==
          drawn(13, 6, [](double, double y) { return y == 4; }));
  });
}

TEST_CASE("a disc's edge follows its rim all the way round", "[features][canny]") {
  const auto off_rim = [](double x, double y) { return std::hypot(x - 19.3, y - 15.6) - 10; };
  const Tensor<float> edges = canny_edges(drawn(31, 40, [&](double x, double y) { return off_rim(x, y) < 0; }));
  CHECK((edges.array() * drawn(31, 40, off_rim).array().abs()).maxCoeff() < 1);
  const Tensor<float> direction = drawn(31, 40, [](double x, double y) { return std::atan2(y - 15.6, x - 19.3); });
  for (int step = -30; step <= 30; ++step) {
    CHECK((edges.array() > 0 && (direction.array() - 0.1F * static_cast<float>(step)).abs() < 0.075F).any());
  }
}

TEST_CASE("a weak edge counts only where it continues a strong one", "[features][canny]") {
  // The left step fades from a slope of 0.1 to 0.005, and the right one stays between the thresholds.
  const Tensor<float> picture =
      drawn(20, 12, [](double x, double y) { return (x > 2) * (0.2 - y / 100) + (x > 8) * 0.07; });
  CHECK(canny_edges(picture, {.sigma = 0, .low = 0.022, .high = 0.06}) ==
        drawn(20, 12, [](double x, double y) { return x == 3 && y <= 16; }));
  CHECK(canny_edges(picture, {.sigma = 0, .low = 0.022, .high = 0.2}).array().sum() == 0);
}

TEST_CASE("the motion history keeps moving edges, fading with their age", "[features][motion_history]") {
  Tensor<float> clip({4, 5, 30, 1});
  for (int t = 0; t < 4; ++t) {
    // The edge at 25 stands still.
    clip.sample(t).array() = drawn(5, 30, [&](double x, double) { return 0.5 * (x <= 4 + 3 * t) + (x > 25); }).array();
  }
  const Tensor<float> expected =
      drawn(5, 30, [](double x, double) { return 0.5 * ((x == 13) + 0.7 * (x == 10) + 0.49 * (x == 7)); });
  CHECK(difference(motion_edge_history(clip, {.decay = 0.7}), expected) < 1e-6);

  MotionEdgeHistory stream({.decay = 0.7});
  CHECK(stream.add(clip.sample(0)) == Tensor<float>({5, 30, 1}));
  stream.add(clip.sample(1));
  CHECK(stream.add(clip.sample(2)) == motion_edge_history(clip.slice(0, 3), {.decay = 0.7}));
  CHECK_THROWS_WITH(stream.add(Tensor<float>({5, 31, 1})), ContainsSubstring("of [5, 30, 1], found [5, 31, 1]"));
}

TEST_CASE("gradients and edges refuse wrong pictures and options", "[features][gradients]") {
  const Tensor<float> grey({3, 4, 1});
  CHECK_THROWS_WITH(gradients(Tensor<float>({3, 4, 3})), ContainsSubstring("with_channels"));
  CHECK_THROWS_WITH(gradients(Tensor<float>({3, 4})), ContainsSubstring("height x width x channels, found [3, 4]"));
  CHECK_THROWS_WITH(gradients(Tensor<float>({3, 4, 1}, NAN)), ContainsSubstring("NaN"));
  CHECK_THROWS_WITH(gaussian_blur(grey, -1), ContainsSubstring("sigma"));
  CHECK_THROWS_WITH(canny_edges(grey, {.low = 0.3, .high = 0.2}), ContainsSubstring("low = 0.3 and high = 0.2"));
  CHECK_THROWS_WITH(MotionEdgeHistory({.decay = 1.5}), ContainsSubstring("decay"));
  CHECK_THROWS_WITH(motion_edge_history(grey), ContainsSubstring("frames x height"));
}

}  // namespace gradients_test
