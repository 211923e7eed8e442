// Two solvers for one machine's dual problem, in signed weights β = y α:
//
//     maximise Σ y_i β_i - ½ Σ β_i β_j K_ij,  where Σ β_i = 0 and 0 <= y_i β_i <= c.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "lamina/core/random.hpp"
#include "lamina/stats/kernel_rows.hpp"
#include "lamina/stats/svm_options.hpp"

namespace lamina::detail {

/// The decision value is Σ β_i K(x_i, x) + bias.
struct DualSolution {
  Tensor<double> weights;  ///< β
  double bias = 0;
  bool converged = false;
};

/// One machine's sides and limits.
struct DualProblem {
  Tensor<double> signs;  ///< y, each 1 or -1
  double c;
  double tolerance;
  Index max_steps;

  double low(Index i) const { return std::min(signs[i] * c, 0.0); }
  double high(Index i) const { return std::max(signs[i] * c, 0.0); }
};

/// Sequential minimal optimisation with the second-order choice of pairs of Fan, Chen and Lin (2005). It does not
/// shrink the problem: a step is two vectorised passes, which cost little beside the kernel's rows.
template <Scalar T>
class SMO {
 public:
  SMO(KernelRows<T>& rows, const DualProblem& problem)
      : rows_(rows),
        problem_(problem),
        weights_({rows.size()}),
        slopes_({rows.stride()}),
        no_rise_({rows.stride()}, barred),
        no_fall_({rows.stride()}, barred) {
    for (Index i = 0; i < rows.size(); ++i) {
      slopes_[i] = static_cast<T>(problem.signs[i]);
      set_weight(i, 0);
    }
  }

  DualSolution solve() {
    const kernels::FlushDenormals flush;
    const kernels::DualState<T> state{round_up(rows_.size(), kernels::lanes_of<T>()), slopes_.data(), no_rise_.data(),
                                      no_fall_.data()};
    const T* diagonal = rows_.diagonal();
    worst_ = kernels::move_pair<T>(state, 0, diagonal, diagonal);
    for (Index steps = 0; steps < problem_.max_steps && !optimal(); ++steps) {
      const Index i = worst_.riser;
      const T* first = row(i);
      const Index j = kernels::best_partner<T>(state, i, first, diagonal);
      if (j >= rows_.size() || no_fall_[j] > 0 || slopes_[j] >= slopes_[i]) break;  // every gain has underflowed
      const T* second = row(j);
      const double curvature = std::max(static_cast<double>(diagonal[i]) + diagonal[j] - 2.0 * first[j], 1e-12);
      const double rise = problem_.high(i) - weights_[i];
      const double fall = weights_[j] - problem_.low(j);
      const double step = std::min({(slopes_[i] - slopes_[j]) / curvature, rise, fall});
      set_weight(i, step == rise ? problem_.high(i) : weights_[i] + step);
      set_weight(j, step == fall ? problem_.low(j) : weights_[j] - step);
      worst_ = kernels::move_pair<T>(state, static_cast<T>(step), first, second);
    }
    return {weights_, bias(), optimal()};
  }

 private:
  static constexpr T barred = kernels::DualState<T>::barred;

  /// Slopes cannot agree more closely than their rounding allows.
  bool optimal() const {
    const double resolution = 8 * std::numeric_limits<T>::epsilon() * std::max(std::abs(middle()), 1.0);
    return worst_.highest - worst_.lowest < std::max(problem_.tolerance, resolution);
  }
  double middle() const { return (static_cast<double>(worst_.highest) + worst_.lowest) / 2; }

  void set_weight(Index i, double weight) {
    weights_[i] = weight;
    no_rise_[i] = weight < problem_.high(i) ? 0 : barred;
    no_fall_[i] = weight > problem_.low(i) ? 0 : barred;
  }

  /// A missing row is computed together with those of the worst violators, which are likely to be wanted soon.
  const T* row(Index sample) {
    if (rows_.holds(sample)) return rows_.row(sample);
    candidates_.clear();
    const auto level = static_cast<T>(middle());
    for (int i = 0; rows_.batch() > 1 && i < rows_.size(); ++i) {
      const T violation = std::max(slopes_[i] - level - no_rise_[i], level - slopes_[i] - no_fall_[i]);
      if (violation > 0 && i != sample && !rows_.holds(i)) candidates_.emplace_back(violation, i);
    }
    const auto last = candidates_.begin() + std::min(rows_.batch() - 1, std::ssize(candidates_));
    std::partial_sort(candidates_.begin(), last, candidates_.end(),
                      [](const auto& a, const auto& b) { return a.first > b.first; });
    wanted_.assign(1, static_cast<int>(sample));
    for (auto candidate = candidates_.begin(); candidate != last; ++candidate) wanted_.push_back(candidate->second);
    rows_.compute(wanted_);
    return rows_.row(sample);
  }

