// Elementary functions, good to a few units in the last place, and random numbers. A NaN stays a NaN.

inline constexpr bool single = sizeof(Real) == 4;
inline constexpr Int mantissa_bits = std::numeric_limits<Real>::digits - 1;
inline constexpr Int exponent_bias = std::numeric_limits<Real>::max_exponent - 1;
inline constexpr Int sign_bit = std::numeric_limits<Int>::min();

LAMINA_INLINE Vec magnitude(Vec x) { return reinterpret<Vec>(reinterpret<Ints>(x) & ~sign_bit); }
/// A non-negative x with the sign of y.
LAMINA_INLINE Vec with_sign_of(Vec x, Vec y) {
  return reinterpret<Vec>(reinterpret<Ints>(x) | (reinterpret<Ints>(y) & sign_bit));
}

/// e^x = power * (1 + rest), where power is a power of two. Far out, it is zero or near the largest number.
struct Exponential {
  Vec power;
  Vec rest;
};
LAMINA_INLINE Exponential exponential_parts(Vec x) {
  constexpr double limit = double{exponent_bias} * std::numbers::ln2;
  constexpr double ln2_high = 0.693359375;  // short enough that its multiples are exact
  constexpr double ln2_low = -2.121944400546905827679e-4;
  x = minimum(constant(limit), maximum(constant(-limit), x));
  const Ints biased = convert<Ints>(multiply_add(x, constant(std::numbers::log2e), constant(exponent_bias + 0.5)));
  const Vec n = convert<Vec>(biased - exponent_bias);
  const Vec r = multiply_add(n, constant(-ln2_low), multiply_add(n, constant(-ln2_high), x));

  constexpr int degree = single ? 7 : 13;
  double coefficient = single ? 1 / 5040.0 : 1 / 6227020800.0;  // 1 / degree!
  Vec series = constant(coefficient);
  LAMINA_UNROLL for (int k = degree; k > 1; --k) series = multiply_add(series, r, constant(coefficient *= k));
  return {reinterpret<Vec>(biased << mantissa_bits), series * r};
}

LAMINA_INLINE Vec exponential(Vec x) {
  const Exponential e = exponential_parts(x);
  return e.power * (1 + e.rest);  // power * rest alone could be flushed to zero
}
LAMINA_INLINE Vec exponential_minus_one(Vec x) {
  const Exponential e = exponential_parts(x);
  return multiply_add(e.power, e.rest, e.power - 1);
}

/// For positive x that is not denormal. With x = 2^n m and m near 1, it is n ln 2 + 2 artanh((m - 1) / (m + 1)).
LAMINA_INLINE Vec logarithm(Vec x) {
  const Ints n = (reinterpret<Ints>(x) - reinterpret<Ints>(constant(std::numbers::sqrt2 / 2))) >> mantissa_bits;
  const Vec m = reinterpret<Vec>(reinterpret<Ints>(x) - n * (Int{1} << mantissa_bits));
  const Vec s = (m - 1) / (m + 1);
  Vec series{};
  LAMINA_UNROLL for (int k = single ? 9 : 21; k > 0; k -= 2) series = multiply_add(series, s * s, constant(2.0 / k));
  const Vec result = multiply_add(convert<Vec>(n), constant(std::numbers::ln2), series * s);
  return x <= std::numeric_limits<Real>::max() ? result : x;
}

/// x^p for x >= 0, and for positive p where x is zero. Its relative error grows with |p ln x|.
LAMINA_INLINE Vec power(Vec x, Vec p) { return x == 0 ? Vec{} : exponential(p * logarithm(x)); }

LAMINA_INLINE Vec logistic(Vec x) { return 1 / (1 + exponential(-x)); }

LAMINA_INLINE Vec hyperbolic_tangent(Vec x) {
  const Vec e = exponential_minus_one(-2 * magnitude(x));
  return with_sign_of(magnitude(e / (e + 2)), x);
}

