#include "lamina/features/radon.hpp"

#include "features/pictures.hpp"

namespace radon_test {

using namespace lamina;
using pictures::drawn;
using std::numbers::pi;
using support::difference;

TEST_CASE("the Radon transform splits each pixel between its two nearest bins", "[features][radon]") {
  const Tensor<float> picture = support::random_tensor({6, 9, 1});
  Tensor<double> expected({19, 13});
  for (int a = 0; a < 19; ++a) {
    for (int y = 0; y < 6; ++y) {
      for (int x = 0; x < 9; ++x) {
        const double rho = (x - 4) * std::cos(pi * a / 19) + (y - 2.5) * std::sin(pi * a / 19);
        for (int bin = 0; bin < 13; ++bin) {
          expected[a * 13 + bin] += picture[y * 9 + x] * std::max(1 - std::abs(rho - (bin - 6)), 0.0);
        }
      }
    }
  }
  pictures::on_every_isa([&] { CHECK(difference(radon_transform(picture, 19), expected) < 1e-5); });
}

/// A Gaussian with deviations `along` and `across` an axis at this angle from x towards y.
Tensor<float> blob(Point centre, double along, double across, double angle = 0) {
  return drawn(58, 64, [&](double x, double y) {
    const double u = ((x - centre.x) * std::cos(angle) + (y - centre.y) * std::sin(angle)) / along;
    const double v = ((y - centre.y) * std::cos(angle) - (x - centre.x) * std::sin(angle)) / across;
    return u * u + v * v < 20 ? std::exp(-(u * u + v * v) / 2) : 0;
  });
}

TEST_CASE("a Gaussian's R transform is the inverse of its projection's width", "[features][radon]") {
  const double angle = GENERATE(0.0, 0.6);
  const double scale = GENERATE(1.0, 0.75);
  Tensor<double> expected({18});
  for (int a = 0; a < 18; ++a) {
    expected[a] = 1 / std::hypot(6 * std::cos(pi * a / 18 - angle), 4 * std::sin(pi * a / 18 - angle));
  }
  expected.array() /= expected.array().sum();
  CHECK(difference(r_transform(blob({31.3, 28}, 6 * scale, 4 * scale, angle), 18), expected) < 0.01);
}

TEST_CASE("the R transform ignores a shape's place and brightness", "[features][radon]") {
  const Tensor<float> expected = r_transform(blob({20, 18}, 3, 1, 1), 12);
  Tensor<float> moved = blob({45, 39}, 3, 1, 1);
  moved.array() *= 1e-20F;
  CHECK(difference(r_transform(moved, 12), expected) < 1e-5);
}

TEST_CASE("a blank picture has a zero R transform, and one pixel a flat one", "[features][radon]") {
  CHECK(r_transform(Tensor<float>({4, 5, 1})) == Tensor<float>({180}));
  CHECK(r_transform(Tensor<float>({1, 1, 1}, 3.F), 4) == Tensor<float>({4}, 0.25F));
  CHECK_THROWS_WITH(r_transform(Tensor<float>({4, 5, 1}), 0), ContainsSubstring("1 angle, found 0"));
}

}  // namespace radon_test
