#include "lamina/core/shape.hpp"

#include <vector>

#include "support/catch.hpp"

namespace shape_test {

using namespace lamina;

TEST_CASE("A shape knows its rank, sizes and element count", "[core]") {
  const Shape shape{2, std::size_t{3}, Index{5}};
  CHECK(shape.rank() == 3);
  CHECK(shape.elements() == 30);
  CHECK(shape.front() == 2);
  CHECK(shape[1] == 3);
  CHECK(shape.back() == 5);
  CHECK(shape[-3] == 2);
  CHECK(detail::text(shape) == "[2, 3, 5]");

  const std::vector<int> sizes{2, 3, 5};
  CHECK(Shape(sizes.begin(), sizes.end()) == shape);
  CHECK(shape != Shape{2, 5, 3});
  CHECK(shape != Shape{2, 3, 5, 1});
}

TEST_CASE("A scalar has one element, and a shape with an empty axis none", "[core]") {
  CHECK(Shape().rank() == 0);
  CHECK(Shape().elements() == 1);
  CHECK(detail::text(Shape()) == "[]");
  CHECK(Shape{4, 0, 3}.elements() == 0);
  CHECK(Shape{4, 0, 3}.with(1, 2) == Shape{4, 2, 3});
}

TEST_CASE("Shapes gain, lose and resize axes", "[core]") {
  const Shape sample{3, 5};
  CHECK(sample.batched(7) == Shape{7, 3, 5});
  CHECK(sample.batched(7).sample() == sample);
  CHECK(Shape{7}.sample() == Shape());
  CHECK(sample.with(-1, 2) == Shape{3, 2});
  CHECK(sample.with(0, 4).elements() == 20);
}

TEST_CASE("Impossible shapes and axes are errors that say why", "[core]") {
  const Shape shape{2, 3};
  CHECK_THROWS_WITH(shape[2], "shape [2, 3] has no axis 2");
  CHECK_THROWS_WITH(shape[-3], "shape [2, 3] has no axis -3");
  CHECK_THROWS_WITH(Shape().sample(), ContainsSubstring("has no axis 0"));
  CHECK_THROWS_WITH(Shape({2, -1}), ContainsSubstring("negative, found -1"));
  CHECK_THROWS_WITH(Shape({1, 2, 3, 4, 5, 6, 7, 8}).batched(9), ContainsSubstring("at most 8 axes"));
}

TEST_CASE("An element count cannot overflow, even behind an empty axis", "[core]") {
  constexpr Index large = Index{1} << 25;
  CHECK(Shape{large, large}.elements() == large * large);
  CHECK_THROWS_WITH(Shape({large, large, large}), ContainsSubstring("too many elements"));
  CHECK_THROWS_WITH(Shape({0, large, large, large}), ContainsSubstring("too many elements"));
}

}  // namespace shape_test
