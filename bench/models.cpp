// Whole models: a training step, a batch of predictions and one prediction for each file in workloads/.
#include <benchmark/benchmark.h>

#include <filesystem>
#include <set>
#include <string>

#include "workload.hpp"

namespace lamina::bench {
namespace {

enum class Task { step, predict_batch, predict_one };

void time_workload(benchmark::State& state, const std::filesystem::path& path, Task task) try {
  Workload workload(path, task == Task::predict_one ? 1 : 0);
  const auto repeat = [&](auto call) {
    call();  // plans the buffers and packs the weights
    while (state.KeepRunning()) benchmark::DoNotOptimize(call());
  };
  if (task == Task::step) {
    repeat(workload.stepper());
  } else {
    repeat([&] { return workload.predict(); });
  }
  state.counters["samples"] = {static_cast<double>(workload.batch()), benchmark::Counter::kIsIterationInvariantRate};
} catch (const Error& error) {
  state.SkipWithError(error.what());
}

bool register_workloads() {
  const std::set<std::filesystem::path> paths(std::filesystem::directory_iterator(LAMINA_WORKLOADS), {});
  const auto add = [&](const std::string& prefix, Task task) {
    for (const auto& path : paths) {
      benchmark::RegisterBenchmark((prefix + path.stem().string()).c_str(), time_workload, path, task)
          ->Unit(benchmark::kMicrosecond)
          ->UseRealTime();
    }
  };
  add("step/", Task::step);
  add("predict_batch/", Task::predict_batch);
  add("predict_one/", Task::predict_one);
  return true;
}

[[maybe_unused]] const bool registered = register_workloads();

}  // namespace
}  // namespace lamina::bench
