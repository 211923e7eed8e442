#include "lamina/features/orderless_pooling.hpp"

#include "io/files.hpp"
#include "lamina/io/fitted_file.hpp"
#include "lamina/layers/dense.hpp"
#include "support/tensors.hpp"

namespace orderless_pooling_test {

using namespace lamina;
using support::difference;
using support::random_tensor;

const auto pixels = [](TensorView<const float> batch) { return Tensor<float>(batch); };
const OrderlessOptions small{.patch_components = 6, .vlad = {.words = 4}, .components = 5};

TEST_CASE("patches lie on the paper's grids, on pictures of any proportions", "[features][orderless]") {
  CHECK(detail::PatchGrid{0.5, 0.125}.count() == 25);
  const detail::PatchGrid grid{0.25, 0.125};
  REQUIRE(grid.count() == 49);
  const Tensor<float> picture = random_tensor({16, 24, 2});
  Tensor<float> patches({49, 4, 6, 2});
  grid.cut(picture, patches);
  for (Index i = 0; i < 49; ++i) REQUIRE(patches(i, 1, 5, 1) == picture(i / 7 * 2 + 1, i % 7 * 3 + 5, 1));
}

TEST_CASE("the finest level recognises a shape wherever it lies, and the whole picture does not",
          "[features][orderless]") {
  // Picture i holds a bar, level if i is even and upright if it is odd, at one of nine places.
  Tensor<float> pictures({18, 32, 32, 1});
  for (Index i = 0; i < 18; ++i) {
    for (Index k = 0; k < 4; ++k) pictures(i, 8 + i / 6 * 4 + k * (i % 2), 8 + i / 2 % 3 * 4 + k * (1 - i % 2), 0) = 1;
  }
  const OrderlessPooling pooling(pixels, {8, 8, 1}, pictures, small);
  const Tensor<float> codes = pooling.transform(pixels, pictures);
  REQUIRE(codes.shape() == Shape{18, 64 + 5 + 5});
  const auto likeness = [&](Index first, Index size, Index other) {
    return codes.matrix().row(0).segment(first, size).dot(codes.matrix().row(other).segment(first, size));
  };
  for (const auto& [first, size] : {std::pair(0, 64), {64, 5}, {69, 5}}) CHECK(likeness(first, size, 0) == Approx(1));
  CHECK(likeness(69, 5, 16) > 0.99);
  CHECK(likeness(69, 5, 1) < 0);
  CHECK(likeness(0, 64, 16) < likeness(0, 64, 1));
}

TEST_CASE("orderless pooling takes a model and pictures of mixed sizes, and is saved and loaded",
          "[features][orderless][threads]") {
  const Model net({3, 2, 3}, Dense(2));
  std::vector<Tensor<float>> pictures;
  pictures.reserve(70);
  for (Index i = 0; i < 70; ++i) pictures.push_back(random_tensor({5 + i % 7, 9 + i % 4, 3}, detail::to_size(i)));
  OrderlessOptions options = small;
  options.stride = 0.3;
  const OrderlessPooling pooling(net, net.input_shape(), pictures, options);
  const Tensor<float> codes = pooling.transform(net, pictures);
  CHECK(difference(pooling.transform(net, pictures[68]), Tensor<float>(codes.slice(68, 1))) < 1e-4);

  const io_files::Folder folder;
  save(pooling, folder / "pooling");
  CHECK(load<OrderlessPooling>(folder / "pooling").transform(net, pictures) == codes);

  auto tensors = read_tensors<double>(folder / "pooling");
  CHECK(tensors.at("levels.1.vlad.codebook.centres").shape() == Shape{4, 6});
}

TEST_CASE("orderless pooling refuses wrong pictures, nets and options", "[features][orderless]") {
  const Tensor<float> pictures = random_tensor({3, 8, 8, 1});
  const Shape input{2, 2, 1};
  const OrderlessPooling pooling(pixels, input, pictures, small);
  const auto one_feature = [](TensorView<const float> batch) { return Tensor<float>({batch.shape()[0]}); };
  const auto no_batch = [](TensorView<const float> /*batch*/) { return Tensor<float>({7, 4}); };
  CHECK_THROWS_WITH(pooling.transform(one_feature, pictures), ContainsSubstring("4 features, found one of 1"));
  CHECK_THROWS_WITH(pooling.transform(no_batch, pictures), ContainsSubstring("of 3 patches, found [7, 4]"));
  CHECK_THROWS_WITH(pooling.transform(pixels, Tensor<float>({8, 8, 3})), ContainsSubstring("1 channels"));
  CHECK_THROWS_WITH(OrderlessPooling().transform(pixels, pictures), ContainsSubstring("not been fitted"));
  CHECK_THROWS_WITH(OrderlessPooling(pixels, input, pictures), ContainsSubstring("too few for 100 words"));
  CHECK_THROWS_WITH(OrderlessPooling(pixels, input, pictures.sample(0)), ContainsSubstring("at least 2"));
  CHECK_THROWS_WITH(OrderlessPooling(pixels, input, pictures, {.scales = {2}}), ContainsSubstring("found 2"));
}

}  // namespace orderless_pooling_test
