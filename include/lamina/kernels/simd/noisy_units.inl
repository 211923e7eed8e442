// The leaves of noisy_units.hpp.

/// The root of a variance, kept above zero so that it has a derivative.
LAMINA_INLINE Vec noise_deviation(Vec variance) { return square_root(variance + constant(1e-16)); }

struct ActivatedUnit {
  Vec value;
  Vec slope;
};
LAMINA_INLINE ActivatedUnit activated_by(auto formula, Vec x) {
  const Vec y = value(Target{}, formula, x);
  return {y, chain(Target{}, formula, chains_output<decltype(formula)> ? y : x, splat(1))};
}
LAMINA_INLINE ActivatedUnit activated_unit(UnitActivation activation, Vec x) {
  if (activation == UnitActivation::relu) return activated_by(Relu{}, x);
  if (activation == UnitActivation::sigmoid) return activated_by(Sigmoid{}, x);
  if (activation == UnitActivation::tanh) return activated_by(Tanh{}, x);
  return {x, splat(1)};
}

LAMINA_INLINE void step(Target /*target*/, const ScaledProduct<Real>& op, Index i, auto part) {
  Vec result = op.scale * load(op.a + i, part);
  if (op.b != nullptr) result *= load(op.b + i, part);
  if (op.addend != nullptr) result += load(op.addend + i, part);
  store(op.to + i, result, part);
}

LAMINA_INLINE void step(Target /*target*/, const AddGaussianNoise<Real>& op, Index i, auto part) {
  const Vec noise = standard_normal(op.key, i);
  const Vec deviation = noise_deviation(op.scale * load(op.squares + i, part));
  store(op.y + i, multiply_add(deviation, noise, load(op.y + i, part)), part);
  store(op.squares + i, op.scale / 2 * noise / deviation, part);
}

LAMINA_INLINE void step(Target /*target*/, const StandoutUnits<Real>& op, Index i, auto part) {
  const ActivatedUnit unit = activated_unit(op.activation, load(op.biased + i, part));
  Vec kept = logistic(op.alpha * load(op.sums + i, part) + op.beta);
  if (op.draws) kept = uniform(op.key, i) < kept ? splat(1) : Vec{};
  store(op.y + i, kept * unit.value, part);
  store(op.biased + i, kept * unit.slope, part);
  store(op.sums + i, kept * (unit.slope + op.alpha * (1 - kept) * unit.value), part);
}

LAMINA_INLINE void step(Target /*target*/, const ActivateUnits<Real>& op, Index i, auto part) {
  const ActivatedUnit unit = activated_unit(op.activation, load(op.sums + i, part));
  store(op.y + i, unit.value, part);
  store(op.sums + i, unit.slope, part);
}

LAMINA_INLINE void step(Target /*target*/, const ExpectedUnits<Real>& op, Index i, auto part) {
  const Real scale = op.kept * (1 - op.kept);
  const Vec mean = op.kept * load(op.sums + i, part);
  const Vec variance = scale * load(op.squares + i, part);
  if (op.activation == UnitActivation::relu) {
    const Vec deviation = noise_deviation(variance);
    const Gaussian at = gaussian(mean / deviation);
    store(op.y + i, multiply_add(mean, at.below, deviation * at.density), part);
    store(op.sums + i, op.kept * at.below, part);
    store(op.squares + i, scale / 2 * at.density / deviation, part);
    return;
  }
  const double eighths = op.activation == UnitActivation::sigmoid ? 1 : op.activation == UnitActivation::tanh ? 4 : 0;
  const Vec spread = constant(eighths * std::numbers::pi / 8);
  const Vec shrink = 1 / square_root(1 + spread * variance);
  const ActivatedUnit unit = activated_unit(op.activation, shrink * mean);
  store(op.y + i, unit.value, part);
  store(op.sums + i, op.kept * shrink * unit.slope, part);
  store(op.squares + i, -scale / 2 * spread * shrink * shrink * shrink * mean * unit.slope, part);
}
