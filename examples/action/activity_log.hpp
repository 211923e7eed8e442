// Turns a stream of class probabilities into a diary: start, end, activity and confidence.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "lamina/core/error.hpp"

namespace examples::action {

struct Activity {
  double start;  ///< seconds
  double end;
  std::size_t action;  ///< an index into the probabilities
  double confidence;   ///< the action's mean probability from start to end
};

/// Hands each activity to `write` once it has ended, and keeps nothing that grows with the recording.
///
/// This is Page's cumulative-sum test. Each rival gathers the integral of (its probability − the current activity's),
/// and starts again whenever that falls to zero. One that gathers `evidence` seconds takes over, from the moment when
/// it began to gain. So flicker makes no entry, and yet no entry starts late.
class ActivityLog {
 public:
  using Write = std::function<void(const Activity&)>;

  ActivityLog(std::size_t actions, Write write, double evidence = 0.5)
      : write_(std::move(write)), evidence_(evidence), rivals_(actions), current_(actions) {
    lamina::require(actions > 0 && evidence > 0, "an activity log needs actions, and evidence above 0 seconds");
  }

  /// The next stretch of the recording, with a probability per action.
  void add(double seconds, std::span<const float> probabilities) {
    lamina::require(probabilities.size() == rivals_.size() && seconds > 0, "expected ", rivals_.size(),
                    " probabilities for a time above 0, found ", probabilities.size(), " for ", seconds, " seconds");
    const double held = decided() ? probabilities[current_] : 0;
    for (std::size_t action = 0; action < rivals_.size(); ++action) {
      Rival& rival = rivals_[action];
      if (rival.lead <= 0) rival = {.since = now_, .held_before = held_};
      rival.lead += seconds * (probabilities[action] - held);
      rival.own += seconds * probabilities[action];
    }
    now_ += seconds;
    held_ += seconds * held;
    if (rivals_[strongest()].lead >= evidence_) take_over(strongest());
  }

  /// Writes the last activity. Call it once, at the end of the recording.
  void finish() {
    if (now_ <= 0) return;
    if (!decided()) take_over(strongest());
    write_({start_, now_, current_, held_ / (now_ - start_)});
  }

 private:
  struct Rival {
    double since = 0;
    double held_before = 0;  ///< held_ at that time
    double lead = 0;
    double own = 0;  ///< the integral of its probability since then
  };

  bool decided() const { return current_ < rivals_.size(); }
  std::size_t strongest() const {
    return static_cast<std::size_t>(std::ranges::max_element(rivals_, {}, &Rival::lead) - rivals_.begin());
  }

  void take_over(std::size_t action) {
    const Rival winner = rivals_[action];
    if (decided()) {
      write_({start_, winner.since, current_, winner.held_before / (winner.since - start_)});
      start_ = winner.since;
    }
    current_ = action;
    held_ = winner.own;
    std::ranges::fill(rivals_, Rival{});
  }

  Write write_;
  double evidence_;
  std::vector<Rival> rivals_;
  std::size_t current_;  // past the last action until one has gathered enough
  double start_ = 0;
  double now_ = 0;
  double held_ = 0;  // the integral of the current activity's probability since its start
};

}  // namespace examples::action
