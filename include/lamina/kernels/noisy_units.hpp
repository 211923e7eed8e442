// What the noisy dense layers do to their sums, as operations for pointwise().
//
// An operation that reads a buffer through a pointer that is not const leaves there the derivative of y by what it
// read.
#pragma once

#include "lamina/kernels/activations.hpp"

namespace lamina::kernels {

enum class UnitActivation { identity, relu, sigmoid, tanh };
inline std::array<const char*, 4> option_words(UnitActivation /*any*/) {
  return {"identity", "relu", "sigmoid", "tanh"};
}

/// to = scale a b + addend. Both b and the addend may be null.
template <class T>
struct ScaledProduct {
  T scale;
  const T* a;
  const T* b;
  T* to;
  const T* addend = nullptr;
};

/// y += sqrt(scale squares) ε, with ε standard normal.
template <class T>
struct AddGaussianNoise {
  T scale;
  std::uint64_t key;
  T* squares;
  T* y;
};

/// y = g(biased), times a draw of 1 with probability σ(alpha sums + beta) and otherwise 0, or times that probability.
template <class T>
struct StandoutUnits {
  UnitActivation activation;
  T alpha;
  T beta;
  bool draws;
  std::uint64_t key;
  T* sums;    ///< becomes the whole derivative, with that through `biased`
  T* biased;  ///< sums + bias
  T* y;
};

/// y = g(sums).
template <class T>
struct ActivateUnits {
  UnitActivation activation;
  T* sums;
  T* y;
};

/// y is the mean of g(u), where u is normal with the mean kept sums and the variance kept (1 - kept) squares. That is
/// exact for the identity and ReLU, and for sigmoid and tanh takes the logistic function for a scaled Φ.
template <class T>
struct ExpectedUnits {
  UnitActivation activation;
  T kept;
  T* sums;
  T* squares;
  T* y;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/noisy_units.inl"
#include "lamina/kernels/each_target.inl"
