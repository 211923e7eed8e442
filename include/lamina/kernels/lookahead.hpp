// Lookahead: fetches the memory that a task will need next, a little at a time, while the micro-kernel computes.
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
  /// Queues `rows` runs of `count` values, a stride apart. Null data, and more than the queue holds, are passed over.
  template <class T>
  void add(const T* data, Index offset, Index count, Index rows = 1, Index stride = 0) {
    if (data == nullptr || count <= 0 || rows <= 0 || last_ == capacity) return;
    constexpr auto size = Index{sizeof(T)};
    if (stride == count) count *= std::exchange(rows, 1);
    runs_[last_++] = {data + offset, divide_up(count * size, detail::cache_line), rows, stride * size};
    lines_ += runs_[last_ - 1].lines * rows;
  }

  /// Paces the queue to end with this many vector multiply-adds. Null if there is too little to be worth fetching.
  Lookahead* over(Index operations) {
    pace_ = std::min<Index>(divide_up(lines_ << fraction_bits, operations), Index{1} << (fraction_bits - 3));
    return lines_ < 16 ? nullptr : this;
  }

  /// Fetches the share of this many multiply-adds.
  LAMINA_INLINE void advance(Index operations) {
    for (Index lines = (operations * pace_ >> fraction_bits) + 1; lines > 0 && first_ < last_;) {
      const Run& run = runs_[first_];
      const Index end = std::min(run.lines, line_ + lines);
      for (Index line = line_; line < end; ++line) prefetch(run.data, row_ * run.stride + line * detail::cache_line);
      lines -= end - line_;
      line_ = end < run.lines ? end : 0;
      if (line_ == 0 && ++row_ == run.rows) {
        row_ = 0;
        ++first_;
      }
    }
  }

 private:
  static constexpr int capacity = 96;
  static constexpr int fraction_bits = 16;

  struct Run {
    const void* data;
    Index lines;
    Index rows;
    Index stride;
  };

  Run runs_[capacity];
  int first_ = 0;
  int last_ = 0;
  Index row_ = 0;
  Index line_ = 0;
  Index lines_ = 0;
  Index pace_ = 0;
};

}  // namespace lamina::kernels
