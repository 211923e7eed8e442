// The leaves of symmetric.hpp.

/// Updates one vector of row i, and returns its terms of the row's product with u.
LAMINA_INLINE Vec update_symmetric_part(const SymmetricUpdate<Real>& update, Real* row, const Vec (&own)[3], Index j,
                                        auto part) {
  const Vec a = load(row + j, part) - multiply_add(own[0], load(update.w + j, part), own[1] * load(update.v + j, part));
  store(row + j, a, part);
  store(update.p + j, multiply_add(a, own[2], load(update.p + j, part)), part);
  return a * load(update.u + j, part);
}

inline void update_symmetric_rows(Target /*target*/, Range rows, SymmetricUpdate<Real> update) {
  for (Index i = rows.first; i < rows.last; ++i) {
    Real* row = update.a[i];
    const Vec own[3] = {splat(update.v[i]), splat(update.w[i]), splat(update.u[i])};
    Vec sum{};
    Index j = 0;
    for (; j + lanes <= i; j += lanes) sum += update_symmetric_part(update, row, own, j, Whole{});
    if (j < i) sum += update_symmetric_part(update, row, own, j, first_lanes(i - j));
    row[i] -= 2 * update.v[i] * update.w[i];
    update.p[i] += first_lane(sum_of_lanes(sum)) + row[i] * update.u[i];
  }
}

inline void unrotate_rows(Target /*target*/, Index count, const Rotation<Real>* rotations, Real* strip) {
  constexpr int vectors = Target::tile_vectors;
  Vec lower[vectors];  // stays in registers from one rotation to the next
  LAMINA_UNROLL for (int j = 0; j < vectors; ++j) lower[j] = load(strip + count * panel_columns + Index{j} * lanes);
  for (Index i = count - 1; i >= 0; --i) {
    const Vec cosine = splat(rotations[i].cosine);
    const Vec sine = splat(rotations[i].sine);
    LAMINA_UNROLL for (int j = 0; j < vectors; ++j) {
      Real* at = strip + i * panel_columns + Index{j} * lanes;
      const Vec upper = load(at);
      store(at + panel_columns, multiply_add(cosine, lower[j], sine * upper));
      lower[j] = multiply_add(-sine, lower[j], cosine * upper);
    }
  }
  LAMINA_UNROLL for (int j = 0; j < vectors; ++j) store(strip + Index{j} * lanes, lower[j]);
}

inline void reflect_rows(Target /*target*/, Index count, const Real* u, Real* strip) {
  constexpr int vectors = Target::tile_vectors;
  Vec sums[vectors] = {};
  for (Index i = 0; i < count; ++i) {
    LAMINA_UNROLL for (int j = 0; j < vectors; ++j) {
      sums[j] = multiply_add(splat(u[i]), load(strip + i * panel_columns + Index{j} * lanes), sums[j]);
    }
  }
  for (Index i = 0; i < count; ++i) {
    const Vec factor = splat(-u[i]);
    LAMINA_UNROLL for (int j = 0; j < vectors; ++j) {
      Real* at = strip + i * panel_columns + Index{j} * lanes;
      store(at, multiply_add(factor, sums[j], load(at)));
    }
  }
}
