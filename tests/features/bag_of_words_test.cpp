#include "lamina/features/bag_of_words.hpp"

#include "io/files.hpp"
#include "lamina/io/fitted_file.hpp"
#include "support/tensors.hpp"

namespace bag_of_words_test {

using namespace lamina;
using support::difference;
using support::random_tensor;

TEST_CASE("hard assignment counts each descriptor's nearest word", "[features][bag_of_words]") {
  const BagOfWords bag(random_tensor({90, 5}), {.words = 19, .neighbours = 1});
  const Tensor<float> set = random_tensor({300, 5}, 2);
  Tensor<double> expected({19});
  for (const int word : bag.codebook().predict(set)) expected[word] += 1.0 / 300;
  CHECK(difference(bag.encode(set), expected) < 1e-6);
  CHECK(bag.encode(Tensor<float>({0, 5})) == Tensor<float>({19}));
}

TEST_CASE("soft assignment shares a descriptor among its nearest words", "[features][bag_of_words]") {
  const BagOfWords bag(Tensor<float>({3, 1}, {0, 2, 5}), {.words = 3, .neighbours = 2, .sigma = 2});
  const WordShares found = bag.assign(Tensor<float>({1, 1}, {3}));
  CHECK(bag.codebook().centres()[found.words[0]] == 2);
  CHECK(bag.codebook().centres()[found.words[1]] == 5);
  CHECK(found.shares[0] == Approx(1 / (1 + std::exp(-3.0 / 8))));
  CHECK(found.shares[1] == Approx(1 / (1 + std::exp(3.0 / 8))));
  CHECK(bag.encode(Tensor<float>({1, 1}, {3}))[found.words[1]] == found.shares[1]);
}

TEST_CASE("each cell of a pyramid holds the bag of its own descriptors", "[features][bag_of_words]") {
  const Tensor<float> training = random_tensor({40, 3});
  const BagOfWords plain(training, {.words = 7});
  const BagOfWords pyramid(training, {.words = 7, .grids = {{1, 1}, {2, 3}}});
  const Tensor<float> frames = random_tensor({2, 2, 6, 3}, 2);
  Tensor<float> expected({7, 7});
  expected.sample(0).array() = plain.encode(frames).array();
  for (Index pair = 0; pair < 12; ++pair) {
    expected.sample(1 + pair % 6).array() += plain.encode(frames.reshaped({12, 2, 3}).sample(pair)).array() / 12;
  }
  CHECK(difference(pyramid.encode(frames), Tensor<float>(expected.reshaped({pyramid.outputs()}))) < 1e-6);

  const std::vector<Point> top_right{{1, 0}};
  CHECK(pyramid.encode(training.slice(0, 1), top_right).slice(7 * 3, 7).array().sum() == Approx(1));
}

TEST_CASE("a bag of words is saved and loaded", "[features][bag_of_words]") {
  const io_files::Folder folder;
  const BagOfWords bag(random_tensor({40, 3}), {.words = 7, .grids = {{2, 2}, {4, 3}}});
  save(bag, folder / "bag");
  const Tensor<float> grid = random_tensor({5, 4, 3}, 2);
  CHECK(load<BagOfWords>(folder / "bag").encode(grid) == bag.encode(grid));
  CHECK_THROWS_WITH(save(BagOfWords(), folder / "bag"), ContainsSubstring("not been fitted"));
}

TEST_CASE("a bag of words refuses wrong options and descriptors", "[features][bag_of_words]") {
  const Tensor<float> data = random_tensor({20, 4});
  const BagOfWords bag(data, {.words = 3, .grids = {{2, 2}}});
  const std::vector<Point> outside{{0.5, 1.5}};
  CHECK_THROWS_WITH(BagOfWords(data, {.words = 3, .grids = {{2, 0}}}), ContainsSubstring("found [2, 0]"));
  CHECK_THROWS_WITH(bag.encode(data), ContainsSubstring("a pyramid needs"));
  CHECK_THROWS_WITH(bag.encode(data, outside), ContainsSubstring("20 descriptors have 1 places"));
  CHECK_THROWS_WITH(bag.encode(data.slice(0, 1), outside), ContainsSubstring("found 1.5"));
  CHECK_THROWS_WITH(bag.assign(Tensor<float>({2, 5})), ContainsSubstring("x 4, found [2, 5]"));
  CHECK_THROWS_WITH(bag.assign(Tensor<float>({2, 4}, NAN)), ContainsSubstring("NaN"));
  CHECK_THROWS_WITH(BagOfWords().encode(data), ContainsSubstring("not been fitted"));
}

}  // namespace bag_of_words_test
