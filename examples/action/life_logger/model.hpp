// The life logger: PCA, LDA and a codebook turn each frame into a symbol, and an HMM per activity reads the symbols.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/io/fitted_file.hpp"
#include "lamina/stats/hmm.hpp"
#include "lamina/stats/kmeans.hpp"
#include "lamina/stats/lda.hpp"
#include "lamina/stats/pca.hpp"

namespace examples::action {

using namespace lamina;

/// What a logger sees of a frame. Files hold these numbers.
enum class LoggerInput { pixels = 0, r_transform = 1, joints = 2 };

struct LoggerSettings {
  Index components = 50;  ///< of the PCA
  /// LDA tells apart this many equal parts of each activity, which keeps the order of sitting down or of a throw.
  Index phases = 1;
  double shrinkage = 0.01;
  Index symbols = 64;
  HMMOptions hmm{};
  Index other_states = 16;  ///< what lies between activities is more varied than any of them
};

/// One showing of an activity, as frames x features. The label past the last activity means none of them.
struct Showing {
  TensorView<const float> frames;
  int label;
};

/// The features of those frames that show somebody, as frames x features.
inline Tensor<float> stacked(std::span<const Tensor<float>> frames) {
  std::vector<float> values;
  Index count = 0;
  for (const Tensor<float>& frame : frames) {
    values.insert(values.end(), frame.begin(), frame.end());
    count += frame.empty() ? 0 : 1;
  }
  return count == 0 ? Tensor<float>() : Tensor<float>({count, std::ssize(values) / count}, values);
}

class LifeLogger {
 public:
  LifeLogger() = default;

  /// An activity without showings gets no model, and is never the answer.
  LifeLogger(LoggerInput input, const std::vector<std::string>& activities, std::span<const Showing> showings,
             const LoggerSettings& settings, std::uint64_t seed)
      : input_(static_cast<int>(input)) {
    for (const std::string& name : activities) names_.emplace_back(name.begin(), name.end());
    fit_symbols(showings, settings, seed);
    fit_models(showings, settings, seed);
  }

  LoggerInput input() const { return static_cast<LoggerInput>(input_); }
  bool reads_joints() const { return input() == LoggerInput::joints; }

  /// The activities, and then the two labels below.
  std::vector<std::string> labels() const {
    std::vector<std::string> labels;
    labels.reserve(names_.size() + 2);
    for (const auto& name : names_) labels.emplace_back(name.begin(), name.end());
    labels.insert(labels.end(), {"other", "nobody"});
    return labels;
  }
  int other() const { return static_cast<int>(names_.size()); }
  int nobody() const { return other() + 1; }

  Tensor<int> symbols(TensorView<const float> frames) const {
    return codebook_.predict(lda_.transform(pca_.transform(frames)));
  }

  /// The activity under whose HMM the frames are likeliest.
  int classify(TensorView<const float> frames) const {
    const Tensor<int> sequence = symbols(frames);
    std::vector<double> scores;
    for (const Part& part : parts_) {
      if (part.label != other()) scores.push_back(part.hmm.log_likelihood(sequence));
    }
    return parts_[detail::to_size(std::ranges::max_element(scores) - scores.begin())].label;
  }

  /// All models as one, and the label of each state. After an activity any may follow, as often as it was shown.
  struct Connected {
    HMM hmm;
    std::vector<int> labels;
  };
  Connected connected() const {
    std::vector<int> labels;
    for (const Part& part : parts_) labels.insert(labels.end(), detail::to_size(part.hmm.states()), part.label);
    const Index states = std::ssize(labels);
    Tensor<double> entries({states});
    Tensor<double> exits({states});
    Tensor<double> transitions({states, states});
    Tensor<double> emissions({states, codebook_.clusters()});
    Index first = 0;
    for (const Part& part : parts_) {
      const Index count = part.hmm.states();
      entries.slice(first, count).array() = part.hmm.start().array() * part.showings;
      exits.slice(first, count).array() = part.exits.array();
      transitions.matrix().block(first, first, count, count) =
          (1 - part.exits.array()).matrix().asDiagonal() * part.hmm.transitions().matrix();
      emissions.slice(first, count).array() = part.hmm.emissions().array();
      first += count;
    }
    entries.array() /= entries.array().sum();
    transitions.matrix() += exits.array().matrix() * entries.array().matrix().transpose();
    const Tensor<double> anywhere({states}, 1 / static_cast<double>(states));
    return {HMM::from_probabilities(anywhere, transitions, emissions), labels};
  }

