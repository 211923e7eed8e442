// The leaves of rows.hpp.

LAMINA_INLINE void copy_values(Index count, const Real* from, Real* to) {
  Index i = 0;
  for (; i + lanes <= count; i += lanes) store(to + i, load(from + i));
  if (i < count) store(to + i, load(from + i, first_lanes(count - i)), first_lanes(count - i));
}

LAMINA_INLINE void zero_values(Index count, Real* to) {
  for (Index i = 0; i < count; i += lanes) store(to + i, Vec{}, first_lanes(count - i));
}

LAMINA_INLINE void copy_finished(Index rows, Index columns, Rows<const Real> from, Rows<Real> to,
                                 const Epilogue<Real>& epilogue, auto flow) {
  const Index whole = columns / lanes * lanes;
  const Part rest = first_lanes(columns - whole);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < whole; j += lanes) {
      store_flowing(to[i] + j, finished(load_flowing(from[i] + j, flow), epilogue, i * to.stride + j, j, Whole{}),
                    flow);
    }
    if (whole < columns) {
      store(to[i] + whole, finished(load(from[i] + whole, rest), epilogue, i * to.stride + whole, whole, rest), rest);
    }
  }
}

/// For blocks that are in cache.
inline void copy_block(Target /*target*/, Index rows, Index columns, Rows<const Real> from, Rows<Real> to,
                       Epilogue<Real> epilogue) {
  copy_finished(rows, columns, from, to, epilogue, Whole{});
}

/// For blocks that may not be.
inline void flow_block(Target /*target*/, Index rows, Index columns, Rows<const Real> from, Rows<Real> to,
                       Epilogue<Real> epilogue, bool streams) {
  const Flow flow = start_flow(streams, from.stride);
  copy_finished(rows, columns, from, to, epilogue, flow);
  end_flow(flow);
}

/// Copies the rows that start at these offsets to a dense matrix, and fetches as many values after each.
inline void gather_rows(Target /*target*/, Index rows, Index columns, const Real* from, const Index* offsets,
                        Real* to) {
  for (Index i = 0; i < rows; ++i) {
    const Real* row = from + offsets[i];
    for (Index j = 0; j < columns; j += lanes) prefetch(row, (columns + j) * Index{sizeof(Real)});
    copy_values(columns, row, to + i * columns);
  }
}

/// Writes whole vectors from a buffer past the caches, and meanwhile fetches as many values from `next`.
inline void stream_values(Target /*target*/, Index count, const Real* from, Real* to, const Real* next) {
  const Flow flow = start_flow(true);
  for (Index i = 0; i < count; i += lanes) {
    prefetch(next, i * Index{sizeof(Real)});
    store_flowing(to + i, load(from + i), flow);
  }
  end_flow(flow);
}

LAMINA_INLINE void transpose_square(Vec (&square)[lanes]) {
  LAMINA_UNROLL for (int left = lanes; left > 1; left /= 2) {
    Vec next[lanes];
    LAMINA_UNROLL for (int i = 0; i < lanes; ++i) {
      const Vec a = square[i / 2];
      const Vec b = square[i / 2 + lanes / 2];
      next[i] = i % 2 == 0 ? interleave_low(a, b) : interleave_high(a, b);
    }
    LAMINA_UNROLL for (int i = 0; i < lanes; ++i) square[i] = next[i];
  }
}

/// to(j, i) = from(i, j) for i below `rows` and j below `columns`.
inline void transpose_block(Target /*target*/, Index rows, Index columns, Rows<const Real> from, Rows<Real> to) {
  for (Index i = 0; i < rows; i += lanes) {
    const Index height = std::min<Index>(lanes, rows - i);
    for (Index j = 0; j < columns; j += lanes) {
      const Index width = std::min<Index>(lanes, columns - j);
      Vec square[lanes];
      const Real* source = from[i] + j;
      LAMINA_UNROLL for (int k = 0; k < lanes; ++k) {
        square[k] = load(source, first_lanes(width));
        if (k + 1 < height) source += from.stride;
      }
      transpose_square(square);
      LAMINA_UNROLL for (int k = 0; k < lanes; ++k) {
        if (k < width) store(to[j + k] + i, square[k], first_lanes(height));
      }
    }
  }
}

/// The sum of each column. Rows are taken in bands, which keeps reads close together and rounding errors small.
inline void sum_block(Target /*target*/, Index rows, Index columns, Rows<const Real> from, Sink<Real> sums) {
  constexpr Index band = 64;
  if (!sums.accumulate) zero_values(columns, sums.values);
  for (Index first = 0; first < rows; first += band) {
    const Index last = std::min(rows, first + band);
    for (Index j = 0; j < columns; j += lanes) {
      const Part part = first_lanes(columns - j);
      Vec even{};
      Vec odd{};
      Index i = first;
      for (; i + 1 < last; i += 2) {
        even += load(from[i] + j, part);
        odd += load(from[i + 1] + j, part);
      }
      if (i < last) even += load(from[i] + j, part);
      store(sums.values + j, load(sums.values + j, part) + (even + odd), part);
    }
  }
}
