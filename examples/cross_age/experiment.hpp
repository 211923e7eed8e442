// One run of the protocol: a primary step that all variants share, then each variant through the steps of age.
#pragma once

#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "common/report.hpp"
#include "cross_age/nets.hpp"
#include "cross_age/protocol.hpp"

namespace examples::cross_age {

using Net = lamina::Model<float>;

/// What all variants share.
struct Settings {
  NetSize size = small_net();
  Index primary_epochs = 80;
  Index epochs = 40;
  Index batch = 40;
  double rate = 0.01;
  std::optional<double> reach{};

  /// A step ends with a loss near zero and large logits. The next step's first mistake then gives a gradient that,
  /// unclipped, can silence the net for good, and the comparison would be of luck and not of the models.
  lamina::Trainer<float> trainer(Net& net, lamina::Random random) const {
    using namespace lamina;
    return {net, CrossEntropy(), SGD({.rate = rate, .momentum = 0.9}), {.seed = random.bits(), .clip_norm = 1}};
  }
};

/// A variant's figures after each step, from the primary one on.
struct Scores {
  std::vector<double> target;  ///< percent right in experiment I
  std::vector<double> ahead;   ///< and in experiment II, for the steps that have one
  std::vector<double> loss;    ///< of the step's last epoch
  std::vector<double> reach;
  std::vector<int> middle_guesses;  ///< whom it takes the target photos for, after the middle step
};

struct Outcome {
  std::vector<Scores> scores;  ///< in the order of variants()
  int middle_step = 0;
  std::vector<double> warm_losses;  ///< of the plain net, per epoch of the middle step
  std::vector<double> scratch_losses;
  std::vector<std::string> names;
  std::vector<int> target_labels;
  std::map<std::size_t, Tensor<float>> target_samples;  ///< a few target photos, by their position
  std::vector<std::vector<Picture>> lives;              ///< a few people's photos from every stage
};

/// The loss by which the paper compares a warm start with training from scratch, which took it 250 epochs.
inline constexpr double goal_loss = 0.4;

/// The epochs of training that came before the first one at the goal.
inline std::optional<Index> epochs_to_goal(const std::vector<double>& losses) {
  const auto first = std::ranges::find_if(losses, [](double loss) { return loss <= goal_loss; });
  return first == losses.end() ? std::nullopt : std::optional(first - losses.begin());
}

/// The likeliest person for each image.
inline std::vector<int> guess(const Net& net, lamina::TensorView<const float> images) {
  const Tensor<float> scores = net.predict(images);
  std::vector<int> guesses;
  for (Index i = 0; i < images.shape()[0]; ++i) {
    const auto row = scores.sample(i);
    guesses.push_back(static_cast<int>(std::ranges::max_element(row) - row.begin()));
  }
  return guesses;
}

class Run {
 public:
  Run(const Series& series, Settings settings, std::uint64_t seed)
      : series_(series), settings_(std::move(settings)), random_(seed) {
    for (int step = 0; step <= series.steps(); ++step) data_.push_back(series.photos(step).dataset());
  }

  /// `keep` is shown the drift model after its last step.
  Outcome perform(const std::function<void(Net&)>& keep) const {
    Outcome outcome = describe();
    std::cout << " primary" << std::flush;
    // While the state is zero every variant computes what the plain net does, so they all go on from this one.
    Net primary = new_net(std::nullopt);
    const double primary_loss = train(primary, 0, settings_.primary_epochs).back();
    for (const Variant& variant : variants()) {
      std::cout << ", " << variant.name << std::flush;
      Net net = new_net(variant.form);
      for (const auto& [name, learned] : primary.parameters())
        net.parameter(name).edit().array() = learned->value().array();
      Scores& scores = outcome.scores.emplace_back(Scores{{}, {}, {primary_loss}, {0}, {}});
      test(net, 0, scores);
      for (int step = 1; step <= series_.steps(); ++step) {
        if (variant.form) advance_state(net, data(step - 1));
        scores.reach.push_back(variant.form ? measure_drift(net, data(step)) : 0);
        const std::vector<double> losses = train(net, step, settings_.epochs);
        scores.loss.push_back(losses.back());
        test(net, step, scores);
        if (!variant.form && step == series_.middle_step()) outcome.warm_losses = losses;
      }
      if (variant.form == lamina::StateForm::drift) keep(net);
    }
    std::cout << ", scratch" << std::flush;
    Net fresh = new_net(std::nullopt);
    outcome.scratch_losses = train(fresh, series_.middle_step(), settings_.epochs, 9 * settings_.epochs);
    return outcome;
  }

