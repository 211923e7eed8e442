// The leaves of pointwise.hpp.

template <class Formula>
LAMINA_INLINE void step(Target target, const Activate<Real, Formula>& op, Index i, auto part) {
  store_flowing(op.y + i, value(target, op.formula, load_flowing(op.x + i, part)), part);
}

template <class Formula>
LAMINA_INLINE void step(Target target, const ActivationDelta<Real, Formula>& op, Index i, auto part) {
  store_flowing(op.dx + i, chain(target, op.formula, load_flowing(op.at + i, part), load_flowing(op.dy + i, part)),
                part);
}

LAMINA_INLINE Vec drop_factor(const Drop<Real>& op, Index i) {
  return uniform(op.key, i) >= op.rate ? splat(1 / (1 - op.rate)) : Vec{};
}

LAMINA_INLINE void step(Target /*target*/, const Drop<Real>& op, Index i, auto part) {
  Vec kept = load_flowing(op.x + i, part) * drop_factor(op, i);
  if (op.gate != nullptr) kept = gated(kept, load_flowing(op.gate + i, part));
  store_flowing(op.y + i, kept, part);
}

template <class Operation>
void each_vector(Target target, const Operation operation, Range range, bool streams = false) {
  const Flow flow = start_flow(streams);
  Index i = range.first;
  for (; i + lanes <= range.last; i += lanes) step(target, operation, i, flow);
  if (i < range.last) step(target, operation, i, first_lanes(range.last - i));
  end_flow(flow);
}

/// Works on the bits, so that -ffast-math cannot assume the answer.
inline bool finite_block(Target /*target*/, Index count, const Real* values, Real limit) {
  const Int most = std::bit_cast<Int>(limit);
  Ints room{};  // its sign is set once a magnitude has been larger
  Index i = 0;
  for (; i + Index{4} * lanes <= count; i += Index{4} * lanes) {
    Ints four{};
    LAMINA_UNROLL for (int k = 0; k < 4; ++k) four |= most - reinterpret<Ints>(magnitude(load(values + i + k * lanes)));
    room |= four;
  }
  for (; i < count; i += lanes) room |= most - reinterpret<Ints>(magnitude(load(values + i, first_lanes(count - i))));
  return first_lane(largest_lane(room < 0 ? splat(1) : Vec{})) == 0;
}
