#include <set>

#include "image_classifier/variants.hpp"
#include "io/files.hpp"
#include "support/catch.hpp"

namespace image_classifier_test {

using namespace examples::image_classifier;
using io_files::Folder;

/// Flat grey images of various sizes, whose shades are `first`, `first` + 1, ... of 255.
void write_class(const Path& folder, int first, int count) {
  create_directories(folder);
  for (int i = 0; i < count; ++i) {
    write_png(folder / examples::text(i, ".png"), Tensor<float>({5 + i, 7}, static_cast<float>(first + i) / 255));
  }
}

/// Images of 2 x 3 whose shade is their label.
void write_idx(const Folder& folder, const std::string& images, const std::string& labels, const std::string& values) {
  const std::string count{0, 0, 0, static_cast<char>(values.size())};
  std::string pixels = std::string{0, 0, 8, 3} + count + std::string{0, 0, 0, 2, 0, 0, 0, 3};
  for (const char value : values) pixels.append(6, value);
  folder.write(images, pixels);
  folder.write(labels, std::string{0, 0, 8, 1} + count + values);
}

/// The label of each shade.
std::map<long, int> shades(const Dataset<float>& part) {
  std::map<long, int> found;
  part.for_each_batch(1, [&](const Batch<float>& one) { found[std::lround(255 * one.inputs[0])] = one.labels[0]; });
  return found;
}

TEST_CASE("class folders are split by class, and no image is in two parts", "[examples][image_classifier]") {
  const Folder folder;
  write_class(folder / "cat", 0, 20);
  write_class(folder / "dog", 100, 3);
  const Data data(find_images(folder.path()), {4, 4, 1}, 1000, Random(1));
  CHECK(data.classes == std::vector<std::string>{"cat", "dog"});
  CHECK(data.test.size() == 5);
  CHECK(data.validation.size() == 3);
  std::set<long> seen;
  for (const Dataset<float>& part : {data.train, data.validation, data.test}) {
    CHECK(shades(part).rbegin()->second == 1);
    for (const auto& [shade, label] : shades(part)) REQUIRE((seen.insert(shade).second && label == shade / 100));
  }
  CHECK(seen.size() == 23);
}

TEST_CASE("a test folder is the test, read at once or lazily", "[examples][image_classifier][threads]") {
  const Folder folder;
  write_class(folder / "train/cat", 0, 4);
  write_class(folder / "train/dog", 100, 4);
  write_class(folder / "test/dog", 150, 2);
  const Collection found = find_images(folder.path());
  const std::map<long, int> expected{{150, 1}, {151, 1}};
  CHECK(shades(Data(found, {4, 4, 3}, 1000, Random()).test) == expected);
  CHECK(shades(as_dataset(found.test, {4, 4, 3}, 0)) == expected);
  write_class(folder / "test/eel", 0, 1);
  CHECK_THROWS_WITH(find_images(folder.path()), EndsWith("eel: the training images have no such class"));
}

TEST_CASE("IDX files are found under MNIST's names, with any labels", "[examples][image_classifier]") {
  const Folder folder;
  write_idx(folder, "train-images-idx3-ubyte", "train-labels.idx1-ubyte", {9, 1, 9, 1, 9, 1});
  write_idx(folder, "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte", {9});
  const Collection found = find_images(folder.path());
  CHECK(found.shape == Shape{2, 3, 1});
  CHECK(found.classes == std::vector<std::string>{"1", "9"});
  CHECK(shades(as_dataset(found.test, found.shape)) == std::map<long, int>{{9, 1}});
  write_idx(folder, "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte", {4});
  CHECK_THROWS_WITH(find_images(folder.path()), EndsWith("test label 4"));
  write_idx(folder, "unused", "t10k-labels-idx1-ubyte", {1, 1});
  CHECK_THROWS_WITH(find_images(folder.path()), ContainsSubstring("a label for each of 1 images, found shape [2]"));
  remove(folder / "t10k-labels-idx1-ubyte");
  CHECK_THROWS_WITH(find_images(folder.path()), EndsWith("t10k-labels-idx1-ubyte is missing"));
}

TEST_CASE("folders without enough classes or images are refused", "[examples][image_classifier]") {
  const Folder folder;
  write_class(folder / "cat", 0, 2);
  CHECK_THROWS_WITH(find_images(folder.path()), EndsWith("at least 2 classes; found 1"));
  write_class(folder / "dog", 0, 0);
  CHECK_THROWS_WITH(find_images(folder.path()), EndsWith("dog: expected the images of one class, found none"));
  write_class(folder / "dog", 0, 2);
  CHECK_THROWS_WITH(Data(find_images(folder.path()), {4, 4, 1}, 10, Random()), ContainsSubstring("too few"));
}

TEST_CASE("every variant of the small net is another one, and trains", "[examples][image_classifier]") {
  const Data data(drawn_shapes(24, Random()), {9, 8, 3}, 4, Random());
  std::set<double> losses;
  for (const Variant& variant : variants(data.shape)) {
    INFO(variant.name);
    Net net = variant.net(data.shape, 8, 1);
    const History history = fit(net, data, {.epochs = 3, .batch = 4}, nullptr, variant.penalty);
    CHECK(losses.insert(history.back().train.loss).second);
  }
}

}  // namespace image_classifier_test
