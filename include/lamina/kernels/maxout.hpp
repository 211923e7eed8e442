// Maxout and Probout, as operations for pointwise() on their outputs. Output i has inputs i * pieces, i * pieces + 1...
#pragma once

#include "lamina/kernels/pointwise.hpp"

namespace lamina::kernels {

/// The inputs of `outputs` units.
template <class T>
struct Pieces {
  static constexpr Index most = 1 << 16;

  const T* x;
  Index outputs;
  Index pieces;
};

/// The largest piece: the first of equals, or a NaN.
template <class T>
struct LargestPiece {
  Pieces<T> input;
  T* y;
  T* chosen;  ///< each piece's number; may be null
};

/// A piece drawn with probabilities softmax(sharpness x).
template <class T>
struct DrawnPiece {
  Pieces<T> input;
  T sharpness;
  std::uint64_t key;
  T* y;
  T* chosen;
};

/// δ goes to the chosen piece alone.
template <class T>
struct ChosenPieceDelta {
  Pieces<T> input;
  const T* chosen;
  const T* dy;
  T* dx;
};

/// The mean of DrawnPiece.
template <class T>
struct MeanPiece {
  Pieces<T> input;
  T sharpness;
  T* y;
};

template <class T>
struct MeanPieceDelta {
  Pieces<T> input;
  T sharpness;
  bool squared;  ///< each derivative's square, for a curvature pass
  const T* dy;
  T* dx;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/maxout.inl"
#include "lamina/kernels/each_target.inl"
