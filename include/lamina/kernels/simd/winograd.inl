// The leaves of winograd_transform.hpp. Points come in pairs ±p, whose even and odd terms are computed once.

template <int Points>
inline constexpr winograd::Constants winograd_constants{Points};

/// Bᵀ along one axis.
template <int Points>
struct Interpolation {
  static constexpr int in = Points;
  static constexpr int out = Points;

  static LAMINA_INLINE void apply(const Vec* d, Vec* result) {
    constexpr int pairs = (Points - 1) / 2;
    constexpr const winograd::Constants& c = winograd_constants<Points>;
    result[0] = every_other<pairs>(c.whole, d);
    if constexpr (Points > 1) {
      if constexpr (Points % 2 == 0) result[Points - 1] = every_other<pairs>(c.whole, d + 1);
      LAMINA_UNROLL for (int i = 0; i < pairs; ++i) {
        const Vec even = every_other<pairs - 1>(c.without[i], d + 2);
        const Vec odd = every_other<pairs - 1>(c.without[i], d + 1);
        result[2 * i + 1] = multiply_add(constant(c.power[i][1]), odd, even);
        result[2 * i + 2] = multiply_add(constant(-c.power[i][1]), odd, even);
      }
    }
  }

  /// Σ coefficients[k] d[2 k] for k up to Degree, where the coefficient is 1.
  template <int Degree>
  static LAMINA_INLINE Vec every_other(const double* coefficients, const Vec* d) {
    Vec sum = d[2 * Degree];
    LAMINA_UNROLL for (int k = 0; k < Degree; ++k) sum = multiply_add(constant(coefficients[k]), d[2 * k], sum);
    return sum;
  }
};

/// A along one axis, or G if scaled: a polynomial of `Terms` coefficients at each point.
template <int Points, int Terms, bool Scaled>
struct Evaluation {
  static constexpr int in = Terms;
  static constexpr int out = Points;

  static LAMINA_INLINE void apply(const Vec* g, Vec* result) {
    constexpr const winograd::Constants& c = winograd_constants<Points>;
    result[0] = g[0];
    result[Points - 1] = g[Terms - 1];
    if constexpr (Points > 1) {
      LAMINA_UNROLL for (int i = 0; i < (Points - 1) / 2; ++i) {
        Vec halves[2] = {g[0], g[1] * constant(c.power[i][1])};
        LAMINA_UNROLL for (int k = 2; k < Terms; ++k) halves[k % 2] =
            multiply_add(constant(c.power[i][k]), g[k], halves[k % 2]);
        result[2 * i + 1] = halves[0] + halves[1];
        result[2 * i + 2] = halves[0] - halves[1];
      }
      if constexpr (Scaled) {
        LAMINA_UNROLL for (int j = 0; j < Points; ++j) result[j] *= constant(c.scale[j]);
      }
    }
  }
};

/// The transpose of an Evaluation.
template <int Points, int Terms, bool Scaled>
struct Combination {
  static constexpr int in = Points;
  static constexpr int out = Terms;

  static LAMINA_INLINE void apply(const Vec* m, Vec* result) {
    constexpr const winograd::Constants& c = winograd_constants<Points>;
    result[0] = m[0] * constant(Scaled ? c.scale[0] : 1);
    if constexpr (Points > 1) {
      if constexpr (Points % 2 == 0) result[Terms - 1] = m[Points - 1];
      LAMINA_UNROLL for (int i = 0; i < (Points - 1) / 2; ++i) {
        const Vec halves[2] = {m[2 * i + 1] + m[2 * i + 2], m[2 * i + 1] - m[2 * i + 2]};
        LAMINA_UNROLL for (int k = 0; k < Terms; ++k) {
          const Vec factor = constant(c.power[i][k] * (Scaled ? c.scale[2 * i + 1] : 1));
          const bool first = i == 0 && k > 0 && (k < Terms - 1 || Points % 2 == 1);
          result[k] = first ? factor * halves[k % 2] : multiply_add(factor, halves[k % 2], result[k]);
        }
      }
    }
  }
};

template <class Down, class Across>
void spread_tile(const Real* tensor, const winograd::Tile& from, Index channels, Rows<Real> to) {
  const winograd::Tile tile = from;
  for (Index c = 0; c < channels; c += lanes) {
    const Part part = first_lanes(channels - c);
    Vec half[Across::in][Down::out];
    for (int j = 0; j < Across::in; ++j) {
      const unsigned present = (tile.columns >> j & 1U) != 0 ? tile.rows : 0;
      const Index top = tile.offset + j * tile.column_step + c;
      Vec column[Down::in];
      LAMINA_UNROLL for (int i = 0; i < Down::in; ++i) {
        column[i] = (present >> i & 1U) != 0 ? load(tensor + (top + i * tile.row_step), part) : Vec{};
      }
      Down::apply(column, half[j]);
    }
    Real* point = to.data + c;
    for (int i = 0; i < Down::out; ++i) {
      Vec row[Across::in];
      Vec result[Across::out];
      LAMINA_UNROLL for (int j = 0; j < Across::in; ++j) row[j] = half[j][i];
      Across::apply(row, result);
      LAMINA_UNROLL for (int j = 0; j < Across::out; ++j) store(point + j * to.stride, result[j]);
      point += Across::out * to.stride;
    }
  }
}

template <class Down, class Across>
void collect_tile(Rows<const Real> from, const winograd::Tile& to, Index channels, Real* tensor,
                  const Epilogue<Real>& steps) {
  const winograd::Tile tile = to;
  const Epilogue<Real> epilogue = steps;
  for (Index c = 0; c < channels; c += lanes) {
    const Part part = first_lanes(channels - c);
    Vec half[Across::in][Down::out];
    for (int j = 0; j < Across::in; ++j) {
      Vec column[Down::in];
      LAMINA_UNROLL for (int i = 0; i < Down::in; ++i) column[i] = load(from[i * Across::in + j] + c);
      Down::apply(column, half[j]);
    }
    for (int i = 0; i < Down::out && (tile.rows >> i & 1U) != 0; ++i) {
      Vec row[Across::in];
      Vec result[Across::out];
      LAMINA_UNROLL for (int j = 0; j < Across::in; ++j) row[j] = half[j][i];
      Across::apply(row, result);
      LAMINA_UNROLL for (int j = 0; j < Across::out; ++j) {
        const Index position = tile.offset + i * tile.row_step + j * tile.column_step + c;
        if ((tile.columns >> j & 1U) != 0)
          store(tensor + position, finished(result[j], epilogue, position, c, part), part);
      }
    }
  }
}

template <std::size_t Number = 0>
winograd::Transforms<Real> winograd_transforms(Target target, std::size_t scheme) {
  if constexpr (Number + 1 < std::size(winograd::schemes)) {
    if (scheme != Number) return winograd_transforms<Number + 1>(target, scheme);
  }
  constexpr winograd::Filtering y = winograd::schemes[Number].down;
  constexpr winograd::Filtering x = winograd::schemes[Number].across;
  return {spread_tile<Interpolation<y.points()>, Interpolation<x.points()>>,
          spread_tile<Evaluation<y.points(), y.taps, true>, Evaluation<x.points(), x.taps, true>>,
          collect_tile<Combination<y.points(), y.outputs, false>, Combination<x.points(), x.outputs, false>>,
          spread_tile<Evaluation<y.points(), y.outputs, false>, Evaluation<x.points(), x.outputs, false>>,
          collect_tile<Combination<y.points(), y.taps, true>, Combination<x.points(), x.taps, true>>};
}
