#include "common/silhouette.hpp"

#include "support/catch.hpp"

namespace silhouette_test {

using namespace examples;
using lamina::Index;
using lamina::Tensor;

Tensor<float> boxes(std::initializer_list<Box> all, float inside = 1, float outside = 0) {
  Tensor<float> picture({20, 30, 1}, outside);
  for (const Box& box : all) picture.matrix().block(box.top, box.left, box.height, box.width).setConstant(inside);
  return picture;
}

TEST_CASE("a silhouette gives one mask in either polarity, as labels and as alpha", "[examples][silhouette]") {
  const Box box = GENERATE(Box{3, 5, 8, 4}, Box{2, 2, 18, 26});  // the second fills most of the picture
  const Tensor<float> mask = boxes({box});
  CHECK(foreground(boxes({box}, 0.9F, 0.1F).view()) == mask);
  CHECK(foreground(boxes({box}, 0, 1).view()) == mask);
  CHECK(foreground(boxes({box}, 1 / 255.0F, 0).view()) == mask);
  Tensor<float> cut_out({20, 30, 4});
  for (Index at = 0; at < mask.size(); ++at) cut_out[4 * at + 3] = mask[at];
  CHECK(foreground(cut_out) == mask);
  CHECK(bounding_box(mask) == box);
}

TEST_CASE("a blank picture has no figure, even with noise", "[examples][silhouette]") {
  Tensor<float> blank = boxes({}, 0, 1);
  CHECK_FALSE(bounding_box(foreground(blank).view()));
  blank[40] = 0.99F;
  blank[77] = 0.97F;
  CHECK_FALSE(bounding_box(foreground(blank).view()));
  CHECK(crop_to_figure(boxes({}).view(), 4, 6) == Tensor<float>({4, 6, 1}));
}

TEST_CASE("specks go, and what touches the figure or is a large part of it stays", "[examples][silhouette]") {
  const Tensor<float> figure = boxes({{2, 4, 10, 3}, {2, 9, 10, 3}, {12, 4, 2, 8}, {14, 12, 1, 1}, {16, 4, 2, 4}});
  Tensor<float> specked = figure;
  specked(0, 29, 0) = specked(7, 20, 0) = specked(19, 0, 0) = 1;
  CHECK(without_specks(specked) == figure);
}

TEST_CASE("a crop is centred and undistorted, and pads beyond the picture with zeros", "[examples][silhouette]") {
  CHECK(framed({4, 0, 10, 2}, 5, 3) == Box{4, -2, 10, 6});
  const Tensor<float> cropped = crop_to_figure(boxes({{4, 0, 10, 2}}).view(), 10, 6, 0);
  CHECK(bounding_box(cropped) == Box{0, 2, 10, 2});
  CHECK(crop(boxes({}, 1, 1).view(), {-9, 40, 3, 3}, 2, 2) == Tensor<float>({2, 2, 1}));
  CHECK_THROWS_WITH(bounding_box(Tensor<float>({2, 3, 3}).view()), ContainsSubstring("expected a mask"));
}

}  // namespace silhouette_test
