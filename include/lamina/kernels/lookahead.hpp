// Lookahead: fetches the memory that a task will need next, a little at a time, while a micro-kernel computes.
#pragma once

#include "lamina/kernels/dispatch.hpp"

namespace lamina::kernels {

/// Asks for a line in the second-level cache. The address need not be valid.
LAMINA_INLINE void prefetch([[maybe_unused]] const void* base, [[maybe_unused]] Index bytes_on = 0) {
#ifdef __GNUC__
  // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic may not leave its array
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(base) + bytes_on), 0, 2);
#endif
}

class Lookahead {
 public:
  /// `rows` of `pieces` of a few `lines` each. Steps are in bytes.
  struct Pattern {
    Index lines;
    Index pieces;
    Index piece_step;
    Index rows;
    Index row_step;
  };

  /// `rows` of `cells` of `count` values each, with steps in values.
  template <class T>
  static Pattern pattern(Index count, Index cells, Index cell_step, Index rows, Index row_step) {
    constexpr auto size = Index{sizeof(T)};
    const bool adjoin = cells == 1 || cell_step == count;
    const Index lines = divide_up((adjoin ? cells : 1) * count * size, detail::cache_line);
    if (!adjoin) return {lines, cells, cell_step * size, rows, row_step * size};
    const Index piece = lines <= 8 ? lines : 8;
    return {piece, divide_up(lines, 8), piece * detail::cache_line, rows, row_step * size};
  }

  /// Queues a pattern that starts at data[offset]. Null data, and more than the queue holds, are passed over.
  template <class T>
  void add(const T* data, Index offset, const Pattern& pattern) {
    if (data == nullptr || last_ == capacity) return;
    runs_[last_++] = {reinterpret_cast<std::intptr_t>(data) + offset * Index{sizeof(T)}, pattern};
    lines_ += pattern.lines * pattern.pieces * pattern.rows;
  }
  /// Queues `rows` runs of `count` values, a stride apart.
  template <class T>
  void add(const T* data, Index offset, Index count, Index rows = 1, Index stride = 0) {
    if (count <= 0 || rows <= 0) return;
    add(data, offset, stride == count ? pattern<T>(count * rows, 1, 0, 1, 0) : pattern<T>(count, 1, 0, rows, stride));
  }

  /// Paces the queue to end with this many vector multiply-adds. Null if there is too little to be worth fetching.
  Lookahead* over(Index operations) {
    pace_ = std::min<Index>(divide_up(lines_ << fraction_bits, operations), Index{1} << (fraction_bits - 3));
    return lines_ < 16 ? nullptr : this;
  }

  /// Fetches the share of this many multiply-adds.
  LAMINA_INLINE void advance(Index operations) {
    for (credit_ += operations * pace_; credit_ > 0 && first_ < last_;) {
      auto& [start, pattern] = runs_[first_];
      const Index piece = start + piece_ * pattern.piece_step;
      for (Index line = 0; line < pattern.lines; ++line) prefetch(nullptr, piece + line * detail::cache_line);
      credit_ -= pattern.lines << fraction_bits;
      if (++piece_ < pattern.pieces) continue;
      piece_ = 0;
      start += pattern.row_step;
      if (--pattern.rows == 0) ++first_;
    }
  }

 private:
  static constexpr int capacity = 160;
  static constexpr int fraction_bits = 16;

  struct Run {
    Index start;
    Pattern pattern;
  };

  Run runs_[capacity];
  int first_ = 0;
  int last_ = 0;
  Index piece_ = 0;
  Index lines_ = 0;
  Index pace_ = 0;
  Index credit_ = 0;
};

}  // namespace lamina::kernels
