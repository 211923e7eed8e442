// The leaves of softmax.hpp.

/// Short rows, transposed so that each has a lane.
inline void softmax_short_rows(Range rows, Index columns, const Real* x, Real* y, Real scale, Real* log_sums) {
  Real values[2 * lanes * lanes];
  const Rows<Real> block{values, lanes};
  for (Index row = rows.first; row < rows.last; row += lanes) {
    const Index count = std::min<Index>(lanes, rows.last - row);
    const Part part = first_lanes(count);
    transpose_block(Target{}, count, columns, {x + row * columns, columns}, block);
    Vec largest = load(block[0], part);
    for (Index j = 1; j < columns; ++j) largest = maximum(largest, load(block[j], part));
    Vec sum{};
    for (Index j = 0; j < columns; ++j) {
      const Vec e = exponential(load(block[j], part) - largest);
      store(block[j], e);
      sum += e;
    }
    const Vec factor = scale / sum;
    for (Index j = 0; j < columns; ++j) store(block[j], load(block[j]) * factor);
    transpose_block(Target{}, columns, count, block, {y + row * columns, columns});
    if (log_sums != nullptr) store(log_sums + row, largest + logarithm(sum), part);
  }
}

/// One row of at least a vector. Returns ln Σ e^x.
inline Real softmax_long_row(Index columns, const Real* x, Real* y, Real scale) {
  Vec largest = load(x + columns - lanes);
  for (Index j = 0; j + lanes < columns; j += lanes) largest = maximum(largest, load(x + j));
  largest = largest_lane(largest);
  Vec sum{};
  for (Index j = 0; j < columns; j += lanes) {
    const Part part = first_lanes(columns - j);
    const Vec e = exponential(load(x + j, part) - largest);
    store(y + j, e, part);
    sum += lane_numbers() < static_cast<Int>(columns - j) ? e : Vec{};
  }
  sum = sum_of_lanes(sum);
  const Vec factor = scale / sum;
  for (Index j = 0; j < columns; j += lanes) {
    store(y + j, load(y + j, first_lanes(columns - j)) * factor, first_lanes(columns - j));
  }
  return first_lane(largest + logarithm(sum));
}

inline void softmax_rows(Target /*target*/, Range rows, Index columns, const Real* x, Real* y, Real scale,
                         Real* log_sums) {
  if (columns <= Index{2} * lanes) return softmax_short_rows(rows, columns, x, y, scale, log_sums);
  for (Index row = rows.first; row < rows.last; ++row) {
    const Real log_sum = softmax_long_row(columns, x + row * columns, y + row * columns, scale);
    if (log_sums != nullptr) log_sums[row] = log_sum;
  }
}

inline void softmax_delta_rows(Target /*target*/, Range rows, Index columns, const Real* y, const Real* dy, Real* dx) {
  for (Index start = rows.first * columns; start < rows.last * columns; start += columns) {
    const Index end = start + columns;
    Vec dot{};
    for (Index i = start; i < end; i += lanes) {
      dot = multiply_add(load(y + i, first_lanes(end - i)), load(dy + i, first_lanes(end - i)), dot);
    }
    dot = sum_of_lanes(dot);
    for (Index i = start; i < end; i += lanes) {
      const Part part = first_lanes(end - i);
      store(dx + i, load(y + i, part) * (load(dy + i, part) - dot), part);
    }
  }
}

inline void softmax_curvature_rows(Target /*target*/, Range rows, Index columns, const Real* y, const Real* dy,
                                   Real* dx) {
  for (Index start = rows.first * columns; start < rows.last * columns; start += columns) {
    const Index end = start + columns;
    Vec sum{};
    for (Index i = start; i < end; i += lanes) {
      const Vec p = load(y + i, first_lanes(end - i));
      sum = multiply_add(p * p, load(dy + i, first_lanes(end - i)), sum);
    }
    sum = sum_of_lanes(sum);
    for (Index i = start; i < end; i += lanes) {
      const Part part = first_lanes(end - i);
      const Vec p = load(y + i, part);
      store(dx + i, p * p * rectified(load(dy + i, part) * (1 - 2 * p) + sum), part);
    }
  }
}
