// The rules of the rarer pooling layers. In each, `squared` asks the backward pass for the derivatives' squares.
#pragma once

#include "lamina/kernels/pool.hpp"
#include "lamina/kernels/rows.hpp"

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

/// gain · mean + bias.
template <class T>
struct GainRule {
  const T* gain;  ///< per channel, as is the bias
  const T* bias;
  T* means;  ///< one per output; null if no backward pass follows
  bool squared = false;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/pool_rules.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// The gradients of a GainRule's parameters, from a δ of `rows` x `channels`.
template <class T>
void gain_gradient(Workspace& workspace, const GainRule<T>& rule, Index rows, Index channels, const T* dy, Sink<T> gain,
                   Sink<T> bias) {
  const Arena::Scope scope(workspace.scratch);
  T* terms = workspace.scratch.take<T>(rows * channels);
  run_ranges(workspace, rows * channels, 64, rows * channels / 8,
             [&](Range own) { dispatch<T>([&](auto target) { gain_terms(target, rule, own, dy, terms); }); });
  column_sums<T>(workspace, rows, channels, terms, gain);
  column_sums(workspace, rows, channels, dy, bias);
}

}  // namespace lamina::kernels
