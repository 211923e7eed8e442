// The inner loops of support vector machines.
#pragma once

#include "lamina/kernels/math.hpp"
#include "lamina/kernels/rows.hpp"

namespace lamina::kernels {

/// What SMO knows of each sample. The arrays are padded to whole vectors with samples that can move neither way.
template <class T>
struct DualState {
  /// In `no_rise` or `no_fall`, marks a weight that is at that bound. Elsewhere they hold 0.
  static constexpr T barred = std::numeric_limits<T>::max() / 4;

  Index count;
  T* slopes;  ///< the dual objective's derivative by each weight
  const T* no_rise;
  const T* no_fall;
};

/// The largest slope of a weight that may rise, and the least of one that may fall.
template <class T>
struct Violation {
  Index riser;
  T highest;
  T lowest;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/svm.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// values = exp(-gamma max(values + shift, 0)).
template <class T>
void radial_basis(Index count, T* values, T shift, T gamma) {
  dispatch<T>([&](auto target) { radial_basis_of(target, count, values, shift, gamma); });
}

/// slopes -= step (a - b), for two rows of the kernel matrix.
template <class T>
Violation<T> move_pair(const DualState<T>& state, T step, const T* a, const T* b) {
  return dispatch<T>([&](auto target) { return move_slopes(target, state, step, a, b); });
}

/// The weight whose fall, with the riser's rise, gains most: (s_i - s_j)² / (K_ii + K_jj - 2 K_ij), where `row` is K_i.
template <class T>
Index best_partner(const DualState<T>& state, Index riser, const T* row, const T* diagonal) {
  return dispatch<T>([&](auto target) { return find_partner(target, state, riser, row, diagonal); });
}

/// w·x, while fetching as many values from `next`. Here and below, w is padded to whole vectors with zeros.
template <class T>
T weighted_sum(Index count, const T* w, const T* x, const T* next) {
  return dispatch<T>([&](auto target) { return weighted_sum_of(target, count, w, x, next); });
}

/// w += factor x.
template <class T>
void add_multiple(Index count, T* w, T factor, const T* x) {
  dispatch<T>([&](auto target) { add_multiple_of(target, count, w, factor, x); });
}

}  // namespace lamina::kernels
