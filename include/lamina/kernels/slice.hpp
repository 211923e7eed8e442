// The backward pass of taking some columns of a matrix.
#pragma once

#include "lamina/kernels/rows.hpp"

#define LAMINA_LEAVES "lamina/kernels/simd/slice.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// Writes a dense rows x width matrix: these columns from a dense matrix of their own, and zeros in the others.
template <class T>
void embed_columns(const Workspace& workspace, Index rows, Index width, Range columns, const T* from, T* to) {
  const bool streams = workspace.streams<T>(rows * width, width | columns.first | columns.last);
  run_ranges(workspace, rows, 1, rows * (width / 8 + 2), [&](Range own) {
    dispatch<T>([&](auto target) {
      streams ? stream_column_rows(target, own, width, columns, from, to)
              : embed_column_rows(target, own, width, columns, from, to);
    });
  });
}

}  // namespace lamina::kernels
