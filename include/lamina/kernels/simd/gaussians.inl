// The leaves of gaussians.hpp.

inline void add_row_deviations(Target /*target*/, Index count, const int* listed, Rows<const Real> rows, Index columns,
                               Real* sums, Real* squares) {
  const Real* first = rows[listed[0]];
  for (Index i = 1; i < count; ++i) {
    const Real* row = rows[listed[i]];
    const Real* later = rows[listed[std::min(i + 2, count - 1)]];
    for (Index j = 0; j < columns; j += lanes) {
      const Part part = first_lanes(columns - j);
      prefetch(later + j);
      const Vec deviation = load(row + j, part) - load(first + j, part);
      store(sums + j, load(sums + j) + deviation);
      store(squares + j, multiply_add(deviation, deviation, load(squares + j)));
    }
  }
}

/// A lane per distribution, and a few rows at a time. Spare rows repeat the last.
inline void log_density_rows(Target /*target*/, Range rows, const Real* x, Gaussians<Real> gaussians, Real* result) {
  constexpr int height = 6;
  for (Index row = rows.first; row < rows.last; row += height) {
    const Real* own[height];
    LAMINA_UNROLL for (int i = 0; i < height; ++i) own[i] = x + std::min(row + i, rows.last - 1) * gaussians.features;
    for (Index j = 0; j < gaussians.count; j += lanes) {
      const Part part = first_lanes(gaussians.count - j);
      Vec sums[height] = {};
      for (Index k = 0; k < gaussians.features; ++k) {
        const Vec mean = load(gaussians.means + k * gaussians.count + j, part);
        const Vec scale = load(gaussians.scales + k * gaussians.count + j, part);
        LAMINA_UNROLL for (int i = 0; i < height; ++i) {
          const Vec z = (splat(own[i][k]) - mean) * scale;
          sums[i] = multiply_add(z, z, sums[i]);
        }
      }
      const Vec peak = load(gaussians.peaks + j, part);
      LAMINA_UNROLL for (int i = 0; i < height; ++i) {
        if (row + i < rows.last) store(result + (row + i) * gaussians.count + j, peak - sums[i], part);
      }
    }
  }
}
