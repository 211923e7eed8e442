// Products and orthonormal bases of large matrices, on Lamina's kernels: Eigen's use only baseline instructions.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "lamina/core/random.hpp"
#include "lamina/core/tensor.hpp"
#include "lamina/kernels/dense.hpp"
#include "lamina/kernels/symmetric.hpp"
#include "lamina/stats/samples.hpp"

namespace lamina::detail {

/// Samples that are centred at a time.
inline constexpr Index sample_block = 256;

/// A length for rows that start on cache lines, but not all in the same cache sets.
inline Index padded(Index columns) { return round_up(columns, 32) + 16; }

/// A B.
template <class T>
Tensor<T> times(kernels::Workspace& workspace, TensorView<const T> a, TensorView<const T> b) {
  auto c = Tensor<T>::uninitialized({a.shape()[0], b.shape()[1]});
  kernels::dense_output(workspace, {a.shape()[0], a.shape()[1], b.shape()[1]}, a.data(), b.data(), c.data());
  return c;
}

/// A Bᵀ.
template <class T>
Tensor<T> times_transposed(kernels::Workspace& workspace, TensorView<const T> a, TensorView<const T> b) {
  auto c = Tensor<T>::uninitialized({a.shape()[0], b.shape()[0]});
  kernels::dense_input_delta(workspace, {a.shape()[0], b.shape()[0], a.shape()[1]}, a.data(), b.data(), c.data());
  return c;
}

/// (samples - mean) axesᵀ, then the epilogue's scale and bias.
template <class T>
Tensor<T> project(TensorView<const T> samples, const Tensor<T>& mean, const Tensor<T>& axes,
                  const kernels::Epilogue<T>& epilogue) {
  const Index count = samples.shape()[0];
  const Index outputs = axes.shape()[0];
  auto result = Tensor<T>::uninitialized({count, outputs});
  kernels::Workspace workspace;
  Tensor<T> centred;
  for (Index first = 0; first < count; first += sample_block) {
    const Index rows = std::min(sample_block, count - first);
    centre(workspace, samples.slice(first, rows), mean, centred);
    kernels::dense_input_delta<T>(workspace, {rows, outputs, mean.size()}, centred.data(), axes.data(),
                                  result.data() + first * outputs, epilogue);
  }
  return result;
}

/// Σ xᵀ x on and below the diagonal, in padded rows, over `count` rows x of `size` values. fill(range, tensor) makes a
/// block of them at a time.
template <class T, class Fill>
Tensor<T> scatter_of(kernels::Workspace& workspace, Index count, Index size, const Fill& fill) {
  Tensor<T> scatter({size, padded(size)});
  Tensor<T> block;
  auto transposed = Tensor<T>::uninitialized({size, sample_block});
  for (Index first = 0; first < count; first += sample_block) {
    const Index rows = std::min(sample_block, count - first);
    fill(kernels::Range{first, first + rows}, block);
    kernels::transpose(workspace, 1, rows, size, block.data(), transposed.data());
    kernels::add_gram<T>(workspace, size, rows, {transposed.data(), rows}, {scatter.data(), padded(size)});
  }
  return scatter;
}

/// Settles the sign of each row, which an eigenvector leaves open, by its entry of largest magnitude.
template <class T>
void make_largest_positive(Tensor<T>& rows) {
  for (auto row : rows.matrix().rowwise()) {
    if (-row.minCoeff() > row.maxCoeff()) row *= -1;
  }
}

/// Gram-Schmidt on a few rows. Returns whether every row kept enough of its length to be orthogonal to full precision
/// now, if each had length 1 before. A row of which nothing is left is drawn at random.
template <class T>
bool orthonormalise_few(TensorView<T> block, Random& random) {
  auto rows = block.matrix();
  bool settled = true;
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < i; ++j) rows.row(i) -= rows.row(i).dot(rows.row(j)) * rows.row(j);
    const T length = rows.row(i).norm();
    settled = settled && length > T{0.5};
    if (length < std::numeric_limits<T>::epsilon() * std::numeric_limits<T>::epsilon()) {
      for (T& value : block.sample(i)) value = static_cast<T>(random.normal());
    }
    rows.row(i).normalize();
  }
  return settled;
}

/// Makes the rows orthonormal, each keeping what it does not share with those above it. Rows that depend on earlier
/// ones become other directions. There are no more rows than columns.
template <class T>
void orthonormalise(kernels::Workspace& workspace, Tensor<T>& matrix, Random& random) {
  constexpr Index block_rows = 12;
  const Index count = matrix.shape()[0];
  for (Index first = 0; first < count; first += block_rows) {
    const TensorView<T> done = matrix.slice(0, first);
    const TensorView<T> block = matrix.slice(first, std::min(block_rows, count - first));
    for (auto row : block.matrix().rowwise()) {
      row /= std::max(row.cwiseAbs().maxCoeff(), std::numeric_limits<T>::min());  // so that its squares are in range
      row.normalize();
    }
    // A pass that cancels most of a row leaves mainly rounding errors, which the next pass removes.
    for (int pass = 0; pass < 8; ++pass) {
      if (first > 0) block.array() -= times<T>(workspace, times_transposed<T>(workspace, block, done), done).array();
      if (orthonormalise_few(block, random)) break;
    }
  }
}

}  // namespace lamina::detail
