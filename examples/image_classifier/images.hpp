// Labelled images from class folders, IDX files or the built-in shapes, split for training, validation and test.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/report.hpp"
#include "image_classifier/shapes.hpp"
#include "lamina/features/resize.hpp"
#include "lamina/io.hpp"

namespace examples::image_classifier {

using Path = std::filesystem::path;

struct Item {
  int label;
  std::function<Tensor<float>()> image;  ///< of any size, from 0 to 1
};
using Items = std::vector<Item>;

/// What was found, before any image is decoded.
struct Collection {
  std::string description;
  Shape shape;  ///< that suits the images
  std::vector<std::string> classes{};
  Items train{};
  Items test{};  ///< empty unless the data set has its own
};

inline Collection drawn_shapes(Index count, Random random) {
  constexpr Index side = 28;
  Collection found{"Built-in synthetic shapes, drawn by this program", {side, side, 3}};
  for (const Figure& figure : figures) found.classes.emplace_back(figure.name);
  for (Index i = 0; i < count; ++i) {
    const std::size_t label = static_cast<std::size_t>(i) % figures.size();
    found.train.push_back({static_cast<int>(label), [=] { return draw(figures[label], side, random.fork(i)); }});
  }
  return found;
}

/// The file under any of the spellings that MNIST's mirrors use.
inline std::optional<Path> find_idx(const Path& folder, const std::string& part, int rank) {
  for (const char* joint : {"-", "."}) {
    for (const char* ending : {"", ".gz"}) {
      Path path = folder / text(part, joint, "idx", rank, "-ubyte", ending);
      if (is_regular_file(path)) return path;
    }
  }
  return {};
}

/// The labels are as in the file.
inline Items read_idx_items(const Path& folder, const std::string& part) {
  const auto images_path = find_idx(folder, part + "-images", 3);
  const auto labels_path = find_idx(folder, part + "-labels", 1);
  if (!images_path && !labels_path) return {};
  if (!images_path || !labels_path) {
    fail(folder.string(), ": ", part, images_path ? "-labels-idx1" : "-images-idx3", "-ubyte is missing");
  }
  const auto images = std::make_shared<Tensor<std::uint8_t>>(read_idx<std::uint8_t>(*images_path));
  const Tensor<int> labels = read_idx<int>(*labels_path);
  Shape shape = images->shape();
  if (shape.rank() == 3) shape.push_back(1);
  require(shape.rank() == 4 && shape[3] <= 4 && !images->empty(), images_path->string(),
          ": expected images x height x width, found ", images->shape());
  require(labels.shape() == Shape{shape[0]}, labels_path->string(), ": expected a label for each of ", shape[0],
          " images, found shape ", labels.shape());
  Items items;
  for (Index i = 0; i < labels.size(); ++i) {
    items.push_back({labels[i], [images, shape, i] {
                       Tensor<float> image = images->reshaped(shape).sample(i).cast<float>();
                       image.array() /= 255;
                       return image;
                     }});
  }
  return items;
}

inline Collection idx_collection(const Path& folder, Items train) {
  Collection found{"The IDX files in " + folder.string(), train.front().image().shape()};
  found.shape = found.shape.with(2, found.shape[2] < 3 ? 1 : 3);
  found.train = std::move(train);
  found.test = read_idx_items(folder, "t10k");
  std::map<int, int> classes;  // labels need not start at 0
  for (const Item& item : found.train) classes[item.label] = 0;
  for (auto& [label, index] : classes) {
    index = static_cast<int>(found.classes.size());
    found.classes.push_back(text(label));
  }
  for (Items* items : {&found.train, &found.test}) {
    for (Item& item : *items) {
      require(classes.contains(item.label), folder.string(), ": no training image has the test label ", item.label);
      item.label = classes[item.label];
    }
  }
  return found;
}

inline Items list_items(const Path& folder, const std::vector<std::string>& classes) {
  Items items;
  for (const Path& class_folder : list_folders(folder)) {
    const auto name = std::ranges::find(classes, as_utf8(class_folder.filename().string()));
    require(name != classes.end(), class_folder.string(), ": the training images have no such class");
    const std::vector<Path> paths = list_images(class_folder);
    require(!paths.empty(), class_folder.string(), ": expected the images of one class, found none");
    for (const Path& path : paths) {
      items.push_back({static_cast<int>(name - classes.begin()), [path] { return read_image(path); }});
    }
  }
  return items;
}

inline Collection folder_collection(const Path& folder) {
  const bool divided = is_directory(folder / "train") && list_images(folder / "train").empty();
  const Path train = divided ? folder / "train" : folder;
  Collection found{"The images in " + folder.string(), {32, 32, 3}};
  for (const Path& path : list_folders(train)) found.classes.push_back(as_utf8(path.filename().string()));
  found.train = list_items(train, found.classes);
  for (const char* name : {"test", "val", "valid"}) {
    if (divided && found.test.empty() && is_directory(folder / name)) {
      found.test = list_items(folder / name, found.classes);
    }
  }
  return found;
}

inline Collection find_images(const Path& folder) {
  require(is_directory(folder), folder.string(), ": expected a folder, found a file");
  Items idx = read_idx_items(folder, "train");
  Collection found = idx.empty() ? folder_collection(folder) : idx_collection(folder, std::move(idx));
  require(found.classes.size() >= 2, folder.string(),
          ": expected a folder per class, or train-images-idx3-ubyte and train-labels-idx1-ubyte, with at least 2 "
          "classes; found ",
          found.classes.size());
  return found;
}

/// Takes a random share of each class out of `items`: at least one of it, but never its last.
inline Items hold_out(Items& items, double share, Random random) {
  random.shuffle(items);
  std::map<int, long> wanted;
  for (const Item& item : items) ++wanted[item.label];
  for (auto& [label, count] : wanted) {
    count = std::min(std::max(std::lround(share * static_cast<double>(count)), 1L), count - 1);
  }
  Items taken;
  Items kept;
  for (Item& item : items) (wanted[item.label]-- > 0 ? taken : kept).push_back(std::move(item));
  items = std::move(kept);
  return taken;
}

inline Tensor<float> prepare(Tensor<float> image, const Shape& shape) {
  return image.shape() == shape ? std::move(image) : fit_image(image, shape);
}

/// Decoded once if that takes at most `memory` bytes, and otherwise in every epoch, ahead of the training.
inline Dataset<float> as_dataset(Items items, const Shape& shape, Index memory = Index{1} << 30) {
  const Index count = std::ssize(items);
  const auto load = [items = std::move(items), shape](Index i) {
    const Item& item = items[static_cast<std::size_t>(i)];
    return Example<float>{.input = prepare(item.image(), shape), .label = item.label};
  };
  if (shape.batched(count).elements() > memory / Index{sizeof(float)}) {
    return Dataset<float>(count, load).prefetch({.threads = threads()});
  }
  auto inputs = Tensor<float>::uninitialized(shape.batched(count));
  auto labels = Tensor<int>::uninitialized({count});
  parallel_for(count, [&](Index i) {
    const Example<float> example = load(i);
    inputs.sample(i).array() = example.input.array();
    labels[i] = example.label.value_or(0);
  });
  return {std::move(inputs), std::move(labels)};
}

struct Data {
  /// Brings every image to `input`, and trains on at most `limit` of them.
  Data(Collection found, const Shape& input, Index limit, Random random) : shape(input), classes(found.classes) {
    if (found.test.empty()) found.test = hold_out(found.train, 0.2, random.fork(0));
    const double share = std::min(0.1, 3000 / static_cast<double>(found.train.size()));
    Items held = hold_out(found.train, share, random.fork(1));
    require(!held.empty(), found.description, " are too few to spare some for validation and test");
    random.fork(2).shuffle(found.train);
    found.train.resize(std::min(found.train.size(), static_cast<std::size_t>(limit)));
    train = as_dataset(std::move(found.train), shape);
    validation = as_dataset(std::move(held), shape);
    test = as_dataset(std::move(found.test), shape);
    const auto count = [](const Dataset<float>& part) { return grouped(static_cast<double>(part.size())); };
    summary = text(found.description, ": ", classes.size(), " classes, as ", shape, ". ", count(train),
                   " images for training, ", count(validation), " for validation and ", count(test), " for the test.");
  }

  Shape shape;
  std::vector<std::string> classes;
  Dataset<float> train;
  Dataset<float> validation;
  Dataset<float> test;
  std::string summary;
};

}  // namespace examples::image_classifier
