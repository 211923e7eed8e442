// Times one model description in Lamina, and prints the result as a line of JSON.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "lone_layer.hpp"
#include "workload.hpp"

namespace {

using namespace lamina;

constexpr int refused = 2;  // the exit status for a description that Lamina cannot run

struct Options {
  std::string description;
  std::string mode = "step";
  Index batch = 0;
  double seconds = 1;
};

/// A memory figure of this process in MB, or 0 where there is no /proc.
double megabytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  double kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == field + ':') status >> kilobytes;
  }
  return kilobytes / 1024;
}

/// The median of at least three calls that fill the seconds, after two calls to warm up.
template <class Call>
double median_ms(Call call, double seconds) {
  using Clock = std::chrono::steady_clock;
  call();
  call();
  std::vector<double> times;
  double total = 0;
  while (times.size() < 3 || total < seconds) {
    const auto start = Clock::now();
    call();
    times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    total += times.back();
  }
  std::sort(times.begin(), times.end());
  return 1e3 * (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

struct Timing {
  double ms;
  Index batch;
};

Timing time_workload(const Options& options) {
  bench::Workload workload(options.description, options.batch);
  return {options.mode == "step" ? median_ms(workload.stepper(), options.seconds)
                                 : median_ms([&] { workload.predict(); }, options.seconds),
          workload.batch()};
}

Timing time_layer(const Options& options) {
  bench::LoneLayer layer(bench::read_description(options.description));
  const auto train = [&] {
    layer.forward();
    layer.backward();
  };
  return {options.mode == "layer_train" ? median_ms(train, options.seconds)
                                        : median_ms([&] { layer.predict(); }, options.seconds),
          layer.batch()};
}

int run(const Options& options) try {
  const double start_up = megabytes("VmRSS");
  const Timing timing = options.mode.starts_with("layer") ? time_layer(options) : time_workload(options);
  std::cout << nlohmann::json{{"ms", timing.ms},
                              {"memory_mb", megabytes("VmHWM") - start_up},
                              {"batch", timing.batch},
                              {"threads", threads()}}
            << '\n';
  return 0;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return refused;
}

}  // namespace

int main(int argc, char** argv) try {
  Options options;
  CLI::App app("Prints the median milliseconds per call, and the peak growth of memory since start-up.");
  app.add_option("description", options.description, "A model description (.json)")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--mode", options.mode, "What to time (default: step)")
      ->check(CLI::IsMember({"step", "predict", "layer_train", "layer_predict"}));
  app.add_option("--batch", options.batch, "Samples per step or prediction (default: the description's)")
      ->check(CLI::PositiveNumber);
  app.add_option("--seconds", options.seconds, "How long to measure (default: 1)")->check(CLI::NonNegativeNumber);
  CLI11_PARSE(app, argc, argv);
  return run(options);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
