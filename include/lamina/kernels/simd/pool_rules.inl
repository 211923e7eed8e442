// The leaves of pool_rules.hpp.

LAMINA_INLINE Vec through_slope(Vec delta, Vec slope, bool squared) {
  return delta * (squared ? slope * slope : slope);
}

/// x^p for x >= 0, and 0 at x = 0 whatever p is.
LAMINA_INLINE Vec raised(Vec x, Real p) {
  if (p == 2) return x * x;
  if (p == 1) return x;
  if (p == 3) return x * x * x;
  if (p == 4) return (x * x) * (x * x);
  if (2 * p == 1) return square_root(x);
  if (4 * p == 1) return square_root(square_root(x));
  return x == 0 ? x : exponential(p * logarithm(x));
}

struct WindowPeak {
  Vec value;

  LAMINA_INLINE void add(Vec x, Int /*point*/) { value = maximum(magnitude(x), value); }
};
struct WindowPowers {
  Vec unit;
  Real p;
  Vec sum;

  LAMINA_INLINE void add(Vec x, Int /*point*/) { sum += raised(magnitude(x) / unit, p); }
};
/// Inputs are measured against the window's largest, so that no power overflows and not all of them vanish.
LAMINA_INLINE Vec pool_window(Target /*target*/, const LpRule<Real>& rule, const PoolWindow& window,
                              const Site& /*output*/) {
  const Vec peak = fold(window, WindowPeak{}).value;
  const Vec sum = fold(window, WindowPowers{peak > 0 ? peak : splat(1), rule.p, Vec{}}).sum;
  return peak > std::numeric_limits<Real>::max() ? peak : peak * raised(sum * (rule.scale * window.weight), 1 / rule.p);
}
LAMINA_INLINE Vec pool_share(Target /*target*/, const LpRule<Real>& rule, Vec delta, Real weight, const Site& input,
                             Index output) {
  const Vec x = load(rule.x + input.offset, input.part);
  const Vec y = load(rule.y + output, input.part);
  const Vec slope = y > 0 ? raised(magnitude(x) / y, rule.p - 1) * (rule.scale * weight) : Vec{};
  return through_slope(delta, with_sign_of(slope, x), rule.squared);
}

LAMINA_INLINE Vec pool_window(Target target, const MixedRule<Real>& rule, const PoolWindow& window,
                              const Site& output) {
  const Vec lambda = load(rule.lambda + output.channel, output.part);
  return lambda * pool_window(target, MaxRule<Real>{rule.winners}, window, output) +
         (1 - lambda) * pool_window(target, MeanRule{}, window, output);
}
LAMINA_INLINE Vec pool_share(Target target, const MixedRule<Real>& rule, Vec delta, Real weight, const Site& input,
                             Index output) {
  const Vec lambda = load(rule.lambda + input.channel, input.part);
  const Vec from_max = pool_share(target, MaxRule<Real>{rule.winners}, lambda, weight, input, output);
  return through_slope(delta, from_max + (1 - lambda) * weight, rule.squared);
}

/// Of the positive inputs.
struct WindowMoments {
  Vec sum;
  Vec squares;

  LAMINA_INLINE void add(Vec x, Int /*point*/) {
    x = rectified(x);
    sum += x;
    squares = multiply_add(x, x, squares);
  }
};
/// Lays the positive inputs end to end, and keeps the last that starts at or before the mark.
struct WindowDraw {
  Vec mark;
  Vec value;
  Ints winner;

  LAMINA_INLINE void add(Vec x, Int point) {
    const Vec offered = mark >= 0 ? x : Vec{};
    value = offered > 0 ? x : value;
    winner = offered > 0 ? point + Ints{} : winner;
    mark -= rectified(x);
  }
};
LAMINA_INLINE Vec pool_window(Target /*target*/, const DrawRule<Real>& rule, const PoolWindow& window,
                              const Site& output) {
  const Vec sum = fold(window, WindowMoments{}).sum;
  // Where nothing is drawn the sum stands: it is 0, or NaN.
  const WindowDraw draw = fold(window, WindowDraw{uniform(rule.key, output.offset) * sum, sum, Ints{} - 1});
  if (rule.winners != nullptr) store(rule.winners + output.offset, reinterpret<Vec>(draw.winner), output.part);
  return draw.value;
}

LAMINA_INLINE Vec pool_window(Target /*target*/, const ExpectedDrawRule<Real>& rule, const PoolWindow& window,
                              const Site& output) {
  const WindowMoments moments = fold(window, WindowMoments{});
  const Vec inverse = moments.sum == 0 ? Vec{} : 1 / moments.sum;
  if (rule.inverse_sums != nullptr) store(rule.inverse_sums + output.offset, inverse, output.part);
  return moments.squares * inverse;
}
LAMINA_INLINE Vec pool_share(Target /*target*/, const ExpectedDrawRule<Real>& rule, Vec delta, Real /*weight*/,
                             const Site& input, Index output) {
  const Vec x = load(rule.x + input.offset, input.part);
  const Vec slope = (2 * x - load(rule.y + output, input.part)) * load(rule.inverse_sums + output, input.part);
  return gated(through_slope(delta, slope, rule.squared), x);
}
