#include "lamina/features/warp.hpp"

#include "support/catch.hpp"

namespace warp_test {

using namespace lamina;

Tensor<float> dot_at(Index x, Index y) {
  Tensor<float> image({15, 21, 2});
  image(y, x, 1) = 1;
  return image;
}

TEST_CASE("a triangle carries its pixels along, and the rest stay", "[features][warp]") {
  Tensor<float> image = dot_at(3, 2);
  image(14, 20, 0) = 0.5F;
  Tensor<float> expected = dot_at(5, 3);
  expected(14, 20, 0) = 0.5F;
  const std::vector<Point> from{{-2, -1}, {14, -1}, {-2, 11}};
  const std::vector<Point> to{{0, 0}, {16, 0}, {0, 12}};
  const Tensor<float> warped = warp_triangles(image, from, to, std::vector<Triangle>{{0, 1, 2}});
  CHECK((warped.array() - expected.array()).abs().maxCoeff() < 1e-6);
}

TEST_CASE("a morph starts and ends on its pictures, and moves a landmark in a straight line", "[features][warp]") {
  const Morph morph(dot_at(4, 3), {{4, 3}, {-6, 30}}, dot_at(16, 11), {{16, 11}, {-9, 25}});  // one lies outside
  CHECK((morph.at(0).array() - dot_at(4, 3).array()).abs().maxCoeff() < 1e-6);
  CHECK((morph.at(1).array() - dot_at(16, 11).array()).abs().maxCoeff() < 1e-6);
  CHECK(morph.at(0.25)(5, 7, 1) == Approx(1));
  CHECK(morph.at(0.25)(3, 4, 1) < 0.05);  // where a cross-fade would leave a ghost of 0.75
}

TEST_CASE("a morph without landmarks is a cross-fade", "[features][warp]") {
  const Tensor<float> faded = Morph(dot_at(4, 3), {}, dot_at(16, 11), {}).at(0.25);
  CHECK(faded(3, 4, 1) == 0.75F);
  CHECK(faded(11, 16, 1) == 0.25F);
  CHECK(faded.array().sum() == 1);
}

TEST_CASE("a morph refuses ends that do not match", "[features][warp]") {
  CHECK_THROWS_WITH(Morph(dot_at(1, 2), {}, Tensor<float>({3, 4, 2}), {}), ContainsSubstring("[3, 4, 2]"));
  CHECK_THROWS_WITH(Morph(dot_at(1, 2), {{1, 2}}, dot_at(1, 2), {}), ContainsSubstring("1 landmarks"));
  CHECK_THROWS_WITH(Morph(dot_at(1, 2), {}, dot_at(1, 2), {}).at(1.5), ContainsSubstring("found 1.5"));
}

}  // namespace warp_test
