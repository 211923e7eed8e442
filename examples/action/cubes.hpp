// From sightings to a net's input: a cube of frames that are all cut with one box, and the hardwired layer H1.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "action/clips.hpp"
#include "action/geometry.hpp"
#include "common/silhouette.hpp"
#include "lamina/core/threads.hpp"
#include "lamina/features/gradients.hpp"
#include "lamina/features/optical_flow.hpp"

namespace examples::action {

/// Where a cube is taken, and how its box departs from the usual one.
struct Shot {
  Index middle = 0;  ///< a frame that is not empty
  bool mirrored = false;
  double zoom = 1;
  double down = 0;  ///< shares of the box's side
  double right = 0;
};

/// The frames that can be a cube's middle: those with a person and with `reach` frames on both sides, or in a clip too
/// short for that all with a person.
inline std::vector<Index> middles_of(const Clip& clip, Index reach) {
  std::vector<Index> middles;
  for (Index i = reach; i < std::ssize(clip.frames) - reach; ++i) {
    if (!clip.frames[detail::to_size(i)].empty()) middles.push_back(i);
  }
  return middles.empty() && reach > 0 ? middles_of(clip, 0) : middles;
}

/// A fixed square about the person in one frame, through which that frame and its neighbours are seen. The first and
/// the last frame stand in for any beyond them.
class Window {
 public:
  Window(std::span<const Sighting> frames, const Shot& shot, const Geometry& size)
      : frames_(frames), shot_(shot), size_(size) {
    const Sighting& middle = at(0);
    require(!middle.empty(), "nobody is in the middle frame of a cube");
    Index extent = 0;
    Index top = middle.top;
    Index bottom = top;
    for (Index offset = -size.reach(); offset <= size.reach(); ++offset) {
      const Sighting& seen = at(offset);
      if (seen.empty()) continue;
      extent = std::max({extent, seen.pixels.shape()[0], seen.pixels.shape()[1]});
      top = std::min(top, seen.top);
      bottom = std::max(bottom, seen.top + seen.pixels.shape()[0]);
    }
    const double side = 1.2 * static_cast<double>(extent) / shot.zoom;
    box_ = {std::lround(static_cast<double>(top + bottom) / 2 + side * (shot.down - 0.5)),
            std::lround(centre_column(middle) + side * (shot.right - 0.5)), std::lround(side), std::lround(side)};
  }

  /// Height x width x 1 from 0 to 1, so many frames after the middle.
  Tensor<float> frame(Index offset) const {
    const Sighting& seen = at(offset);
    if (seen.empty()) return Tensor<float>({size_.height, size_.width, 1});
    const Box own{box_.top - seen.top, box_.left - seen.left, box_.height, box_.width};
    Tensor<float> picture = crop(seen.pixels.cast<float>(), own, size_.height, size_.width);
    picture.array() /= 255;
    if (shot_.mirrored) picture.matrix().rowwise().reverseInPlace();
    return picture;
  }

  /// Writes H1 in the shape size.input(): grey, its gradients along x and y, and the flow to the next frame along x
  /// and y. The last frame has no next one, and repeats the flow before it for the nets that mix channels.
  void hardwire(TensorView<float> maps) const {
    Tensor<float> grey = frame(-size_.reach());
    Tensor<float> flow;
    float* pixel = maps.reshaped(size_.input()).data();
    for (Index offset = -size_.reach(); offset <= size_.reach(); offset += Geometry::step) {
      Tensor<float> next;
      if (offset < size_.reach()) {
        next = frame(offset + Geometry::step);
        flow = optical_flow(grey, next, {.levels = 3, .iterations = 2, .damping = 1e-3});
      }
      const Tensor<float> slopes = gradients(grey);
      for (Index i = 0; i < grey.size(); ++i) {
        for (const float value : {grey[i], slopes[2 * i], slopes[2 * i + 1], flow[2 * i], flow[2 * i + 1]})
          *pixel++ = value;
      }
      grey = std::move(next);
    }
  }

 private:
  const Sighting& at(Index offset) const {
    return frames_[detail::to_size(std::clamp<Index>(shot_.middle + offset, 0, std::ssize(frames_) - 1))];
  }

  /// Of the person's area, which an outstretched arm moves less than it moves the box.
  static double centre_column(const Sighting& seen) {
    const Tensor<float> areas(seen.silhouette().matrix().colwise().sum().eval());
    double moment = 0;
    for (Index column = 0; column < areas.size(); ++column)
      moment += areas[column] * (static_cast<double>(column) + 0.5);
    return static_cast<double>(seen.left) + moment / areas.array().sum();
  }

  std::span<const Sighting> frames_;
  Shot shot_;
  Geometry size_;
  Box box_;
};

/// A batch of the hardwired maps of `count` cubes, where window(i) gives each one's Window.
void hardwire_batch(Index count, const Geometry& size, Tensor<float>& batch, const auto& window) {
  batch.resize(size.input().batched(count));
  parallel_for(count, [&](Index i) { window(i).hardwire(batch.sample(i)); });
}

}  // namespace examples::action
