// The activations, each a struct of its constants. Their formulas are in simd/activations.inl.
#pragma once

#include "lamina/kernels/pointwise.hpp"

namespace lamina::kernels {

struct Relu {};
struct Sigmoid {};
struct Tanh {};
template <>
inline constexpr bool chains_output<Relu> = true;
template <>
inline constexpr bool chains_output<Sigmoid> = true;
template <>
inline constexpr bool chains_output<Tanh> = true;

struct LeakyRelu {
  double slope;
};
struct Elu {
  double alpha;
};
struct Silu {};

struct Gelu {
  enum class Approximation { none, tanh };
  friend std::array<const char*, 2> option_words(Approximation /*any*/) { return {"none", "tanh"}; }

  Approximation approximate;
};

/// to = from where x > 0, and elsewhere from times a draw from U(lower, lower + spread). The same key draws the same.
template <class T>
struct RandomSlope {
  T lower;
  T spread;
  std::uint64_t key;
  const T* x;
  const T* from;
  T* to;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/activations.inl"
#include "lamina/kernels/each_target.inl"
