// Finding one person in each frame of a recording, and staying with them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "action/background.hpp"
#include "action/clips.hpp"
#include "common/frames.hpp"

namespace examples::action {

inline Box enclosing(const Box& a, const Box& b) {
  const Index top = std::min(a.top, b.top);
  const Index left = std::min(a.left, b.left);
  return {top, left, std::max(a.top + a.height, b.top + b.height) - top,
          std::max(a.left + a.width, b.left + b.width) - left};
}

/// Whether at most so many rows and columns lie between two boxes.
inline bool within(const Box& a, const Box& b, Index rows, Index columns) {
  const Box both = enclosing(a, b);
  return both.height - a.height - b.height <= rows && both.width - a.width - b.width <= columns;
}

inline float contrast(const Tensor<float>& frame) { return frame.array().maxCoeff() - frame.array().minCoeff(); }

/// Takes the largest figure, and keeps to it when others pass by.
class Tracker {
 public:
  /// For silhouettes of either polarity.
  Tracker() = default;
  /// For grey frames from a fixed camera.
  explicit Tracker(Background background) : background_(std::move(background)) {}

  Sighting find(const Tensor<float>& frame) {
    if (background_ && contrast(frame) < 0.02F) return {};  // a black leader or a dark room is no new background
    const std::vector<Blob> parts = parts_of_person(background_ ? background_->changes(frame) : foreground(frame));
    last_ = parts.empty() ? Box{} : parts.front().box;
    for (const Blob& part : parts) last_ = enclosing(last_, part.box);
    if (background_ && last_.height < 12) last_ = {};  // a shadow on the floor, of somebody out of view
    if (background_) background_->adapt(frame, last_);
    if (last_.height == 0) return {};

    Sighting seen{Tensor<std::uint8_t>({last_.height, last_.width, 1}), last_.top, last_.left};
    // The darkest clothes must still stand out from the 0 around them.
    const auto tone = [&](float grey) { return static_cast<std::uint8_t>(background_ ? 96 + 159 * grey : 255); };
    for (const Blob& part : parts) {
      for (const auto& [row, begin, end] : part.runs) {
        const float* first = &frame(row, begin, 0);
        std::transform(first, first + (end - begin), &seen.pixels(row - seen.top, begin - seen.left, 0), tone);
      }
    }
    return seen;
  }

 private:
  struct Blob {
    Box box;
    Index area = 0;
    std::vector<masks::Run> runs{};
  };

  static std::vector<Blob> blobs_in(const Tensor<float>& mask) {
    const std::vector<masks::Run> runs = masks::runs_of(mask);
    const std::vector<std::size_t> owners = masks::blobs_of(runs);
    std::map<std::size_t, Blob> by_owner;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const Box line{runs[i].row, runs[i].begin, 1, runs[i].end - runs[i].begin};
      Blob& blob = by_owner.try_emplace(owners[i], Blob{line}).first->second;
      blob.box = enclosing(blob.box, line);
      blob.area += line.width;
      blob.runs.push_back(runs[i]);
    }
    return by_owner | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
  }

  /// The best blob, and those close to it: clothes of the background's tone cut a person into pieces.
  std::vector<Blob> parts_of_person(const Tensor<float>& mask) const {
    std::vector<Blob> blobs = blobs_in(mask);
    const auto claim = [&](const Blob& blob) {
      return last_.height > 0 && within(blob.box, last_, 0, 0) ? 10 * blob.area : blob.area;
    };
    std::ranges::stable_sort(blobs, std::greater(), claim);
    if (blobs.empty() || blobs.front().area < std::max<Index>(mask.size() / 1000, 16)) return {};
    Box whole = blobs.front().box;
    auto rest = blobs.begin() + 1;
    for (auto blob = rest; blob != blobs.end();) {
      const Index size = std::max(whole.height, blob->box.height);
      if (40 * blob->area < blobs.front().area || !within(whole, blob->box, size / 2, size / 12)) {
        ++blob;
        continue;
      }
      whole = enclosing(whole, blob->box);
      std::iter_swap(blob, rest);
      blob = ++rest;  // the larger box may reach one that was too far before
    }
    blobs.erase(rest, blobs.end());
    return blobs;
  }

  std::optional<Background> background_;
  Box last_;
};

/// Whether a frame shows something, and in two tones alone but for soft edges.
inline bool is_silhouette(const Tensor<float>& frame) {
  const float low = frame.array().minCoeff();
  const float high = frame.array().maxCoeff();
  const Index between = ((frame.array() - low).min(high - frame.array()) > (high - low) / 16).count();
  return high > low && 25 * between < frame.size();
}

/// The person in each frame of a video, a folder of frames or a list of images, at `frames_per_second`.
class Watcher {
 public:
  /// `rate` is that of the input, as in FrameOptions.
  Watcher(const std::vector<std::string>& inputs, double rate)
      : tracker_(tracker_for(Frames(inputs, {.channels = 0, .rate = rate, .warnings = nullptr}))),
        frames_(inputs, {.channels = 0, .rate = rate}) {}

  /// Nothing at the end of the recording.
  std::optional<Sighting> next() {
    const double wanted = (static_cast<double>(count_++) + 0.5) * frames_.rate() / frames_per_second;
    std::optional<Tensor<float>> frame;
    while (static_cast<double>(frames_.count()) <= wanted) {
      frame = frames_.next();
      if (!frame) return std::nullopt;
    }
    if (frame) seen_ = tracker_.find(small_grey(*frame));
    return seen_;
  }

  /// The input's frame, counted from 1, that the last sighting is of.
  Index frame_number() const { return frames_.count(); }

 private:
  /// The nets see at most 80 rows of a person, so large frames would only cost time.
  static Tensor<float> small_grey(const Tensor<float>& frame) {
    constexpr Index rows = 288;
    const Shape& shape = frame.shape();
    Tensor<float> grey = masks::telling_channel(frame);
    return shape[0] <= rows ? grey : resize(grey, rows, std::max<Index>(shape[1] * rows / shape[0], 1));
  }

  /// The frames of the first minute vote, since a title has two tones as well. Five seconds of silhouettes with
  /// nothing against them settle it.
  static Tracker tracker_for(Frames frames) {
    FrameSample sample;
    double silhouettes = 0;
    double scenes = 0;
    while (static_cast<double>(frames.count()) < 60 * frames.rate()) {
      const std::optional<Tensor<float>> frame = frames.next();
      if (!frame) break;
      const Tensor<float> grey = small_grey(*frame);
      if (is_silhouette(grey)) {
        if (++silhouettes > 5 * frames.rate() && scenes == 0) break;
      } else if (contrast(grey) >= 0.1F) {
        ++scenes;
      }
      sample.offer(grey);
    }
    return silhouettes >= scenes ? Tracker() : Tracker(Background(sample.frames()));
  }

  Tracker tracker_;
  Frames frames_;
  Sighting seen_;
  Index count_ = 0;
};

}  // namespace examples::action