  static constexpr std::string_view type = "life_logger";
  static void list(auto& self, auto& field) {
    field("input", self.input_);
    field("activities", self.names_);
    field("pca", self.pca_);
    field("lda", self.lda_);
    field("codebook", self.codebook_);
    field("models", self.parts_);
  }
  void check() const {
    require(input_ >= 0 && input() <= LoggerInput::joints, "the kind of input, ", input_, ", is unknown");
    require(!parts_.empty() && parts_.front().label < other(), "the life logger has no activity");
    require(lda_.features() == pca_.outputs() && codebook_.features() == lda_.outputs(),
            "the sizes of PCA, LDA and codebook disagree");
    int least = 0;
    for (const Part& part : parts_) {
      require(part.label >= least && part.label <= other() && part.hmm.symbols() == codebook_.clusters(),
              "the model with label ", part.label, " does not suit the activities or the codebook");
      least = part.label + 1;
    }
  }

 private:
  struct Part {
    int label = 0;
    int showings = 0;
    HMM hmm;
    Tensor<double> exits;  ///< the chance that the activity ends after a step in each state

    static constexpr std::string_view type = "activity";
    static void list(auto& self, auto& field) {
      field("label", self.label);
      field("showings", self.showings);
      field("hmm", self.hmm);
      field("exits", self.exits);
    }
    void check() const {
      require(showings > 0, "expected at least 1 showing, found ", showings);
      detail::require_field("exits", exits, {hmm.states()});
      require((exits.array() >= 0 && exits.array() <= 1).all(), "expected exits from 0 to 1");
    }
  };

  void fit_symbols(std::span<const Showing> showings, const LoggerSettings& settings, std::uint64_t seed) {
    const auto differs = [&](const Showing& showing) { return showing.label != showings.front().label; };
    require(std::ranges::any_of(showings, differs),
            "a life logger needs at least 2 activities among its training people");
    Index count = 0;
    for (const Showing& showing : showings) count += showing.frames.shape()[0];
    const Index features = showings.front().frames.shape().sample().elements();
    auto frames = Tensor<float>::uninitialized({count, features});
    auto classes = Tensor<int>::uninitialized({count});
    Index row = 0;
    for (const auto& [own, label] : showings) {
      const Index length = own.shape()[0];
      const Index phases = label == other() ? 1 : settings.phases;
      std::ranges::copy(own, frames.slice(row, length).reshaped(own.shape()).begin());
      for (Index t = 0; t < length; ++t)
        classes[row++] = static_cast<int>(label * settings.phases + t * phases / length);
    }
    pca_ = PCA<float>(frames, {.components = std::min({settings.components, count, features}), .seed = seed});
    const Tensor<float> reduced = pca_.transform(frames);
    lda_ = LDA<float>(reduced, classes, {.shrinkage = settings.shrinkage});
    codebook_ = KMeans<float>(lda_.transform(reduced), {.clusters = std::min(settings.symbols, count), .seed = seed});
  }

  void fit_models(std::span<const Showing> showings, const LoggerSettings& settings, std::uint64_t seed) {
    for (int label = 0; label <= other(); ++label) {
      std::vector<Tensor<int>> sequences;
      for (const Showing& showing : showings) {
        if (showing.label == label) sequences.push_back(symbols(showing.frames));
      }
      if (sequences.empty()) continue;
      HMMOptions options = settings.hmm;
      options.symbols = codebook_.clusters();
      options.seed = seed;
      if (label == other()) {
        options.topology = HMMTopology::ergodic;
        options.states = settings.other_states;
      }
      const HMM hmm(sequences, options);
      parts_.push_back({label, static_cast<int>(sequences.size()), hmm, exits_of(hmm, sequences)});
    }
  }

  /// How often sequences ended in each state, over how often they were in it. None is 0 or 1.
  static Tensor<double> exits_of(const HMM& hmm, const std::vector<Tensor<int>>& sequences) {
    Tensor<double> ends({hmm.states()}, 0.01);
    Tensor<double> visits({hmm.states()}, 1.0);
    for (const Tensor<int>& sequence : sequences) {
      const Tensor<double> posteriors = hmm.posteriors(sequence);
      ends.array() += posteriors.sample(sequence.size() - 1).array();
      visits.array() += posteriors.matrix().colwise().sum().transpose().array();
    }
    return ends.array() / visits.array();
  }

  int input_ = 0;
  std::vector<std::vector<std::uint8_t>> names_;  // UTF-8
  PCA<float> pca_;
  LDA<float> lda_;
  KMeans<float> codebook_;
  std::vector<Part> parts_;  // by rising label
};

/// Whether a safetensors file holds a life logger. Throws if it is no such file.
inline bool is_life_logger(const std::filesystem::path& path) {
  return detail::naming(path.string(), [&] {
    const detail::TensorReader file{detail::Source(path)};
    const auto type = file.metadata().find(detail::fitted_key);
    return type != file.metadata().end() && type->second == LifeLogger::type;
  });
}

}  // namespace examples::action
