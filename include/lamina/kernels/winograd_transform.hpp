// Winograd's minimal filtering F(m, r): m outputs of an r-tap filter from m + r - 1 products instead of m r.
//
//     y = Aᵀ [(G g) ⊙ (Bᵀ d)]
//
// G and A evaluate a polynomial at that many of the points 0, ±1, ±2, ±1/2 and ∞, and B interpolates. A tile is
// transformed along both of its axes; an axis with one tap is left as it is.
#pragma once

#include <span>

#include "lamina/kernels/lookahead.hpp"

namespace lamina::kernels::winograd {

/// F(outputs, taps) along one axis.
struct Filtering {
  int outputs;
  int taps;

  constexpr int points() const { return outputs + taps - 1; }
};

/// The kinds of tile that have transforms.
struct Scheme {
  Filtering down;
  Filtering across;

  constexpr int points() const { return down.points() * across.points(); }
};
inline constexpr Scheme schemes[] = {{{4, 3}, {4, 3}}, {{5, 3}, {5, 3}}, {{4, 5}, {4, 5}},
                                     {{4, 2}, {4, 2}}, {{1, 1}, {4, 3}}, {{1, 1}, {4, 5}}};

/// The constants for a number of points: 0, then the pairs ±p[i], then ∞ if the number is even.
struct Constants {
  static constexpr double p[3] = {1, 2, 0.5};

  double power[3][5]{};    ///< p[i]^k
  double whole[4]{};       ///< the coefficients of Q(u) = Π (u - p[i]²)
  double without[3][4]{};  ///< those of Q without pair i's factor
  double scale[8]{};       ///< per point: one over the product of its distances to the other finite points

  explicit constexpr Constants(int points) {
    const int pairs = (points - 1) / 2;
    expand(pairs, -1, whole);
    scale[0] = 1 / whole[0];
    scale[points - 1] = 1;
    for (int i = 0; i < pairs; ++i) {
      power[i][0] = 1;
      for (int k = 1; k < 5; ++k) power[i][k] = power[i][k - 1] * p[i];
      expand(pairs, i, without[i]);
      double distances = 2 * p[i] * p[i];
      for (int j = 0; j < pairs; ++j) distances *= j == i ? 1 : p[i] * p[i] - p[j] * p[j];
      scale[2 * i + 1] = scale[2 * i + 2] = 1 / distances;
    }
  }

 private:
  static constexpr void expand(int pairs, int skipped, double (&coefficients)[4]) {
    coefficients[0] = 1;
    for (int i = 0; i < pairs; ++i) {
      if (i == skipped) continue;
      for (int k = 3; k >= 0; --k) coefficients[k] = (k > 0 ? coefficients[k - 1] : 0) - p[i] * p[i] * coefficients[k];
    }
  }
};

/// Cell (i, j) of a tile is in the tensor if bit i of `rows` and bit j of `columns` are set; the others are padding.
struct Tile {
  Index offset;
  unsigned rows;
  unsigned columns;
};

/// The same tiles in several planes of a tensor. Planes outside [0, depth) are padding.
struct Tiles {
  std::span<const Tile> each;
  Range planes;
  Index depth;
  Index plane_step;
  Index row_step;
  Index column_step;
};

/// Transformed tiles keep this many channels together.
inline constexpr Index chunk = 16;

/// Where transformed tiles lie, plane after plane, in whole vectors.
template <class T>
struct Transformed {
  T* data;
  Index point_step;
  Index tile_step;
  Index chunk_step = chunk;

  Transformed from(Index channel) const {
    return {data + channel / chunk * chunk_step + channel % chunk, point_step, tile_step, chunk_step};
  }
};

/// The transforms for one scheme and target. Each handles a run of channels.
template <class T>
struct Transforms {
  using Spread = void (*)(const T* tensor, const Tiles& tiles, Index channels, Transformed<T> to);
  using Collect = void (*)(Transformed<T> from, const Tiles& tiles, Index channels, T* tensor,
                           const Epilogue<T>& epilogue);

  Spread input;      ///< Bᵀ d
  Spread filter;     ///< G g
  Collect output;    ///< Aᵀ m
  Spread delta;      ///< A δ
  Collect gradient;  ///< Gᵀ u
};

}  // namespace lamina::kernels::winograd

#define LAMINA_LEAVES "lamina/kernels/simd/winograd.inl"
#include "lamina/kernels/each_target.inl"
