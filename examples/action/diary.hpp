// The nets' activity log of a recording of any length.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "action/activity_log.hpp"
#include "action/recogniser.hpp"

namespace examples::action {

/// Takes sightings one by one, judges a cube at every fourth frame, and holds about three seconds of them. An
/// activity's action is one of the recogniser's, or the number of those while nobody is in view.
class CubeDiary {
 public:
  /// The recogniser must outlive this.
  CubeDiary(const Recogniser& recogniser, ActivityLog::Write write)
      : recogniser_(&recogniser), size_(recogniser.size()), log_(recogniser.actions.size() + 1, std::move(write)) {}

  void add(Sighting seen) {
    if (recogniser_->silhouettes) {
      for (std::uint8_t& tone : seen.pixels) tone = tone > 0 ? 255 : 0;
    }
    frames_.push_back(std::move(seen));
    if (std::ssize(frames_) - size_.reach() - next_ < block) return;
    judge_up_to(next_ + block);
    frames_.erase(frames_.begin(), frames_.begin() + (next_ - size_.reach()));
    next_ = size_.reach();
  }

  void finish() {
    judge_up_to(std::ssize(frames_));
    log_.finish();
  }

 private:
  static constexpr Index stride = 4;
  static constexpr Index block = 16 * stride;

  void judge_up_to(Index end) {
    std::vector<Index> middles;
    for (Index i = next_; i < end; i += stride) {
      if (!frames_[detail::to_size(i)].empty()) middles.push_back(i);
    }
    std::vector<float> judged;
    for_cubes(frames_, middles, size_, [&](const Tensor<float>& maps) {
      const Tensor<float> probabilities = recogniser_->probabilities(maps);
      judged.insert(judged.end(), probabilities.begin(), probabilities.end());
    });
    const Index actions = std::ssize(recogniser_->actions);
    for (const float* cube = judged.data(); next_ < end; next_ += stride) {
      std::vector<float> probabilities(recogniser_->actions.size() + 1);
      if (frames_[detail::to_size(next_)].empty()) {
        probabilities.back() = 1;
      } else {
        std::copy_n(cube, actions, probabilities.begin());
        cube += actions;
      }
      log_.add(static_cast<double>(std::min(stride, end - next_)) / frames_per_second, probabilities);
    }
  }

  const Recogniser* recogniser_;
  Geometry size_;
  ActivityLog log_;
  std::vector<Sighting> frames_;
  Index next_ = 0;  // the first of them that is not judged yet
};

}  // namespace examples::action