 private:
  const lamina::Dataset<float>& data(int step) const { return data_[static_cast<std::size_t>(step)]; }

  Net new_net(std::optional<lamina::StateForm> form) const {
    const NetParts parts(settings_.size, std::ssize(series_.people()));
    return {settings_.size.input, {.seed = random_.fork(-1).bits()}, parts.cnn(form, settings_.reach)};
  }

  /// Returns each epoch's loss. With `patience`, it goes on for up to that many more epochs until the loss is at the
  /// goal. Every variant meets the photos in the same order.
  std::vector<double> train(Net& net, int step, Index epochs, Index patience = 0) const {
    lamina::Trainer<float> trainer = settings_.trainer(net, random_.fork(step));
    std::vector<double> losses;
    while (std::ssize(losses) < epochs + (epochs_to_goal(losses) ? 0 : patience)) {
      losses.push_back(trainer.fit(data(step), {.batch = settings_.batch, .progress = nullptr}).back().train.loss);
    }
    return losses;
  }

  void test(const Net& net, int step, Scores& scores) const {
    scores.target.push_back(percent_right(net, series_.target()));
    if (step <= series_.last_step_ahead()) scores.ahead.push_back(percent_right(net, series_.stage_ahead(step)));
    if (step == series_.middle_step()) scores.middle_guesses = guess(net, series_.photos(series_.target()).images);
  }

  double percent_right(const Net& net, int stage) const {
    const Photos& photos = series_.photos(stage);
    const std::vector<int> guesses = guess(net, photos.images.slice(0, series_.fresh(stage)));
    const double right =
        std::inner_product(guesses.begin(), guesses.end(), photos.labels.begin(), 0.0, std::plus(), std::equal_to());
    return 100 * right / static_cast<double>(guesses.size());
  }

  /// The parts of an outcome that need no training.
  Outcome describe() const {
    const auto picture = [&](const Shot& shot) {
      return lamina::fit_image(series_.people()[static_cast<std::size_t>(shot.person)].photo(shot.photo), {112, 92, 3});
    };
    const Photos& target = series_.photos(series_.target());
    Outcome outcome;
    outcome.middle_step = series_.middle_step();
    outcome.names = series_.names();
    outcome.target_labels.assign(target.labels.begin(), target.labels.end());
    for (std::size_t i = 0; i < std::min<std::size_t>(target.shots.size(), 24); i += 2) {
      outcome.target_samples[i] = picture(target.shots[i]);
    }
    for (int person = 0; person < std::min<Index>(4, std::ssize(outcome.names)); ++person) {
      std::vector<Picture>& life = outcome.lives.emplace_back();
      for (int stage = 0; stage <= series_.target(); ++stage) {
        const std::vector<Shot>& shots = series_.photos(stage).shots;
        const auto shot = std::ranges::find_if(shots, [&](const Shot& s) { return s.person == person; });
        life.push_back({picture(*shot), text("step ", stage)});
      }
      life.front().caption = outcome.names[static_cast<std::size_t>(person)];
      life.back().caption = "target";
    }
    return outcome;
  }

  const Series& series_;
  Settings settings_;
  lamina::Random random_;
  std::vector<lamina::Dataset<float>> data_;
};

}  // namespace examples::cross_age
