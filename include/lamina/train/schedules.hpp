// Schedules: callbacks that scale the optimizer's rate by a function of the trainer's position. They hold no state.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "lamina/train/callback.hpp"

namespace lamina {
namespace detail {

/// Half a cosine wave: `from` at progress 0, and `to` from progress 1 on.
inline double ease(double from, double to, double progress) {
  return to + (from - to) * (1 + std::cos(std::numbers::pi * std::min(progress, 1.0))) / 2;
}

}  // namespace detail

struct StepDecayOptions {
  Index every = 10;  ///< epochs
  double factor = 0.1;
};

/// rate · factor^⌊epoch / every⌋.
class StepDecay {
 public:
  explicit StepDecay(const StepDecayOptions& options = {}) : options_(options) {
    require(options.every > 0, "every: expected at least 1, found ", options.every);
    detail::check_positive("factor", options.factor);
  }

  /// After this many whole epochs.
  Pace at(Index epochs) const {
    const Index cuts = epochs / options_.every;
    return {std::pow(options_.factor, static_cast<double>(cuts))};
  }
  template <Scalar T>
  void before_step(FitEvent<T>& event) const {
    event.optimizer.set_pace(at(event.epochs_done));
  }

 private:
  StepDecayOptions options_;
};

struct CosineOptions {
  Index epochs = 0;   ///< its length from the trainer's first epoch; by default up to the end of the fit
  double warmup = 0;  ///< the share of that length in which the rate first rises along a line
  double last = 0;    ///< the share of the rate at the end
};

/// rate · (last + (1 - last) (1 + cos(π step / steps)) / 2), changed at every step.
class Cosine {
 public:
  explicit Cosine(const CosineOptions& options = {}) : options_(options) {
    require(options.epochs >= 0, "epochs: expected at least 0, found ", options.epochs);
    detail::check_fraction("warmup", options.warmup);
    detail::check_probability("last", options.last);
  }

  /// For a step counted from 0.
  Pace at(Index step, Index steps) const {
    const auto now = static_cast<double>(step);
    const double rise = std::floor(options_.warmup * static_cast<double>(steps));
    if (now < rise) return {(now + 1) / (rise + 1)};
    return {detail::ease(1, options_.last, (now - rise) / (static_cast<double>(steps) - rise))};
  }
  template <Scalar T>
  void before_step(FitEvent<T>& event) const {
    event.optimizer.set_pace(at(event.scheduled_step(), event.scheduled_steps(options_.epochs)));
  }

 private:
  CosineOptions options_;
};

struct OneCycleOptions {
  Index epochs = 0;            ///< its length from the trainer's first epoch; by default up to the end of the fit
  double warmup = 0.3;         ///< the share of that length in which the rate rises
  double first = 0.04;         ///< the share of the rate at the first step
  double last = 4e-6;          ///< and at the last
  bool cycle_momentum = true;  ///< the momentum falls while the rate rises, and rises while it falls
  double low_momentum = 0.85;
  double high_momentum = 0.95;
};

/// Up to the optimizer's rate and down again, along two half cosines.
class OneCycle {
 public:
  explicit OneCycle(const OneCycleOptions& options = {}) : options_(options) {
    require(options.epochs >= 0, "epochs: expected at least 0, found ", options.epochs);
    detail::check_fraction("warmup", options.warmup);
    detail::check_probability("first", options.first);
    detail::check_probability("last", options.last);
    detail::check_fraction("low_momentum", options.low_momentum);
    detail::check_fraction("high_momentum", options.high_momentum);
  }

  /// For a step counted from 0.
  Pace at(Index step, Index steps) const {
    const auto now = static_cast<double>(step);
    const double peak = options_.warmup * static_cast<double>(steps) - 1;
    const bool rising = now < peak;
    const double height = rising ? detail::ease(0, 1, now / peak)
                                 : detail::ease(1, 0, (now - peak) / (static_cast<double>(steps - 1) - peak));
    Pace pace{std::lerp(rising ? options_.first : options_.last, 1.0, height)};
    if (options_.cycle_momentum) pace.momentum = std::lerp(options_.high_momentum, options_.low_momentum, height);
    return pace;
  }
  template <Scalar T>
  void before_step(FitEvent<T>& event) const {
    event.optimizer.set_pace(at(event.scheduled_step(), event.scheduled_steps(options_.epochs)));
  }

 private:
  OneCycleOptions options_;
};

}  // namespace lamina
