// How many threads Lamina uses, and the loop that runs on them.
#pragma once

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>
#include <thread>

#include "lamina/core/thread_pool.hpp"

#ifdef __linux__
#include <sched.h>
#endif

namespace lamina {
namespace detail {

/// The CPUs that this process may use: its affinity mask, capped by a container's quota.
inline int cpu_allowance() {
  auto cpus = static_cast<Index>(std::thread::hardware_concurrency());
#ifdef __linux__
  if (cpu_set_t mask; sched_getaffinity(0, sizeof mask, &mask) == 0) cpus = CPU_COUNT(&mask);
  Index quota = 0;
  Index period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) cpus = std::min(cpus, divide_up(quota, period));
#endif
  return static_cast<int>(std::clamp<Index>(cpus, 1, max_threads));
}

inline int default_threads() {
  const char* variable = std::getenv("LAMINA_THREADS");
  const std::string_view setting = variable == nullptr ? "" : variable;
  if (setting.empty()) return cpu_allowance();
  int count = 0;
  const char* end = setting.data() + setting.size();
  require(std::from_chars(setting.data(), end, count).ptr == end && count >= 1 && count <= max_threads,
          "LAMINA_THREADS: expected a number from 1 to ", max_threads, ", found \"", setting, '"');
  return count;
}

inline std::atomic<int> chosen_threads{0};

/// Out of line, so that each loop's body is compiled once.
[[gnu::noinline]] inline void run_loop(Index tasks, int workers, ThreadPool::Call call, const void* function) {
  const auto used = static_cast<int>(std::min<Index>({tasks, workers, max_threads}));
  if (used > 1 && ThreadPool::instance().try_run(tasks, used, call, function)) return;
  for (Index task = 0; task < tasks; ++task) call(function, task, 0);
}

}  // namespace detail

/// The number of threads that a call may use: by default LAMINA_THREADS, or else the process's CPU allowance.
inline int threads() {
  if (const int chosen = detail::chosen_threads.load(std::memory_order_relaxed); chosen > 0) return chosen;
  static const int standard = detail::default_threads();
  return standard;
}

/// Sets the number of threads for calls that start from now on.
inline void set_threads(int count) {
  require(count >= 1 && count <= detail::max_threads, "set_threads: expected 1 to ", detail::max_threads, ", found ",
          count);
  detail::chosen_threads = count;
}

/// Calls function(task, worker) for each task in [0, tasks), on up to `workers` threads. Calls that run at the same
/// time have different `worker` numbers, all below `workers`. An exception reaches the caller. While another loop has
/// the threads, which includes any loop around this one, the calling thread does all the tasks.
template <class Function>
void parallel_for(Index tasks, int workers, const Function& function) {
  detail::run_loop(
      tasks, workers,
      [](const void* erased, Index task, int worker) { (*static_cast<const Function*>(erased))(task, worker); },
      &function);
}

/// Calls function(task) for each task in [0, tasks), on Lamina's threads.
template <class Function>
void parallel_for(Index tasks, const Function& function) {
  parallel_for(tasks, threads(), [&](Index task, int /*worker*/) { function(task); });
}

}  // namespace lamina
