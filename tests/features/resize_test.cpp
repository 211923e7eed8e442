#include "lamina/features/resize.hpp"

#include "support/catch.hpp"

namespace resize_test {

using namespace lamina;

/// Channel 0 holds each pixel's x, channel 1 its y, and channel 2 a constant.
Tensor<float> coordinates(Index height, Index width) {
  Tensor<float> image({height, width, 3}, 0.25F);
  for (Index row = 0; row < height; ++row) {
    for (Index column = 0; column < width; ++column) {
      image(row, column, 0) = static_cast<float>(column);
      image(row, column, 1) = static_cast<float>(row);
    }
  }
  return image;
}

TEST_CASE("resizing to the same size changes nothing", "[features][resize]") {
  CHECK(resize(coordinates(5, 7), 5, 7) == coordinates(5, 7));
}

TEST_CASE("resizing interpolates between pixel centres, by another factor on each axis", "[features][resize]") {
  const Tensor<float> result = resize(coordinates(5, 12), 20, 4);
  REQUIRE(result.shape() == Shape{20, 4, 3});
  CHECK(result(9, 1, 0) == Approx(4));
  CHECK(result(9, 1, 1) == Approx(1.875));
  CHECK(result(19, 0, 2) == Approx(0.25));
}

TEST_CASE("shrinking averages fine stripes instead of picking among them", "[features][resize]") {
  Tensor<float> stripes({2, 30, 1});
  for (Index i = 0; i < stripes.size(); i += 2) stripes[i] = 1;
  for (const float value : resize(stripes, 1, 6)) CHECK_THAT(value, WithinAbs(0.5, 0.05));
}

TEST_CASE("grey, colour and alpha convert to grey or colour", "[features][resize]") {
  CHECK(with_channels(Tensor<float>({1, 1, 2}, {0.5F, 1}), 3) == Tensor<float>({1, 1, 3}, 0.5F));
  CHECK(with_channels(Tensor<float>({1, 1, 4}, {1, 2, 3, 4}), 3) == Tensor<float>({1, 1, 3}, {1, 2, 3}));
  CHECK(with_channels(Tensor<float>({1, 1, 4}, {1, 0.5F, 0, 1}), 1)[0] == Approx(0.5925));
}

TEST_CASE("points follow their pixels when a picture is cropped and scaled to fit", "[features][resize]") {
  const Shape from = GENERATE(Shape{8, 20, 3}, Shape{30, 6, 3});
  const Shape to{24, 18, 3};
  const Tensor<float> fitted = fit_image(coordinates(from[0], from[1]), to);
  const Point landed = fit_points({{fitted(7, 11, 0), fitted(7, 11, 1)}}, from, to)[0];
  CHECK(landed.x == Approx(11));
  CHECK(landed.y == Approx(7));
  CHECK(fitted(7, 12, 0) - fitted(7, 11, 0) == Approx(1.0 / 3));
  CHECK(fitted(8, 11, 1) - fitted(7, 11, 1) == Approx(1.0 / 3));
}

TEST_CASE("what is no picture cannot be resized", "[features][resize]") {
  CHECK_THROWS_WITH(resize(Tensor<float>({4, 5}), 2, 3), ContainsSubstring("found [4, 5]"));
  CHECK_THROWS_WITH(resize(coordinates(4, 5), 0, 3), ContainsSubstring("positive size"));
  CHECK_THROWS_WITH(fit_image(coordinates(4, 5), {2, 3, 2}), ContainsSubstring("3 into 2"));
}

}  // namespace resize_test
