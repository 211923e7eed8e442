// The vector type of one target and its few primitives. This is the only file that differs between targets.

using Real = Target::Real;
using Int = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
inline constexpr int lanes = Target::lanes;

#ifdef LAMINA_PLAIN_LANES
using Vec = Real;
using Ints = Int;
using Words = std::uint32_t;

template <class To, class From>
LAMINA_INLINE To convert(From from) {
  return static_cast<To>(from);
}
#else
using Vec [[gnu::vector_size(lanes * sizeof(Real))]] = Real;
using Ints [[gnu::vector_size(lanes * sizeof(Real))]] = Int;
using Words [[gnu::vector_size(lanes * 4)]] = std::uint32_t;

/// Converts each lane's value.
template <class To, class From>
LAMINA_INLINE To convert(From from) {
  return __builtin_convertvector(from, To);
}
#endif

/// Keeps each lane's bits.
template <class To, class From>
LAMINA_INLINE To reinterpret(From from) {
  return __builtin_bit_cast(To, from);
}

LAMINA_INLINE Vec splat(Real value) { return value - Vec{}; }
LAMINA_INLINE Vec constant(double value) { return splat(static_cast<Real>(value)); }

/// All lanes of a vector.
struct Whole {};

LAMINA_INLINE Vec load(const Real* from, Whole /*all*/ = {}) {
  Vec value;
  std::memcpy(&value, from, sizeof value);
  return value;
}
LAMINA_INLINE void store(Real* to, Vec value, Whole /*all*/ = {}) {
#ifdef LAMINA_PLAIN_LANES
  *to = value;
#else
  using Unaligned [[gnu::aligned(sizeof(Real))]] = Vec;  // unlike memcpy, this can alias only Reals
  *reinterpret_cast<Unaligned*>(to) = value;
#endif
}

template <std::size_t... Lane>
LAMINA_INLINE Ints lane_numbers(std::index_sequence<Lane...> /*lanes*/) {
  return Ints{Int{Lane}...};
}
/// 0, 1, 2, ...
LAMINA_INLINE Ints lane_numbers() { return lane_numbers(std::make_index_sequence<lanes>()); }

// A Part is a vector's first lanes. Loads give zero in the others, and neither loads nor stores touch their memory.
#if LAMINA_VECTOR_BITS == 512

struct Part {
  __mmask16 mask;
};
LAMINA_INLINE Part first_lanes(Index count) {
  return {static_cast<__mmask16>(count >= lanes ? 0xffff : (1U << count) - 1)};
}
LAMINA_INLINE Vec load(const Real* from, Part part) { return _mm512_maskz_loadu_ps(part.mask, from); }
LAMINA_INLINE void store(Real* to, Vec value, Part part) { _mm512_mask_storeu_ps(to, part.mask, value); }
LAMINA_INLINE Vec multiply_add(Vec a, Vec b, Vec c) { return _mm512_fmadd_ps(a, b, c); }
LAMINA_INLINE Vec square_root(Vec x) { return _mm512_maskz_sqrt_ps(0xffff, x); }
/// a b + c in the lanes where `words` has this bit, and c in the others.
LAMINA_INLINE Vec multiply_add_where(Ints words, Int bit, Vec a, Vec b, Vec c) {
  return _mm512_mask3_fmadd_ps(a, b, c, _mm512_test_epi32_mask(reinterpret<__m512i>(words), _mm512_set1_epi32(bit)));
}
/// Lane i of the result is lane from[i] % lanes of x.
LAMINA_INLINE Vec permute(Vec x, Ints from) {
  return _mm512_maskz_permutexvar_ps(0xffff, reinterpret<__m512i>(from), x);
}

#else

struct Part {
  Index count;
};
LAMINA_INLINE Part first_lanes(Index count) { return {count}; }

#if LAMINA_VECTOR_BITS == 256
LAMINA_INLINE __m256i mask_of(Part part) { return reinterpret<__m256i>(lane_numbers() < static_cast<Int>(part.count)); }
LAMINA_INLINE Vec load_few(const Real* from, Part part) { return _mm256_maskload_ps(from, mask_of(part)); }
LAMINA_INLINE void store_few(Real* to, Vec value, Part part) { _mm256_maskstore_ps(to, mask_of(part), value); }
LAMINA_INLINE Vec multiply_add(Vec a, Vec b, Vec c) { return _mm256_fmadd_ps(a, b, c); }
LAMINA_INLINE Vec square_root(Vec x) { return _mm256_sqrt_ps(x); }
LAMINA_INLINE Vec permute(Vec x, Ints from) { return _mm256_permutevar8x32_ps(x, reinterpret<__m256i>(from)); }
#else
[[gnu::noinline]] inline Vec load_few(const Real* from, Part part) {
  Real values[lanes] = {};
  std::copy_n(from, std::min<Index>(part.count, lanes), values);
  return load(values);
}
[[gnu::noinline]] inline void store_few(Real* to, Vec value, Part part) {
  Real values[lanes];
  store(values, value);
  std::copy_n(values, std::min<Index>(part.count, lanes), to);
}
LAMINA_INLINE Vec multiply_add(Vec a, Vec b, Vec c) { return a * b + c; }
LAMINA_INLINE Vec square_root(Vec x) {
  Real values[lanes];
  store(values, x);
  for (Real& value : values) value = std::sqrt(value);
  return load(values);
}
LAMINA_INLINE Vec permute(Vec x, Ints from) {
  Real values[lanes];
  Real result[lanes];
  Int sources[lanes];
  store(values, x);
  std::memcpy(sources, &from, sizeof from);
  LAMINA_UNROLL for (int i = 0; i < lanes; ++i) result[i] = values[sources[i] & (lanes - 1)];
  return load(result);
}
#endif

