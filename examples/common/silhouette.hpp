// From a picture of a silhouette to a mask, a box and a crop. A mask is height x width x 1: 1 on the figure, else 0.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "lamina/core/tensor.hpp"
#include "lamina/features/resize.hpp"

namespace examples {

/// Whole pixels. It may reach beyond the picture.
struct Box {
  lamina::Index top = 0;
  lamina::Index left = 0;
  lamina::Index height = 0;
  lamina::Index width = 0;

  friend bool operator==(const Box&, const Box&) = default;
};

namespace masks {

using lamina::Index;
using lamina::Tensor;
using View = lamina::TensorView<const float>;

inline void require_mask(const lamina::Shape& shape) {
  lamina::require(shape.rank() == 3 && shape[2] == 1 && shape.elements() > 0,
                  "expected a mask of height x width x 1, found ", shape);
}

/// The alpha of a cut-out, and the grey of any other picture.
inline Tensor<float> telling_channel(View image) {
  Tensor<float> grey = lamina::with_channels(image, 1);
  const Index channels = image.shape()[2];
  if (channels % 2 != 0) return grey;
  Tensor<float> alpha(grey.shape());
  for (Index at = 0; at < alpha.size(); ++at) alpha[at] = image[(at + 1) * channels - 1];
  return alpha.array().minCoeff() < 0.5F ? alpha : grey;
}

/// The mean along the edge. The bottom counts least, since that is where a close figure leaves the picture.
inline double edge_mean(View mask) {
  const auto rows = mask.matrix();
  return 0.35 * rows.topRows(1).mean() + 0.275 * (rows.leftCols(1).mean() + rows.rightCols(1).mean()) +
         0.1 * rows.bottomRows(1).mean();
}

/// A stretch of figure in one row, up to but without `end`.
struct Run {
  Index row;
  Index begin;
  Index end;
};

inline std::vector<Run> runs_of(View mask) {
  require_mask(mask.shape());
  const auto set = [](float value) { return value > 0; };
  const Index width = mask.shape()[1];
  std::vector<Run> runs;
  for (Index row = 0; row < mask.shape()[0]; ++row) {
    const float* first = mask.data() + row * width;
    const float* last = first + width;
    for (const float* at = first; (at = std::find_if(at, last, set)) != last;) {
      const float* begin = std::exchange(at, std::find_if_not(at, last, set));
      runs.push_back({row, begin - first, at - first});
    }
  }
  return runs;
}

/// For each run, the run that stands for all those that it is joined to by sides or corners.
inline std::vector<std::size_t> blobs_of(const std::vector<Run>& runs) {
  std::vector<std::size_t> blobs(runs.size());
  std::iota(blobs.begin(), blobs.end(), std::size_t{0});
  const auto root = [&](std::size_t run) {
    while (blobs[run] != run) run = blobs[run] = blobs[blobs[run]];
    return run;
  };
  std::size_t above = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Run& run = runs[i];
    while (std::pair(runs[above].row, runs[above].end) < std::pair(run.row - 1, run.begin)) ++above;
    for (std::size_t j = above; runs[j].row < run.row && runs[j].begin <= run.end; ++j) blobs[root(j)] = root(i);
  }
  for (std::size_t i = 0; i < runs.size(); ++i) blobs[i] = root(i);
  return blobs;
}

}  // namespace masks

/// The mask of a silhouette that is dark on light, light on dark or cut out by its alpha. The background is the tone
/// that prevails along the picture's edge. A picture of one tone, give or take noise, has an empty mask.
inline lamina::Tensor<float> foreground(lamina::TensorView<const float> image) {
  lamina::Tensor<float> mask = masks::telling_channel(image);
  const float low = mask.array().minCoeff();
  const float high = mask.array().maxCoeff();
  const auto extreme = [&](float value) { return value == low || value == high; };
  // Masks saved as the labels 0 and 1 are faint too, but have no tones between.
  if (high - low < 0.1F && !std::all_of(mask.begin(), mask.end(), extreme)) return lamina::Tensor<float>(mask.shape());
  const float middle = (low + high) / 2;
  for (float& value : mask) value = value > middle ? 1 : 0;
  if (masks::edge_mean(mask) > 0.5) mask.array() = 1 - mask.array();
  return mask;
}

/// Clears each blob whose area is less than `share` of the largest one's. Values above 0 count as figure.
inline lamina::Tensor<float> without_specks(lamina::Tensor<float> mask, double share = 0.05) {
  const std::vector<masks::Run> runs = masks::runs_of(mask);
  const std::vector<std::size_t> blobs = masks::blobs_of(runs);
  std::vector<double> areas(runs.size());
  double largest = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    largest = std::max(largest, areas[blobs[i]] += static_cast<double>(runs[i].end - runs[i].begin));
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    float* row = mask.sample(runs[i].row).data();
    if (areas[blobs[i]] < share * largest) std::fill(row + runs[i].begin, row + runs[i].end, 0.0F);
  }
  return mask;
}

/// The smallest box round all values above 0, if there are any.
inline std::optional<Box> bounding_box(lamina::TensorView<const float> mask) {
  const std::vector<masks::Run> runs = masks::runs_of(mask);
  if (runs.empty()) return std::nullopt;
  masks::Run all = runs.front();
  for (const masks::Run& run : runs) all = {all.row, std::min(all.begin, run.begin), std::max(all.end, run.end)};
  return Box{all.row, all.begin, runs.back().row + 1 - all.row, all.end - all.begin};
}

/// The box grown about its centre to the proportions height : width, and by `margin` of its size on each side.
inline Box framed(const Box& box, lamina::Index height, lamina::Index width, double margin = 0) {
  lamina::require(height > 0 && width > 0, "expected a positive size, found ", height, " x ", width);
  const auto real = [](lamina::Index size) { return static_cast<double>(size); };
  const double scale = (1 + 2 * margin) * std::max(real(box.height) / real(height), real(box.width) / real(width));
  const lamina::Index rows = std::max(std::lround(scale * real(height)), 1L);
  const lamina::Index columns = std::max(std::lround(scale * real(width)), 1L);
  return {box.top - (rows - box.height) / 2, box.left - (columns - box.width) / 2, rows, columns};
}

/// What a box holds of any picture, scaled to height x width. Beyond the picture it holds 0.
inline lamina::Tensor<float> crop(lamina::TensorView<const float> image, const Box& box, lamina::Index height,
                                  lamina::Index width) {
  using lamina::Index;
  lamina::detail::require_picture("crop", image.shape());
  const lamina::Shape& shape = image.shape();
  lamina::Tensor<float> cut({box.height, box.width, shape[2]});
  const Index left = std::max<Index>(box.left, 0);
  const Index columns = std::min(box.left + box.width, shape[1]) - left;
  for (Index row = std::max<Index>(box.top, 0); columns > 0 && row < std::min(box.top + box.height, shape[0]); ++row) {
    std::copy_n(&image(row, left, 0), columns * shape[2], &cut(row - box.top, left - box.left, 0));
  }
  return lamina::resize(cut, height, width);
}

/// The figure of a mask or depth map, centred and scaled to fill height x width without distortion. An empty mask
/// gives an empty crop.
inline lamina::Tensor<float> crop_to_figure(lamina::TensorView<const float> mask, lamina::Index height,
                                            lamina::Index width, double margin = 0.05) {
  const std::optional<Box> box = bounding_box(mask);
  return box ? crop(mask, framed(*box, height, width, margin), height, width)
             : lamina::Tensor<float>({height, width, 1});
}

}  // namespace examples
