// Local response normalisation: each value divided by a power of the energy of its neighbours in the row.
#pragma once

#include "lamina/kernels/math.hpp"
#include "lamina/kernels/rows.hpp"

namespace lamina::kernels {

/// y_j = x_j (k + scale Σ x_i²)^-beta, for i from j - before to j + after.
template <class T>
struct LocalResponse {
  Index rows;
  Index columns;
  Index before;
  Index after;
  T scale;
  T beta;
  T k;
};

/// Room for a few rows at a time, with zeros around each, so that windows need no test for the ends.
template <class T>
struct PaddedRows {
  Index count;
  Rows<T> squares;
  Rows<T> shares;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/local_response.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// Calls function(target, start, padded) on each block of rows, whose first value is at `start`.
template <class T, class Function>
void each_padded_block(Workspace& workspace, const LocalResponse<T>& norm, const Function& function) {
  const Arena::Scope scope(workspace.scratch);
  const Index gap = round_up(std::max(norm.before, norm.after), 16);
  const Index stride = round_up(norm.columns, 16) + gap;
  const Index count = std::clamp<Index>(1024 / stride, 1, norm.rows);
  const Index size = 2 * count * stride + gap;
  const int workers = workspace.threads_for(norm.rows * divide_up(norm.columns, 16) * 50);
  const PerWorker<T> memory(workspace, workers, size);
  run_tasks(workers, workers, [&](Index task, int /*worker*/) {
    std::fill_n(memory[task], size, T{0});
    const Rows<T> squares{memory[task] + gap, stride};
    const Range own = share(norm.rows, workers, task);
    for (Index row = own.first; row < own.last; row += count) {
      const PaddedRows<T> padded{std::min(count, own.last - row), squares, squares.from(count, 0)};
      dispatch<T>([&](auto target) { function(target, row * norm.columns, padded); });
    }
  });
}

template <class T>
void local_response(Workspace& workspace, const LocalResponse<T>& norm, const T* x, T* y) {
  each_padded_block(workspace, norm, [&](auto target, Index start, const PaddedRows<T>& padded) {
    local_response_rows(target, norm, padded, x + start, y + start);
  });
}

/// With `curvature`, every derivative is squared.
template <class T>
void local_response_delta(Workspace& workspace, const LocalResponse<T>& norm, const T* x, const T* dy, T* dx,
                          bool curvature) {
  each_padded_block(workspace, norm, [&](auto target, Index start, const PaddedRows<T>& padded) {
    local_response_delta_rows(target, norm, padded, x + start, dy + start, dx + start, curvature);
  });
}

}  // namespace lamina::kernels
