// The leaves of prelu.hpp.

LAMINA_INLINE void step(Target /*target*/, const SlopedOutput<Real>& op, Index i, Index column, auto part) {
  const Vec x = load_flowing(op.x + i, part);
  store_flowing(op.y + i, x > 0 ? x : x * load(op.slopes + column, part), part);
}

LAMINA_INLINE void step(Target /*target*/, const SlopedDelta<Real>& op, Index i, Index column, auto part) {
  const Vec x = load_flowing(op.x + i, part);
  const Vec delta = load_flowing(op.dy + i, part);
  const Vec slope = load(op.slopes + column, part);
  const Vec below = minimum(Vec{}, x);
  store_flowing(op.dx + i, x > 0 ? delta : delta * (op.squared ? slope * slope : slope), part);
  store(op.sums + column, multiply_add(delta, op.squared ? below * below : below, load(op.sums + column, part)), part);
}
