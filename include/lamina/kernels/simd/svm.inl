// The leaves of svm.hpp.

inline void radial_basis_of(Target /*target*/, Index count, Real* values, Real shift, Real gamma) {
  for (Index i = 0; i < count; i += lanes) {
    const Part part = first_lanes(count - i);
    store(values + i, exponential(-gamma * rectified(load(values + i, part) + shift)), part);
  }
}

/// The largest of the values that it is shown, a vector at a time, and the first position that holds it.
class Leader {
 public:
  LAMINA_INLINE Leader() : best_(splat(std::numeric_limits<Real>::lowest())), next_(lane_numbers()) {}

  LAMINA_INLINE void see(Vec values) {
    where_ = values > best_ ? next_ : where_;
    best_ = maximum(values, best_);
    next_ += lanes;
  }
  LAMINA_INLINE Real value() const { return first_lane(largest_lane(best_)); }
  LAMINA_INLINE Index position() const {
    const Ints tied = best_ == largest_lane(best_) ? where_ : next_;
    Int positions[lanes];
    std::memcpy(positions, &tied, sizeof tied);
    Int first = positions[0];
    LAMINA_UNROLL for (const Int other : positions) first = other < first ? other : first;
    return first;
  }

 private:
  Vec best_;
  Ints where_{};
  Ints next_;
};

inline Violation<Real> move_slopes(Target /*target*/, DualState<Real> state, Real step, const Real* a, const Real* b) {
  Leader riser;
  Vec lowest = splat(DualState<Real>::barred);
  for (Index i = 0; i < state.count; i += lanes) {
    const Vec slope = multiply_add(splat(step), load(b + i) - load(a + i), load(state.slopes + i));
    store(state.slopes + i, slope);
    riser.see(slope - load(state.no_rise + i));
    lowest = minimum(slope + load(state.no_fall + i), lowest);
  }
  return {riser.position(), riser.value(), -first_lane(largest_lane(-lowest))};
}

inline Index find_partner(Target /*target*/, DualState<Real> state, Index riser, const Real* row,
                          const Real* diagonal) {
  const Vec highest = splat(state.slopes[riser]);
  const Vec own = splat(diagonal[riser]);
  Leader partner;
  for (Index i = 0; i < state.count; i += lanes) {
    const Vec gap = rectified(highest - load(state.slopes + i) - load(state.no_fall + i));
    const Vec curvature = multiply_add(constant(-2), load(row + i), own + load(diagonal + i));
    partner.see(gap * gap / maximum(curvature, constant(1e-12)));
  }
  return partner.position();
}

inline Real weighted_sum_of(Target /*target*/, Index count, const Real* w, const Real* x, const Real* next) {
  Vec sum{};
  Vec other{};
  for (Index i = 0; i < count; i += lanes) {
    prefetch(next + i);
    const Vec updated = multiply_add(load(w + i), load(x + i, first_lanes(count - i)), other);
    other = sum;  // two sums take turns, which hides the latency
    sum = updated;
  }
  return first_lane(sum_of_lanes(sum + other));
}

inline void add_multiple_of(Target /*target*/, Index count, Real* w, Real factor, const Real* x) {
  for (Index i = 0; i < count; i += lanes) {
    store(w + i, multiply_add(splat(factor), load(x + i, first_lanes(count - i)), load(w + i)));
  }
}
