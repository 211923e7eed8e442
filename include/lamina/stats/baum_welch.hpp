// The arithmetic of a discrete hidden Markov model: its forward and backward passes, and the two steps of Baum-Welch.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "lamina/core/finite.hpp"
#include "lamina/core/random.hpp"
#include "lamina/core/tensor.hpp"
#include "lamina/kernels/dispatch.hpp"

namespace lamina::detail {

/// A model's probabilities, or the expected counts of the same events.
struct Chain {
  Tensor<double> start;
  Tensor<double> transitions;  ///< from x to
  Tensor<double> emissions;    ///< states x symbols

  static Chain zeros(Index states, Index symbols) {
    return {Tensor<double>({states}), Tensor<double>({states, states}), Tensor<double>({states, symbols})};
  }
  Index states() const { return start.size(); }
  Index symbols() const { return emissions.shape().back(); }
};

inline void require_possible(bool possible) {
  require(possible, "HMM: the model cannot emit this sequence; a floor above 0 prevents that");
}

/// The passes over one sequence at a time, whose symbols have been checked.
class Trellis {
 public:
  explicit Trellis(const Chain& chain) : chain_(chain), states_(chain.states()), reached_(to_size(states_)) {
    for (Index i = 0; i < states_; ++i) {
      const double* row = chain.transitions.data() + i * states_;
      kernels::Range& own = reached_[to_size(i)] = {0, states_};
      while (own.size() > 1 && row[own.first] == 0) ++own.first;
      while (own.size() > 1 && row[own.last - 1] == 0) --own.last;
    }
  }

  /// In constant memory.
  double log_likelihood(TensorView<const int> sequence) { return forward(sequence, 0); }

  /// Finds the posteriors, adds the expected events to `counts` unless it is null, and returns the log-likelihood.
  ///
  /// The backward pass carries posteriors, γ_t(i) = α_t(i) Σ_j A_ij γ_t+1(j) / predicted_t+1(j), which unlike scaled βs
  /// cannot overflow in a state that the forward pass has all but ruled out.
  double smooth(TensorView<const int> sequence, Chain* counts) {
    const double likelihood = forward(sequence, states_);
    require_possible(is_finite(likelihood));
    for (Index t = sequence.size() - 1; t >= 0; --t) {
      const double* posterior = beliefs_.data() + t * states_;
      double* ratio = predicted_.data() + t * states_;
      for (Index j = 0; j < states_; ++j) ratio[j] = posterior[j] / std::max(ratio[j], negligible);
      if (t > 0) step_back(beliefs_.data() + (t - 1) * states_, ratio, counts);
      if (counts == nullptr) continue;
      double* emitted = counts->emissions.data() + sequence[t];
      for (Index j = 0, symbols = chain_.symbols(); j < states_; ++j) emitted[j * symbols] += posterior[j];
    }
    if (counts != nullptr) counts->start.array() += beliefs_.sample(0).array();
    return likelihood;
  }

  /// After smooth(): length x states.
  const Tensor<double>& posteriors() const { return beliefs_; }

 private:
  static constexpr double negligible = std::numeric_limits<double>::min();

  /// Each step's α is scaled to sum to 1, and the scales multiply to the likelihood. Steps lie `stride` apart in
  /// memory, so with 0 only the last is kept.
  double forward(TensorView<const int> sequence, Index stride) {
    const kernels::FlushDenormals flush;
    const Index symbols = chain_.symbols();
    beliefs_.resize({stride == 0 ? 1 : sequence.size(), states_});
    predicted_.resize(beliefs_.shape());
    std::copy_n(chain_.start.data(), states_, predicted_.data());
    double logarithm = 0;
    double product = 1;  // of the scales whose logarithm has not been taken yet
    for (Index t = 0; t < sequence.size(); ++t) {
      double* belief = beliefs_.data() + t * stride;
      double* predicted = predicted_.data() + t * stride;
      if (t > 0) predict(belief - stride, predicted);
      const double* emitted = chain_.emissions.data() + sequence[t];
      double scale = 0;
      for (Index j = 0; j < states_; ++j) scale += belief[j] = predicted[j] * emitted[j * symbols];
      if (scale < negligible) return -std::numeric_limits<double>::infinity();
      const double inverse = 1 / scale;
      for (Index j = 0; j < states_; ++j) belief[j] *= inverse;
      if (product * scale < 1e-200) logarithm += std::log(std::exchange(product, 1));
      product *= scale;
    }
    return logarithm + std::log(product);
  }

  void predict(const double* belief, double* predicted) const {
    std::fill_n(predicted, states_, 0);
    for (Index i = 0; i < states_; ++i) {
      const double* row = chain_.transitions.data() + i * states_;
      const double from = belief[i];
      const auto [first, last] = reached_[to_size(i)];
      for (Index j = first; j < last; ++j) predicted[j] += from * row[j];
    }
  }

  /// Turns one step's α into its γ.
  void step_back(double* belief, const double* ratio, Chain* counts) const {
    for (Index i = 0; i < states_; ++i) {
      const double* row = chain_.transitions.data() + i * states_;
      double* taken = counts == nullptr ? nullptr : counts->transitions.data() + i * states_;
      const double from = belief[i];
      const auto [first, last] = reached_[to_size(i)];
      double sum = 0;
      for (Index j = first; j < last; ++j) {
        const double both = from * row[j] * ratio[j];
        sum += both;
        if (taken != nullptr) taken[j] += both;
      }
      belief[i] = sum;
    }
  }

