// Each convolution algorithm on its own, in all three passes, and the update of the weights.
#include "lamina/kernels/conv.hpp"
#include "lamina/kernels/updates.hpp"
#include "limits.hpp"

namespace {

using namespace lamina;
using namespace lamina::bench;
using namespace lamina::kernels;

enum class Pass { output, input_delta, gradient };

struct Case {
  const char* name;
  Algorithm algorithm;
  Convolution conv;
};

/// A square 2D convolution with "same" padding.
Convolution square(Index batch, Index size, Index in, Index out, Index kernel, Index stride = 1, Index groups = 1) {
  const Axis axis{size, divide_up(size, stride), kernel, stride, 1, kernel / 2};
  return {batch, in, out, groups, {{Axis{}, axis, axis}}};
}

void run_pass(const Case& c, Pass pass, Workspace& workspace, float* x, float* w, float* y) {
  const ConvPasses<float> passes = passes_of<float>(c.algorithm);
  if (pass == Pass::output) passes.output(workspace, c.conv, x, w, y, {});
  if (pass == Pass::input_delta) passes.input_delta(workspace, c.conv, y, w, x, {});
  if (pass == Pass::gradient) passes.gradient(workspace, c.conv, x, y, {w}, {});
}

void time_pass(benchmark::State& state, const Case& c, Pass pass) {
  const Convolution& conv = c.conv;
  if ((c.algorithm == Algorithm::winograd || c.algorithm == Algorithm::phases) && !has_winograd<float>()) {
    return state.SkipWithError("this instruction set has no Winograd kernels");
  }
  Tensor<float> x = random_tensor({conv.input_grid().product(), conv.in_channels});
  Tensor<float> w = random_tensor({conv.fan_in(), conv.out_channels});
  Tensor<float> y = random_tensor({conv.output_grid().product(), conv.out_channels});
  Workspace workspace;
  run_pass(c, pass, workspace, x.data(), w.data(), y.data());
  for ([[maybe_unused]] auto _ : state) run_pass(c, pass, workspace, x.data(), w.data(), y.data());
  count_flops(state, y.size() * conv.fan_in());
}

void time_sgd(benchmark::State& state) {
  const Index count = state.range(0);
  const Tensor<float> gradient = random_tensor({count});
  Tensor<float> velocity({count});
  Tensor<float> weights({count});
  const Workspace workspace;
  for ([[maybe_unused]] auto _ : state) {
    pointwise<float>(workspace, count,
                     SgdUpdate<float>{{1e-6F, 0, gradient.data(), weights.data()}, 0.9F, false, velocity.data()});
  }
  count_bytes(state, 5 * count);
}
BENCHMARK(time_sgd)->Name("kernel/sgd")->Arg(1 << 16)->Arg(1 << 24)->UseRealTime()->Unit(benchmark::kMicrosecond);

const bool registered = [] {
  const Case cases[] = {{"direct/56x56_64to64_3x3", Algorithm::direct, square(16, 56, 64, 64, 3)},
                        {"direct/28x28_128to128_3x3", Algorithm::direct, square(16, 28, 128, 128, 3)},
                        {"direct/14x14_256to256_3x3", Algorithm::direct, square(32, 14, 256, 256, 3)},
                        {"direct/56x56_128to256_3x3_stride2", Algorithm::direct, square(16, 56, 128, 256, 3, 2)},
                        {"direct/27x27_96to256_5x5", Algorithm::direct, square(8, 27, 96, 256, 5)},
                        {"direct/32x32_3to64_3x3", Algorithm::direct, square(64, 32, 3, 64, 3)},
                        {"direct/14x14_6to16_5x5", Algorithm::direct, square(64, 14, 6, 16, 5)},
                        {"winograd/32x32_16to16_3x3", Algorithm::winograd, square(64, 32, 16, 16, 3)},
                        {"winograd/16x16_32to32_3x3", Algorithm::winograd, square(64, 16, 32, 32, 3)},
                        {"winograd/32x32_64to64_3x3", Algorithm::winograd, square(64, 32, 64, 64, 3)},
                        {"winograd/16x16_128to128_3x3", Algorithm::winograd, square(64, 16, 128, 128, 3)},
                        {"winograd/8x8_256to256_3x3", Algorithm::winograd, square(64, 8, 256, 256, 3)},
                        {"winograd/13x13_384to384_3x3", Algorithm::winograd, square(32, 13, 384, 384, 3)},
                        {"winograd/27x27_96to256_5x5", Algorithm::winograd, square(32, 27, 96, 256, 5)},
                        {"lanewise/28x28_192_depthwise_3x3", Algorithm::lanewise, square(16, 28, 192, 192, 3, 1, 192)},
                        {"samplewise/56x56_5to10_groups5_7x7", Algorithm::samplewise, square(64, 56, 5, 10, 7, 1, 5)},
                        {"samplewise/28x28_1to6_5x5", Algorithm::samplewise, square(64, 28, 1, 6, 5)},
                        {"phases/227x227_3to96_11x11_stride4", Algorithm::phases, square(32, 227, 3, 96, 11, 4)},
                        {"dense/128x784to512", Algorithm::positionwise, {128, 784, 512}},
                        {"dense/32x4096to4096", Algorithm::positionwise, {32, 4096, 4096}},
                        {"dense/1x4096to4096", Algorithm::positionwise, {1, 4096, 4096}},
                        {"dense/28x28_192to64_1x1", Algorithm::positionwise, square(16, 28, 192, 64, 1)}};
  const std::pair<const char*, Pass> passes[] = {
      {"output", Pass::output}, {"input_delta", Pass::input_delta}, {"gradient", Pass::gradient}};
  for (const Case& c : cases) {
    for (const auto& [name, pass] : passes) {
      benchmark::RegisterBenchmark(detail::text("kernel/", c.name, '/', name).c_str(), time_pass, c, pass)
          ->UseRealTime()
          ->Unit(benchmark::kMicrosecond);
    }
  }
  return true;
}();

}  // namespace
