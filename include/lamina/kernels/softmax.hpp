// Softmax along the rows of a dense matrix.
#pragma once

#include "lamina/kernels/math.hpp"
#include "lamina/kernels/rows.hpp"

#define LAMINA_LEAVES "lamina/kernels/simd/softmax.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// y = scale * softmax(x). If asked for, log_sums[row] = ln Σ e^x, which is finite for any finite x.
template <class T>
void softmax(const Workspace& workspace, Index rows, Index columns, const T* x, T* y, T scale = 1,
             T* log_sums = nullptr) {
  run_ranges(workspace, rows, 16, rows * (columns + 4), [&](Range own) {
    dispatch<T>([&](auto target) { softmax_rows(target, own, columns, x, y, scale, log_sums); });
  });
}

/// dx = y (dy - Σ y dy). With `curvature`, every derivative is squared: dx = y² (dy (1 - 2y) + Σ y² dy).
template <class T>
void softmax_delta(const Workspace& workspace, Index rows, Index columns, const T* y, const T* dy, T* dx,
                   bool curvature = false) {
  run_ranges(workspace, rows, 1, rows * (columns / 4 + 16), [&](Range own) {
    dispatch<T>([&](auto target) {
      curvature ? softmax_curvature_rows(target, own, columns, y, dy, dx)
                : softmax_delta_rows(target, own, columns, y, dy, dx);
    });
  });
}

}  // namespace lamina::kernels
