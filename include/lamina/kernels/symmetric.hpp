// Symmetric matrices: forming A Aᵀ, and the steps of an eigendecomposition. Only the lower triangle is used.
#pragma once

#include "lamina/kernels/product.hpp"

namespace lamina::kernels {

/// One pass over a symmetric matrix: A -= v wᵀ + w vᵀ, and then p += A u.
template <class T>
struct SymmetricUpdate {
  Rows<T> a;
  const T* v;
  const T* w;
  const T* u;
  T* p;
};

template <class T>
struct Rotation {
  T cosine;
  T sine;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/symmetric.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// C += A Aᵀ on and below the diagonal, where A is size x depth. Some entries above the diagonal change too.
template <class T>
void add_gram(const Workspace& workspace, Index size, Index depth, Rows<const T> a, Rows<T> c) {
  const Index panel = panel_of<T>();
  const int workers = workspace.threads_for(size * size * depth / 64);
  run_tasks(divide_up(size, panel), workers, [&](Index task, int /*worker*/) {
    const Index first = task * panel;
    multiply(Product<T>{.rows = size - first,
                        .columns = std::min(panel, size - first),
                        .depth = depth,
                        .a = a[first],
                        .a_rows = strided(a.stride),
                        .a_depth = strided(1),
                        .b = a[first],
                        .b_depth = 1,
                        .b_columns = a.stride,
                        .c = c[first] + first,
                        .c_rows = strided(c.stride),
                        .accumulate = true});
  });
}

/// The update on the leading size x size block, with p = A u written over what p held.
template <class T>
void update_symmetric(Workspace& workspace, Index size, const SymmetricUpdate<T>& update) {
  const Arena::Scope scope(workspace.scratch);
  const int parts = workspace.threads_for(size * size / 32);
  const PartialSums<T> partial(workspace, parts, size, {update.p, false});
  const auto cut = [&](Index part) {  // into equal areas of the triangle
    return static_cast<Index>(static_cast<double>(size) * std::sqrt(static_cast<double>(part) / parts));
  };
  run_tasks(parts, parts, [&](Index part, int /*worker*/) {
    SymmetricUpdate<T> own = update;
    own.p = partial[part].values;
    std::fill_n(own.p, size, T{0});
    dispatch<T>([&](auto target) { update_symmetric_rows(target, {cut(part), cut(part + 1)}, own); });
  });
  partial.finish(workspace);
}

// A strip is a dense matrix of panel_of<T>() columns.

/// Undoes `count` rotations of neighbouring rows, last first. Rotation i took rows (x, y) = (i, i + 1) to
/// (cosine x + sine y, cosine y - sine x).
template <class T>
void unrotate_strip(Index count, const Rotation<T>* rotations, T* strip) {
  dispatch<T>([&](auto target) { unrotate_rows(target, count, rotations, strip); });
}

/// strip -= u uᵀ strip, on its first `count` rows.
template <class T>
void reflect_strip(Index count, const T* u, T* strip) {
  dispatch<T>([&](auto target) { reflect_rows(target, count, u, strip); });
}

}  // namespace lamina::kernels
