// The leaves of search.hpp.

inline Index list_at_most(Target /*target*/, Index count, const Real* values, Real bound, int* positions) {
  constexpr Index run = Index{4} * lanes;  // most runs hold no such value, and are passed over whole
  Index found = 0;
  for (Index first = 0; first < count; first += run) {
    const Index last = std::min(count, first + run);
    if (last - first == run) {
      Vec least = load(values + first);
      LAMINA_UNROLL for (Index j = lanes; j < run; j += lanes) least = minimum(load(values + first + j), least);
      if (-first_lane(largest_lane(-least)) > bound) continue;
    }
    for (Index i = first; i < last; ++i) {
      positions[found] = static_cast<int>(i);
      found += values[i] <= bound;
    }
  }
  return found;
}

inline Real measure_bundle(Target /*target*/, Index features, const Real* bundle, const Real* query, Real* distances) {
  Vec least = splat(std::numeric_limits<Real>::max());
  for (Index j = 0; j < bundle_size; j += lanes) {
    Vec sum{};
    for (Index k = 0; k < features; ++k) {
      const Vec difference = load(bundle + k * bundle_size + j) - splat(query[k]);
      sum = multiply_add(difference, difference, sum);
    }
    store(distances + j, sum);
    least = minimum(sum, least);
  }
  return -first_lane(largest_lane(-least));
}
