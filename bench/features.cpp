// The features of one grey frame, at the action net's size and at a camera's. The frames are synthetic.
#include <benchmark/benchmark.h>

#include "lamina/features/bag_of_words.hpp"
#include "lamina/features/dense_descriptors.hpp"
#include "lamina/features/motion_history.hpp"
#include "lamina/features/optical_flow.hpp"
#include "lamina/features/radon.hpp"
#include "random_tensor.hpp"

namespace lamina::bench {
namespace {

Tensor<float> textured_frame(const benchmark::State& state) {
  return gaussian_blur(random_tensor({state.range(0), state.range(1), 1}), 2);
}

void repeat(benchmark::State& state, const auto& work) {
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(work());
}

void time_gradients(benchmark::State& state) {
  repeat(state, [frame = textured_frame(state)] { return gradients(frame); });
}

void time_edges(benchmark::State& state) {
  repeat(state, [frame = textured_frame(state)] { return canny_edges(frame); });
}

void time_flow(benchmark::State& state) {
  const Index height = state.range(0);
  const Tensor<float> scene = gaussian_blur(random_tensor({height + 2, state.range(1), 1}), 2);
  repeat(state, [&] { return optical_flow(scene.slice(0, height), scene.slice(2, height)); });
}

/// A quarter of the pixels are lit.
void time_r_transform(benchmark::State& state) {
  Tensor<float> shape({state.range(0), state.range(1), 1});
  shape.matrix().topLeftCorner(state.range(0) / 2, state.range(1) / 2).setOnes();
  repeat(state, [&] { return r_transform(shape); });
}

void time_descriptors(benchmark::State& state) {
  repeat(state, [frame = textured_frame(state)] { return dense_descriptors(frame); });
}

void time_bag_of_words(benchmark::State& state) {
  static const BagOfWords bag(dense_descriptors(random_tensor({200, 200, 1})), {.grids = {{2, 2}, {4, 3}}});
  repeat(state, [descriptors = dense_descriptors(textured_frame(state))] { return bag.encode(descriptors); });
}

void frame_sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Args({60, 40})->Args({480, 640})->UseRealTime()->Unit(benchmark::kMicrosecond);
}

BENCHMARK(time_gradients)->Name("features/gradients")->Apply(frame_sizes);
BENCHMARK(time_edges)->Name("features/canny_edges")->Apply(frame_sizes);
BENCHMARK(time_flow)->Name("features/optical_flow")->Apply(frame_sizes);
BENCHMARK(time_r_transform)->Name("features/r_transform")->Apply(frame_sizes);
BENCHMARK(time_descriptors)->Name("features/dense_descriptors")->Apply(frame_sizes);
BENCHMARK(time_bag_of_words)->Name("features/bag_of_words")->Apply(frame_sizes);

}  // namespace
}  // namespace lamina::bench