  /// The slope of any weight between its bounds.
  double bias() const {
    double sum = 0;
    double count = 0;
    for (Index i = 0; i < rows_.size(); ++i) {
      if (no_rise_[i] > 0 || no_fall_[i] > 0) continue;
      sum += slopes_[i];
      ++count;
    }
    return count > 0 ? sum / count : middle();
  }

  KernelRows<T>& rows_;
  const DualProblem& problem_;
  Tensor<double> weights_;
  Tensor<T> slopes_;
  Tensor<T> no_rise_;
  Tensor<T> no_fall_;
  kernels::Violation<T> worst_{};
  std::vector<std::pair<T, int>> candidates_;
  std::vector<int> wanted_;
};

/// Dual coordinate descent for the linear kernel, with shrinking (Hsieh and others, 2008). That method knows no
/// constraint Σ β = 0, and so penalises the bias. Here the bias is that constraint's multiplier in an augmented
/// Lagrangian, moved after every pass, so the solution is SMO's.
template <Scalar T>
class CoordinateDescent {
 public:
  CoordinateDescent(const CentredSamples<T>& samples, std::span<const int> members, const DualProblem& problem)
      : samples_(samples),
        members_(members),
        problem_(problem),
        weights_({members.size()}),
        normal_({round_up(samples.features(), kernels::lanes_of<T>())}),
        order_(members.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    for (const int member : members) penalty_ += samples.norms[member];
    penalty_ /= static_cast<double>(members.size()) * static_cast<double>(samples.features());
    if (penalty_ == 0) penalty_ = 1;
  }

  DualSolution solve(Random random) {
    const kernels::FlushDenormals flush;
    std::span<int> active = order_;
    Slopes limits = unlimited;
    for (Index steps = 0; steps < problem_.max_steps;) {
      const bool whole = active.size() == order_.size();
      steps += std::ssize(active) + 1;
      random.shuffle(active);
      const Slopes seen = pass(active, limits);
      bias_ += penalty_ * imbalance_;
      if (seen.highest - seen.lowest + std::abs(penalty_ * imbalance_) > problem_.tolerance && !active.empty()) {
        limits = {seen.lowest < 0 ? seen.lowest : unlimited.lowest,
                  seen.highest > 0 ? seen.highest : unlimited.highest};
      } else if (whole) {
        return {weights_, bias_, true};
      } else {
        active = order_;
        limits = unlimited;
      }
    }
    return {weights_, bias_, false};
  }

 private:
  /// By α, and only where its bounds let a weight follow them.
  struct Slopes {
    double lowest;
    double highest;
  };
  static constexpr Slopes unlimited{std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max()};

  /// Moves each active weight to its best. One that presses against its bound by more than `limits` leaves the set.
  Slopes pass(std::span<int>& active, Slopes limits) {
    const Index features = samples_.features();
    const auto sample = [&](int i) { return samples_.values.data() + members_[to_size(i)] * features; };
    Slopes seen{0, 0};
    std::size_t kept = 0;
    for (std::size_t at = 0; at < active.size(); ++at) {
      const int i = active[at];
      const T* later = sample(active[std::min(at + 4, active.size() - 1)]);
      const double sign = problem_.signs[i];
      const double slope = 1 - sign * (kernels::weighted_sum<T>(features, normal_.data(), sample(i), later) + bias_);
      const double alpha = sign * weights_[i];
      if ((alpha == 0 && slope < limits.lowest) || (alpha == problem_.c && slope > limits.highest)) continue;
      std::swap(active[kept++], active[at]);
      if ((alpha == 0 && slope <= 0) || (alpha == problem_.c && slope >= 0)) continue;
      seen = {std::min(seen.lowest, slope), std::max(seen.highest, slope)};
      const double curvature = samples_.norms[members_[to_size(i)]] + penalty_;
      const double weight = sign * std::clamp(alpha + slope / curvature, 0.0, problem_.c);
      const double step = weight - std::exchange(weights_[i], weight);
      kernels::add_multiple<T>(features, normal_.data(), static_cast<T>(step), sample(i));
      imbalance_ += step;
      bias_ += penalty_ * step;
    }
    active = active.first(kept);
    return seen;
  }

  const CentredSamples<T>& samples_;
  std::span<const int> members_;
  const DualProblem& problem_;
  Tensor<double> weights_;
  Tensor<T> normal_;  // w = Σ β x
  std::vector<int> order_;
  double penalty_ = 0;    // on (Σ β)², as if every sample had one more feature of the usual size
  double imbalance_ = 0;  // Σ β
  double bias_ = 0;
};

}  // namespace lamina::detail
