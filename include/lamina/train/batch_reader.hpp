// Reading a list of samples batch by batch: on demand, or ahead on threads of their own.
#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "lamina/train/source.hpp"

namespace lamina {

struct PrefetchOptions {
  Index batches = 2;  ///< that are read ahead of the one in use; at least as many as there are threads
  Index threads = 1;
};

namespace detail {

/// The source and the list of samples must outlive the reader.
template <Scalar T>
struct ReadingPlan {
  const lamina::Source<T>* source;
  std::span<const Index> samples;
  Index batch_size;
  Random random;

  Index batches() const { return samples.empty() ? 0 : (std::ssize(samples) - 1) / batch_size + 1; }
  std::span<const Index> samples_of(Index number) const {
    const auto rest = samples.subspan(to_size(number * batch_size));
    return rest.first(std::min(rest.size(), to_size(batch_size)));
  }
  void read(Index number, BatchParts<T>& batch) const { source->read(samples_of(number), random, batch); }
};

template <Scalar T>
class BatchReader {
 public:
  virtual ~BatchReader() = default;
  /// The next batch, which lasts until the next call; null after the last.
  virtual const BatchParts<T>* next() = 0;
};

template <Scalar T>
class DirectReader : public BatchReader<T> {
 public:
  DirectReader(const ReadingPlan<T>& plan, const PrefetchOptions& /*options*/) : plan_(plan) {}

  const BatchParts<T>* next() override {
    if (taken_ == plan_.batches()) return nullptr;
    plan_.read(taken_++, batch_);
    if (taken_ < plan_.batches()) plan_.source->expect(plan_.samples_of(taken_));
    return &batch_;
  }

 private:
  ReadingPlan<T> plan_;
  Index taken_ = 0;
  BatchParts<T> batch_;
};

/// Gives the batches that a DirectReader would. A failure to read one is thrown when its turn comes.
template <Scalar T>
class PrefetchReader : public BatchReader<T> {
 public:
  PrefetchReader(const ReadingPlan<T>& plan, const PrefetchOptions& options)
      : plan_(plan), slots_(to_size(std::min(std::max(options.batches, options.threads), plan.batches()) + 1)) {
    try {
      while (std::ssize(threads_) < std::min(options.threads, plan.batches()))
        threads_.emplace_back([this] { serve(); });
    } catch (...) {
      close();
      throw;
    }
  }
  PrefetchReader(const PrefetchReader&) = delete;
  PrefetchReader& operator=(const PrefetchReader&) = delete;
  ~PrefetchReader() override { close(); }

  const BatchParts<T>* next() override {
    std::unique_lock lock(mutex_);
    if (taken_ == plan_.batches()) return nullptr;
    const Index number = taken_++;
    freed_.notify_one();
    Slot& own = slot(number);
    filled_.wait(lock, [&] { return own.number == number; });
    if (own.error) std::rethrow_exception(std::exchange(own.error, nullptr));
    return &own.batch;
  }

 private:
  struct Slot {
    Index number = -1;  // of the batch that it holds
    BatchParts<T> batch;
    std::exception_ptr error;
  };

  Slot& slot(Index number) { return slots_[to_size(number) % slots_.size()]; }

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      // Batch taken_ - 1 is in use, and keeps its slot.
      freed_.wait(lock, [&] { return closed_ || begun_ < taken_ - 1 + std::ssize(slots_); });
      if (closed_ || begun_ == plan_.batches()) return;
      const Index number = begun_++;
      Slot& own = slot(number);
      lock.unlock();
      try {
        plan_.read(number, own.batch);
      } catch (...) {
        own.error = std::current_exception();
      }
      lock.lock();
      own.number = number;
      filled_.notify_one();
    }
  }

  void close() {
    {
      const std::scoped_lock lock(mutex_);
      closed_ = true;
    }
    freed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  ReadingPlan<T> plan_;
  std::vector<Slot> slots_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::condition_variable filled_;
  Index begun_ = 0;
  Index taken_ = 0;
  bool closed_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace detail
}  // namespace lamina
