// Hidden Markov models of discrete symbols, and a classifier of sequences that has one per class.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "lamina/core/random.hpp"
#include "lamina/stats/baum_welch.hpp"
#include "lamina/stats/classifier.hpp"

namespace lamina {

enum class HMMTopology {
  left_to_right,  ///< starts in state 0, and at each step stays or moves on by one
  ergodic,        ///< any state may start, and follow any other
};

struct HMMOptions {
  Index states = 4;
  /// The size of the alphabet, such as a codebook's. 0 takes the largest training symbol plus 1.
  Index symbols = 0;
  HMMTopology topology = HMMTopology::left_to_right;
  /// From 0 to 1: no emission falls below floor / symbols, so a symbol unseen in training rules no sequence out.
  double floor = 0.01;
  Index max_iterations = 100;
  /// Training ends once an iteration adds less than this to the log-likelihood per symbol.
  double tolerance = 1e-5;
  /// An ergodic model's runs from random starts, of which the likeliest is kept.
  Index restarts = 4;
  std::uint64_t seed = 0;
};

/// The likeliest states for a sequence, and ln p(sequence, states).
struct HMMPath {
  Tensor<int> states;
  double log_probability = 0;
};

/// A sequence is a Tensor<int> of one axis, such as KMeans::predict gives. All arithmetic is in double.
class HMM {
 public:
  HMM() = default;

  /// Baum-Welch on one or more sequences of any lengths. A left-to-right model starts from cutting each into equal
  /// parts, so it needs no seed.
  explicit HMM(std::span<const Tensor<int>> sequences, const HMMOptions& options = {}) {
    const Index alphabet = check_training(sequences, options);
    const bool ergodic = options.topology == HMMTopology::ergodic;
    for (Index run = 0; run < (ergodic ? options.restarts : 1); ++run) {
      HMM found;
      found.chain_ = ergodic ? detail::random_chain(sequences, options.states, alphabet, Random(options.seed).fork(run))
                             : detail::segmented_chain(sequences, options.states, alphabet);
      found.train(sequences, options);
      if (run == 0 || found.training_log_likelihood_ > training_log_likelihood_) *this = std::move(found);
    }
  }

  /// From probabilities of shapes states, states x states (from, to) and states x symbols. Each row sums to 1.
  static HMM from_probabilities(const Tensor<double>& start, const Tensor<double>& transitions,
                                const Tensor<double>& emissions) {
    HMM result;
    result.chain_ = {start, transitions, emissions};
    try {
      result.check();
    } catch (const Error& error) {
      fail("HMM: ", error.what());
    }
    return result;
  }

  /// Baum-Welch from this model, whose sizes and zero transitions stay. Uses floor, max_iterations and tolerance.
  HMM refined(std::span<const Tensor<int>> sequences, HMMOptions options = {}) const {
    require(states() > 0, "HMM: it has not been fitted");
    options.symbols = symbols();
    check_training(sequences, options);
    HMM result = *this;
    result.train(sequences, options);
    return result;
  }

  Index states() const { return chain_.states(); }
  Index symbols() const { return chain_.symbols(); }
  const Tensor<double>& start() const { return chain_.start; }
  const Tensor<double>& transitions() const { return chain_.transitions; }
  const Tensor<double>& emissions() const { return chain_.emissions; }
  /// Summed over the sequences that it was fitted to.
  double training_log_likelihood() const { return training_log_likelihood_; }
  Index iterations() const { return iterations_; }

  /// ln p(sequence), by the scaled forward pass. Minus infinity if the model cannot emit it, which a floor prevents.
  double log_likelihood(const TensorArgument<int>& sequence) const {
    check_sequence(sequence);
    return detail::Trellis(chain_).log_likelihood(sequence);
  }

