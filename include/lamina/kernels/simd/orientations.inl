// The leaves of orientations.hpp.

/// The direction of (x, y) in turns, from 0 to 1, within 2e-6. The series is Abramowitz and Stegun's for the
/// arctangent.
LAMINA_INLINE Vec direction_of(Vec x, Vec y) {
  constexpr double arctangent[] = {0.0208351, -0.0851330, 0.1801410, -0.3302995, 0.9998660};
  const Vec longer = maximum(magnitude(x), magnitude(y));
  const Vec ratio = minimum(magnitude(x), magnitude(y)) / maximum(longer, splat(std::numeric_limits<Real>::min()));
  Vec turns = ratio * polynomial(ratio * ratio, arctangent) * constant(std::numbers::inv_pi / 2);
  turns = magnitude(y) > magnitude(x) ? constant(0.25) - turns : turns;
  turns = x < 0 ? constant(0.5) - turns : turns;
  return y < 0 ? 1 - turns : turns;
}

inline void bin_line(Target /*target*/, Index width, const Real* along_x, const Real* along_y, Index bins, Real* to) {
  const auto circle = static_cast<Real>(bins);
  for (Index i = 0; i < width; i += lanes) {
    const Part part = first_lanes(width - i);
    const Vec x = load(along_x + i, part);
    const Vec y = load(along_y + i, part);
    const Vec length = square_root(multiply_add(x, x, y * y));
    const Vec position = direction_of(x, y) * circle;
    for (Index bin = 0; bin < bins; ++bin) {
      const Vec distance = magnitude(position - static_cast<Real>(bin));
      store(to + bin * width + i, length * rectified(1 - minimum(distance, circle - distance)), part);
    }
  }
}
