// The leaves of spatial_dropout.hpp.

inline void draw_channel_factors(Target /*target*/, const Drop<Real>& drop, Index first, Index count, Real* factors) {
  for (Index i = 0; i < count; i += lanes) store(factors + i, drop_factor(drop, first + i), first_lanes(count - i));
}

LAMINA_INLINE void step(Target /*target*/, const ScaleColumns<Real>& op, Index i, Index column, auto part) {
  const Vec scaled = load_flowing(op.x + i, part) * load(op.factors + column, part);
  store_flowing(op.y + i, op.gate != nullptr ? gated(scaled, load_flowing(op.gate + i, part)) : scaled, part);
}
