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

/// Whether a half-transformed tile stays in registers. Only then does unrolling the loops over its lines pay.
template <class Down, class Across>
inline constexpr bool fits_registers = Down::out * Across::in <= 9 * Target::tile_vectors;

template <class Down>
LAMINA_INLINE void spread_column(const Real* tensor, const winograd::Tile& tile, const winograd::Tiles& steps, int j,
                                 Part part, Vec* half) {
  const unsigned present = (tile.columns >> j & 1U) != 0 ? tile.rows : 0;
  const Index top = tile.offset + j * steps.column_step;
  Vec column[Down::in];
  LAMINA_UNROLL for (int i = 0; i < Down::in; ++i) {
    column[i] = LAMINA_LIKELY(present >> i & 1U) ? load(tensor + (top + i * steps.row_step), part) : Vec{};
  }
  Down::apply(column, half);
}

template <class Across, int Height>
LAMINA_INLINE void transform_row(const Vec (&half)[Across::in][Height], int i, Vec* result) {
  Vec row[Across::in];
  LAMINA_UNROLL for (int j = 0; j < Across::in; ++j) row[j] = half[j][i];
  Across::apply(row, result);
}

template <class Across, int Height>
LAMINA_INLINE void spread_row(const Vec (&half)[Across::in][Height], int i, Real*& to, Index point_step) {
  Vec result[Across::out];
  transform_row<Across>(half, i, result);
  LAMINA_UNROLL for (int j = 0; j < Across::out; ++j, to += point_step) store(to, result[j]);
}

/// One vector of channels of one tile.
template <class Down, class Across>
LAMINA_INLINE void spread_tile(const Real* tensor, const winograd::Tile& tile, const winograd::Tiles& steps, Part part,
                               Real* to, Index point_step) {
  Vec half[Across::in][Down::out];
  if constexpr (fits_registers<Down, Across>) {
    LAMINA_UNROLL for (int j = 0; j < Across::in; ++j) spread_column<Down>(tensor, tile, steps, j, part, half[j]);
    LAMINA_UNROLL for (int i = 0; i < Down::out; ++i) spread_row<Across>(half, i, to, point_step);
  } else {
    for (int j = 0; j < Across::in; ++j) spread_column<Down>(tensor, tile, steps, j, part, half[j]);
    for (int i = 0; i < Down::out; ++i) spread_row<Across>(half, i, to, point_step);
  }
}

template <class Down, class Across>
void spread_tiles(const Real* tensor, const winograd::Tiles& from, Index channels, winograd::Transformed<Real> to) {
  const winograd::Tiles tiles = from;
  for (Index plane = tiles.planes.first; plane < tiles.planes.last; ++plane) {
    const unsigned present = plane >= 0 && plane < tiles.depth ? ~0U : 0;
    for (const winograd::Tile& tile : tiles.each) {
      for (Index c = 0; c < channels; c += lanes) {
        const Index in_chunk = c & (winograd::chunk - 1);
        spread_tile<Down, Across>(
            tensor, {tile.offset + plane * tiles.plane_step + c, tile.rows & present, tile.columns}, tiles,
            first_lanes(channels - c), to.data + c / winograd::chunk * to.chunk_step + in_chunk, to.point_step);
      }
      to.data += to.tile_step;
    }
  }
}

template <class Down, class Across>
LAMINA_INLINE void collect_tile(const Real* from, Index point_step, const winograd::Tile& tile,
                                const winograd::Tiles& steps, Real* tensor, const Finish& finish) {
  Vec half[Across::in][Down::out];
  for (int j = 0; j < Across::in; ++j, from += point_step) {
    Vec column[Down::in];
    LAMINA_UNROLL for (int i = 0; i < Down::in; ++i) column[i] = load(from + i * Across::in * point_step);
    Down::apply(column, half[j]);
  }
  for (int i = 0; i < Down::out; ++i) {
    if (!LAMINA_LIKELY(tile.rows >> i & 1U)) continue;
    Vec result[Across::out];
    transform_row<Across>(half, i, result);
    Index position = tile.offset + i * steps.row_step;
    LAMINA_UNROLL for (int j = 0; j < Across::out; ++j, position += steps.column_step) {
      if (LAMINA_LIKELY(tile.columns >> j & 1U)) store(tensor + position, finish(result[j], position), finish.part());
    }
  }
}

template <class Down, class Across>
void collect_tiles(winograd::Transformed<Real> from, const winograd::Tiles& to, Index channels, Real* tensor,
                   const Epilogue<Real>& epilogue) {
  const winograd::Tiles tiles = to;
  for (Index plane = tiles.planes.first; plane < tiles.planes.last; ++plane) {
    for (const winograd::Tile& tile : tiles.each) {
      for (Index c = 0; c < channels; c += lanes) {
        collect_tile<Down, Across>(from.data + c, from.point_step,
                                   {tile.offset + plane * tiles.plane_step + c, tile.rows, tile.columns}, tiles, tensor,
                                   Finish(epilogue, c, first_lanes(channels - c)));
      }
      from.data += from.tile_step;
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
  return {spread_tiles<Interpolation<y.points()>, Interpolation<x.points()>>,
          spread_tiles<Evaluation<y.points(), y.taps, true>, Evaluation<x.points(), x.taps, true>>,
          collect_tiles<Combination<y.points(), y.outputs, false>, Combination<x.points(), x.outputs, false>>,
          spread_tiles<Evaluation<y.points(), y.outputs, false>, Evaluation<x.points(), x.outputs, false>>,
          collect_tiles<Combination<y.points(), y.taps, true>, Combination<x.points(), x.taps, true>>};
}
