// The threads that share out a kernel's tasks.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>

#include "lamina/core/memory.hpp"

namespace lamina::detail {

inline constexpr int max_threads = 256;

/// Runs one job at a time on the calling thread and on helpers, which start when first needed.
///
/// Each thread begins with its own stretch of the tasks, so that successive kernels find their data in the same core's
/// cache, and then takes what others have left. The caller waits only for helpers that have joined the job: one that
/// is asleep or has lost its core delays nobody.
class ThreadPool {
 public:
  using Call = void (*)(const void* function, Index task, int worker);

  /// The process's pool. It is never destroyed, so it serves static destructors and the children of fork() too.
  static ThreadPool& instance() {
    static auto* const pool = new ThreadPool;
    return *pool;
  }

  /// Runs all tasks on up to `workers` threads and rethrows the first exception. False if the pool is taken.
  bool try_run(Index tasks, int workers, Call call, const void* function) {
    if (taken_.exchange(true, std::memory_order_acquire)) return false;
    start_helpers(workers - 1);
    job_ = {call, function, workers};
    for (int worker = 0; worker < workers; ++worker) {
      stretch(worker).next.store(tasks * worker / workers, std::memory_order_relaxed);
      stretch(worker).end = tasks * (worker + 1) / workers;
    }
    ++epoch_;
    if (sleepers_ > 0) epoch_.notify_all();
    work(0);
    ++epoch_;
    for (int spins = 0; joined_ != 0; ++spins) relax(spins);

    const std::exception_ptr error = std::exchange(error_, nullptr);
    failed_.store(false, std::memory_order_relaxed);
    taken_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  struct Job {
    Call call = nullptr;
    const void* function = nullptr;
    int workers = 0;
  };
  struct alignas(cache_line) Stretch {
    std::atomic<Index> next{0};
    Index end = 0;
  };

  static constexpr int busy_spins = 512;  // some ten microseconds; after them a waiting thread offers its core
  static constexpr std::chrono::microseconds patience{500};  // after this an idle helper sleeps

  ThreadPool() = default;

  Stretch& stretch(int worker) { return stretches_[static_cast<std::size_t>(worker)]; }

  static void relax(int spins) {
    if (spins >= busy_spins) return std::this_thread::yield();
#if defined(__GNUC__) && defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }

  void start_helpers(int count) {
    try {
      for (; helpers_ < count; ++helpers_) std::thread([this, worker = helpers_ + 1] { serve(worker); }).detach();
    } catch (const std::system_error&) {
      helpers_ = max_threads;  // the system allows no more; those that run take the others' tasks
    }
  }

  void work(int worker) {
    try {
      for (int turn = 0; turn < job_.workers; ++turn) {
        Stretch& from = stretch((worker + turn) % job_.workers);
        while (from.next.load(std::memory_order_relaxed) < from.end) {
          const Index task = from.next.fetch_add(1, std::memory_order_relaxed);
          if (task < from.end) job_.call(job_.function, task, worker);
        }
      }
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  [[noreturn]] void serve(int worker) {
    for (std::uint32_t seen = 0;;) {
      seen = wait_for_change(seen);
      if (seen % 2 == 0) continue;
      ++joined_;
      if (epoch_ == seen && worker < job_.workers) work(worker);
      --joined_;
    }
  }

  std::uint32_t wait_for_change(std::uint32_t seen) {
    std::chrono::steady_clock::time_point deadline;
    for (int spins = 0; epoch_ == seen; ++spins) {
      relax(spins);
      if (spins == busy_spins) deadline = std::chrono::steady_clock::now() + patience;
      if (spins > busy_spins && std::chrono::steady_clock::now() > deadline) {
        ++sleepers_;
        epoch_.wait(seen);
        --sleepers_;
      }
    }
    return epoch_;
  }

  alignas(cache_line) std::atomic<std::uint32_t> epoch_{0};  // odd while a job is open
  Job job_;
  alignas(cache_line) std::atomic<int> joined_{0};
  alignas(cache_line) std::atomic<bool> taken_{false};
  std::atomic<int> sleepers_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr error_;
  int helpers_ = 0;
  std::array<Stretch, max_threads> stretches_;
};

}  // namespace lamina::detail
