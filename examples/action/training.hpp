// How a net learns from clips.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "action/auxiliary.hpp"
#include "action/nets.hpp"

namespace examples::action {

/// What sets one net apart from those that it is compared with.
struct Recipe {
  std::string net = "s332";
  bool sgd = false;          ///< in place of Levenberg-Marquardt
  double auxiliary = 0.005;  ///< the weight of the auxiliary loss; 0 leaves those outputs out
  bool combined = true;      ///< whether it has a part in the answer

  std::string name() const { return net + (sgd ? ", SGD" : "") + (auxiliary > 0 ? ", auxiliary outputs" : ""); }
};

/// What they all share.
struct Settings {
  Geometry size = geometry_for(7);
  Index cubes = 16;  ///< from each clip in an epoch
  Index epochs = 8;
  Index batch = 16;
  double rate = 0;  ///< the peak; 0 is the optimizer's usual one
  bool mirror = true;
  std::uint64_t seed = 1;
};

struct Trained {
  Net net;
  History history;
};

using OnEpoch = std::function<void(const Recipe&, const Epoch&)>;

/// Cubes spread evenly over some clips of a collection, which must outlive this. Every second one is mirrored, and each
/// time that one is read it moves a little in time, place and scale.
class Lessons {
 public:
  Lessons(const Collection& data, const std::vector<std::size_t>& clips, const Settings& settings, OnEpoch on_epoch)
      : classes_(std::ssize(data.actions)), settings_(settings), on_epoch_(std::move(on_epoch)) {
    for (const std::size_t index : clips) {
      const Clip& clip = data.clips[index];
      const std::vector<Index> middles = middles_of(clip, settings.size.reach());
      for (Index i = 0; i < settings.cubes; ++i) {
        const Index middle = middles.at(detail::to_size((2 * i + 1) * std::ssize(middles) / (2 * settings.cubes)));
        cubes_.push_back({&clip, {.middle = middle, .mirrored = settings.mirror && i % 2 == 1}});
      }
    }
    Random(settings.seed).shuffle(cubes_);
  }

  /// The net comes without its auxiliary outputs.
  Trained teach(const Recipe& recipe) {
    const Dataset<float> data = dataset(recipe.auxiliary > 0);
    const Index extra = recipe.auxiliary > 0 ? targets_.shape()[1] : 0;
    Net net = make_net(settings_.size, variant_named(recipe.net), classes_, extra, settings_.seed);
    fit_standardize(net, data.subset(detail::all_samples(std::min<Index>(data.size(), 256))));
    if (extra == 0) {
      History history = fit(net, CrossEntropy(), recipe, data);
      return {std::move(net), std::move(history)};
    }
    const WeightedSum loss(Head(classes_, CrossEntropy()),
                           Head(extra, SquaredError(), {.weight = recipe.auxiliary, .reads = Reads::values}));
    History history = fit(net, loss, recipe, data);
    drop_auxiliary_outputs(net, classes_);
    return {std::move(net), std::move(history)};
  }

 private:
  struct Cube {
    const Clip* clip;
    Shot shot;
  };

  Window jittered(const Cube& cube, Random random) const {
    const std::vector<Sighting>& frames = cube.clip->frames;
    Shot shot = cube.shot;
    const Index moved = std::clamp<Index>(shot.middle + random.below(5) - 2, 0, std::ssize(frames) - 1);
    if (!frames[detail::to_size(moved)].empty()) shot.middle = moved;
    shot.zoom = random.uniform(0.9, 1.1);
    shot.down = random.uniform(-0.04, 0.04);
    shot.right = random.uniform(-0.04, 0.04);
    return {frames, shot, settings_.size};
  }

  /// Stored, a cube would take a third of a megabyte. So the samples are their numbers, and become maps when read.
  Dataset<float> dataset(bool with_targets) {
    const Index count = std::ssize(cubes_);
    Batch<float> all{.inputs = Tensor<float>({count, 1}), .labels = Tensor<int>({count})};
    std::iota(all.inputs.begin(), all.inputs.end(), 0.0F);
    std::ranges::transform(cubes_, all.labels.begin(), [](const Cube& c) { return c.clip->action; });
    if (with_targets) all.values = targets();
    return Dataset<float>(std::move(all)).map([this](Batch<float>& batch, Random random) {
      const Tensor<Index> numbers = batch.inputs.cast<Index>();
      hardwire_batch(numbers.size(), settings_.size, batch.inputs,
                     [&](Index i) { return jittered(cubes_[detail::to_size(numbers[i])], random.fork(i)); });
    });
  }

  const Tensor<float>& targets() {
    if (!targets_.empty()) return targets_;
    std::vector<Window> windows;
    windows.reserve(cubes_.size());
    for (const Cube& cube : cubes_) windows.emplace_back(cube.clip->frames, cube.shot, settings_.size);
    return targets_ = auxiliary_targets(windows, settings_.size.reach(), settings_.seed);
  }

  History fit(Net& net, const auto& loss, const Recipe& recipe, const Dataset<float>& data) const {
    const auto rate_or = [&](double usual) { return settings_.rate > 0 ? settings_.rate : usual; };
    const TrainerOptions options{.seed = settings_.seed};
    Trainer trainer = recipe.sgd
                          ? Trainer(net, loss, SGD({.rate = rate_or(0.03), .momentum = 0.9}), options)
                          : Trainer(net, loss, LevenbergMarquardt({.rate = rate_or(0.002), .samples = 128}), options);
    const auto tell = [&](FitEvent<>& event) { on_epoch_(recipe, event.history.back()); };
    return trainer.fit(data, {.epochs = settings_.epochs,
                              .batch = settings_.batch,
                              .callbacks = {Cosine({.warmup = 0.05}), tell},
                              .progress = nullptr});
  }

  Index classes_;
  Settings settings_;
  OnEpoch on_epoch_;
  std::vector<Cube> cubes_;
  Tensor<float> targets_;
};

}  // namespace examples::action
