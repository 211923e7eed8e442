// What the machine can do at best, measured on Lamina's threads and instruction set, and counters relative to it.
#pragma once

#include <benchmark/benchmark.h>

#include <chrono>

#include "lamina/kernels/rows.hpp"
#include "random_tensor.hpp"

#define LAMINA_LEAVES "limits.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::bench {

/// The shortest of several runs, in seconds.
template <class Function>
double best_seconds(int runs, const Function& function) {
  double best = HUGE_VAL;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    function();
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

/// FLOP/s of multiply-adds that never leave the registers.
inline double peak_flops() {
  static const double peak = [] {
    constexpr Index rounds = 2'000'000;
    const double seconds = best_seconds(20, [] {
      parallel_for(threads(), [](Index /*task*/) {
        benchmark::DoNotOptimize(
            kernels::dispatch<float>([](auto target) { return multiply_add_chains(target, rounds); }));
      });
    });
    return 2.0 * 12 * static_cast<double>(rounds * kernels::lanes_of<float>() * threads()) / seconds;
  }();
  return peak;
}

/// Bytes per second, read and written, of a plain copy that moves this many in all.
inline double peak_bandwidth(Index bytes) {
  const Index count = std::max<Index>(1, bytes / 8);
  const Tensor<float> from({count});
  Tensor<float> to({count});
  kernels::Workspace workspace;
  return 8 * static_cast<double>(count) /
         best_seconds(10, [&] { kernels::copy(workspace, count, from.data(), to.data()); });
}

/// Multiply-adds are counted as a direct method does them, so Winograd's can pass 100%.
inline void count_flops(benchmark::State& state, Index multiply_adds) {
  const double flops = 2 * static_cast<double>(multiply_adds);
  state.counters["GFLOP"] = {flops / 1e9, benchmark::Counter::kIsIterationInvariantRate};
  state.counters["%FMA"] = {100 * flops / peak_flops(), benchmark::Counter::kIsIterationInvariantRate};
}

/// `values` counts each one that must be read or written, once.
inline void count_bytes(benchmark::State& state, Index values) {
  const auto bytes = static_cast<double>(4 * values);
  state.counters["GB"] = {bytes / 1e9, benchmark::Counter::kIsIterationInvariantRate};
  state.counters["%copy"] = {100 * bytes / peak_bandwidth(4 * values), benchmark::Counter::kIsIterationInvariantRate};
}

}  // namespace lamina::bench
