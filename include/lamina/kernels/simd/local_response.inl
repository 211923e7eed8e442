// The leaves of local_response.hpp.

LAMINA_INLINE Vec sum_of_neighbours(const Real* centre, Index before, Index after) {
  Vec sum{};
  for (Index offset = -before; offset <= after; ++offset) sum += load(centre + offset);
  return sum;
}

LAMINA_INLINE void pad_squares(Index columns, const PaddedRows<Real>& padded, const Real* x) {
  for (Index row = 0; row < padded.count; ++row) {
    for (Index j = 0; j < columns; j += lanes) {
      const Vec input = load(x + row * columns + j, first_lanes(columns - j));
      store(padded.squares[row] + j, input * input);
    }
  }
}

LAMINA_INLINE Vec local_energy(const LocalResponse<Real>& norm, const Real* squares) {
  return norm.k + norm.scale * sum_of_neighbours(squares, norm.before, norm.after);
}

inline void local_response_rows(Target /*target*/, const LocalResponse<Real> norm, const PaddedRows<Real> padded,
                                const Real* x, Real* y) {
  pad_squares(norm.columns, padded, x);
  for (Index row = 0; row < padded.count; ++row) {
    for (Index j = 0; j < norm.columns; j += lanes) {
      const Part part = first_lanes(norm.columns - j);
      const Index i = row * norm.columns + j;
      store(y + i, load(x + i, part) * power(local_energy(norm, padded.squares[row] + j), splat(-norm.beta)), part);
    }
  }
}

/// ∂y_i/∂x_j = [i = j] factor_i + pull_i x_j, for each j in the window of i.
inline void local_response_delta_rows(Target /*target*/, const LocalResponse<Real> norm, const PaddedRows<Real> padded,
                                      const Real* x, const Real* dy, Real* dx, bool curvature) {
  pad_squares(norm.columns, padded, x);
  for (Index row = 0; row < padded.count; ++row) {
    for (Index j = 0; j < norm.columns; j += lanes) {
      const Part part = first_lanes(norm.columns - j);
      const Index i = row * norm.columns + j;
      const Vec input = load(x + i, part);
      const Vec delta = load(dy + i, part);
      const Vec energy = local_energy(norm, padded.squares[row] + j);
      const Vec factor = power(energy, splat(-norm.beta));
      const Vec pull = -2 * norm.scale * norm.beta * input * factor / energy;
      store(padded.shares[row] + j, delta * (curvature ? pull * pull : pull), part);
      store(dx + i, delta * (curvature ? factor * (factor + 2 * pull * input) : factor), part);
    }
  }
  for (Index row = 0; row < padded.count; ++row) {
    for (Index j = 0; j < norm.columns; j += lanes) {
      const Part part = first_lanes(norm.columns - j);
      const Index i = row * norm.columns + j;
      const Vec input = load(x + i, part);
      const Vec shares = sum_of_neighbours(padded.shares[row] + j, norm.after, norm.before);
      const Vec sum = multiply_add(curvature ? input * input : input, shares, load(dx + i, part));
      store(dx + i, curvature ? rectified(sum) : sum, part);
    }
  }
}
