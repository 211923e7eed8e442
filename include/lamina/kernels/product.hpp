// The one micro-kernel: a matrix product whose left operand is read through lists of offsets. The offsets make it a
// dense layer or any pass of a convolution, with no im2col copy.
#pragma once

#include "lamina/kernels/lookahead.hpp"
#include "lamina/kernels/rows.hpp"

namespace lamina::kernels {

/// Offset i is table[i], or without a table i * stride.
struct Offsets {
  const Index* table = nullptr;
  Index stride = 0;

  LAMINA_INLINE Index operator[](Index i) const { return table != nullptr ? table[i] : i * stride; }
};
inline Offsets strided(Index stride) { return {nullptr, stride}; }
inline Offsets listed(const Index* table) { return {table, 0}; }

/// C(i, j) = Σ_k A(i, k) B(k, j), where
///   A(i, k) = a[a_rows[i] + a_depth[k]],   B(k, j) = b[k * b_depth + j * b_columns],   C(i, j) = c[c_rows[i] + j].
/// One of B's strides is 1. The depth is at least 1.
template <class T>
struct Product {
  Index rows = 0;
  Index columns = 0;
  Index depth = 0;
  const T* a = nullptr;
  Offsets a_rows{};
  Offsets a_depth{};
  const T* b = nullptr;
  Index b_depth = 0;
  Index b_columns = 1;
  T* c = nullptr;
  Offsets c_rows{};
  bool accumulate = false;  ///< adds to C, row by row, so that rows may overlap
  const T* bias = nullptr;  ///< added to each row
  bool rectify = false;     ///< max(C, 0) at the end
  Lookahead* lookahead = nullptr;
};

/// Products of one size, each a step further into A, B and C. B is one panel of whole vectors, ready to be read in
/// place, and the depth is listed.
template <class T>
struct ProductSeries {
  Product<T> first;
  Index count;
  Index a_step;
  Index b_step;
  Index c_step;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/product.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// Computes a product on the calling thread.
template <class T>
void multiply(const Product<T>& product) {
  dispatch<T>([&](auto target) { multiply_block(target, product); });
}

template <class T>
void multiply(const ProductSeries<T>& series) {
  dispatch<T>([&](auto target) { multiply_series(target, series); });
}

/// Computes a product whose rows of C are strided, then the epilogue, whose positions are those of C.
template <class T>
void multiply(Product<T> product, Epilogue<T> epilogue) {
  if (epilogue.scale == nullptr) product.bias = std::exchange(epilogue.bias, nullptr);
  if (epilogue.scale == nullptr && epilogue.addend == nullptr) product.rectify = std::exchange(epilogue.rectify, false);
  multiply(product);
  if (epilogue.scale == nullptr && epilogue.addend == nullptr && epilogue.gate == nullptr) return;
  const Rows<T> c{product.c, product.c_rows.stride};
  dispatch<T>([&](auto target) { copy_block(target, product.rows, product.columns, c, c, epilogue); });
}

}  // namespace lamina::kernels
