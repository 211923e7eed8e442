// The leaves of batch_norm.hpp. `count` values are read as lines of `width`, of which the last may be short.

/// Writes two lines of sums. Lines are taken in bands, which keeps reads close together and rounding errors small.
inline void sum_about_centre(Target /*target*/, Index count, Index width, const Real* x, const Real* weights,
                             const Real* centre, bool squared, Real* sums) {
  zero_values(2 * width, sums);
  const Index band = width * std::clamp<Index>(1024 / width, 4, 16);
  for (Index first = 0; first < count;) {
    const Index columns = std::min(width, count - first);
    const Index last = columns < width ? count : first + std::min(band, (count - first) / width * width);
    for (Index j = 0; j < columns; j += lanes) {
      const Part part = first_lanes(columns - j);
      const Vec middle = load(centre + j, part);
      Vec plain{};
      Vec weighted{};
      for (Index i = first + j; i < last; i += width) {
        prefetch(x + i, 4096);
        if (weights != nullptr) prefetch(weights + i, 4096);
        const Vec deviation = load(x + i, part) - middle;
        const Vec weight = weights == nullptr ? deviation : load(weights + i, part);
        plain += weight;
        weighted = multiply_add(squared ? weight * deviation : weight, deviation, weighted);
      }
      store(sums + j, load(sums + j, part) + plain, part);
      store(sums + width + j, load(sums + width + j, part) + weighted, part);
    }
    first = last;
  }
}

/// Column j of the line that starts at `first`.
LAMINA_INLINE void map_vector(const ColumnMap<Real>& map, const ColumnOperands<Real>& op, Index first, Index j,
                              auto part) {
  const Vec input = load_flowing(op.x + first + j, part);
  Vec result =
      multiply_add(input - load(map.centre + j, part), load(map.slope + j, part), load(map.intercept + j, part));
  if (op.other != nullptr)
    result = multiply_add(load_flowing(op.other + first + j, part), load(map.weight + j, part), result);
  if (!op.streams) prefetch(op.out + first + j, 4096);
  store_flowing(op.out + first + j, op.rectify ? rectified(result) : op.gate ? gated(result, input) : result, part);
}

inline void map_columns(Target /*target*/, Range values, Index width, const ColumnMap<Real> map,
                        const ColumnOperands<Real> op) {
  const Flow flow = start_flow(op.streams);
  for (Index first = values.first; first < values.last; first += width) {
    const Index columns = std::min(width, values.last - first);
    Index j = 0;
    for (; j + lanes <= columns; j += lanes) map_vector(map, op, first, j, flow);
    if (j < columns) map_vector(map, op, first, j, first_lanes(columns - j));
  }
  end_flow(flow);
}

LAMINA_INLINE Vec inverse_deviation(const Normalisation<Real>& norm, Index channel, Part part) {
  return 1 / square_root(load(norm.variance + channel, part) + norm.epsilon);
}
LAMINA_INLINE Vec times_gain(Vec x, const Normalisation<Real>& norm, Index channel, Part part) {
  return norm.gain == nullptr ? x : x * load(norm.gain + channel, part);
}
LAMINA_INLINE Vec bias_of(const Normalisation<Real>& norm, Index channel, Part part) {
  return norm.bias == nullptr ? Vec{} : load(norm.bias + channel, part);
}

inline void output_map(Target /*target*/, Index channels, const Normalisation<Real>& norm, ColumnMap<Real> map) {
  for (Index c = 0; c < channels; c += lanes) {
    const Part part = first_lanes(channels - c);
    store(map.centre + c, load(norm.mean + c, part), part);
    store(map.slope + c, times_gain(inverse_deviation(norm, c, part), norm, c, part), part);
    store(map.intercept + c, bias_of(norm, c, part), part);
    store(map.weight + c, splat(1), part);
  }
}

inline void scale_and_shift(Target /*target*/, Index channels, const Normalisation<Real>& norm, Real* scale,
                            Real* shift) {
  for (Index c = 0; c < channels; c += lanes) {
    const Part part = first_lanes(channels - c);
    const Vec slope = times_gain(inverse_deviation(norm, c, part), norm, c, part);
    store(scale + c, slope, part);
    store(shift + c, bias_of(norm, c, part) - load(norm.mean + c, part) * slope, part);
  }
}

LAMINA_INLINE void put(Sink<Real> sink, Index at, Vec value, Part part) {
  if (sink.values != nullptr)
    store(sink.values + at, sink.accumulate ? load(sink.values + at, part) + value : value, part);
}

/// From Σ δ and Σ δ (x - mean): the gradients, and the map to the input δ. `coupling` is one over the rows that the
/// statistics came from, or zero.
inline void delta_map(Target /*target*/, Index channels, const Normalisation<Real>& norm, Rows<const Real> sums,
                      Real coupling, bool curvature, Sink<Real> gain, Sink<Real> bias, ColumnMap<Real> map) {
  for (Index c = 0; c < channels; c += lanes) {
    const Part part = first_lanes(channels - c);
    const Vec inverse = inverse_deviation(norm, c, part);
    const Vec weight = times_gain(inverse, norm, c, part);
    const Vec along_bias = load(sums[0] + c, part);
    const Vec along_gain = load(sums[1] + c, part) * (curvature ? inverse * inverse : inverse);
    put(bias, c, along_bias, part);
    put(gain, c, along_gain, part);
    store(map.slope + c, -coupling * weight * inverse * along_gain, part);
    store(map.intercept + c, -coupling * weight * along_bias, part);
    store(map.weight + c, curvature ? weight * weight : weight, part);
  }
}
