// The leaves of masked_dense.hpp. All three work on tiles of a few rows, words of inputs and one vector of outputs.

inline constexpr int masked_rows = 2 * Target::tile_vectors;
inline constexpr Index masked_block = 256;  // of the inputs or rows whose operands are gathered at a time

/// Bit k of words[r] keeps the weight from input `input + k` in rows[r]. Beyond the end, the last row repeats.
template <int Height>
struct MaskTile {
  Index rows[Height];
  Ints words[Height];
};

/// A fair bit joined by "or" takes a probability p to (1 + p) / 2, and by "and" to p / 2: one binary digit at a time.
template <int Height = masked_rows>
LAMINA_INLINE MaskTile<Height> mask_tile(const WeightMask& mask, Range rows, Index input, Index output) {
  MaskTile<Height> tile;
  const int lowest = std::countr_zero(mask.kept);
  LAMINA_UNROLL for (int r = 0; r < Height; ++r) {
    tile.rows[r] = std::min(rows.first + r, rows.last - 1);
    tile.words[r] = ~Ints{};
  }
  std::uint64_t key = mask.key;
  for (int digit = lowest; digit < WeightMask::bits; ++digit, key = next_key(key)) {
    const bool raises = digit > lowest && (mask.kept >> digit & 1) != 0;
    LAMINA_UNROLL for (int r = 0; r < Height; ++r) {
      const Index word = input / WeightMask::word * mask.sizes.rows + tile.rows[r];
      const Ints fair = convert<Ints>(random_bits(key, word * mask.sizes.outputs + output));
      tile.words[r] = raises ? tile.words[r] | fair : tile.words[r] & fair;
    }
  }
  return tile;
}

LAMINA_INLINE Int mask_bit(Index k) { return static_cast<Int>(std::uint64_t{1} << k); }

inline void masked_outputs(Target /*target*/, const WeightMask mask, Range own_rows, Range own, const Real* x,
                           const Real* weights, Real* y) {
  const auto [rows, inputs, outputs] = mask.sizes;
  Vec packed[masked_block];
  for (Index start = 0; start < inputs; start += masked_block) {
    const Index end = std::min(inputs, start + masked_block);
    for (Index j = own.first; j < own.last; j += lanes) {
      const Part part = first_lanes(outputs - j);
      for (Index i = start; i < end; ++i) packed[i - start] = load(weights + i * outputs + j, part);
      for (Index row = own_rows.first; row < own_rows.last; row += masked_rows) {
        Vec sums[masked_rows] = {};
        for (Index i = start; i < end; i += WeightMask::word) {
          const auto tile = mask_tile(mask, {row, own_rows.last}, i, j);
          const Real* values[masked_rows];
          LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) values[r] = x + tile.rows[r] * inputs + i;
          for (Index k = 0, depth = std::min(WeightMask::word, end - i); k < depth; ++k) {
            const Vec weight = packed[i - start + k];
            LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) {
              sums[r] = multiply_add_where(tile.words[r], mask_bit(k), splat(values[r][k]), weight, sums[r]);
            }
          }
        }
        LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) {
          Real* to = y + (row + r) * outputs + j;
          if (row + r < own_rows.last) store(to, load(to, part) + sums[r], part);
        }
      }
    }
  }
}

/// Lane k is the sum of the lanes of sums[k]. Each round folds pairs of vectors into one.
LAMINA_INLINE Vec lane_sums(Vec (&sums)[lanes]) {
  LAMINA_UNROLL for (int half = lanes / 2; half > 0; half /= 2) {
    LAMINA_UNROLL for (int k = 0; k < half; ++k) {
      sums[k] = interleave_low(sums[k], sums[k + half]) + interleave_high(sums[k], sums[k + half]);
    }
  }
  return sums[0];
}

