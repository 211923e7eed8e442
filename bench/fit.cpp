// What an epoch of `fit` costs beyond its steps: shuffling, gathering, augmentation, a schedule and metrics.
//
// Each iteration times an epoch, and then as many calls of Trainer::step on one batch that stays in cache. The counter
// "overhead" is the median of how much longer the epoch took, in percent. The data is synthetic.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "lamina/lamina.hpp"

namespace lamina::bench {
namespace {

Model<float> tiny_net() { return Model({60}, Dense(64), Tanh(), Dense(64), Tanh(), Dense(3)); }

Model<float> image_mlp() { return Model({28, 28, 1}, Flatten(), Dense(512), ReLU(), Dense(256), ReLU(), Dense(10)); }

Model<float> conv_net(const Shape& input) {
  return Model(input, Conv<2>(6, {.kernel = 5, .padding = 2}), ReLU(), MaxPool<2>(2), Conv<2>(16, {.kernel = 5}),
               ReLU(), MaxPool<2>(2), Flatten(), Dense(120), ReLU(), Dense(84), ReLU(), Dense(10));
}

Dataset<float> noise_for(const Model<float>& model, Index count) {
  Random random;
  Batch<float> all{.inputs = Tensor<float>(model.input_shape().batched(count)), .labels = Tensor<int>({count})};
  for (float& value : all.inputs) value = static_cast<float>(random.uniform(-1, 1));
  for (int& label : all.labels) label = static_cast<int>(random.below(model.output_shape().back()));
  return Dataset(std::move(all));
}

double seconds(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void fit(benchmark::State& state, Model<float> model, Index batch_size, const AugmentOptions& augmentation) {
  constexpr Index steps = 128;
  const Dataset<float> data = noise_for(model, steps * batch_size).augment(augmentation);
  Batch<float> batch;
  data.read(detail::all_samples(batch_size), batch);
  // The rate is so small that every step does the same work.
  Trainer trainer(model, CrossEntropy(), SGD({.rate = 1e-6, .momentum = 0.9}));
  const FitOptions<float> options{.batch = batch_size, .callbacks = {Cosine()}, .progress = nullptr};

  std::vector<double> ratios;
  while (state.KeepRunning()) {
    const double epoch = seconds([&] { trainer.fit(data, options); });
    const double bare = seconds([&] {
      for (Index step = 0; step < steps; ++step) trainer.step(batch.inputs, batch.labels);
    });
    state.SetIterationTime(epoch);
    ratios.push_back(epoch / bare);
  }
  std::sort(ratios.begin(), ratios.end());
  state.counters["overhead"] = 100 * (ratios[ratios.size() / 2] - 1);
}

bool register_fits() {
  const auto add = [](const char* name, const Model<float>& model, Index batch, const AugmentOptions& augmentation) {
    benchmark::RegisterBenchmark(name, fit, model, batch, augmentation)->Unit(benchmark::kMillisecond)->UseManualTime();
  };
  add("fit/tiny/plain", tiny_net(), 32, {});
  add("fit/tiny/noise", tiny_net(), 32, {.noise = 0.1});
  add("fit/mlp/flip_shift", image_mlp(), 128, {.flip = true, .shift = 2});
  add("fit/mlp/flip_shift_noise", image_mlp(), 128, {.flip = true, .shift = 2, .noise = 0.1});
  add("fit/lenet/flip_shift", conv_net({28, 28, 1}), 64, {.flip = true, .shift = 2});
  add("fit/lenet/flip_shift_noise", conv_net({28, 28, 1}), 64, {.flip = true, .shift = 2, .noise = 0.1});
  add("fit/lenet_colour/flip_shift_noise", conv_net({32, 32, 3}), 64, {.flip = true, .shift = 4, .noise = 0.1});
  return true;
}

[[maybe_unused]] const bool registered = register_fits();

}  // namespace
}  // namespace lamina::bench
