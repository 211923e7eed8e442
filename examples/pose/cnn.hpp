// The convolutional net for silhouettes: its layers, its training and its answers.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>

#include "lamina/features/warp.hpp"
#include "pose/silhouettes.hpp"

namespace examples::pose {

using Net = Model<float>;

inline Net silhouette_net(const Shape& input, Index classes, std::uint64_t seed) {
  const auto conv = [](Index filters) { return Conv<2>(filters, {.kernel = 3, .padding = 1, .bias = false}); };
  Net net(input, {.seed = seed}, conv(16), MaxPool<2>(2), BatchNorm(), ReLU());
  for (const Index filters : {32, 64, 128}) {
    net.add(conv(filters)).add(BatchNorm()).add(ReLU());
    net.add(conv(filters)).add(MaxPool<2>(2)).add(BatchNorm()).add(ReLU());
  }
  net.add(Flatten()).add(Dropout(0.3)).add(Dense(classes));
  return net;
}

/// Turns, stretches, shears and moves a crop a little, and mirrors it half of the time.
inline void distort(TensorView<float> crop, Random& random) {
  const Tensor<float> original(crop);
  const Index height = crop.shape()[0];
  const Index width = crop.shape()[1];
  const Eigen::Vector2d centre(static_cast<double>(width - 1) / 2, static_cast<double>(height - 1) / 2);
  const auto within = [&](double limit) { return random.uniform(-limit, limit); };
  Eigen::Matrix2d stretch;
  stretch << std::exp(within(0.2)), within(0.15), 0, std::exp(within(0.15));
  if (random.uniform() < 0.5) stretch.col(0) *= -1;
  const Eigen::Matrix2d map = Eigen::Rotation2Dd(within(0.2)) * stretch;
  Eigen::Vector2d origin = centre - map * centre;
  for (const Index axis : {0, 1}) origin[axis] += within(0.12) * centre[axis];
  for (Index row = 0; row < height; ++row) {
    for (Index column = 0; column < width; ++column) {
      const Eigen::Vector2d from = origin + map * Eigen::Vector2d(column, row);
      detail::sample_bilinear(original, {from.x(), from.y()}, &crop[row * width + column]);
    }
  }
}

/// `validation` may be empty, and is only watched.
inline History fit(Net& net, const Crops& train, const Crops& validation, Index epochs, std::uint64_t seed,
                   std::FILE* progress = stderr) {
  const auto distort_most = [](Batch<float>& batch, Random random) {
    for (Index i = 0; i < batch.size(); ++i) {
      // Distorting also blurs, and a net that has never seen a sharp edge is thrown by one.
      if (random.below(8) != 0) distort(batch.inputs.sample(i), random);
    }
  };
  Trainer trainer(net, CrossEntropy({.label_smoothing = 0.1}), AdamW({.rate = 0.004, .weight_decay = 0.1}),
                  {.seed = seed});
  return trainer.fit(
      Dataset(train.images, train.labels).map(distort_most),
      {.epochs = epochs,
       .batch = 32,
       .validation = validation.size() > 0 ? Dataset(validation.images, validation.labels) : Dataset<float>(),
       .callbacks = {OneCycle({.warmup = 0.2})},
       .progress = progress});
}

/// The mean logits of eight distortions of a crop, which are always the same, and of their mirror images.
inline Tensor<float> scores_of(const Net& net, TensorView<const float> crop) {
  constexpr Index count = 8;
  Tensor<float> views(crop.shape().batched(2 * count));
  Random random(7);
  for (Index i = 0; i < count; ++i) {
    views.sample(i).matrix() = crop.matrix();
    distort(views.sample(i), random);
    views.sample(count + i).matrix() = views.sample(i).matrix().rowwise().reverse();
  }
  return net.predict(views).matrix().colwise().mean();
}

}  // namespace examples::pose
