// Distances between rows, and the smallest entry of each row.
#pragma once

#include "lamina/kernels/rows.hpp"

#define LAMINA_LEAVES "lamina/kernels/simd/nearest.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// |a - b|².
template <class T>
T squared_distance(Index count, const T* a, const T* b) {
  return dispatch<T>([&](auto target) { return squared_distance_of(target, count, a, b); });
}

/// The smallest value of each row of a dense matrix, and the first column that holds it. `columns` is a multiple of
/// lanes_of<T>(). A row without finite values gives a minimum that is not finite.
template <class T>
void row_minima(Index rows, Index columns, const T* values, T* minima, int* positions) {
  dispatch<T>([&](auto target) { find_minima(target, rows, columns, values, minima, positions); });
}

}  // namespace lamina::kernels
