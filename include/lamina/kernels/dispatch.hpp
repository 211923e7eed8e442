// How a kernel reaches the code for the chosen instruction set, on several threads.
//
// A kernel has two halves. Its driver, in kernels/*.hpp, is ordinary C++ that splits the work. Its leaves, in
// kernels/simd/*.inl, are compiled once per target by each_target.inl. A leaf's first argument is its namespace's
// Target, so argument-dependent lookup finds the right copy. No vector ever crosses between the halves.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include "lamina/kernels/isa.hpp"
#include "lamina/kernels/workspace.hpp"

#ifdef LAMINA_X86_TARGETS
#include <immintrin.h>
#endif

// A source file built with -march=... gets leaves under other names, so that the linker cannot hand them to the rest.
#if defined(__AVX512F__)
#define LAMINA_BUILD built_for_avx512
#elif defined(__AVX__)
#define LAMINA_BUILD built_for_avx
#else
#define LAMINA_BUILD built_for_any
#endif

#ifdef __GNUC__
#define LAMINA_INLINE __attribute__((always_inline)) inline
#ifndef LAMINA_UNROLL  // builds with sanitizers define it as nothing, which shortens them
#define LAMINA_UNROLL _Pragma("GCC unroll 32")
#endif
#define LAMINA_LIKELY(condition) __builtin_expect((condition) != 0, 1)
#else
#define LAMINA_INLINE inline
#define LAMINA_UNROLL
#define LAMINA_LIKELY(condition) ((condition) != 0)
#endif

namespace lamina::kernels {

using detail::divide_up;
using detail::round_up;

/// The positions first, first + 1, ..., last - 1.
struct Range {
  Index first = 0;
  Index last = 0;

  Index size() const { return last - first; }
  friend bool operator==(const Range&, const Range&) = default;
};

/// Part `index` of [0, size) cut into `parts` that are as equal as cuts at multiples of `unit` allow.
[[gnu::noinline]] inline Range share(Index size, Index parts, Index index, Index unit = 1) {
  if (parts == 1) return {0, size};
  const Index units = divide_up(size, unit);
  return {std::min(size, units * index / parts * unit), std::min(size, units * (index + 1) / parts * unit)};
}

template <class T, int Bytes, int Registers>
struct TargetTraits {
  using Real = T;
#ifdef LAMINA_PLAIN_LANES
  static constexpr int lanes = 1;
#else
  static constexpr int lanes = Bytes / int{sizeof(T)};
#endif
  /// Vectors across the register tile: six rows of them, and one row of operands, must fit.
  static constexpr int tile_vectors = Registers / 8;
  /// Winograd trades a little precision for speed, which is not what double is for. Few x86 CPUs lack AVX2, and
  /// leaving it out for those shortens every build.
#ifdef LAMINA_X86_TARGETS
  static constexpr bool has_winograd = Bytes > 16;
#else
  static constexpr bool has_winograd = std::is_same_v<T, float>;
#endif
};

#ifdef __aarch64__
inline constexpr int baseline_registers = 32;
#else
inline constexpr int baseline_registers = 16;
#endif

inline namespace LAMINA_BUILD {
// clang-format off
namespace avx512 { struct Target : TargetTraits<float, 64, 32> {}; }
namespace avx2 { struct Target : TargetTraits<float, 32, 16> {}; }
namespace baseline { struct Target : TargetTraits<float, 16, baseline_registers> {}; }
namespace baseline_double { struct Target : TargetTraits<double, 16, baseline_registers> {}; }
// clang-format on
}  // namespace LAMINA_BUILD

/// Returns function(target) for the target that computes in T.
template <class T, class Function>
LAMINA_INLINE auto dispatch(const Function& function) {
  if constexpr (std::is_same_v<T, double>) {
    return function(baseline_double::Target{});
  } else {
#ifdef LAMINA_X86_TARGETS
    const Isa chosen = isa();
    if (chosen == Isa::avx512) return function(avx512::Target{});
    if (chosen == Isa::avx2) return function(avx2::Target{});
#endif
    return function(baseline::Target{});
  }
}

/// Values per vector.
template <class T>
Index lanes_of() {
  return dispatch<T>([](auto target) { return target.lanes; });
}
/// Columns across the register tile.
template <class T>
Index panel_of() {
  return dispatch<T>([](auto target) { return target.lanes * target.tile_vectors; });
}

template <class T>
bool has_winograd() {
  return dispatch<T>([](auto target) { return target.has_winograd; });
}

/// Treats denormal numbers as zero while it lives: they can slow arithmetic a hundredfold.
class FlushDenormals {
 public:
  FlushDenormals() : saved_(mode()) {
    if ((saved_ & flush) != flush) set_mode(saved_ | flush);
  }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() {
    if ((saved_ & flush) != flush) set_mode(saved_);
  }

 private:
#if defined(LAMINA_X86_TARGETS)
  static constexpr unsigned flush = 0x8040;
  static unsigned mode() { return _mm_getcsr(); }
  static void set_mode(unsigned bits) { _mm_setcsr(bits); }
#elif defined(__aarch64__) && __has_builtin(__builtin_aarch64_get_fpcr)
  static constexpr unsigned flush = 1U << 24;
  static unsigned mode() { return __builtin_aarch64_get_fpcr(); }
  static void set_mode(unsigned bits) { __builtin_aarch64_set_fpcr(bits); }
#else
  static constexpr unsigned flush = 0;
  static unsigned mode() { return 0; }
  static void set_mode(unsigned /*bits*/) {}
#endif
  unsigned saved_;
};

/// parallel_for with denormals flushed. A task's result must not depend on which worker ran it.
template <class Function>
void run_tasks(Index tasks, int workers, const Function& function) {
  parallel_for(tasks, workers, [&](Index task, int worker) {
    const FlushDenormals flush;
    function(task, worker);
  });
}

/// Calls function(range) on parts of [0, count), cut at multiples of `unit`. All of it takes about `operations`.
template <class Function>
void run_ranges(const Workspace& workspace, Index count, Index unit, Index operations, const Function& function) {
  const int workers = workspace.threads_for(operations);
  const Index per_worker = workers == 1 ? 1 : std::clamp<Index>(operations / workers / 100'000, 1, 8);
  const Index tasks = std::min(divide_up(count, unit), workers * per_worker);
  run_tasks(tasks, workers, [&](Index task, int /*worker*/) { function(share(count, tasks, task, unit)); });
}

/// A scratch buffer for each worker.
template <class Item>
class PerWorker {
 public:
  PerWorker(Workspace& workspace, Index workers, Index count)
      : stride_(round_up(count, 32)), items_(workspace.scratch.take<Item>(workers * stride_)) {}
  Item* operator[](Index worker) const { return items_ + worker * stride_; }
  Index stride() const { return stride_; }

 private:
  Index stride_;
  Item* items_;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/vector.inl"
#include "lamina/kernels/each_target.inl"
