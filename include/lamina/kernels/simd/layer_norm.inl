// The leaves of layer_norm.hpp.

inline void layer_norm_rows(Target /*target*/, const RowNormalisation<Real> norm, Range rows, const Real* x, Real* y) {
  const Index columns = norm.columns;
  const Index whole = (columns - 1) / lanes * lanes;
  const Part rest = first_lanes(columns - whole);
  const Real each = 1 / static_cast<Real>(columns);
  for (Index row = rows.first; row < rows.last; ++row) {
    const Real* from = x + row * columns;
    const Vec last = load(from + whole, rest);
    Vec sum = last;
    for (Index j = 0; j < whole; j += lanes) sum += load(from + j);
    const Vec rough = sum_of_lanes(sum) * each;
    // Deviations from the rough mean: a large offset cancels nothing, and their sum corrects its rounding.
    sum = lane_numbers() < static_cast<Int>(columns - whole) ? last - rough : Vec{};
    Vec squares = sum * sum;
    for (Index j = 0; j < whole; j += lanes) {
      const Vec deviation = load(from + j) - rough;
      sum += deviation;
      squares = multiply_add(deviation, deviation, squares);
    }
    const Vec offset = sum_of_lanes(sum) * each;
    const Vec mean = rough + offset;
    const Vec inverse = 1 / square_root(rectified(sum_of_lanes(squares) * each - offset * offset) + norm.epsilon);
    norm.statistics[2 * row] = first_lane(mean);
    norm.statistics[2 * row + 1] = first_lane(inverse);

    const Epilogue<Real> affine{.scale = norm.gain, .bias = norm.bias};
    Real* to = y + row * columns;
    for (Index j = 0; j < whole; j += lanes) {
      prefetch(from + j, columns * Index{sizeof(Real)});
      store(to + j, finished((load(from + j) - mean) * inverse, affine, 0, j, Whole{}));
    }
    store(to + whole, finished((last - mean) * inverse, affine, 0, whole, rest), rest);
  }
}

/// One row of a backward pass. With z the standardised input and n columns,
/// ∂z_i/∂x_j = inverse ([i = j] - (1 + z_i z_j) / n).
struct NormRow {
  const Real* x;
  const Real* dy;
  const Real* gain;
  Real mean;
  Real inverse;
  Vec moments[3];  ///< of z, weighted by δ at z
};

template <bool Curvature>
LAMINA_INLINE Vec delta_at_standard(const NormRow& row, Index j, auto part) {
  if (row.gain == nullptr) return load(row.dy + j, part);
  const Vec gain = load(row.gain + j, part);
  return load(row.dy + j, part) * (Curvature ? gain * gain : gain);
}

template <bool Curvature>
LAMINA_INLINE void add_norm_sums(NormRow& row, Real* gain, Real* bias, Index j, auto part) {
  const Vec z = (load(row.x + j, part) - row.mean) * row.inverse;
  const Vec dy = load(row.dy + j, part);
  const Vec delta = delta_at_standard<Curvature>(row, j, part);
  row.moments[0] += delta;
  row.moments[1] += delta * z;
  if constexpr (Curvature) row.moments[2] += delta * z * z;
  if (bias != nullptr) store(bias + j, load(bias + j, part) + dy, part);
  if (gain != nullptr) store(gain + j, multiply_add(dy, Curvature ? z * z : z, load(gain + j, part)), part);
}

template <bool Curvature>
LAMINA_INLINE Vec norm_input_delta(const NormRow& row, Real each, Index j, auto part) {
  const Vec z = (load(row.x + j, part) - row.mean) * row.inverse;
  const Vec delta = delta_at_standard<Curvature>(row, j, part);
  if constexpr (!Curvature) return row.inverse * (delta - row.moments[0] - z * row.moments[1]);
  const Vec shared = row.moments[0] + z * (2 * row.moments[1] + z * row.moments[2]);
  return row.inverse * row.inverse * rectified(delta + each * (shared - 2 * delta * (1 + z * z)));
}

template <bool Curvature>
void layer_norm_delta_rows(Target /*target*/, std::bool_constant<Curvature> /*curvature*/,
                           const RowNormalisation<Real> norm, Range rows, const Real* x, const Real* dy, Real* dx,
                           Sink<Real> gain, Sink<Real> bias) {
  const Index columns = norm.columns;
  const Index whole = (columns - 1) / lanes * lanes;
  const Part rest = first_lanes(columns - whole);
  const Real each = 1 / static_cast<Real>(columns);
  for (const Sink<Real>& sink : {gain, bias}) {
    if (sink.values != nullptr && !sink.accumulate) zero_values(columns, sink.values);
  }
  for (Index i = rows.first; i < rows.last; ++i) {
    NormRow row{x + i * columns, dy + i * columns, norm.gain, norm.statistics[2 * i], norm.statistics[2 * i + 1], {}};
    Real* to = dx + i * columns;
    for (Index j = 0; j < whole; j += lanes) add_norm_sums<Curvature>(row, gain.values, bias.values, j, Whole{});
    add_norm_sums<Curvature>(row, gain.values, bias.values, whole, rest);
    LAMINA_UNROLL for (Vec& moment : row.moments) moment = sum_of_lanes(moment) * each;
    for (Index j = 0; j < whole; j += lanes) {
      prefetch(row.x + j, columns * Index{sizeof(Real)});  // the next row, while this one is in cache
      prefetch(row.dy + j, columns * Index{sizeof(Real)});
      store(to + j, norm_input_delta<Curvature>(row, each, j, Whole{}));
    }
    store(to + whole, norm_input_delta<Curvature>(row, each, whole, rest), rest);
  }
}
