// Searching a run of values: for small ones, and for near points.
#pragma once

#include "lamina/kernels/rows.hpp"

namespace lamina::kernels {

/// Points in a bundle, which is features x bundle_size.
inline constexpr Index bundle_size = 32;

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/search.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// Lists the positions of the values that are at most `bound`, and returns how many they are. `positions` has room for
/// `count`.
template <class T>
Index positions_at_most(Index count, const T* values, T bound, int* positions) {
  return dispatch<T>([&](auto target) { return list_at_most(target, count, values, bound, positions); });
}

/// Writes the squared distance of each point of a bundle from `query`, and returns the least.
template <class T>
T bundle_distances(Index features, const T* bundle, const T* query, T* distances) {
  return dispatch<T>([&](auto target) { return measure_bundle(target, features, bundle, query, distances); });
}

}  // namespace lamina::kernels
