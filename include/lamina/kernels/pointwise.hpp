// Kernels that treat every element alike.
//
// An operation is a struct of pointers and constants, and a leaf `step(Target, operation, position, part)` that handles
// one vector of it. An activation is a struct of constants with two leaves: `value(Target, f, x)` and
// `chain(Target, f, at, δ)`, which is δ f'(x). `at` is y = f(x) where `chains_output` says so, and otherwise x.
#pragma once

#include "lamina/kernels/flow.hpp"
#include "lamina/kernels/math.hpp"

namespace lamina::kernels {

template <class Formula>
inline constexpr bool chains_output = false;

template <class T, class Formula>
struct Activate {
  Formula formula;
  const T* x;
  T* y;
};

template <class T, class Formula>
struct ActivationDelta {
  Formula formula;
  const T* at;
  const T* dy;
  T* dx;
};

/// y = x / (1 - rate) or, with probability `rate`, 0. The same key drops the same elements.
template <class T>
struct Drop {
  T rate;
  std::uint64_t key;
  const T* x;
  T* y;
  const T* gate = nullptr;  ///< as in Epilogue
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/pointwise.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// Runs an operation on elements 0 to count - 1. `cost` is about the vector operations that one step takes.
template <class T, class Operation>
void pointwise(const Workspace& workspace, Index count, const Operation& operation, Index cost = 4) {
  run_ranges(workspace, count, 64, count * cost / 16, [&](Range own) {
    dispatch<T>([&](auto target) { each_vector(target, operation, own, workspace.streams<T>(count)); });
  });
}

/// Whether no value is infinite or NaN, or larger in magnitude than the limit.
template <class T>
bool all_finite(const Workspace& workspace, Index count, const T* values, T limit = std::numeric_limits<T>::max()) {
  std::atomic<bool> finite = true;
  run_ranges(workspace, count, 64, count / 16, [&](Range own) {
    if (!dispatch<T>([&](auto target) { return finite_block(target, own.size(), values + own.first, limit); }))
      finite = false;
  });
  return finite;
}

}  // namespace lamina::kernels
