// The leaf of dense.hpp.

/// y = x W for one row of inputs, streaming a few whole rows of W at a time. Reading W is all the work, so the rows of
/// inputs that are zero, as half are after a ReLU, are not read.
inline void multiply_row(Target /*target*/, Index inputs, Index outputs, const Real* x, Rows<const Real> weights,
                         Real* y) {
  constexpr int height = 8;
  zero_values(outputs, y);
  for (Index k = 0; k < inputs;) {
    const Real* rows[height];
    Real factors[height];
    int found = 0;
    for (; k < inputs && found < height; ++k) {
      rows[found] = weights[k];
      factors[found] = x[k];
      found += x[k] != 0 ? 1 : 0;
    }
    for (; found < height; ++found) {
      rows[found] = rows[0];
      factors[found] = 0;
    }
    for (Index j = 0; j < outputs; j += lanes) {
      const Part part = first_lanes(outputs - j);
      Vec sums[2] = {load(y + j, part), Vec{}};
      LAMINA_UNROLL for (int i = 0; i < height; ++i) {
        prefetch(rows[i] + j, 512);
        sums[i % 2] = multiply_add(splat(factors[i]), load(rows[i] + j, part), sums[i % 2]);
      }
      store(y + j, sums[0] + sums[1], part);
    }
  }
}
