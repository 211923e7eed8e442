// The leaves of updates.hpp.

LAMINA_INLINE Vec decayed_gradient(const Descent<Real>& op, Index i, auto part) {
  return multiply_add(splat(op.decay), load(op.weights + i, part), load(op.gradient + i, part));
}

LAMINA_INLINE void descend(const Descent<Real>& op, Vec direction, Index i, auto part, Real shrink = 1) {
  store(op.weights + i, multiply_add(splat(-op.rate), direction, shrink * load(op.weights + i, part)), part);
}

/// Stores and returns a += gain (x - a).
LAMINA_INLINE Vec moving_average(Real* average, Real gain, Vec x, auto part) {
  const Vec old = load(average, part);
  const Vec result = multiply_add(splat(gain), x - old, old);
  store(average, result, part);
  return result;
}

/// Stores and returns v = momentum v + x.
LAMINA_INLINE Vec with_momentum(Real* velocity, Real momentum, Vec x, auto part) {
  const Vec result = multiply_add(splat(momentum), load(velocity, part), x);
  store(velocity, result, part);
  return result;
}

LAMINA_INLINE void step(Target /*target*/, const SgdUpdate<Real>& op, Index i, auto part) {
  Vec direction = decayed_gradient(op, i, part);
  if (op.velocity != nullptr) {
    const Vec velocity = with_momentum(op.velocity + i, op.momentum, direction, part);
    direction = op.nesterov ? multiply_add(splat(op.momentum), velocity, direction) : velocity;
  }
  descend(op, direction, i, part);
}

LAMINA_INLINE void step(Target /*target*/, const AdamUpdate<Real>& op, Index i, auto part) {
  const Vec g = decayed_gradient(op, i, part);
  const Vec mean = moving_average(op.mean + i, op.mean_gain, g, part);
  Vec square = moving_average(op.square + i, op.square_gain, g * g, part);
  if (op.largest_square != nullptr) {
    square = maximum(load(op.largest_square + i, part), square);
    store(op.largest_square + i, square, part);
  }
  descend(op, mean / multiply_add(splat(op.root_scale), square_root(square), splat(op.epsilon)), i, part, op.shrink);
}

LAMINA_INLINE void step(Target /*target*/, const RmsPropUpdate<Real>& op, Index i, auto part) {
  const Vec g = decayed_gradient(op, i, part);
  Vec square = moving_average(op.square + i, op.gain, g * g, part);
  if (op.mean != nullptr) {
    const Vec mean = moving_average(op.mean + i, op.gain, g, part);
    square = rectified(square - mean * mean);  // rounding can leave the variance of a steady gradient below zero
  }
  const Vec direction = g / (square_root(square) + op.epsilon);
  descend(op, op.velocity != nullptr ? with_momentum(op.velocity + i, op.momentum, direction, part) : direction, i,
          part);
}

LAMINA_INLINE void step(Target /*target*/, const DampedNewtonUpdate<Real>& op, Index i, auto part) {
  // Winograd's rounding can leave a sum of squares below zero.
  descend(op, decayed_gradient(op, i, part) / (op.damping + rectified(load(op.curvature + i, part))), i, part);
}
