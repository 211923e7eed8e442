// The leaves of objectives.hpp.

LAMINA_INLINE Vec clamped(Vec x, Real limit) { return minimum(splat(limit), maximum(splat(-limit), x)); }

LAMINA_INLINE Vec term(Target /*target*/, const SquareTerm<Real>& op, Index i, auto part) {
  const Vec x = op.scale * load(op.x + i, part);
  return x * x;
}

LAMINA_INLINE Vec term(Target /*target*/, const HuberTerm<Real>& op, Index i, auto part) {
  const Vec error = load(op.y + i, part) - load(op.t + i, part);
  const Vec slope = clamped(error, op.threshold);
  store(op.delta + i, op.scale * slope, part);
  return slope * (error - slope / 2);
}

LAMINA_INLINE Vec term(Target /*target*/, const LogisticTerm<Real>& op, Index i, auto part) {
  const Vec y = load(op.y + i, part);
  const Vec positive = load(op.positive + i, part);
  const Vec negative = load(op.negative + i, part);
  const Vec e = exponential(-magnitude(y));
  const Vec sum = 1 + e;
  store(op.delta + i, op.scale * (y > 0 ? negative - positive * e : negative * e - positive) / sum, part);
  const Vec tail = logarithm(sum) + (e - (sum - 1)) / sum;  // ln(1 + e), with what the sum rounded away
  return (positive + negative) * tail + positive * rectified(-y) + negative * rectified(y);
}

LAMINA_INLINE Vec term(Target /*target*/, const PowerTerm<Real>& op, Index i, auto part) {
  const Vec w = load(op.w + i, part);
  Vec value = multiply_add(w, w, splat(op.smoothing));
  Vec slope = 2 * w;
  if (op.p == 1 && op.smoothing == 0) {
    value = magnitude(w);
    slope = w == 0 ? Vec{} : with_sign_of(splat(1), w);
  } else if (op.p != 2) {
    const Vec base = value;
    value = power(base, splat(op.p / 2));
    slope = base > 0 ? op.p * value * (w / base) : base;
  }
  store(op.gradient + i, multiply_add(splat(op.scale), slope, load(op.gradient + i, part)), part);
  return value;
}

LAMINA_INLINE void step(Target /*target*/, const Confine<Real>& op, Index i, auto part) {
  store(op.x + i, clamped(op.scale * load(op.x + i, part), op.limit), part);
}

/// Short runs are summed in the lanes and then in double, which keeps rounding errors small.
template <class Term>
double sum_range(Target target, const Term operation, Range range) {
  double total = 0;
  for (Index i = range.first; i < range.last;) {
    const Index last = std::min(range.last, i + Index{32} * lanes);
    Vec sum{};
    for (; i + lanes <= last; i += lanes) sum += term(target, operation, i, Whole{});
    if (i < last) {
      const Vec rest = term(target, operation, i, first_lanes(last - i));
      sum += lane_numbers() < static_cast<Int>(last - i) ? rest : Vec{};
      i = last;
    }
    total += double{first_lane(sum_of_lanes(sum))};
  }
  return total;
}

/// How much the classes from `first` on count in one row.
LAMINA_INLINE Vec class_shares(const SoftTargets<Real>& targets, Index row, Index classes, Index first, Part part) {
  const Vec t = targets.labels == nullptr ? load(targets.probabilities + row * classes + first, part)
                : lane_numbers() == static_cast<Int>(targets.labels[row] - first) ? splat(1)
                                                                                  : Vec{};
  return load(targets.weights + first, part) *
         ((1 - targets.smoothing) * t + targets.smoothing / static_cast<Real>(classes));
}

template <std::same_as<Real> T>
void cross_entropy_rows(Target /*target*/, Range rows, Index classes, const SoftTargets<T> targets, T scale,
                        bool curvature, const T* logits, T* delta, T* losses) {
  for (Index row = rows.first; row < rows.last; ++row) {
    Vec total{};
    Vec loss{};
    for (Index c = 0; c < classes; c += lanes) {
      const Part part = first_lanes(classes - c);
      const Vec shares = class_shares(targets, row, classes, c, part);
      total += shares;
      loss += shares * (losses[row] - load(logits + row * classes + c, part));
    }
    total = sum_of_lanes(total);
    losses[row] = first_lane(sum_of_lanes(loss));
    for (Index c = 0; c < classes; c += lanes) {
      const Part part = first_lanes(classes - c);
      const Vec p = load(delta + row * classes + c, part);
      const Vec result = curvature ? total * p * (1 - p) : total * p - class_shares(targets, row, classes, c, part);
      store(delta + row * classes + c, scale * result, part);
    }
  }
}
