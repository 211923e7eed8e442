// The empty scene behind a person, for a fixed camera.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "common/silhouette.hpp"
#include "lamina/features/gradients.hpp"

namespace examples::action {

using namespace lamina;

/// Reorders the values.
template <class T>
T quantile(std::vector<T>& values, double share) {
  const auto chosen = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), chosen, values.end());
  return *chosen;
}

/// Up to 48 frames, evenly spread over however many are offered.
class FrameSample {
 public:
  void offer(const Tensor<float>& frame) {
    if (offered_++ % stride_ != 0) return;
    frames_.push_back(frame);
    if (frames_.size() < 48) return;
    for (std::size_t i = 1; i < 24; ++i) frames_[i] = std::move(frames_[2 * i]);
    frames_.resize(24);
    stride_ *= 2;
  }
  const std::vector<Tensor<float>>& frames() const { return frames_; }

 private:
  std::vector<Tensor<float>> frames_;
  Index offered_ = 0;
  Index stride_ = 1;
};

/// Frames are grey, from 0 to 1.
class Background {
 public:
  /// Each pixel's median. A person who never leaves one spot would be part of that, and is painted over.
  explicit Background(const std::vector<Tensor<float>>& frames) : picture_(frames.at(0).shape()) {
    std::vector<float> values(frames.size());
    for (Index at = 0; at < picture_.size(); ++at) {
      for (std::size_t i = 0; i < frames.size(); ++i) values[i] = frames[i][at];
      picture_[at] = quantile(values, 0.5);
    }
    if (const auto spot = only_spot_of_motion(frames)) paint_over(spot->first, spot->second);
  }

  /// 1 where a frame differs by more than its noise, after any change in the brightness of the whole.
  Tensor<float> changes(const Tensor<float>& frame) const {
    Tensor<float> difference = frame;
    difference.array() -= picture_.array();
    difference = gaussian_blur(difference, 0.7);
    std::vector<float> some;
    for (Index at = 0; at < difference.size(); at += 13) some.push_back(difference[at]);
    const float exposure = quantile(some, 0.5);
    const float noise = (quantile(some, 0.75) - quantile(some, 0.25)) / 1.35F;  // a normal deviation
    difference.array() = ((difference.array() - exposure).abs() > std::max(4 * noise, 0.07F)).cast<float>();
    return difference;
  }

  /// Follows the light within seconds. Within the person's box it takes minutes, so that they can stand still, and yet
  /// a chair that was moved does not stay a person for ever.
  void adapt(const Tensor<float>& frame, const Box& person) {
    const auto boxed = [&](auto rows) { return rows.block(person.top, person.left, person.height, person.width); };
    Tensor<float> pace(frame.shape(), 0.02F);
    boxed(pace.matrix()).setConstant(0.0001F);
    picture_.array() += pace.array() * (frame.array() - picture_.array());
  }

 private:
  /// The first and last column with motion, if its middle stays within a fifth of the picture's width.
  std::optional<std::pair<Index, Index>> only_spot_of_motion(const std::vector<Tensor<float>>& frames) const {
    std::vector<Index> middles;
    std::vector<Index> columns;
    for (const Tensor<float>& frame : frames) {
      std::vector<Index> own;
      for (const masks::Run& run : masks::runs_of(without_specks(changes(frame), 0.25))) {
        for (Index column = run.begin; column < run.end; ++column) own.push_back(column);
      }
      if (2000 * std::ssize(own) < frame.size()) continue;
      middles.push_back(quantile(own, 0.5));
      columns.insert(columns.end(), own.begin(), own.end());
    }
    if (2 * middles.size() < frames.size()) return std::nullopt;
    if (5 * (quantile(middles, 0.9) - quantile(middles, 0.1)) > picture_.shape()[1]) return std::nullopt;
    return std::pair(quantile(columns, 0.01), quantile(columns, 0.99));
  }

  /// Blends each row from its left to its right, with a margin for the parts of the body that kept still.
  void paint_over(Index first, Index last) {
    const Index margin = picture_.shape()[0] / 6;
    const Index end = picture_.shape()[1] - 1;
    const Index left = std::max<Index>(first - margin, 0);
    const Index right = std::min(last + margin, end);
    for (auto row : picture_.matrix().rowwise()) {
      const float from = row[left > 0 ? left : right];
      const float to = row[right < end ? right : left];
      row.segment(left, right - left + 1).setLinSpaced(from, to);
    }
  }

  Tensor<float> picture_;
};

}  // namespace examples::action
