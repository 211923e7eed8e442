// What a HiddenStateConv remembers from one step of age to the next, and how far it trusts a measured drift.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lamina/core/finite.hpp"
#include "lamina/layers/fields.hpp"

namespace lamina {

/// How the state enters the layer: see HiddenStateConv.
enum class StateForm { a, b, c, drift };

inline std::array<std::string_view, 4> option_words(StateForm /*form*/) { return {"A", "B", "C", "drift"}; }

namespace detail {

/// The mean of each group of samples, and the scatter about those means, by Welford's method.
class GroupMeans {
 public:
  GroupMeans(Index groups, Index size) : means_({groups, size}), counts_({groups}) {}

  template <class T>
  void add(Index group, TensorView<const T> sample) {
    auto mean = means_.sample(group).array();
    const auto values = sample.array().template cast<double>();
    const double count = ++counts_[group];
    squares_ += (values - mean).square().sum() * (count - 1) / count;
    mean += (values - mean) / count;
    freedom_ += count > 1 ? 1 : 0;
  }

  const Tensor<double>& means() const { return means_; }
  const Tensor<double>& counts() const { return counts_; }
  bool finite() const { return is_finite(squares_); }
  /// The expected squared distance of a sample from its group's true mean. Negative if no group has two samples.
  double scatter() const { return freedom_ > 0 ? squares_ / freedom_ : -1; }

 private:
  Tensor<double> means_;
  Tensor<double> counts_;
  double squares_ = 0;
  double freedom_ = 0;
};

/// A measured drift d is a steady trend plus the noise of two means. These are sums over the identities.
struct DriftEvidence {
  double energy = 0;  ///< |d|²
  double noise = -1;  ///< the part of it that the scatter within the steps explains; negative if unknown
  std::optional<double> agreement{};  ///< the cosine between d and the previous step's d

  /// |trend| / |noise|: following d that far adds as much noise as one step has trend.
  ///
  /// The scatter gives the noise, unless it is unknown or successive drifts point against each other, as they do when
  /// each step's photos share a pose or light. Then the cosine does: it is (trend² - noise² / 2) / |d|².
  double reach(double limit) const {
    double trend_share = 0;
    if (noise >= 0 && agreement.value_or(1) > 0) {
      trend_share = energy > 0 ? 1 - noise / energy : 0;
    } else if (agreement) {
      trend_share = (2 * *agreement + 1) / 3;
    }
    if (trend_share >= 1) return limit;
    return std::min(limit, std::sqrt(std::max(trend_share, 0.0) / (1 - trend_share)));
  }
};

}  // namespace detail

/// The part of a HiddenStateConv that does not depend on its rank. Only advance_state() and measure_drift() change it.
template <Scalar T>
class HiddenState {
 public:
  virtual ~HiddenState() = default;

  StateForm form() const { return form_; }
  /// The mean output over the previous step, with a leading axis of one entry, or for drift of one per identity.
  TensorView<const T> state() const { return state_.value(); }
  /// Each identity's d in this step. Empty for the other forms.
  TensorView<const T> drift() const { return drift_.value(); }
  /// The largest multiple of d that training adds in this step.
  double reach() const { return drift_.empty() ? 0 : record(chosen_reach); }
  /// Whether a step has ended, and the drift of the next is still to be measured.
  bool awaits_drift() const { return !drift_.empty() && record(phase) == ended; }
  /// Whether the present step has its drift.
  bool has_drift() const { return !drift_.empty() && record(phase) == measured; }

  /// An empty summary of outputs, for summarise() to fill.
  detail::GroupMeans summary() const { return {state_.shape()[0], state_.shape().sample().elements()}; }
  void summarise(TensorView<const T> outputs, std::span<const int> groups, detail::GroupMeans& summary) const {
    if (form_ == StateForm::drift) check_groups(groups, outputs.shape()[0]);
    for (Index i = 0; i < outputs.shape()[0]; ++i) {
      summary.add(form_ == StateForm::drift ? groups[detail::to_size(i)] : 0, outputs.sample(i));
    }
  }

  void end_step(const detail::GroupMeans& step) {
    state_.edit().array() = step.means().array().template cast<T>();
    if (form_ != StateForm::drift) return;
    counts_.edit().array() = step.counts().array().template cast<T>();
    set_record(scatter, step.scatter());
    set_record(phase, ended);
  }

