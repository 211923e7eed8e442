// Trains and tests the nets in each fold.
#pragma once

#include <algorithm>
#include <chrono>
#include <format>
#include <mutex>
#include <ostream>
#include <ranges>
#include <string>
#include <vector>

#include "action/recogniser.hpp"
#include "action/tally.hpp"
#include "action/training.hpp"
#include "common/classify.hpp"

namespace examples::action {

/// What the cubes of one clip say.
class Votes {
 public:
  explicit Votes(std::size_t actions) : won_({actions}), probabilities_({actions}) {}

  /// Cubes x actions.
  void add(const Tensor<float>& probabilities) {
    for (Index cube = 0; cube < probabilities.shape()[0]; ++cube) {
      ++won_[Answer(probabilities.sample(cube)).label];
      probabilities_.array() += probabilities.sample(cube).array();
    }
  }

  /// The action of the most cubes, with its share of them. Probabilities settle a tie.
  Answer answer() const {
    const auto tie_break = probabilities_.array() / (64 * probabilities_.array().sum());
    return Answer(Tensor<float>((won_.array().cast<float>() + tie_break + 1e-9F).log()));
  }
  Index cubes() const { return won_.array().sum(); }
  Index cubes_for(int action) const { return won_[action]; }

 private:
  Tensor<Index> won_;
  Tensor<float> probabilities_;
};

struct Verdict {
  std::size_t fold;
  std::size_t clip;
  std::vector<Votes> votes;  ///< for each recipe, and last for their combination
};

struct Outcome {
  std::vector<Verdict> verdicts{};  ///< on each test clip of each fold
  std::vector<Trained> trained{};   ///< for each recipe, on all clips
};

/// Each step of the paper, beside a net that sees one frame at a time.
inline std::vector<Recipe> compared_recipes() {
  return {{.net = "2d", .auxiliary = 0, .combined = false},
          {.sgd = true, .auxiliary = 0, .combined = false},
          {.auxiliary = 0},
          {},
          {.net = "m332", .auxiliary = 0},
          {.net = "m322", .auxiliary = 0},
          {.net = "m222", .auxiliary = 0}};
}

/// Prints lines from several threads.
class Progress {
 public:
  explicit Progress(std::ostream& out) : out_(&out) {}

  /// The line is dropped unless the last one is at least `silence` seconds old.
  void say(const std::string& line, double silence = 0) {
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    if (std::chrono::duration<double>(now - last_).count() < silence) return;
    *out_ << "  " << line << std::endl;
    last_ = now;
  }

 private:
  std::ostream* out_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

struct Experiment {
  const Collection& data;
  std::vector<Fold> folds;
  std::vector<Recipe> recipes;
  Settings settings;

  std::vector<Trained> train(const std::vector<std::size_t>& clips, const OnEpoch& on_epoch) const {
    Lessons lessons(data, clips, settings, on_epoch);
    std::vector<Trained> trained;
    trained.reserve(recipes.size());
    for (const Recipe& recipe : recipes) trained.push_back(lessons.teach(recipe));
    return trained;
  }

  /// A cube at every second frame has a vote.
  std::vector<Votes> judge(const std::vector<Trained>& trained, const Clip& clip) const {
    const auto middles =
        middles_of(clip, settings.size.reach()) | std::views::stride(2) | std::ranges::to<std::vector>();
    std::vector<Votes> votes(recipes.size() + 1, Votes(data.actions.size()));
    for_cubes(clip.frames, middles, settings.size, [&](const Tensor<float>& maps) {
      std::vector<Tensor<float>> members;
      for (std::size_t i = 0; i < recipes.size(); ++i) {
        const Tensor<float> logits = trained[i].net.predict(maps);
        votes[i].add(mean_probabilities({logits}));
        if (recipes[i].combined) members.push_back(logits);
      }
      votes.back().add(mean_probabilities(members));
    });
    return votes;
  }

  /// Folds run side by side, a thread each, and so does the training on all clips.
  Outcome run(std::ostream& console) const {
    Outcome outcome;
    std::vector<std::vector<Verdict>> verdicts(folds.size());
    Progress progress(console);
    parallel_for(std::ssize(folds) + 1, [&](Index task) {
      const std::size_t fold = detail::to_size(task);
      const std::string name = fold < folds.size() ? folds[fold].name : "the saved model";
      const auto tell = [&](const Recipe& recipe, const Epoch& epoch) {
        progress.say(std::format("  for {}: {}, epoch {} of {}, loss {:.2f}", name, recipe.name(), epoch.number,
                                 settings.epochs, epoch.train.loss),
                     15);
      };
      if (fold == folds.size()) {
        outcome.trained = train(all_clips(data), tell);
        return;
      }
      const std::vector<Trained> trained = train(folds[fold].train, tell);
      Tally right;
      for (const std::size_t clip : folds[fold].test) {
        verdicts[fold].push_back({fold, clip, judge(trained, data.clips[clip])});
        right.add(verdicts[fold].back().votes.back().answer().label == data.clips[clip].action);
      }
      progress.say(text(name, ": ", right.counts(), " clips right"));
    });
    outcome.verdicts = verdicts | std::views::join | std::ranges::to<std::vector>();
    return outcome;
  }
};

}  // namespace examples::action
