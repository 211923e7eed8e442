// The leaves of samplewise_bundles.hpp.

/// Each of `count` values of some samples becomes a vector, with zeros in the lanes beyond the samples.
inline void samples_to_lanes(Target /*target*/, Index samples, Index count, Rows<const Real> from, Real* to) {
  for (Index first = 0; first < count; first += lanes) {
    Vec square[lanes];
    LAMINA_UNROLL for (int i = 0; i < lanes; ++i) {
      square[i] = LAMINA_LIKELY(i < samples) ? load(from[i] + first, first_lanes(count - first)) : Vec{};
    }
    transpose_square(square);
    LAMINA_UNROLL for (int i = 0; i < lanes; ++i) {
      if (LAMINA_LIKELY(first + i < count)) store(to + (first + i) * lanes, square[i]);
    }
  }
}

/// The reverse, through an epilogue whose channels wrap around.
inline void lanes_to_samples(Target /*target*/, Index samples, Index count, Index channels, const Real* from,
                             Rows<Real> to, const Epilogue<Real>& epilogue) {
  const Index step = lanes % channels;
  for (Index first = 0, channel = 0; first < count; first += lanes) {
    Vec square[lanes];
    LAMINA_UNROLL for (int i = 0; i < lanes; ++i) {
      square[i] = LAMINA_LIKELY(first + i < count) ? load(from + (first + i) * lanes) : Vec{};
    }
    transpose_square(square);
    Vec results[lanes];
    LAMINA_UNROLL for (int i = 0; i < lanes; ++i) results[i] = square[i];
    const Finish finish(epilogue, channel, first_lanes(count - first));
    for (Index i = 0; i < samples; ++i) store(to[i] + first, finish(results[i], i * to.stride + first), finish.part());
    channel += channel + step < channels ? step : step - channels;
  }
}

/// Writes plane z of a box of the samples box[0] as vectors, with zeros where it lies outside the grid.
inline void plane_to_lanes(Target target, const Real* from, Point grid, Index channels, Box box, Index z, Real* to) {
  const Point strides = grid.strides(channels);
  const PaddedLine line(box[3], grid[3], channels);
  for (Index y = box[2].first; y < box[2].last; ++y, to += line.width * lanes) {
    const Index count = z < 0 || z >= grid[1] || y < 0 || y >= grid[2] ? 0 : line.count;
    zero_values(line.before * lanes, to);
    zero_values((line.width - line.before - count) * lanes, to + (line.before + count) * lanes);
    if (count == 0) continue;
    samples_to_lanes(target, box[0].size(), count, {from + strides.dot({{box[0].first, z, y, line.first}}), strides[0]},
                     to + line.before * lanes);
  }
}

/// The sum of the lanes of each of `count` vectors.
inline void add_lanes(Target /*target*/, Index count, const Real* from, Sink<Real> to) {
  for (Index i = 0; i < count; ++i) {
    to.values[i] = first_lane(sum_of_lanes(load(from + i * lanes))) + (to.accumulate ? to.values[i] : 0);
  }
}

inline constexpr int lane_tile_height = 2 * Target::tile_vectors;

/// One tile of C. Where the rows end inside it, the spare ones repeat the first and are not stored.
template <int Columns, bool Shared>
void multiply_lane_tile(const samplewise::LaneProduct<Real>& product, Index row, Index column) {
  constexpr int height = lane_tile_height;
  if (product.lookahead != nullptr) product.lookahead->advance(product.depth * height * Columns);
  const Index rows = product.rows - row;
  Index starts[height];
  Vec sums[height][Columns];
  LAMINA_UNROLL for (int i = 0; i < height; ++i) {
    starts[i] = product.a_rows[row + (i < rows ? i : 0)];
    LAMINA_UNROLL for (int j = 0; j < Columns; ++j) sums[i][j] = Vec{};
  }
  constexpr Index b_columns = Shared ? 1 : lanes;
  const Real* b = product.b + column * b_columns;
  const Index b_depth = product.b_depth;
  for (const Index *offset = product.a_depth, *end = offset + product.depth; offset != end; ++offset, b += b_depth) {
    const Real* a = product.a + *offset;
    Vec factors[Columns];
    LAMINA_UNROLL for (int j = 0; j < Columns; ++j) factors[j] =
        Shared ? splat(b[j * b_columns]) : load(b + j * b_columns);
    LAMINA_UNROLL for (int i = 0; i < height; ++i) {
      const Vec input = load(a + starts[i]);
      LAMINA_UNROLL for (int j = 0; j < Columns; ++j) sums[i][j] = multiply_add(input, factors[j], sums[i][j]);
    }
  }
  Real* c[Columns];
  LAMINA_UNROLL for (int j = 0; j < Columns; ++j) c[j] = product.c + product.c_columns[column + j];
  const bool accumulate = product.accumulate;
  LAMINA_UNROLL for (int i = 0; i < height; ++i) {
    if (i >= rows) break;
    const Index at = product.c_rows[row + i];
    if (accumulate) {
      LAMINA_UNROLL for (int j = 0; j < Columns; ++j) sums[i][j] += load(c[j] + at);
    }
    LAMINA_UNROLL for (int j = 0; j < Columns; ++j) store(c[j] + at, sums[i][j]);
  }
}

template <bool Shared>
LAMINA_INLINE void multiply_lane_tiles(const samplewise::LaneProduct<Real>& product) {
  for (Index row = 0; row < product.rows; row += lane_tile_height) {
    for (Index column = 0; column < product.columns;) {
      const Index left = product.columns - column;
      const Index columns = left == 4 ? 2 : std::min<Index>(left, 3);
      (columns == 3   ? multiply_lane_tile<3, Shared>
       : columns == 2 ? multiply_lane_tile<2, Shared>
                      : multiply_lane_tile<1, Shared>)(product, row, column);
      column += columns;
    }
  }
}

inline void multiply_in_lanes(Target /*target*/, const samplewise::LaneProduct<Real>& product) {
  product.b_is_shared ? multiply_lane_tiles<true>(product) : multiply_lane_tiles<false>(product);
}