  /// length x states: p(state at that step | sequence). Throws if the model cannot emit the sequence.
  Tensor<double> posteriors(const TensorArgument<int>& sequence) const {
    check_sequence(sequence);
    detail::Trellis trellis(chain_);
    trellis.smooth(sequence, nullptr);
    return trellis.posteriors();
  }

  /// Of equally likely states, the first. Throws if the model cannot emit the sequence.
  HMMPath viterbi(const TensorArgument<int>& sequence) const {
    check_sequence(sequence);
    const Index count = states();
    const Index length = sequence.size();
    const Tensor<double> into = logarithms(transitions().matrix().transpose());
    const Tensor<double> emitted = logarithms(emissions().matrix().transpose());
    Tensor<double> best = logarithms(start());
    Tensor<double> before(best.shape());
    auto sources = Tensor<int>::uninitialized({length, count});
    for (Index j = 0; j < count; ++j) best[j] += emitted[sequence[0] * count + j];
    for (Index t = 1; t < length; ++t) {
      std::swap(best, before);
      for (Index j = 0; j < count; ++j) {
        int source = 0;
        double highest = before[0] + into[j * count];
        for (int i = 1; i < count; ++i) {
          const double value = before[i] + into[j * count + i];
          source = value > highest ? i : source;
          highest = std::max(highest, value);
        }
        sources[t * count + j] = source;
        best[j] = highest + emitted[sequence[t] * count + j];
      }
    }
    auto state = static_cast<int>(std::max_element(best.begin(), best.end()) - best.begin());
    HMMPath path{Tensor<int>({length}, state), best[state]};
    detail::require_possible(is_finite(path.log_probability));
    for (Index t = length - 1; t > 0; --t) path.states[t - 1] = state = sources[t * count + state];
    return path;
  }

  static constexpr std::string_view type = "hmm";
  static void list(auto& self, auto& field) {
    field("start", self.chain_.start);
    field("transitions", self.chain_.transitions);
    field("emissions", self.chain_.emissions);
    field("training_log_likelihood", self.training_log_likelihood_);
    field("iterations", self.iterations_);
  }
  void check() const {
    require(states() > 0, "the HMM has not been fitted");
    require_distributions("start", start(), {states()});
    require_distributions("transitions", transitions(), {states(), states()});
    require_distributions("emissions", emissions(), {states(), std::max<Index>(symbols(), 1)});
  }

 private:
  friend class HMMClassifier;

  static void require_distributions(std::string_view name, const Tensor<double>& field, const Shape& shape) {
    detail::require_field(name, field, shape);
    for (Index first = 0; first < field.size(); first += shape.back()) {
      const auto row = field.array().segment(first, shape.back());
      require(row.minCoeff() >= 0, name, " holds the probability ", row.minCoeff());
      require(std::abs(row.sum() - 1) < 1e-6, "expected the probabilities of ", name, " to sum to 1, found ",
              row.sum());
    }
  }

  static Tensor<double> logarithms(Tensor<double> values) {
    for (double& value : values) value = std::log(value);
    return values;
  }

  /// Returns the largest symbol.
  static Index check_symbols(TensorView<const int> sequence, Index alphabet) {
    require(sequence.shape().rank() == 1 && !sequence.empty(),
            "HMM: expected a sequence of one axis and at least one symbol, found ", sequence.shape());
    const int least = sequence.array().minCoeff();
    const int largest = sequence.array().maxCoeff();
    require(least >= 0 && largest < alphabet, "HMM: expected symbols from 0 to ", alphabet - 1, ", found ",
            least < 0 ? least : largest);
    return largest;
  }

  void check_sequence(TensorView<const int> sequence) const {
    require(states() > 0, "HMM: it has not been fitted");
    check_symbols(sequence, symbols());
  }

