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
      store(to + j, finished((load(from + j) - mean) * inverse, affine, 0, j, Whole{}));
    }
    store(to + whole, finished((last - mean) * inverse, affine, 0, whole, rest), rest);
  }
}

/// With z the standardised input and n columns, ∂z_i/∂x_j = inverse ([i = j] - (1 + z_i z_j) / n).
template <bool Curvature>
void layer_norm_delta_rows(Target /*target*/, std::bool_constant<Curvature> /*curvature*/,
                           const RowNormalisation<Real> norm, Range rows, const Real* x, const Real* dy, Real* dx,
                           Sink<Real> gain, Sink<Real> bias) {
  const Index columns = norm.columns;
  const Real each = 1 / static_cast<Real>(columns);
  for (const Sink<Real>& sink : {gain, bias}) {
    if (sink.values != nullptr && !sink.accumulate) zero_values(columns, sink.values);
  }
  for (Index row = rows.first; row < rows.last; ++row) {
    const Index start = row * columns;
    const Real mean = norm.statistics[2 * row];
    const Real inverse = norm.statistics[2 * row + 1];
    Vec moments[3] = {};  // of z, weighted by δ at z
    for (Index j = 0; j < columns; j += lanes) {
      const Part part = first_lanes(columns - j);
      const Vec z =
          lane_numbers() < static_cast<Int>(columns - j) ? (load(x + start + j, part) - mean) * inverse : Vec{};
      Vec delta = load(dy + start + j, part);
      if (bias.values != nullptr) store(bias.values + j, load(bias.values + j, part) + delta, part);
      if (gain.values != nullptr) {
        store(gain.values + j, multiply_add(delta, Curvature ? z * z : z, load(gain.values + j, part)), part);
      }
      const Vec factor = norm.gain != nullptr ? load(norm.gain + j, part) : splat(1);
      delta *= Curvature ? factor * factor : factor;
      store(dx + start + j, delta, part);
      moments[0] += delta;
      moments[1] += delta * z;
      moments[2] += delta * z * z;
    }
    LAMINA_UNROLL for (Vec& moment : moments) moment = sum_of_lanes(moment) * each;
    for (Index j = 0; j < columns; j += lanes) {
      const Part part = first_lanes(columns - j);
      const Vec z = (load(x + start + j, part) - mean) * inverse;
      const Vec delta = load(dx + start + j, part);
      if constexpr (Curvature) {
        const Vec shared = moments[0] + z * (2 * moments[1] + z * moments[2]);
        store(dx + start + j, inverse * inverse * rectified(delta + each * (shared - 2 * delta * (1 + z * z))), part);
      } else {
        store(dx + start + j, inverse * (delta - moments[0] - z * moments[1]), part);
      }
    }
  }
}
