// Times one model description in Lamina, and prints the result as a line of JSON.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "workload.hpp"

namespace {

using namespace lamina;

constexpr int refused = 2;  // the exit status for a description that Lamina cannot build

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
  for (double total = 0; times.size() < 3 || total < seconds; total += times.back()) {
    const auto start = Clock::now();
    call();
    times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return 1e3 * (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

int run(const Options& options) {
  const double start_up = megabytes("VmRSS");
  std::optional<bench::Workload> workload;
  try {
    workload.emplace(options.description, options.batch);
  } catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return refused;
  }
  const double ms = options.mode == "step" ? median_ms(workload->stepper(), options.seconds)
                                           : median_ms([&] { workload->predict(); }, options.seconds);
  std::cout << nlohmann::json{{"ms", ms},
                              {"memory_mb", megabytes("VmHWM") - start_up},
                              {"batch", workload->batch()},
                              {"threads", threads()}}
            << '\n';
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  Options options;
  CLI::App app("Prints the median milliseconds per call, and the peak growth of memory since start-up.");
  app.add_option("description", options.description, "A model description (.json)")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--mode", options.mode, "What to time (default: step)")->check(CLI::IsMember({"step", "predict"}));
  app.add_option("--batch", options.batch, "Samples per call (default: the description's)")->check(CLI::PositiveNumber);
  app.add_option("--seconds", options.seconds, "How long to measure (default: 1)")->check(CLI::NonNegativeNumber);
  CLI11_PARSE(app, argc, argv);
  return run(options);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
