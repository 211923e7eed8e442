// The leaves of winograd_product.hpp. They are templates so that only targets with Winograd compile them.

/// Walks through the next point's filters in the time that this point's products take.
struct NextFilters {
  Index address;
  Index step;

  static NextFilters of(const winograd::PointProducts<Real>& all, Index point, Index step) {
    return {reinterpret_cast<std::intptr_t>(all.filters.data +
                                            (point + 1 < all.points ? point + 1 : 0) * all.filters.point_step),
            step};
  }
  /// The bytes per turn of the innermost loop, which has this many turns per row and panel of the filters.
  static Index step_for(const winograd::PointProducts<Real>& all, Index tiles, Index height) {
    const Index panels = divide_up(all.width, Index{3} * lanes);
    return std::min<Index>(detail::cache_line, divide_up(all.width * Index{sizeof(Real)} * height, panels * tiles));
  }
};

/// sums(i, j) += Σ_k a[i RowStep + k DepthStep] b[k width + j]
template <Index RowStep, Index DepthStep, int Height, int Vectors>
LAMINA_INLINE void add_products(Vec (&sums)[Height][Vectors], const Real* a, const Real* b, Index width, Index depth,
                                NextFilters& next) {
  const Real* end = a + depth * DepthStep;
  do {
    Vec weights[Vectors];
    LAMINA_UNROLL for (int j = 0; j < Vectors; ++j) weights[j] = load(b + Index{j} * lanes);
    LAMINA_UNROLL for (int i = 0; i < Height; ++i) {
      const Vec input = splat(a[i * RowStep]);
      LAMINA_UNROLL for (int j = 0; j < Vectors; ++j) sums[i][j] = multiply_add(input, weights[j], sums[i][j]);
    }
    prefetch(nullptr, next.address);
    next.address += next.step;
    a += DepthStep;
    b += width;
  } while (a != end);
}

template <int Height, int Vectors>
LAMINA_INLINE void clear_sums(Vec (&sums)[Height][Vectors]) {
  LAMINA_UNROLL for (int i = 0; i < Height * Vectors; ++i) sums[i / Vectors][i % Vectors] = Vec{};
}

template <int Height, int Vectors>
LAMINA_INLINE void store_sums(const Vec (&sums)[Height][Vectors], Real* to, Index width, bool accumulate) {
  LAMINA_UNROLL for (int i = 0; i < Height; ++i, to += width) {
    LAMINA_UNROLL for (int j = 0; j < Vectors; ++j) {
      store(to + Index{j} * lanes, accumulate ? sums[i][j] + load(to + Index{j} * lanes) : sums[i][j]);
    }
  }
}

/// Enough rows that the loads keep up with the multiply-adds.
template <int Vectors>
inline constexpr int point_tile_height = (Vectors == 1 ? 4 : 2) * Target::tile_vectors;

/// The outputs of a few tiles at one point, for one panel of the filters.
template <int Height, int Vectors>
LAMINA_INLINE void outputs_of_tiles(const winograd::PointProducts<Real>& all, const Real* inputs, const Real* filters,
                                    Real* outputs, NextFilters& next) {
  const Index width = all.width;
  if (all.lookahead != nullptr) all.lookahead->advance(std::ssize(all.runs) * winograd::chunk * Height * Vectors);
  Vec sums[Height][Vectors];
  clear_sums(sums);
  for (const winograd::Run& run : all.runs) {
    add_products<winograd::chunk, 1>(sums, inputs + run.offset, filters, width, run.channels, next);
    filters += winograd::chunk * width;
  }
  store_sums(sums, outputs, width, false);
}

template <class Own, int Vectors>
void outputs_of_panel(const winograd::PointProducts<Real>& all, Index point, Index column, NextFilters& ahead) {
  constexpr int height = point_tile_height<Vectors>;
  NextFilters next = ahead;
  const Real* inputs = all.inputs.data + point * all.inputs.point_step;
  const Real* filters = all.filters.data + point * all.filters.point_step + column;
  Real* outputs = all.outputs.data + point * all.outputs.point_step + column;
  Index tile = 0;
  for (; tile + height - 4 < all.tiles; tile += height) {
    outputs_of_tiles<height, Vectors>(all, inputs + tile * winograd::chunk, filters, outputs + tile * all.width, next);
  }
  for (; height > 4 && tile < all.tiles; tile += 4) {
    outputs_of_tiles<4, Vectors>(all, inputs + tile * winograd::chunk, filters, outputs + tile * all.width, next);
  }
  ahead = next;
}

/// One panel of the filters' gradient at one point.
template <int Height, int Vectors>
void filters_of_panel(const winograd::PointProducts<Real>& all, Index point, Index column, bool accumulate,
                      NextFilters& ahead) {
  NextFilters next = ahead;
  const Index width = all.width;
  const Real* inputs = all.inputs.data + point * all.inputs.point_step;
  const Real* deltas = all.outputs.data + point * all.outputs.point_step + column;
  Real* filters = all.filters.data + point * all.filters.point_step + column;
  for (const winograd::Run& run : all.runs) {
    for (Index c = 0; c < run.channels; c += Height) {
      if (all.lookahead != nullptr) all.lookahead->advance(all.tiles * Height * Vectors);
      Vec sums[Height][Vectors];
      clear_sums(sums);
      add_products<1, winograd::chunk>(sums, inputs + run.offset + c, deltas, width, all.tiles, next);
      accumulate ? store_sums(sums, filters + c * width, width, true)
                 : store_sums(sums, filters + c * width, width, false);
    }
    filters += winograd::chunk * width;
  }
  ahead = next;
}

/// The vectors in the next panel: three where that leaves no single one.
LAMINA_INLINE Index next_panel(Index values_left) {
  return values_left == Index{4} * lanes ? 2 : std::min<Index>(values_left / lanes, 3);
}

/// outputs = inputs filters, for a multiple of four tiles.
template <class Own>
void multiply_points(Own /*target*/, const winograd::PointProducts<Real>& all) {
  const Index step = NextFilters::step_for(all, round_up(all.tiles, point_tile_height<2>), point_tile_height<2>);
  for (Index point = 0; point < all.points; ++point) {
    NextFilters next = NextFilters::of(all, point, step);
    for (Index column = 0; column < all.width;) {
      const Index vectors = next_panel(all.width - column);
      (vectors == 3   ? outputs_of_panel<Own, 3>
       : vectors == 2 ? outputs_of_panel<Own, 2>
                      : outputs_of_panel<Own, 1>)(all, point, column, next);
      column += vectors * lanes;
    }
  }
}

/// filters = inputsᵀ outputs, or that on top of what they hold.
template <class Own>
void sum_over_tiles(Own /*target*/, const winograd::PointProducts<Real>& all, bool accumulate) {
  constexpr int height = 2 * Own::tile_vectors;
  const Index step = NextFilters::step_for(all, all.tiles, height);
  for (Index point = 0; point < all.points; ++point) {
    NextFilters next = NextFilters::of(all, point, step);
    for (Index column = 0; column < all.width;) {
      const Index vectors = next_panel(all.width - column);
      (vectors == 3   ? filters_of_panel<height, 3>
       : vectors == 2 ? filters_of_panel<height, 2>
                      : filters_of_panel<2 * height, 1>)(all, point, column, accumulate, next);
      column += vectors * lanes;
    }
  }
}
