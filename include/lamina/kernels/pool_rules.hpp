// The rules of the rarer pooling layers. In each, `squared` asks the backward pass for the derivatives' squares.
#pragma once

#include "lamina/kernels/pool.hpp"

namespace lamina::kernels {

/// (scale · mean |x|^p)^(1/p).
template <class T>
struct LpRule {
  T p;
  T scale;
  const T* x = nullptr;  ///< backward: the input
  const T* y = nullptr;  ///< backward: the output
  bool squared = false;
};

/// λ max + (1 - λ) mean.
template <class T>
struct MixedRule {
  const T* lambda;  ///< per channel
  T* winners;       ///< as in MaxRule
  bool squared = false;
};

/// One of the positive inputs, drawn in proportion to its value, or else 0. Its backward pass is MaxRule's.
template <class T>
struct DrawRule {
  std::uint64_t key;
  T* winners;
};

/// What DrawRule gives on average: Σx² / Σx over the positive inputs.
template <class T>
struct ExpectedDrawRule {
  T* inverse_sums;       ///< one per output; null if no backward pass follows
  const T* x = nullptr;  ///< backward: the input
  const T* y = nullptr;  ///< backward: the output
  bool squared = false;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/pool_rules.inl"
#include "lamina/kernels/each_target.inl"
