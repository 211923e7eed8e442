// A life logger on a recording of any length, whose activities nobody has cut apart.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "action/activity_log.hpp"
#include "action/life_logger/model.hpp"

namespace examples::action {

/// Each frame gets the probability of each activity under the connected HMM, given at least two seconds before and
/// after it, and an ActivityLog makes entries of those. Memory is constant. The logger must outlive the diary.
class Diary {
 public:
  Diary(const LifeLogger& logger, double frames_a_second, ActivityLog::Write write)
      : logger_(&logger),
        connected_(logger.connected()),
        seconds_(1 / frames_a_second),
        context_(std::lround(2 * frames_a_second)),
        probabilities_(logger.labels().size()),
        log_(probabilities_.size(), std::move(write), 0.2) {}

  /// The next frame's features, which are empty if nobody is in view.
  void add(const Tensor<float>& features) {
    if (features.empty()) {
      end_stretch();
      std::ranges::fill(probabilities_, 0.0F);
      probabilities_[detail::to_size(logger_->nobody())] = 1;
      log_.add(seconds_, probabilities_);
      return;
    }
    symbols_.push_back(logger_->symbols(features.reshaped({1, features.size()}))[0]);
    if (std::ssize(symbols_) == logged_ + 2 * context_) {
      log_up_to(logged_ + context_);
      symbols_.erase(symbols_.begin(), symbols_.end() - 2 * context_);
      logged_ = context_;
    }
  }

  /// Writes the last entries. Call it once, at the end of the recording.
  void finish() {
    end_stretch();
    log_.finish();
  }

 private:
  void end_stretch() {
    if (!symbols_.empty()) log_up_to(std::ssize(symbols_));
    symbols_.clear();
    logged_ = 0;
  }

  void log_up_to(Index end) {
    const Tensor<double> states = connected_.hmm.posteriors(TensorView<const int>(symbols_.data(), {symbols_.size()}));
    for (Index t = logged_; t < end; ++t) {
      std::ranges::fill(probabilities_, 0.0F);
      const double* state = states.sample(t).data();
      for (const int label : connected_.labels) probabilities_[detail::to_size(label)] += static_cast<float>(*state++);
      log_.add(seconds_, probabilities_);
    }
  }

  const LifeLogger* logger_;
  LifeLogger::Connected connected_;
  double seconds_;  // per frame
  Index context_;   // frames
  std::vector<int> symbols_;
  Index logged_ = 0;  // the first symbols, which stay only as context
  std::vector<float> probabilities_;
  ActivityLog log_;
};

}  // namespace examples::action
