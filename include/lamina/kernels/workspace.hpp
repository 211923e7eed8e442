// What every kernel is given besides its operands: scratch memory, threads, and a place for packed weights.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "lamina/core/memory.hpp"
#include "lamina/core/threads.hpp"

namespace lamina::kernels {

/// The resources of one call. Kernels give back the scratch that they take.
struct Workspace {
  Arena scratch;
  int threads = lamina::threads();
  Index cached_bytes = Index{12} << 20;  ///< a result this large, with its operands, outgrows a last-level cache

  /// Whether to store `count` results past the caches. They come in runs of `run`, which must fill whole lines.
  template <class T>
  bool streams(Index count, Index run = 0) const {
    return count * Index{sizeof(T)} >= cached_bytes && run * Index{sizeof(T)} % detail::cache_line == 0;
  }

  /// The threads worth using on work of about this many vector operations.
  int threads_for(Index operations) const {
    constexpr Index worth_a_thread = 6000;  // a microsecond or so: the cost of handing over a job and its data
    return static_cast<int>(std::clamp<Index>(operations / worth_a_thread, 1, threads));
  }
};

/// Rearranged copies of one weight tensor. Each is built under a lock, and never changes while its version is current.
template <class T>
class PackedCache {
 public:
  static constexpr int layouts = 4;

  PackedCache() = default;
  PackedCache(const PackedCache& /*other*/) {}
  PackedCache& operator=(const PackedCache& other) {
    if (this == &other) return *this;
    for (Entry& entry : entries_) entry.version = absent;
    return *this;
  }
  ~PackedCache() = default;

  /// The `count` values that pack(T*) wrote for this layout and version.
  template <class Pack>
  const T* get(int layout, std::uint64_t version, Index count, const Pack& pack) {
    Entry& entry = entries_[static_cast<std::size_t>(layout)];
    if (entry.version.load(std::memory_order_acquire) != version) {
      const std::scoped_lock lock(mutex_);
      if (entry.version.load(std::memory_order_relaxed) != version) {
        entry.memory.reset();
        entry.values = entry.memory.template take<T>(count);
        pack(entry.values);
        entry.version.store(version, std::memory_order_release);
      }
    }
    return entry.values;
  }

 private:
  static constexpr std::uint64_t absent = ~std::uint64_t{0};
  struct Entry {
    std::atomic<std::uint64_t> version{absent};
    Arena memory;
    T* values = nullptr;
  };

  std::mutex mutex_;
  std::array<Entry, layouts> entries_;
};

/// Weights as a kernel reads them.
template <class T>
struct Weights {
  const T* values = nullptr;
  PackedCache<T>* cache = nullptr;
  std::uint64_t version = 0;
};

/// Where a kernel puts a gradient: added to what is there, or written over it. Null if nobody wants it.
template <class T>
struct Sink {
  T* values = nullptr;
  bool accumulate = false;
};

/// What a kernel does to each result r while it is still in cache, in this order. Null pointers skip their step.
template <class T>
struct Epilogue {
  const T* scale = nullptr;   ///< r *= scale[channel]
  const T* bias = nullptr;    ///< r += bias[channel]
  const T* addend = nullptr;  ///< r += addend[position]; may be the result's own buffer
  bool rectify = false;       ///< r = max(r, 0)
  const T* gate = nullptr;    ///< r = 0 where gate[position] <= 0: the backward pass of a ReLU whose output is `gate`

  /// The same steps for a part of the result that starts at this position and channel.
  Epilogue from(Index position, Index channel) const {
    const auto moved = [](const T* values, Index by) { return values == nullptr ? nullptr : values + by; };
    return {moved(scale, channel), moved(bias, channel), moved(addend, position), rectify, moved(gate, position)};
  }
};

}  // namespace lamina::kernels