/// The highest power's coefficient comes first.
template <std::size_t Count>
LAMINA_INLINE Vec polynomial(Vec x, const double (&coefficients)[Count]) {
  Vec sum = constant(coefficients[0]);
  LAMINA_UNROLL for (std::size_t k = 1; k < Count; ++k) sum = multiply_add(sum, x, constant(coefficients[k]));
  return sum;
}

/// The standard normal distribution at x. The lower tail keeps its relative precision, unlike (1 + erf) / 2.
struct Gaussian {
  Vec below;    ///< Φ(x) = erfc(-x / √2) / 2
  Vec density;  ///< φ(x)
};
LAMINA_INLINE Gaussian gaussian(Vec x) {
  // Φ(-|x|) = e^(-x²/2) u P(2u - 1), with u = 4 / (4 + |x|). P is a Chebyshev interpolant up to where Φ underflows.
  constexpr double for_float[] = {3.00461003e-5, 5.03154326e-5, -3.9307947e-4, -8.81545925e-4, 1.88231268e-3,
                                  0.0151016722,  0.0466306712,  0.096784171,   0.151974155,    0.188821285};
  constexpr double for_double[] = {
      -5.4940827314933666e-10, 2.9446231454085129e-9, -1.818954841419871e-9,  -1.8871021986326753e-8,
      3.5875185169395768e-8,   6.6358978649149376e-8, -2.5272891055186512e-7, -1.5693555854244133e-7,
      1.4785950202586915e-6,   1.7915387047869368e-7, -8.7856821855838718e-6, -4.7710440637801853e-7,
      5.7773630874248007e-5,   3.3336090869307537e-5, -4.077046013979807e-4,  -8.6992309360256378e-4,
      1.8850472407764675e-3,   0.015099143722843831,  0.046630464489943399,   0.096784350185551121,
      0.15197416049297275,     0.18882128260393788};
  const Vec bell = exponential(x * x * constant(-0.5));
  const Vec u = 4 / (4 + magnitude(x));
  const Vec tail = bell * u * (single ? polynomial(2 * u - 1, for_float) : polynomial(2 * u - 1, for_double));
  return {x > 0 ? 1 - tail : tail, bell * constant(std::numbers::inv_sqrtpi / std::numbers::sqrt2)};
}

/// 32 random bits for each element from `position` on. A hash of key and position: a backward pass can draw the same
/// numbers again, and they depend on neither the threads nor the target.
LAMINA_INLINE Words random_bits(std::uint64_t key, Index position) {
  Words bits = convert<Words>(lane_numbers()) + static_cast<std::uint32_t>(static_cast<std::uint64_t>(position) + key);
  bits = (bits ^ (bits >> 16)) * 0x21f0aaadU;
  bits = (bits ^ (bits >> 15) ^ static_cast<std::uint32_t>(key >> 32)) * 0x735a2d97U;
  return (bits ^ (bits >> 15)) * 0x9e3779b1U;
}

/// The key of a further, independent stream.
LAMINA_INLINE std::uint64_t next_key(std::uint64_t key) { return key + 0x9e3779b97f4a7c15; }

/// Uniform in [0, 1), from random_bits.
LAMINA_INLINE Vec uniform(std::uint64_t key, Index position) {
  return convert<Vec>(convert<Ints>(random_bits(key, position) >> 8)) * static_cast<Real>(0x1p-24);
}

/// Standard normal, by the Box-Muller transform. It uses the streams of `key` and of next_key(key).
LAMINA_INLINE Vec standard_normal(std::uint64_t key, Index position) {
  constexpr double sine[] = {-1 / 39916800.0, 1 / 362880.0, -1 / 5040.0, 1 / 120.0, -1 / 6.0, 1};
  const Vec angle = (uniform(next_key(key), position) - constant(0.5)) * constant(std::numbers::pi);
  return square_root(-2 * logarithm(1 - uniform(key, position))) * angle * polynomial(angle * angle, sine);
}
