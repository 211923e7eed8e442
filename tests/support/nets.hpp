// Small models and data sets for the tests of model/ and train/.
#pragma once

#include "lamina/lamina.hpp"
#include "support/tensors.hpp"

namespace support {

/// Convolution, pooling, a branch and dropout, from [6, 8, 2] to 3 classes.
inline Model<float> small_net(std::uint64_t seed = 1) {
  return Model({6, 8, 2}, {.seed = seed}, Conv<2>(5, {.padding = 1}), ReLU(), MaxPool<2>(2),
               Add(Conv<2>(5, {.kernel = 1}), Sequence()), Flatten(), Dropout(0.25), Dense(3));
}

/// Noise for small_net, in which the label decides which row is brighter.
inline Batch<float> stripes(Index count, std::uint64_t seed = 1) {
  Batch<float> batch{.inputs = random_tensor({count, 6, 8, 2}, seed), .labels = Tensor<int>({count})};
  for (Index n = 0; n < count; ++n) {
    batch.labels[n] = static_cast<int>(n % 3);
    batch.inputs.sample(n).sample(2 * (n % 3)).array() += 2;
  }
  return batch;
}

inline FitOptions<float> quietly(FitOptions<float> options) {
  options.progress = nullptr;
  return options;
}

}  // namespace support
