// The leaves of product.hpp: a register tile, and the loops that feed it from the first-level cache.

inline constexpr int panel_columns = Target::tile_vectors * lanes;
inline constexpr int panel_values = (32 << 10) / int{sizeof(Real)};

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

    if (product.lookahead != nullptr) product.lookahead->advance(panel.depth * Height * Vectors);

    Vec sums[Height][Vectors];
    LAMINA_UNROLL for (int j = 0; j < Vectors; ++j) {
      const Part part = j == Vectors - 1 ? last : first_lanes(lanes);
      const Vec start = panel.bias == nullptr ? Vec{} : load(panel.bias + Index{j} * lanes, part);
      LAMINA_UNROLL for (int i = 0; i < Height; ++i) sums[i][j] = start;
    }

    const Real* b = panel.b.data;
    const Index b_stride = panel.b.stride;
    // The first tiles each fetch one line's width of the next panel.
    const Index turn = row / Height;
    const Index ahead_step =
        turn * detail::cache_line < panel_columns * Index{sizeof(Real)} ? panel.next_b.stride * Index{sizeof(Real)} : 0;
    Index ahead =
        reinterpret_cast<std::intptr_t>(panel.next_b.data) + (ahead_step == 0 ? 0 : turn * detail::cache_line);
    for (const Index *offset = panel.a_depth, *end = offset + panel.depth; offset != end; ++offset) {
      Vec weights[Vectors];
      LAMINA_UNROLL for (int j = 0; j < Vectors; ++j) weights[j] = load(b + Index{j} * lanes);
      b += b_stride;
      if constexpr (Height > 1 && Vectors == Target::tile_vectors) {
        prefetch(nullptr, ahead);
        ahead += ahead_step;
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

/// Part of B as a panel: in place if that is as fast, and otherwise copied.
inline Rows<const Real> panel_of_b(const Product<Real>& product, const Real* b, Index depth, Index columns,
                                   Rows<Real> copy) {
  const Index width = copy.stride = round_up(columns, lanes);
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

inline constexpr Index max_depth = 512;

/// How much of the depth to take at a time.
inline Index depth_block(const Product<Real>& product) {
  const Index width = std::min<Index>(panel_columns, round_up(product.columns, lanes));
  Index limit = std::min(max_depth, Index{panel_values} / width);
  // Wide weights that few rows use are bound by memory, from which they stream best a few whole rows at a time.
  const Index stride = std::max(product.b_depth, product.b_columns);
  if (product.rows <= 64 && stride * (product.b_columns == 1 ? product.depth : product.columns) > Index{1} << 19) {
    limit = product.b_columns != 1 ? panel_columns : product.rows <= 8 ? 16 : 32;
  }
  if (product.depth <= limit) return product.depth;
  return std::min(limit,
                  round_up(divide_up(product.depth, divide_up(product.depth, limit)), std::min<Index>(lanes, limit)));
}

/// Walks the panels in the order in which B lies in memory.
inline void multiply_block(Target /*target*/, const Product<Real>& product) {
  alignas(64) Real buffer[panel_values];
  Index steps[max_depth];
  const Index block = depth_block(product);
  const bool listed_depth = product.a_depth.table != nullptr;
  if (!listed_depth) {
    for (Index k = 0; k < block; ++k) steps[k] = k * product.a_depth.stride;
  }

  const bool transposed = product.b_columns != 1;
  for (Index k = 0, j = 0; k < product.depth && j < product.columns;) {
    const Index depth = std::min(block, product.depth - k);
    const Index columns = std::min<Index>(panel_columns, product.columns - j);
    const bool last_block = k + depth == product.depth;
    const bool last_panel = j + columns == product.columns;
    const Index next_k = transposed ? (last_block ? 0 : k + depth) : (last_panel ? k + depth : k);
    const Index next_j = transposed ? (last_block ? j + columns : j) : (last_panel ? 0 : j + columns);
    const Real* b = product.b + k * product.b_depth + j * product.b_columns;
    const Rows<const Real> next =
        last_block && last_panel ? Rows<const Real>{b, 0}
                                 : Rows<const Real>{product.b + next_k * product.b_depth + next_j * product.b_columns,
                                                    std::max(product.b_depth, product.b_columns)};
    multiply_panel(product, {.a = listed_depth ? product.a : product.a + k * product.a_depth.stride,
                             .a_depth = listed_depth ? product.a_depth.table + k : steps,
                             .depth = depth,
                             .b = panel_of_b(product, b, depth, columns, {buffer, 0}),
                             .next_b = next,
                             .c = product.c + j,
                             .columns = columns,
                             .accumulate = product.accumulate || k > 0,
                             .bias = k == 0 && product.bias != nullptr ? product.bias + j : nullptr,
                             .rectify = product.rectify && last_block});
    k = next_k;
    j = next_j;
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
