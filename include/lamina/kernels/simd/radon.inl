// The leaves of radon.hpp.

/// A lane per angle. Each bin has a pair of `shares`, its own and the next bin's, so that a point updates one aligned
/// pair: pairs that overlapped would stall on each other's stores.
inline void project_lines(Target /*target*/, const Projection<Real> projection, Real* shares) {
  const Index bins = projection.bins;
  const Index middle = bins / 2;
  const Ints starts = lane_numbers() * static_cast<Int>(bins);
  for (Index first = 0; first < projection.angles; first += lanes) {
    const Part part = first_lanes(projection.angles - first);
    const Vec cosine = load(projection.cosines + first, part);
    const Vec sine = load(projection.sines + first, part);
    std::fill_n(shares, Index{2} * lanes * bins, Real{0});
    for (const WeightedPoint<Real> point : projection.points) {
      const Vec at =
          multiply_add(splat(point.x), cosine, multiply_add(splat(point.y), sine, splat(static_cast<Real>(middle))));
      const Ints bin = convert<Ints>(at);
      const Vec next = (at - convert<Vec>(bin)) * point.weight;
      const Vec own = point.weight - next;
      const Ints place = starts + bin;
      Int places[lanes];
      Real pairs[2 * lanes];
      std::memcpy(places, &place, sizeof place);
      store(pairs, interleave_low(own, next));
      store(pairs + lanes, lanes == 1 ? next : interleave_high(own, next));
      for (Index i = 0; i < lanes; ++i) {
        Real* pair = shares + Index{2} * places[i];
        pair[0] += pairs[2 * i];
        pair[1] += pairs[2 * i + 1];
      }
    }
    for (Index i = 0; i < std::min<Index>(lanes, projection.angles - first); ++i) {
      const Real* pairs = shares + 2 * i * bins;
      Real* line = projection.lines + (first + i) * bins;
      line[0] = pairs[0];
      for (Index bin = 1; bin < bins; ++bin) line[bin] = pairs[2 * bin] + pairs[2 * bin - 1];
    }
  }
}