  /// `step` must come from the same weights as the kept means did, so that d shows only how the data moved.
  void start_step(const detail::GroupMeans& step) {
    const Tensor<double> previous = drift().template cast<double>();
    auto drifts = drift_.edit();
    const double scatter_now = step.scatter() >= 0 ? step.scatter() : record(scatter);
    const double scatter_before = record(scatter) >= 0 ? record(scatter) : scatter_now;
    double noise = 0;
    std::array<double, 3> products{};  // of d and the previous d, over the identities that have both
    for (Index i = 0; i < identities_; ++i) {
      auto d = drifts.sample(i).array();
      d.setZero();
      if (counts_.data()[i] == 0 || step.counts()[i] == 0) continue;
      d = step.means().sample(i).array().template cast<T>() - state().sample(i).array();
      noise += scatter_before / counts_.data()[i] + scatter_now / step.counts()[i];
      const auto before = previous.sample(i).array();
      const double both = (before * d.template cast<double>()).sum();
      if (both == 0) continue;
      products = {products[0] + both, products[1] + before.square().sum(), products[2] + d.square().sum()};
    }
    detail::DriftEvidence evidence{drifts.array().square().sum()};
    if (scatter_now >= 0) evidence.noise = noise;
    if (products[1] * products[2] > 0) evidence.agreement = products[0] / std::sqrt(products[1] * products[2]);
    set_record(chosen_reach, fixed_reach_.value_or(evidence.reach(max_reach_)));
    set_record(phase, measured);
  }

 protected:
  HiddenState(StateForm form, Index identities, std::optional<double> reach, double max_reach)
      : form_(form), identities_(identities), fixed_reach_(reach), max_reach_(max_reach) {}
  HiddenState(const HiddenState&) = default;
  HiddenState(HiddenState&&) noexcept = default;
  HiddenState& operator=(const HiddenState&) = default;
  HiddenState& operator=(HiddenState&&) noexcept = default;

  void list_state(Fields<T>& fields) {
    fields.required("form", form_);
    fields.option("identities", identities_);
    fields.option("reach", fixed_reach_);
    fields.option("max_reach", max_reach_);
    fields.buffer("state", state_);
    fields.buffer("drift", drift_);
    fields.buffer("counts", counts_);
    fields.buffer("record", record_);
  }

  void build_state(const Shape& output, const Setup& setup) {
    const bool drifts = form_ == StateForm::drift;
    require(!drifts || identities_ > 0, "identities: the drift form needs their number, found ", identities_);
    require(drifts || (identities_ == 0 && !fixed_reach_), "identities and reach are options of the drift form alone");
    for (const double limit : {fixed_reach_.value_or(0), max_reach_}) {
      require(is_finite(limit) && limit >= 0, "reach: expected 0 or more, found ", limit);
    }
    Shape channels_first{0, output.rank()};
    for (int axis = 1; axis < output.rank(); ++axis) channels_first.push_back(axis);
    state_ = Buffer<T>(setup.zeros<T>(output.batched(drifts ? identities_ : 1)), channels_first);
    drift_ = drifts ? Buffer<T>(setup.zeros<T>(state_.shape()), channels_first) : Buffer<T>();
    counts_ = drifts ? Buffer<T>(setup.zeros<T>({identities_})) : Buffer<T>();
    record_ = drifts ? Buffer<T>(Tensor<T>({3})) : Buffer<T>();
  }

  void check_groups(std::span<const int> groups, Index samples) const {
    require(std::ssize(groups) == samples, "the drift form needs each sample's identity as its group id, found ",
            groups.size(), " group ids for ", samples, " samples");
    for (const int group : groups) {
      require(group >= 0 && group < identities_, "expected group ids from 0 to ", identities_ - 1, ", found ", group);
    }
  }

 private:
  enum Entry { phase, chosen_reach, scatter };
  static constexpr double ended = 1;  // the phase is 0 in the primary step
  static constexpr double measured = 2;

  double record(Entry entry) const { return record_.data()[entry]; }
  void set_record(Entry entry, double value) { record_.edit()[entry] = static_cast<T>(value); }

  StateForm form_;
  Index identities_;
  std::optional<double> fixed_reach_;
  double max_reach_;
  Buffer<T> state_;
  Buffer<T> drift_;
  Buffer<T> counts_;  // the samples behind each identity's state
  Buffer<T> record_;  // a value per Entry
};

}  // namespace lamina