/// One row at a time, with a vector of sums for each of `lanes` inputs.
inline void masked_deltas(Target /*target*/, const WeightMask mask, Range own_rows, Range own, const Real* dy,
                          const Real* weights, Real* dx) {
  const auto [rows, inputs, outputs] = mask.sizes;
  constexpr Index most = 16;  // vectors of outputs at a time
  Vec packed[most][WeightMask::word];
  Ints words[most];
  for (Index i = own.first; i < own.last; i += WeightMask::word) {
    const Index depth = std::min(WeightMask::word, own.last - i);
    for (Index start = 0; start < outputs; start += most * lanes) {
      const Index vectors = std::min(most, divide_up(outputs - start, lanes));
      for (Index k = 0; k < round_up(depth, lanes); ++k) {
        const Real* from = weights + (i + std::min(k, depth - 1)) * outputs + start;
        for (Index v = 0; v < vectors; ++v)
          packed[v][k] = load(from + v * lanes, first_lanes(outputs - start - v * lanes));
      }
      for (Index row = own_rows.first; row < own_rows.last; ++row) {
        const Real* deltas = dy + row * outputs + start;
        for (Index v = 0; v < vectors; ++v) {
          words[v] = mask_tile<1>(mask, {row, rows}, i, start + v * lanes).words[0];
          prefetch(deltas, (outputs + v * lanes) * Index{sizeof(Real)});
        }
        for (Index first = 0; first < depth; first += lanes) {
          Vec sums[lanes] = {};
          for (Index v = 0; v < vectors; ++v) {
            const Vec delta = load(deltas + v * lanes, first_lanes(outputs - start - v * lanes));
            const Ints word = words[v] >> static_cast<Int>(first);
            LAMINA_UNROLL for (int k = 0; k < lanes; ++k) {
              sums[k] = multiply_add_where(word, mask_bit(k), packed[v][first + k], delta, sums[k]);
            }
          }
          const Part part = first_lanes(depth - first);
          Real* to = dx + row * inputs + i + first;
          store(to, lane_sums(sums) + (start == 0 ? Vec{} : load(to, part)), part);
        }
      }
    }
  }
}

inline void masked_gradients(Target /*target*/, const WeightMask mask, Range own, const Real* x, const Real* dy,
                             Sink<Real> gradient) {
  const auto [rows, inputs, outputs] = mask.sizes;
  Real packed[masked_block][WeightMask::word];
  for (Index i = own.first; i < own.last; i += WeightMask::word) {
    const Index depth = std::min(WeightMask::word, own.last - i);
    for (Index start = 0; start < rows; start += masked_block) {
      const Index end = std::min(rows, start + masked_block);
      for (Index row = start; row < round_up(end, masked_rows); ++row) {
        copy_values(depth, x + std::min(row, end - 1) * inputs + i, packed[row - start]);
      }
      for (Index j = 0; j < outputs; j += lanes) {
        const Part part = first_lanes(outputs - j);
        Real* to = gradient.values + i * outputs + j;
        Vec sums[WeightMask::word];
        for (Index k = 0; k < depth; ++k) {
          sums[k] = gradient.accumulate || start > 0 ? load(to + k * outputs, part) : Vec{};
        }
        for (Index row = start; row < end; row += masked_rows) {
          const auto tile = mask_tile(mask, {row, end}, i, j);
          Vec deltas[masked_rows];
          LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) {
            deltas[r] = row + r < end ? load(dy + tile.rows[r] * outputs + j, part) : Vec{};
            prefetch(dy, ((row + masked_rows + r) * outputs + j) * Index{sizeof(Real)});
          }
          for (Index k = 0; k < depth; ++k) {
            Vec sum = sums[k];
            LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) {
              sum = multiply_add_where(tile.words[r], mask_bit(k), splat(packed[row - start + r][k]), deltas[r], sum);
            }
            sums[k] = sum;
          }
        }
        for (Index k = 0; k < depth; ++k) store(to + k * outputs, sums[k], part);
      }
    }
  }
}
