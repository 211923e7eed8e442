// The leaves of filter.hpp. They sum several vectors of a row at a time, since one sum alone waits on each addition.

/// to[x] = Σ_k taps[k] from[clamp(first + k, 0, last) * step + x], for those of the first few vectors below `count`.
template <int Vectors>
LAMINA_INLINE void filter_vectors(std::span<const Real> taps, const Real* from, Index first, Index last, Index step,
                                  Index count, Real* to) {
  const Part part = first_lanes(count - Index{Vectors - 1} * lanes);
  Vec sums[Vectors] = {};
  for (const Real tap : taps) {
    const Real* source = from + std::min(std::max<Index>(first++, 0), last) * step;
    LAMINA_UNROLL for (int v = 0; v < Vectors; ++v) {
      const Real* at = source + Index{v} * lanes;
      sums[v] = multiply_add(splat(tap), v + 1 < Vectors ? load(at) : load(at, part), sums[v]);
    }
  }
  LAMINA_UNROLL for (int v = 0; v + 1 < Vectors; ++v) store(to + Index{v} * lanes, sums[v]);
  store(to + Index{Vectors - 1} * lanes, sums[Vectors - 1], part);
}

inline void filter_line(std::span<const Real> taps, const Real* from, Index first, Index last, Index step, Index width,
                        Real* to) {
  Index x = 0;
  for (; width - x > Index{3} * lanes; x += Index{4} * lanes) {
    filter_vectors<4>(taps, from + x, first, last, step, width - x, to + x);
  }
  if (width - x > Index{2} * lanes) {
    filter_vectors<3>(taps, from + x, first, last, step, width - x, to + x);
  } else if (width - x > lanes) {
    filter_vectors<2>(taps, from + x, first, last, step, width - x, to + x);
  } else if (width > x) {
    filter_vectors<1>(taps, from + x, first, last, step, width - x, to + x);
  }
}

/// Writes a line per row, and repeats its ends `margin` times, or up to a vector more.
inline void filter_down(Target /*target*/, PlaneSize size, Range rows, std::span<const Real> taps, const Real* from,
                        Index margin, Rows<Real> lines) {
  for (Index y = rows.first; y < rows.last; ++y) {
    filter_line(taps, from, y - std::ssize(taps) / 2, size.height - 1, size.width, size.width, lines[y - rows.first]);
  }
  for (Index y = 0; y < rows.size(); ++y) {
    Real* line = lines[y];
    for (Index x = 0; x < margin; x += lanes) {
      store(line - x - lanes, splat(line[0]));
      store(line + size.width + x, splat(line[size.width - 1]));
    }
  }
}

inline void filter_across(Target /*target*/, Index rows, Index width, std::span<const Real> taps, Rows<Real> lines,
                          Real* to) {
  for (Index y = 0; y < rows; ++y) filter_line(taps, lines[y], 0, std::ssize(taps), 1, width, to + y * width);
}
