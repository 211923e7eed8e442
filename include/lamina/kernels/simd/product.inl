// The leaves of product.hpp: a register tile, and the loops that feed it from the first-level cache.

inline constexpr int panel_columns = Target::tile_vectors * lanes;
inline constexpr Index panel_bytes = Index{32} << 10;

/// One block of a product's depth and up to panel_columns of its columns. Rows of B are whole vectors.
struct Panel {
  const Real* a;
  const Index* a_depth;
  Index depth;
  Rows<const Real> b;
  Rows<const Real> next_b;
  Real* c;
  Index columns;
  bool accumulate;
  const Real* bias;
  bool rectify;
};

/// Rows of C, Height at a time. Where the range ends inside a tile, the spare rows repeat the last and are not stored.
template <int Height, int Vectors>
void multiply_tiles(const Product<Real>& product, const Panel& panel, Range rows) {
  const Part last = first_lanes(panel.columns - Index{Vectors - 1} * lanes);
  for (Index row = rows.first; row < rows.last; row += Height) {
    const Real* a[Height];
    LAMINA_UNROLL for (int i = 0; i < Height; ++i) a[i] = panel.a + product.a_rows[std::min(row + i, rows.last - 1)];

    Vec sums[Height][Vectors];
    LAMINA_UNROLL for (int j = 0; j < Vectors; ++j) {
      const Part part = j == Vectors - 1 ? last : first_lanes(lanes);
      const Vec start = panel.bias == nullptr ? Vec{} : load(panel.bias + Index{j} * lanes, part);
      LAMINA_UNROLL for (int i = 0; i < Height; ++i) sums[i][j] = start;
    }

    // Successive tiles each fetch one vector's width of the next panel.
    const Real* ahead = panel.next_b.data + row / Height % Vectors * lanes;
    const Real* b = panel.b.data;
    const Index b_stride = panel.b.stride;
    const Index ahead_stride = panel.next_b.stride;
    for (const Index *offset = panel.a_depth, *end = offset + panel.depth; offset != end; ++offset) {
      Vec weights[Vectors];
      LAMINA_UNROLL for (int j = 0; j < Vectors; ++j) weights[j] = load(b + Index{j} * lanes);
      b += b_stride;
      if constexpr (Height > 1 && Vectors == Target::tile_vectors) {
        prefetch(ahead);
        ahead += ahead_stride;
      }
      LAMINA_UNROLL for (int i = 0; i < Height; ++i) {
        const Vec input = splat(a[i][*offset]);
        LAMINA_UNROLL for (int j = 0; j < Vectors; ++j) sums[i][j] = multiply_add(input, weights[j], sums[i][j]);
      }
    }

    const bool accumulate = panel.accumulate;
    const bool rectify = panel.rectify;
    LAMINA_UNROLL for (int i = 0; i < Height; ++i) {
      if (row + i >= rows.last) break;
      Real* c = panel.c + product.c_rows[row + i];
      Real* c_last = c + Index{Vectors - 1} * lanes;
      if (accumulate) {
        LAMINA_UNROLL for (int j = 0; j < Vectors - 1; ++j) sums[i][j] += load(c + Index{j} * lanes);
        sums[i][Vectors - 1] += load(c_last, last);
      }
      if (rectify) {
        LAMINA_UNROLL for (int j = 0; j < Vectors; ++j) sums[i][j] = rectified(sums[i][j]);
      }
      LAMINA_UNROLL for (int j = 0; j < Vectors - 1; ++j) store(c + Index{j} * lanes, sums[i][j]);
      store(c_last, sums[i][Vectors - 1], last);
    }
  }
}

/// All rows of a panel, with the narrowest tile that spans it.
template <int Vectors = Target::tile_vectors>
void multiply_panel(const Product<Real>& product, const Panel& panel) {
  if constexpr (Vectors > 1) {
    if (panel.columns <= Index{Vectors - 1} * lanes) return multiply_panel<Vectors - 1>(product, panel);
  }
  if (product.rows == 1) return multiply_tiles<1, Vectors>(product, panel, {0, 1});
  constexpr int height = Vectors == Target::tile_vectors ? 6 : 8;
  const Index rest = product.rows % height;
  Index short_rows = rest <= 4 ? rest : 0;
  if (rest > 0 && rest + height <= 8 && product.rows > height) short_rows += height;  // 4 + 4 beats 6 + 2
  multiply_tiles<height, Vectors>(product, panel, {0, product.rows - short_rows});
  if (short_rows > 0) multiply_tiles<4, Vectors>(product, panel, {product.rows - short_rows, product.rows});
}

