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

  /// The `count` values that pack(T*) wrote for this layout and version. Null if the version already has as many other
  /// layouts as the cache holds.
  template <class Pack>
  const T* get(Index layout, std::uint64_t version, Index count, const Pack& pack) {
    const bool full = entries_.back().version.load(std::memory_order_acquire) == version;  // they fill in order
    if (const T* values = find(layout, version); values != nullptr || full) return values;
    const std::scoped_lock lock(mutex_);
    if (const T* values = find(layout, version)) return values;
    for (Entry& entry : entries_) {
      if (entry.version.load(std::memory_order_relaxed) == version) continue;
      entry.version = absent;
      entry.layout = layout;
      entry.memory.reset();
      entry.values = entry.memory.template take<T>(count);
      pack(entry.values);
      entry.version.store(version, std::memory_order_release);
      return entry.values;
    }
    return nullptr;
  }

 private:
  static constexpr std::uint64_t absent = ~std::uint64_t{0};
  struct Entry {
    std::atomic<std::uint64_t> version{absent};
    Index layout = 0;
    Arena memory;
    T* values = nullptr;
  };

  const T* find(Index layout, std::uint64_t version) const {
    for (const Entry& entry : entries_) {
      if (entry.version.load(std::memory_order_acquire) == version && entry.layout == layout) return entry.values;
    }
    return nullptr;
  }

  std::mutex mutex_;
  std::array<Entry, layouts> entries_;
};

/// Weights as a kernel reads them, with a cache if they will be read again before they change.
template <class T>
struct Weights {
  Weights(const T* own = nullptr, PackedCache<T>* copies = nullptr, std::uint64_t current = 0)
      : values(own), cache(copies), version(current) {}

  const T* values;
  PackedCache<T>* cache;
  std::uint64_t version;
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
