// Multiplies maps by a dense matrix along each spatial axis, one sample at a time so that the stages stay in cache.
#pragma once

#include <span>

#include "lamina/kernels/product.hpp"

namespace lamina::kernels {

/// result[r] = Σ_s values[r * result_step + s * source_step] · source[s].
template <class T>
struct AxisMatrix {
  const T* values;
  Index results;
  Index sources;
  Index result_step;
  Index source_step;

  AxisMatrix transposed() const { return {values, sources, results, source_step, result_step}; }
};

namespace separable {

/// One axis of one sample, which is [outer, that axis, inner].
template <class T>
void along_axis(const AxisMatrix<T>& matrix, Index outer, Index inner, const T* from, T* to, Lookahead* lookahead) {
  for (Index i = 0; i < outer; ++i) {
    multiply<T>({.rows = matrix.results,
                 .columns = inner,
                 .depth = matrix.sources,
                 .a = matrix.values,
                 .a_rows = strided(matrix.result_step),
                 .a_depth = strided(matrix.source_step),
                 .b = from + i * matrix.sources * inner,
                 .b_depth = inner,
                 .c = to + i * matrix.results * inner,
                 .c_rows = strided(inner),
                 .lookahead = lookahead});
  }
}

}  // namespace separable

/// Samples are [an axis per matrix..., channels]. Either no axis grows or none shrinks. The outermost axis has the
/// longest rows, so it is done while the maps are at their largest.
template <class T>
void multiply_axes(Workspace& workspace, Index batch, Index channels, std::span<const AxisMatrix<T>> matrices,
                   const T* from, T* to) {
  Index from_size = channels;
  Index to_size = channels;
  for (const AxisMatrix<T>& matrix : matrices) {
    from_size *= matrix.sources;
    to_size *= matrix.results;
  }
  const Index largest = std::max(from_size, to_size);
  const Index rank = std::ssize(matrices);
  const Arena::Scope scope(workspace.scratch);
  const Index operations = divide_up(largest, lanes_of<T>()) * std::min(matrices[0].sources, matrices[0].results);
  const int workers = workspace.threads_for(batch * operations);
  const bool fetches = batch * largest > Index{1} << 20;
  const PerWorker<T> stages(workspace, workers, (rank - 1) * largest);

  run_tasks(batch, workers, [&](Index sample, int worker) {
    const T* source = from + sample * from_size;
    Index size = from_size;
    Lookahead lookahead;
    lookahead.add(to, sample * to_size, to_size);
    if (sample + 1 < batch) lookahead.add(from, (sample + 1) * from_size, from_size);
    Lookahead* paced = fetches ? lookahead.over(operations) : nullptr;
    for (Index stage = 0; stage < rank; ++stage) {
      const auto axis = detail::to_size(to_size > from_size ? rank - 1 - stage : stage);
      Index outer = 1;
      for (const AxisMatrix<T>& before : matrices.first(axis)) outer *= std::min(before.sources, before.results);
      const Index inner = size / outer / matrices[axis].sources;
      T* result = stage == rank - 1 ? to + sample * to_size : stages[worker] + stage * largest;
      separable::along_axis(matrices[axis], outer, inner, source, result, paced);
      source = result;
      size = outer * matrices[axis].results * inner;
    }
  });
}

}  // namespace lamina::kernels
