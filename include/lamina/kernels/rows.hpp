// Copies, transposes and sums of matrices whose rows lie a stride apart.
#pragma once

#include "lamina/kernels/flow.hpp"
#include "lamina/kernels/lookahead.hpp"

namespace lamina::kernels {

/// Element (i, j) is data[i * stride + j].
template <class T>
struct Rows {
  T* data;
  Index stride;

  T* operator[](Index row) const { return data + row * stride; }
  Rows from(Index row, Index column) const { return {data + row * stride + column, stride}; }
  operator Rows<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, stride};
  }
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/rows.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// to = epilogue(from), where a column is a channel and positions are those of `to`. The two may be one matrix.
template <class T>
void copy_rows(Workspace& workspace, Index rows, Index columns, Rows<const T> from, Rows<T> to,
               const Epilogue<T>& epilogue = {}) {
  const bool flat = from.stride == columns && to.stride == columns && !epilogue.scale && !epilogue.bias;
  const Index operations = flat ? rows * columns / 8 : rows * divide_up(columns, 8);
  const bool fresh = to.data != from.data && to.data != epilogue.addend;
  const bool streams = fresh && workspace.streams<T>(rows * to.stride, flat ? 0 : columns | to.stride);
  run_ranges(workspace, flat ? rows * columns : rows, flat ? 64 : 1, operations, [&](Range part) {
    const Index source = flat ? part.first : part.first * from.stride;
    const Index position = flat ? part.first : part.first * to.stride;
    dispatch<T>([&](auto target) {
      flow_block(target, flat ? 1 : part.size(), flat ? part.size() : columns, {from.data + source, from.stride},
                 {to.data + position, to.stride}, epilogue.from(position, 0), streams);
    });
  });
}

/// to = epilogue(from) for `count` values. The epilogue has no scale or bias.
template <class T>
void copy(Workspace& workspace, Index count, const T* from, T* to, const Epilogue<T>& epilogue = {}) {
  copy_rows<T>(workspace, 1, count, {from, count}, {to, count}, epilogue);
}

/// Transposes each of `count` dense rows x columns matrices.
template <class T>
void transpose(Workspace& workspace, Index count, Index rows, Index columns, const T* from, T* to) {
  const Index size = rows * columns;
  if (rows == 1 || columns == 1) return copy(workspace, count * size, from, to);
  // Scattered writes are slow outside the cache, so there each matrix is put together in a buffer first.
  const bool buffered = workspace.streams<T>(count * size, size) && size <= Index{1} << 16;
  const Arena::Scope scope(workspace.scratch);
  const int workers = workspace.threads_for(count * size / 2);
  const Index tasks = std::min(count, workers == 1 ? 1 : Index{4} * workers);
  const PerWorker<T> buffers(workspace, workers, buffered ? size : 0);
  run_tasks(tasks, workers, [&](Index task, int worker) {
    const Range part = share(count, tasks, task);
    for (Index i = part.first; i < part.last; ++i) {
      dispatch<T>([&](auto target) {
        T* result = buffered ? buffers[worker] : to + i * size;
        transpose_block(target, rows, columns, {from + i * size, columns}, {result, rows});
        if (buffered) stream_values(target, size, result, to + i * size, from + (i + 1) * size);
      });
    }
  });
}

/// A sum that several tasks compute in parts. Part 0 goes straight to the sink, and finish() adds the others in order.
template <class T>
class PartialSums {
 public:
  PartialSums(Workspace& workspace, Index parts, Index size, Sink<T> sink)
      : parts_(sink.values == nullptr ? 1 : parts), size_(size), sink_(sink), others_(workspace, parts_ - 1, size) {}

  Sink<T> operator[](Index part) const { return part == 0 || parts_ == 1 ? sink_ : Sink<T>{others_[part - 1], false}; }

  void finish(const Workspace& workspace) const {
    if (parts_ == 1) return;
    run_ranges(workspace, size_, 64, parts_ * size_ / 8, [&](Range part) {
      dispatch<T>([&](auto target) {
        sum_block(target, parts_ - 1, part.size(), {others_[0] + part.first, others_.stride()},
                  {sink_.values + part.first, true});
      });
    });
  }

 private:
  Index parts_;
  Index size_;
  Sink<T> sink_;
  PerWorker<T> others_;
};

/// The sum of each column of a dense matrix: the gradient of a bias.
template <class T>
void column_sums(Workspace& workspace, Index rows, Index columns, const T* from, Sink<T> sums) {
  if (sums.values == nullptr) return;
  const Arena::Scope scope(workspace.scratch);
  const int parts = workspace.threads_for(rows * divide_up(columns, 16));
  const PartialSums<T> partial(workspace, parts, columns, sums);
  run_tasks(parts, parts, [&](Index part, int /*worker*/) {
    const Range own = share(rows, parts, part);
    dispatch<T>([&](auto target) {
      sum_block(target, own.size(), columns, {from + own.first * columns, columns}, partial[part]);
    });
  });
  partial.finish(workspace);
}

}  // namespace lamina::kernels
