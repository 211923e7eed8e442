// Sums of one term per element, most of which also write the term's derivative: losses, penalties and norms.
//
// A term is a struct of pointers and constants, and a leaf `term(Target, operation, position, part)` that returns one
// vector of the sum.
#pragma once

#include <array>
#include <numeric>

#include "lamina/kernels/pointwise.hpp"

namespace lamina::kernels {

/// (scale x)².
template <class T>
struct SquareTerm {
  T scale;
  const T* x;
};

/// ½ e² while |e| <= threshold, and on along the tangents, where e = y - t. δ is `scale` times its derivative.
template <class T>
struct HuberTerm {
  T threshold;
  T scale;
  const T* y;
  const T* t;  ///< may be `delta`
  T* delta;
};

/// -positive ln σ(y) - negative ln σ(-y). δ is `scale` times its derivative.
template <class T>
struct LogisticTerm {
  T scale;
  const T* y;
  const T* positive;
  const T* negative;
  T* delta;
};

/// (w² + smoothing)^(p/2). `scale` times its derivative, which is 0 at 0, is added to the gradient.
template <class T>
struct PowerTerm {
  T p;
  T smoothing;
  T scale;
  const T* w;
  T* gradient;
};

/// Class c counts weights[c] ((1 - smoothing) t[c] + smoothing / classes) times, where t is one-hot or given.
template <class T>
struct SoftTargets {
  const int* labels;  ///< null if there are probabilities
  const T* probabilities;
  const T* weights;
  T smoothing;
};

/// x = scale x, held within ±limit. A NaN stays.
template <class T>
struct Confine {
  T scale;
  T limit;
  T* x;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/objectives.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// The sum of the terms of elements 0 to count - 1. `cost` is about the vector operations that one term takes.
template <class T, class Term>
double sum_terms(const Workspace& workspace, Index count, const Term& term, Index cost = 4) {
  std::array<double, 32> sums{};
  const int tasks = std::min<int>(workspace.threads_for(count * cost / 16), sums.size());
  run_tasks(tasks, tasks, [&](Index task, int /*worker*/) {
    sums[detail::to_size(task)] =
        dispatch<T>([&](auto target) { return sum_range(target, term, share(count, tasks, task, 64)); });
  });
  return std::accumulate(sums.begin(), sums.begin() + tasks, 0.0);
}

/// Given each row's softmax in `delta` and its ln Σ e^logit in `losses`, replaces those by `scale` times its δ or
/// curvature, and by its cross-entropy.
template <class T>
void cross_entropy(const Workspace& workspace, Index rows, Index classes, const SoftTargets<T>& targets, T scale,
                   bool curvature, const T* logits, T* delta, T* losses) {
  run_ranges(workspace, rows, 16, rows * (classes / 2 + 16), [&](Range own) {
    dispatch<T>([&](auto target) {
      cross_entropy_rows(target, own, classes, targets, scale, curvature, logits, delta, losses);
    });
  });
}

}  // namespace lamina::kernels
