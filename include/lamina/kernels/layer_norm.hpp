// Layer normalisation: each row of a dense matrix standardised by its own statistics.
#pragma once

#include "lamina/kernels/lookahead.hpp"
#include "lamina/kernels/rows.hpp"

namespace lamina::kernels {

/// y = (x - mean) gain / sqrt(variance + epsilon) + bias. Gain and bias have a value per column, and may be null.
template <class T>
struct RowNormalisation {
  Index rows;
  Index columns;
  T epsilon;
  const T* gain;
  const T* bias;
  T* statistics;  ///< each row's mean and inverse deviation, from the forward pass to the backward one
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/layer_norm.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

template <class T>
void layer_norm(const Workspace& workspace, const RowNormalisation<T>& norm, const T* x, T* y) {
  run_ranges(workspace, norm.rows, 1, norm.rows * (norm.columns / 2 + 40),
             [&](Range own) { dispatch<T>([&](auto target) { layer_norm_rows(target, norm, own, x, y); }); });
}

/// The input δ and the gradients. With `curvature`, every derivative is squared.
template <class T>
void layer_norm_backward(Workspace& workspace, const RowNormalisation<T>& norm, const T* x, const T* dy, T* dx,
                         Sink<T> gain, Sink<T> bias, bool curvature) {
  const Arena::Scope scope(workspace.scratch);
  const int workers = workspace.threads_for(norm.rows * (norm.columns / 2 + 40));
  // Many parts keep each sum short, and so its rounding error small.
  const Index parts = std::min(norm.rows, round_up(divide_up(norm.rows, 512), workers));
  const PartialSums<T> gains(workspace, parts, norm.columns, gain);
  const PartialSums<T> biases(workspace, parts, norm.columns, bias);
  run_tasks(parts, workers, [&](Index part, int /*worker*/) {
    const Range own = share(norm.rows, parts, part);
    dispatch<T>([&](auto target) {
      curvature ? layer_norm_delta_rows(target, std::true_type{}, norm, own, x, dy, dx, gains[part], biases[part])
                : layer_norm_delta_rows(target, std::false_type{}, norm, own, x, dy, dx, gains[part], biases[part]);
    });
  });
  gains.finish(workspace);
  biases.finish(workspace);
}

}  // namespace lamina::kernels
