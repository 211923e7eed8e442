// Bags of visual words: how often each word of a codebook occurs in each cell of a spatial pyramid.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "lamina/features/codebook.hpp"
#include "lamina/features/resize.hpp"

namespace lamina {

struct BagOfWordsOptions {
  /// The size of the codebook.
  Index words = 512;
  /// Each descriptor is shared among at most this many nearest words. 1 is hard assignment.
  Index neighbours = 5;
  /// The width of that sharing. 0 takes it from the data: typically the second word then gets 1/e of the first's share.
  double sigma = 0;
  /// The levels of the pyramid, each as {rows, columns} of cells. The default ignores where descriptors lie.
  std::vector<Shape> grids = {Shape{1, 1}};
  std::uint64_t seed = 0;
};

/// A code holds a histogram of words for each cell of each grid, row by row. The histograms of one grid together sum to
/// 1, so the mean of several codes is a code too. Descriptors lie along the last axis of every argument.
class BagOfWords {
 public:
  BagOfWords() = default;

  /// Fits the codebook by k-means to descriptors gathered from the training pictures.
  explicit BagOfWords(const TensorArgument<float>& descriptors, const BagOfWordsOptions& options = {})
      : grids_(options.grids) {
    check_grids();
    codebook_ = detail::SoftCodebook(name, as_rows(descriptors), options);
  }

  const KMeans<float>& codebook() const { return codebook_.kmeans(); }
  double sigma() const { return codebook_.sigma(); }
  /// words x the cells of all grids.
  Index outputs() const {
    Index cells = 0;
    for (const Shape& grid : grids_) cells += grid.elements();
    return cells * codebook().clusters();
  }

  /// Each descriptor's nearest words, and their shares in it, which are in proportion to exp(-distance² / 2σ²).
  WordShares assign(const TensorArgument<float>& descriptors) const {
    return codebook_.assign(name, as_rows(descriptors));
  }

  /// The code of descriptors at given places, whose x and y are shares of the picture's width and height, from 0 to 1.
  /// No descriptors give zeros.
  Tensor<float> encode(const TensorArgument<float>& descriptors, std::span<const Point> places) const {
    const WordShares found = assign(descriptors);
    const Index neighbours = found.words.shape()[1];
    require(std::ssize(places) == found.words.shape()[0], name, ": ", found.words.shape()[0], " descriptors have ",
            places.size(), " places");
    const auto cell = [](double at, Index cells) {
      require(at >= 0 && at <= 1, name, ": expected places from 0 to 1, found ", at);
      return std::min(static_cast<Index>(at * static_cast<double>(cells)), cells - 1);
    };
    const Index words = codebook().clusters();
    Tensor<float> code({outputs()});
    float* level = code.data();
    for (const Shape& grid : grids_) {
      Index entry = 0;
      for (const Point& place : places) {
        float* histogram = level + (cell(place.y, grid[0]) * grid[1] + cell(place.x, grid[1])) * words;
        for (Index n = 0; n < neighbours; ++n, ++entry) histogram[found.words[entry]] += found.shares[entry];
      }
      level += grid.elements() * words;
    }
    if (!places.empty()) code.array() /= static_cast<float>(places.size());
    return code;
  }

  /// The code of rows x columns x features that cover a picture evenly, as dense_descriptors gives them. Axes before
  /// those, such as frames, are pooled. Without a pyramid, descriptors x features will do as well.
  Tensor<float> encode(const TensorArgument<float>& descriptors) const {
    const Shape& shape = descriptors.shape();
    std::vector<Point> places(detail::to_size(as_rows(descriptors).shape()[0]));
    if (std::any_of(grids_.begin(), grids_.end(), [](const Shape& grid) { return grid.elements() > 1; })) {
      require(shape.rank() >= 3, name, ": a pyramid needs rows x columns x features, or places; found ", shape);
      const auto middle = [](Index i, Index count) {
        return (static_cast<double>(i % count) + 0.5) / static_cast<double>(count);
      };
      for (Index i = 0; Point& place : places) {
        place = {middle(i, shape[-2]), middle(i / shape[-2], shape[-3])};
        ++i;
      }
    }
    return encode(descriptors, places);
  }

  static constexpr std::string_view type = "bag_of_words";
  static void list(auto& self, auto& field) {
    detail::SoftCodebook::list(self.codebook_, field);
    field("grids", self.grids_);
  }
  void check() const {
    codebook_.check(name);
    check_grids();
  }

 private:
  static constexpr std::string_view name = "BagOfWords";

  static TensorView<const float> as_rows(TensorView<const float> descriptors) {
    const Shape& shape = descriptors.shape();
    require(shape.rank() >= 2 && shape.back() > 0, name, ": expected descriptors x features, found ", shape);
    return descriptors.reshaped({shape.elements() / shape.back(), shape.back()});
  }

  void check_grids() const {
    require(!grids_.empty(), name, ": expected at least 1 grid");
    for (const Shape& grid : grids_) {
      require(grid.rank() == 2 && grid.elements() >= 1 && grid.elements() <= 65536, name,
              ": expected a grid as {rows, columns}, of 1 to 65536 cells, found ", grid);
    }
  }

  detail::SoftCodebook codebook_;
  std::vector<Shape> grids_;
};

}  // namespace lamina
