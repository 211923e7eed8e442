// Loads and stores for loops that are bound by memory.

/// Whole vectors of a long run. Other loads and stores take it for Whole.
struct Flow : Whole {
  std::uintptr_t misfit;  // an address with none of these bits is stored past the caches
  Index ahead;            // in bytes
};

/// `streams` comes from Workspace::streams. Rows that are read lie `stride` values apart. end_flow must follow.
LAMINA_INLINE Flow start_flow(bool streams, Index stride = 1) {
  const Index row = std::max<Index>(stride, 1) * Index{sizeof(Real)};
  return {{}, streams ? sizeof(Vec) - 1 : ~std::uintptr_t{0}, row > 4096 ? 4096 : round_up(4096, row)};
}

LAMINA_INLINE Vec load_flowing(const Real* from, auto part) { return load(from, part); }
LAMINA_INLINE void store_flowing(Real* to, Vec value, auto part) { store(to, value, part); }

#if LAMINA_VECTOR_BITS > 128
LAMINA_INLINE Vec load_flowing(const Real* from, Flow flow) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic may not leave its array
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(from) + flow.ahead));
  return load(from);
}
/// A store that passes the caches does not first read the line that it overwrites.
LAMINA_INLINE void store_flowing(Real* to, Vec value, Flow flow) {
  if ((reinterpret_cast<std::uintptr_t>(to) & flow.misfit) != 0) return store(to, value);
#if LAMINA_VECTOR_BITS == 512
  _mm512_stream_ps(to, value);
#else
  _mm256_stream_ps(to, value);
#endif
}
LAMINA_INLINE void end_flow(Flow flow) {
  if (flow.misfit < sizeof(Vec)) _mm_sfence();
}
#else
LAMINA_INLINE void end_flow(Flow /*flow*/) {}
#endif
