#include "lamina/core/threads.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>
#include <vector>

#include "support/catch.hpp"

namespace threads_test {

using namespace lamina;

/// The counts are plain numbers, so ThreadSanitizer also checks that the caller sees what the tasks wrote.
bool runs_each_task_once(Index tasks, int workers) {
  std::vector<int> runs(detail::to_size(tasks));
  parallel_for(tasks, workers, [&](Index task, int /*worker*/) { ++runs[detail::to_size(task)]; });
  return std::count(runs.begin(), runs.end(), 1) == tasks;
}

/// Lets no task go on until all have started, which takes a thread each. It gives up rather than hang.
class Meeting {
 public:
  explicit Meeting(int tasks) : absent_(tasks) {}

  bool attend() {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    --absent_;
    while (absent_ > 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    return absent_ == 0;
  }

 private:
  std::atomic<int> absent_;
};

TEST_CASE("parallel_for runs every task once", "[core][threads]") {
  for (const int workers : {5, 1, 2, 3}) {
    for (const Index tasks : {0, 1, 2, 7, 64, 1001}) {
      CAPTURE(workers, tasks);
      CHECK(runs_each_task_once(tasks, workers));
    }
  }
}

TEST_CASE("Tasks run at the same time under different worker numbers, also after the helpers have slept",
          "[core][threads]") {
  for (int round = 0; round < 3; ++round) {
    Meeting meeting(4);
    std::array<int, 4> workers{};
    parallel_for(4, 4,
                 [&](Index task, int worker) { workers[detail::to_size(task)] = meeting.attend() ? worker : -1; });
    std::ranges::sort(workers);
    REQUIRE(workers == std::array{0, 1, 2, 3});
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

TEST_CASE("Worker numbers stay below the limit while it changes from loop to loop", "[core][threads]") {
  for (int round = 0; round < 500; ++round) {
    const int workers = 5 - round % 5;
    std::array<Index, 5> sums{};
    parallel_for(40, workers, [&](Index task, int worker) { sums.at(detail::to_size(worker)) += task + 1; });
    REQUIRE(std::accumulate(sums.begin(), sums.begin() + workers, Index{0}) == 40 * 41 / 2);
  }
}

TEST_CASE("A loop inside a loop runs on the thread that meets it", "[core][threads]") {
  std::atomic<int> at_home{0};
  parallel_for(5, 3, [&](Index /*task*/, int /*worker*/) {
    const auto outer = std::this_thread::get_id();
    parallel_for(7, 3, [&](Index /*task*/, int worker) {
      if (worker == 0 && std::this_thread::get_id() == outer) ++at_home;
    });
  });
  CHECK(at_home == 5 * 7);
}

TEST_CASE("An exception on any thread reaches the caller, and the next loop works", "[core][threads]") {
  for (const int thrower : {0, 1, 2}) {
    Meeting meeting(3);
    const auto task = [&](Index /*task*/, int worker) {
      require(meeting.attend() && worker != thrower, "worker ", worker);
    };
    CHECK_THROWS_WITH(parallel_for(3, 3, task), detail::text("worker ", thrower));
    CHECK(runs_each_task_once(50, 3));
  }
  CHECK_THROWS_WITH(parallel_for(50, 3, [](Index /*task*/, int /*worker*/) { fail("all"); }), "all");
}

TEST_CASE("Several threads may run loops at once", "[core][threads]") {
  std::atomic<int> right{0};
  std::array<std::thread, 3> callers;
  for (std::thread& caller : callers) {
    caller = std::thread([&] {
      for (int round = 0; round < 300; ++round) right += runs_each_task_once(round, 2 + round % 3) ? 1 : 0;
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(right == 3 * 300);
}

TEST_CASE("set_threads chooses how many threads a loop gets", "[core][threads]") {
  const int before = threads();
  set_threads(3);
  Meeting meeting(3);
  std::atomic<int> met{0};
  parallel_for(3, [&](Index /*task*/) { met += meeting.attend() ? 1 : 0; });
  CHECK(met == 3);
  CHECK_THROWS_WITH(set_threads(0), "set_threads: expected 1 to 256, found 0");
  CHECK_THROWS_AS(set_threads(257), Error);
  CHECK(threads() == 3);
  set_threads(before);
}

}  // namespace threads_test