/// Part of B as a panel: in place if that is as fast, and otherwise copied to `buffer`.
inline Rows<const Real> panel_of_b(const Product<Real>& product, const Real* b, Index depth, Index columns,
                                   Real* buffer) {
  const Index width = round_up(columns, lanes);
  const Rows<Real> copy{buffer, width};
  if (product.b_columns != 1) {
    transpose_block(Target{}, columns, depth, {b, product.b_columns}, copy);
    return copy;
  }
  const bool read_once = product.rows <= 8;
  if (columns == width && (read_once || product.b_depth == width)) return {b, product.b_depth};
  for (Index k = 0; k < depth; ++k) {
    for (Index j = 0; j < columns; j += lanes)
      store(copy[k] + j, load(b + k * product.b_depth + j, first_lanes(columns - j)));
  }
  return copy;
}

inline void multiply_block(Target /*target*/, const Product<Real>& product) {
  constexpr Index max_depth = 512;
  alignas(64) Real buffer[panel_bytes / sizeof(Real)];
  Index steps[max_depth];

  const Index width = std::min<Index>(panel_columns, round_up(product.columns, lanes));
  Index limit = std::min(max_depth, panel_bytes / Index{sizeof(Real)} / width);
  // Wide weights that are read only once stream from memory best as a few whole rows at a time.
  if (product.rows <= 8 && product.b_depth * product.depth > (1 << 18) && product.b_columns == 1) limit = 16;
  const Index block = product.depth <= limit
                          ? product.depth
                          : std::min(limit, round_up(divide_up(product.depth, divide_up(product.depth, limit)), lanes));
  const bool listed_depth = product.a_depth.table != nullptr;
  if (!listed_depth) {
    for (Index k = 0; k < block; ++k) steps[k] = k * product.a_depth.stride;
  }

  for (Index k = 0; k < product.depth; k += block) {
    const Index depth = std::min(block, product.depth - k);
    const bool last_block = k + depth == product.depth;
    for (Index j = 0; j < product.columns; j += panel_columns) {
      const Index columns = std::min<Index>(panel_columns, product.columns - j);
      const Real* b = product.b + k * product.b_depth + j * product.b_columns;
      const Rows<const Real> panel = panel_of_b(product, b, depth, columns, buffer);

      Rows<const Real> next{panel.data, 0};
      if (product.b_columns == 1 && j + columns < product.columns) {
        next = {b + columns, product.b_depth};
      } else if (product.b_columns == 1 && !last_block) {
        next = {product.b + (k + depth) * product.b_depth, product.b_depth};
      }
      multiply_panel(product, {.a = listed_depth ? product.a : product.a + k * product.a_depth.stride,
                               .a_depth = listed_depth ? product.a_depth.table + k : steps,
                               .depth = depth,
                               .b = panel,
                               .next_b = next,
                               .c = product.c + j,
                               .columns = columns,
                               .accumulate = product.accumulate || k > 0,
                               .bias = k == 0 && product.bias != nullptr ? product.bias + j : nullptr,
                               .rectify = product.rectify && last_block});
    }
  }
}

inline void multiply_series(Target /*target*/, const ProductSeries<Real>& series) {
  const Product<Real>& product = series.first;
  for (Index i = 0; i < series.count; ++i) {
    const Real* b = product.b + i * series.b_step;
    multiply_panel(product, {.a = product.a + i * series.a_step,
                             .a_depth = product.a_depth.table,
                             .depth = product.depth,
                             .b = {b, product.b_depth},
                             .next_b = {i + 1 < series.count ? b + series.b_step : b, product.b_depth},
                             .c = product.c + i * series.c_step,
                             .columns = product.columns,
                             .accumulate = product.accumulate,
                             .bias = nullptr,
                             .rectify = false});
  }
}
