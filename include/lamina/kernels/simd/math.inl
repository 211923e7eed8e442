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
  return multiply_add(e.power, e.rest, e.power);
}
LAMINA_INLINE Vec exponential_minus_one(Vec x) {
  const Exponential e = exponential_parts(x);
  return multiply_add(e.power, e.rest, e.power - 1);
}

/// For positive x. With x = 2^n m and m near 1, it is n ln 2 + 2 artanh((m - 1) / (m + 1)).
LAMINA_INLINE Vec logarithm(Vec x) {
  const Ints n = (reinterpret<Ints>(x) - reinterpret<Ints>(constant(std::numbers::sqrt2 / 2))) >> mantissa_bits;
  const Vec m = reinterpret<Vec>(reinterpret<Ints>(x) - n * (Int{1} << mantissa_bits));
  const Vec s = (m - 1) / (m + 1);
  Vec series{};
  LAMINA_UNROLL for (int k = single ? 9 : 21; k > 0; k -= 2) series = multiply_add(series, s * s, constant(2.0 / k));
  const Vec result = multiply_add(convert<Vec>(n), constant(std::numbers::ln2), series * s);
  return x <= std::numeric_limits<Real>::max() ? result : x;
}

LAMINA_INLINE Vec logistic(Vec x) { return 1 / (1 + exponential(-x)); }

LAMINA_INLINE Vec hyperbolic_tangent(Vec x) {
  const Vec e = exponential_minus_one(-2 * magnitude(x));
  return with_sign_of(magnitude(e / (e + 2)), x);
}

/// Uniform in [0, 1) for the elements from `position` on. A hash of key and position: a backward pass can draw the same
/// numbers again, and they depend on neither the threads nor the target.
LAMINA_INLINE Vec uniform(std::uint64_t key, Index position) {
  Words bits = convert<Words>(lane_numbers()) + static_cast<std::uint32_t>(static_cast<std::uint64_t>(position) + key);
  bits = (bits ^ (bits >> 16)) * 0x21f0aaadU;
  bits = (bits ^ (bits >> 15) ^ static_cast<std::uint32_t>(key >> 32)) * 0x735a2d97U;
  bits = (bits ^ (bits >> 15)) * 0x9e3779b1U;
  return convert<Vec>(convert<Ints>(bits >> 8)) * static_cast<Real>(0x1p-24);
}