  /// Returns the size of the alphabet.
  static Index check_training(std::span<const Tensor<int>> sequences, const HMMOptions& options) {
    constexpr Index largest_alphabet = Index{1} << 24;
    require(!sequences.empty(), "HMM: expected at least one sequence");
    require(options.states >= 1 && options.restarts >= 1 && options.max_iterations >= 1,
            "HMM: expected states, restarts and max_iterations of at least 1, found ", options.states, ", ",
            options.restarts, " and ", options.max_iterations);
    require(options.symbols >= 0 && options.tolerance >= 0,
            "HMM: expected symbols and a tolerance of at least 0, found ", options.symbols, " and ", options.tolerance);
    require(options.floor >= 0 && options.floor <= 1, "HMM: expected a floor from 0 to 1, found ", options.floor);
    Index alphabet = options.symbols;
    for (const Tensor<int>& sequence : sequences) {
      alphabet =
          std::max(alphabet, check_symbols(sequence, options.symbols > 0 ? options.symbols : largest_alphabet) + 1);
    }
    return alphabet;
  }

  void train(std::span<const Tensor<int>> sequences, const HMMOptions& options) {
    double length = 0;
    for (const Tensor<int>& sequence : sequences) length += static_cast<double>(sequence.size());
    detail::raise_to_floor(chain_.emissions, options.floor);
    for (iterations_ = 0;; ++iterations_) {
      const detail::Expectation expected = detail::expectation(chain_, sequences);
      const double gain = expected.log_likelihood - std::exchange(training_log_likelihood_, expected.log_likelihood);
      if (iterations_ == options.max_iterations || (iterations_ > 0 && gain < options.tolerance * length)) return;
      detail::maximise(chain_, expected.counts, options.floor);
    }
  }

  detail::Chain chain_;
  double training_log_likelihood_ = 0;
  Index iterations_ = 0;
};

/// An HMM per class, all with one alphabet. The class under which a sequence is likeliest wins.
class HMMClassifier {
 public:
  HMMClassifier() = default;

  /// Labels are any ints, one per sequence.
  HMMClassifier(std::span<const Tensor<int>> sequences, const TensorArgument<int>& labels, HMMOptions options = {}) {
    options.symbols = HMM::check_training(sequences, options);
    const detail::Classes classes("HMMClassifier", labels, std::ssize(sequences));
    classes_ = classes.labels();
    models_.resize(detail::to_size(classes.count()));
    parallel_for(classes.count(), [&](Index c) {
      std::vector<Tensor<int>> own;
      for (const int member : classes.members(c)) own.push_back(sequences[detail::to_size(member)]);
      models_[detail::to_size(c)] = HMM(own, options);
    });
  }

  /// The distinct labels in ascending order, and the model of each.
  const Tensor<int>& classes() const { return classes_; }
  const std::vector<HMM>& models() const { return models_; }

  /// sequences x classes: ln p(sequence | class).
  Tensor<double> scores(std::span<const Tensor<int>> sequences) const {
    require(!models_.empty(), "HMMClassifier: it has not been fitted");
    auto result = Tensor<double>::uninitialized({sequences.size(), models_.size()});
    const Index count = classes_.size();
    parallel_for(result.size(), kernels::Workspace().threads_for(result.size() * 1000), [&](Index i, int /*worker*/) {
      result[i] = models_[detail::to_size(i % count)].log_likelihood(sequences[detail::to_size(i / count)]);
    });
    return result;
  }
  /// The label of each sequence's highest score; of equals, the least.
  Tensor<int> predict(std::span<const Tensor<int>> sequences) const {
    return detail::best_labels(scores(sequences), classes_);
  }

  static constexpr std::string_view type = "hmm_classifier";
  static void list(auto& self, auto& field) {
    field("classes", self.classes_);
    field("models", self.models_);
  }
  void check() const {
    detail::require_classes("HMMClassifier", classes_, 1);
    require(std::ssize(models_) == classes_.size(), "expected ", classes_.size(), " models, found ", models_.size());
  }

 private:
  Tensor<int> classes_;
  std::vector<HMM> models_;
};

}  // namespace lamina
