// Normal distributions with independent features: their moments and their densities.
#pragma once

#include <span>

#include "lamina/kernels/rows.hpp"

namespace lamina::kernels {

/// ln p_j(x) = peaks[j] - Σ_k ((x[k] - means(k, j)) scales(k, j))². The two matrices are features x count.
template <class T>
struct Gaussians {
  Index features;
  Index count;
  const T* means;
  const T* scales;
  const T* peaks;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/gaussians.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// Adds the listed rows' differences from the first of them to `sums`, and their squares to `squares`. Both are padded
/// to whole vectors.
template <class T>
void add_deviations(std::span<const int> listed, Rows<const T> rows, Index columns, T* sums, T* squares) {
  dispatch<T>([&](auto target) {
    add_row_deviations(target, std::ssize(listed), listed.data(), rows, columns, sums, squares);
  });
}

/// ln p_j(x) for each row x of a dense matrix and each j.
template <class T>
void log_densities(const Workspace& workspace, Index rows, const T* x, const Gaussians<T>& gaussians, T* result) {
  const Index operations = rows * gaussians.features * divide_up(gaussians.count, lanes_of<T>());
  run_ranges(workspace, rows, 16, operations, [&](Range own) {
    dispatch<T>([&](auto target) { log_density_rows(target, own, x, gaussians, result); });
  });
}

}  // namespace lamina::kernels
