// Copies, transposes and sums of matrices whose rows lie a stride apart.
#pragma once

#include "lamina/kernels/dispatch.hpp"

namespace lamina::kernels {

/// Element (i, j) is data[i * stride + j].
template <class T>
struct Rows {
  T* data;
  Index stride;

  T* operator[](Index row) const { return data + row * stride; }
  Rows from(Index row, Index column) const { return {data + row * stride + column, stride}; }
  operator Rows<const T>() const requires(!std::is_const_v<T>) { return {data, stride}; }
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
  run_ranges(workspace, flat ? rows * columns : rows, flat ? 64 : 1, operations, [&](Range part) {
    const Index source = flat ? part.first : part.first * from.stride;
    const Index position = flat ? part.first : part.first * to.stride;
    dispatch<T>([&](auto target) {
      copy_block(target, flat ? 1 : part.size(), flat ? part.size() : columns, {from.data + source, from.stride},
                 {to.data + position, to.stride}, epilogue.from(position, 0));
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
  run_ranges(workspace, count, 1, count * size / 2, [&](Range part) {
    for (Index i = part.first; i < part.last; ++i) {
      dispatch<T>([&](auto target) {
        transpose_block(target, rows, columns, {from + i * size, columns}, {to + i * size, rows});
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