LAMINA_INLINE Vec multiply_add_where(Ints words, Int bit, Vec a, Vec b, Vec c) {
  return multiply_add(a, (words & bit) == 0 ? Vec{} : b, c);
}
LAMINA_INLINE Vec load(const Real* from, Part part) { return part.count >= lanes ? load(from) : load_few(from, part); }
LAMINA_INLINE void store(Real* to, Vec value, Part part) {
  part.count >= lanes ? store(to, value) : store_few(to, value, part);
}

#endif

/// Where either is NaN these give `b`, so maximum(bound, x) keeps a NaN in x.
LAMINA_INLINE Vec maximum(Vec a, Vec b) { return a > b ? a : b; }
LAMINA_INLINE Vec minimum(Vec a, Vec b) { return a < b ? a : b; }
LAMINA_INLINE Vec rectified(Vec x) { return maximum(Vec{}, x); }
/// δ through a ReLU whose output was y.
LAMINA_INLINE Vec gated(Vec delta, Vec y) { return y > 0 ? delta : Vec{}; }

/// The lanes of a and b in turn, from lane `First` on.
template <int First, std::size_t... Lane>
LAMINA_INLINE Vec interleave(Vec a, [[maybe_unused]] Vec b, std::index_sequence<Lane...> /*lanes*/) {
#ifdef LAMINA_PLAIN_LANES
  return a;
#else
  return __builtin_shufflevector(a, b, (First + Lane / 2 + Lane % 2 * lanes)...);
#endif
}
LAMINA_INLINE Vec interleave_low(Vec a, Vec b) { return interleave<0>(a, b, std::make_index_sequence<lanes>()); }
LAMINA_INLINE Vec interleave_high(Vec a, Vec b) {
  return interleave<lanes / 2>(a, b, std::make_index_sequence<lanes>());
}

/// The sum, or the largest, of all lanes, in every lane.
LAMINA_INLINE Vec sum_of_lanes(Vec x) {
  LAMINA_UNROLL for (int left = lanes; left > 1; left /= 2) x = interleave_low(x, x) + interleave_high(x, x);
  return x;
}
LAMINA_INLINE Vec largest_lane(Vec x) {
  LAMINA_UNROLL for (int left = lanes; left > 1; left /= 2) x = maximum(interleave_low(x, x), interleave_high(x, x));
  return x;
}
LAMINA_INLINE Real first_lane(Vec x) {
  Real value;
  std::memcpy(&value, &x, sizeof value);
  return value;
}

/// The epilogue for the results of one vector of channels.
class Finish {
 public:
  LAMINA_INLINE Finish(const Epilogue<Real>& epilogue, Index channel, Part part)
      : scale_(epilogue.scale == nullptr ? splat(1) : load(epilogue.scale + channel, part)),
        bias_(epilogue.bias == nullptr ? -Vec{} : load(epilogue.bias + channel, part)),
        addend_(epilogue.addend),
        gate_(epilogue.gate),
        part_(part),
        rectify_(epilogue.rectify) {}

  LAMINA_INLINE Vec operator()(Vec result, Index position) const {
    result = multiply_add(result, scale_, bias_);
    if (addend_ != nullptr) result += load(addend_ + position, part_);
    if (rectify_) result = rectified(result);
    if (gate_ != nullptr) result = gated(result, load(gate_ + position, part_));
    return result;
  }
  LAMINA_INLINE Part part() const { return part_; }

 private:
  Vec scale_;
  Vec bias_;
  const Real* addend_;
  const Real* gate_;
  Part part_;
  bool rectify_;
};

/// The epilogue on results that start at this position and channel.
LAMINA_INLINE Vec finished(Vec r, const Epilogue<Real>& epilogue, Index position, Index channel, auto part) {
  if (epilogue.scale != nullptr) r *= load(epilogue.scale + channel, part);
  if (epilogue.bias != nullptr) r += load(epilogue.bias + channel, part);
  if (epilogue.addend != nullptr) r += load(epilogue.addend + position, part);
  if (epilogue.rectify) r = rectified(r);
  if (epilogue.gate != nullptr) r = gated(r, load(epilogue.gate + position, part));
  return r;
}