  const Chain& chain_;
  Index states_;
  std::vector<kernels::Range> reached_;  // outside these, a state's transitions are 0
  Tensor<double> beliefs_;               // α, and then γ
  Tensor<double> predicted_;             // p(state | the symbols before)
};

struct Expectation {
  Chain counts;
  double log_likelihood = 0;
};

/// Sequences are summed in fixed parts, so the result does not depend on the threads.
inline Expectation expectation(const Chain& chain, std::span<const Tensor<int>> sequences) {
  Index operations = 0;
  for (const Tensor<int>& sequence : sequences) operations += sequence.size() * chain.states() * 8;
  const Index count = std::clamp<Index>(operations / (20'000 + chain.emissions.size()), 1, 16);
  std::vector<Expectation> parts(to_size(count), {Chain::zeros(chain.states(), chain.symbols())});
  kernels::run_tasks(count, threads(), [&](Index task, int /*worker*/) {
    Trellis trellis(chain);
    Expectation& part = parts[to_size(task)];
    const kernels::Range own = kernels::share(std::ssize(sequences), count, task);
    for (Index i = own.first; i < own.last; ++i)
      part.log_likelihood += trellis.smooth(sequences[to_size(i)], &part.counts);
  });
  Expectation& total = parts[0];
  for (const Expectation& part : std::span(parts).subspan(1)) {
    total.counts.start.array() += part.counts.start.array();
    total.counts.transitions.array() += part.counts.transitions.array();
    total.counts.emissions.array() += part.counts.emissions.array();
    total.log_likelihood += part.log_likelihood;
  }
  return std::move(total);
}

/// Each row p becomes max(s p, floor / symbols), with the s that keeps its sum at 1. Of all rows that respect the
/// floor that is the likeliest, so Baum-Welch still never loses likelihood.
inline void raise_to_floor(Tensor<double>& emissions, double floor) {
  const double least = floor / static_cast<double>(emissions.shape()[1]);
  for (Index state = 0; state < emissions.shape()[0]; ++state) {
    auto row = emissions.sample(state).array();
    for (Index raised = 0;;) {
      row = row.max(least);
      const Index before = std::exchange(raised, (row == least).count());
      if (raised == before || raised == row.size()) break;
      const double taken = least * static_cast<double>(raised);
      row = (row == least).select(least, row * ((1 - taken) / (row == least).select(0, row).sum()));
    }
  }
}

/// A state that was never reached, or never left, keeps the probabilities that it had.
inline void maximise(Chain& chain, const Chain& counts, double floor) {
  const auto normalise = [](TensorView<const double> from, TensorView<double> to) {
    if (const double sum = from.array().sum(); sum > 1e-200) to.array() = from.array() / sum;
  };
  normalise(counts.start, chain.start);
  for (Index i = 0; i < chain.states(); ++i) {
    normalise(counts.transitions.sample(i), chain.transitions.sample(i));
    normalise(counts.emissions.sample(i), chain.emissions.sample(i));
  }
  raise_to_floor(chain.emissions, floor);
}

/// A left-to-right start: each state takes an equal part of every sequence. A little of every event is mixed in, since
/// Baum-Welch never leaves a probability of 0.
inline Chain segmented_chain(std::span<const Tensor<int>> sequences, Index states, Index symbols) {
  Chain chain = Chain::zeros(states, symbols);
  chain.start[0] = 1;
  chain.emissions.fill(1 / static_cast<double>(symbols));
  for (Index i = 0; i < states; ++i) chain.transitions(i, i) = chain.transitions(i, std::min(i + 1, states - 1)) = 1;
  for (const Tensor<int>& sequence : sequences) {
    const Index length = sequence.size();
    for (Index t = 0, before = 0; t < length; ++t) {
      const Index state = std::min(t, t * states / length);
      ++chain.emissions[state * symbols + sequence[t]];
      if (t > 0) ++chain.transitions[std::exchange(before, state) * states + state];
    }
  }
  maximise(chain, chain, 0);
  return chain;
}

/// An ergodic start: states tend to last, and each emits the symbols' overall frequencies times random factors.
inline Chain random_chain(std::span<const Tensor<int>> sequences, Index states, Index symbols, Random random) {
  Tensor<double> frequencies({symbols}, 1 / static_cast<double>(symbols));
  for (const Tensor<int>& sequence : sequences) {
    for (const int symbol : sequence) ++frequencies[symbol];
  }
  Chain chain = Chain::zeros(states, symbols);
  chain.start.fill(1);
  for (double& value : chain.transitions) value = random.uniform(0.1, 1);
  chain.transitions.matrix().diagonal() *= static_cast<double>(states);
  for (Index i = 0; i < chain.emissions.size(); ++i)
    chain.emissions[i] = frequencies[i % symbols] * std::exp(random.normal());
  maximise(chain, chain, 0);
  return chain;
}

}  // namespace lamina::detail
