// The built-in net, and how any net is trained.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <numeric>

#include "image_classifier/images.hpp"

namespace examples::image_classifier {

using Net = Model<float>;
using Penalty = std::function<double(Net&)>;

/// Pooling comes before batch norm and ReLU, which then have a quarter of the values to pass over.
inline Net built_in_net(const Shape& input, Index classes, std::uint64_t seed) {
  require(std::min(input[0], input[1]) >= 4, "the built-in net takes images of at least 4 x 4, found ", input);
  const auto conv = [](Index filters) { return Conv<2>(filters, {.kernel = 3, .padding = 1, .bias = false}); };
  Net net(input, {.seed = seed}, Standardize(),          //
          conv(32), MaxPool<2>(2), BatchNorm(), ReLU(),  //
          conv(64), BatchNorm(), ReLU(),                 //
          conv(64), MaxPool<2>(2), BatchNorm(), ReLU());
  while (std::min(net.output_shape()[0], net.output_shape()[1]) >= 6) {
    net.add(conv(128)).add(MaxPool<2>(2)).add(BatchNorm()).add(ReLU());
  }
  net.add(Flatten()).add(Dense(classes));
  return net;
}

struct Settings {
  Index epochs = 0;  ///< 0 follows the data, and so does a batch of 0
  Index batch = 0;
  double rate = 0.005;
  Index shift = 1;
  bool flip = false;
  std::uint64_t seed = 0;

  /// Few images get small batches and more epochs, or there would be too few steps to learn in.
  void complete(Index images, Index least_epochs) {
    if (batch == 0) batch = std::clamp<Index>(images / 64, 16, 128);
    if (epochs == 0) epochs = least_epochs * std::clamp<Index>(50 * batch / images, 1, 8);
  }
};

inline History fit(Net& net, const Data& data, const Settings& settings, std::FILE* progress,
                   const Penalty& penalty = {}) {
  const auto standardizes = [](const Layer<float>* layer) { return layer->type() == "standardize"; };
  const auto layers = net.all_layers();
  if (std::ranges::any_of(layers, standardizes)) fit_standardize(net, data.train);

  Trainer trainer(net, CrossEntropy({.label_smoothing = 0.1}), AdamW({.rate = settings.rate, .weight_decay = 0.1}),
                  {.seed = settings.seed});
  if (penalty) trainer.add_penalty(penalty);
  return trainer.fit(data.train.augment({.flip = settings.flip, .shift = settings.shift}),
                     {.epochs = settings.epochs,
                      .batch = settings.batch,
                      .validation = data.validation,
                      .callbacks = {OneCycle({.warmup = 0.2})},
                      .progress = progress});
}

struct Trained {
  Net net;
  History history;

  double validation_accuracy() const { return history.back().validation.value_or(Score()).accuracy.value_or(0); }
  double seconds() const {
    return std::accumulate(history.begin(), history.end(), 0.0,
                           [](double sum, const Epoch& e) { return sum + e.seconds; });
  }
};

}  // namespace examples::image_classifier
