// The leaf of limits.hpp.

/// Twelve independent chains, which is enough to keep the multiply-add units of any current core full.
inline Real multiply_add_chains(Target /*target*/, Index rounds) {
  Vec chains[12];
  LAMINA_UNROLL for (int i = 0; i < 12; ++i) chains[i] = constant(i);
  const Vec factor = constant(1 / static_cast<double>(rounds));
  for (Index round = 0; round < rounds; ++round) {
    LAMINA_UNROLL for (Vec& chain : chains) chain = multiply_add(chain, factor, factor);
  }
  Vec sum{};
  LAMINA_UNROLL for (const Vec& chain : chains) sum += chain;
  return first_lane(sum);
}
