// Each activation's value y = f(x), and its link in the chain rule, δ f'(x).

LAMINA_INLINE Vec value(Target /*target*/, Relu /*f*/, Vec x) { return rectified(x); }
LAMINA_INLINE Vec chain(Target /*target*/, Relu /*f*/, Vec y, Vec delta) { return gated(delta, y); }

LAMINA_INLINE Vec value(Target /*target*/, Sigmoid /*f*/, Vec x) { return logistic(x); }
LAMINA_INLINE Vec chain(Target /*target*/, Sigmoid /*f*/, Vec y, Vec delta) { return delta * y * (1 - y); }

LAMINA_INLINE Vec value(Target /*target*/, Tanh /*f*/, Vec x) { return hyperbolic_tangent(x); }
LAMINA_INLINE Vec chain(Target /*target*/, Tanh /*f*/, Vec y, Vec delta) { return delta * (1 - y * y); }

LAMINA_INLINE Vec value(Target /*target*/, LeakyRelu f, Vec x) { return x > 0 ? x : x * constant(f.slope); }
LAMINA_INLINE Vec chain(Target /*target*/, LeakyRelu f, Vec x, Vec delta) {
  return x > 0 ? delta : delta * constant(f.slope);
}

LAMINA_INLINE Vec value(Target /*target*/, Elu f, Vec x) {
  return x > 0 ? x : constant(f.alpha) * exponential_minus_one(x);
}
LAMINA_INLINE Vec chain(Target /*target*/, Elu f, Vec x, Vec delta) {
  return x > 0 ? delta : delta * constant(f.alpha) * exponential(x);
}

LAMINA_INLINE Vec value(Target /*target*/, Silu /*f*/, Vec x) { return x * logistic(x); }
LAMINA_INLINE Vec chain(Target /*target*/, Silu /*f*/, Vec x, Vec delta) {
  const Vec s = logistic(x);
  return delta * s * (1 + x * (1 - s));
}

// (1 + tanh u) / 2 is the logistic function of 2u, which here is x (gelu_linear + gelu_cubic x²).
inline constexpr Real gelu_linear = static_cast<Real>(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
inline constexpr Real gelu_cubic = gelu_linear * static_cast<Real>(0.044715);

LAMINA_INLINE Vec value(Target /*target*/, Gelu f, Vec x) {
  if (f.approximate == Gelu::Approximation::none) return x * gaussian(x).below;
  return x * logistic(x * (gelu_linear + gelu_cubic * x * x));
}
LAMINA_INLINE Vec chain(Target /*target*/, Gelu f, Vec x, Vec delta) {
  if (f.approximate == Gelu::Approximation::none) {
    const Gaussian at = gaussian(x);
    return delta * multiply_add(x, at.density, at.below);
  }
  const Vec s = logistic(x * (gelu_linear + gelu_cubic * x * x));
  return delta * (s + s * (1 - s) * x * (gelu_linear + 3 * gelu_cubic * x * x));
}

LAMINA_INLINE void step(Target /*target*/, const RandomSlope<Real>& op, Index i, auto part) {
  const Vec slope = op.spread == 0 ? splat(op.lower) : op.lower + op.spread * uniform(op.key, i);
  const Vec from = load_flowing(op.from + i, part);
  store_flowing(op.to + i, load_flowing(op.x + i, part) > 0 ? from : from * slope, part);
}
