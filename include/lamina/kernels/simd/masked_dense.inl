// The leaves of masked_dense.hpp. All three work on tiles of a few rows, one word of inputs and one vector of outputs.

inline constexpr int masked_rows = 2 * Target::tile_vectors;

/// Bit k of words[r] keeps the weight from input `input + k` in rows[r]. Beyond the end, the last row repeats.
struct MaskTile {
  Index rows[masked_rows];
  Ints words[masked_rows];
};

/// A fair bit joined by "or" takes a probability p to (1 + p) / 2, and by "and" to p / 2: one binary digit at a time.
LAMINA_INLINE MaskTile mask_tile(const WeightMask& mask, Range rows, Index input, Index output) {
  MaskTile tile;
  const int lowest = std::countr_zero(mask.kept);
  LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) {
    tile.rows[r] = std::min(rows.first + r, rows.last - 1);
    tile.words[r] = ~Ints{};
  }
  std::uint64_t key = mask.key;
  for (int digit = lowest; digit < WeightMask::bits; ++digit, key = next_key(key)) {
    const bool raises = digit > lowest && (mask.kept >> digit & 1) != 0;
    LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) {
      const Index word = input / WeightMask::word * mask.sizes.rows + tile.rows[r];
      const Ints fair = convert<Ints>(random_bits(key, word * mask.sizes.outputs + output));
      tile.words[r] = raises ? tile.words[r] | fair : tile.words[r] & fair;
    }
  }
  return tile;
}

LAMINA_INLINE Int mask_bit(Index k) { return static_cast<Int>(std::uint64_t{1} << k); }

inline void masked_output_rows(Target /*target*/, const WeightMask mask, Range rows, const Real* x, const Real* weights,
                               Real* y) {
  const auto [all_rows, inputs, outputs] = mask.sizes;
  for (Index i = 0; i < inputs; i += WeightMask::word) {
    const Index depth = std::min(WeightMask::word, inputs - i);
    for (Index j = 0; j < outputs; j += lanes) {
      const Part part = first_lanes(outputs - j);
      Vec packed[WeightMask::word];
      for (Index k = 0; k < depth; ++k) packed[k] = load(weights + (i + k) * outputs + j, part);
      for (Index row = rows.first; row < rows.last; row += masked_rows) {
        const MaskTile tile = mask_tile(mask, {row, rows.last}, i, j);
        Vec sums[masked_rows];
        LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) sums[r] = load(y + tile.rows[r] * outputs + j, part);
        for (Index k = 0; k < depth; ++k) {
          LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) {
            const Vec input = splat(x[tile.rows[r] * inputs + i + k]);
            sums[r] = multiply_add_where(tile.words[r], mask_bit(k), input, packed[k], sums[r]);
          }
        }
        LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) store(y + tile.rows[r] * outputs + j, sums[r], part);
      }
    }
  }
}

/// to[k] is the sum of the lanes of sums[k].
LAMINA_INLINE void store_lane_sums(const Vec* sums, Index count, Real* to) {
  for (Index first = 0; first < count; first += lanes) {
    Vec square[lanes];
    LAMINA_UNROLL for (int k = 0; k < lanes; ++k) square[k] = sums[first + k];
    transpose_square(square);
    LAMINA_UNROLL for (int k = 1; k < lanes; ++k) square[0] += square[k];
    store(to + first, square[0], first_lanes(count - first));
  }
}

inline void masked_delta_rows(Target /*target*/, const WeightMask mask, Range rows, const Real* dy, const Real* weights,
                              Real* dx) {
  const auto [all_rows, inputs, outputs] = mask.sizes;
  for (Index i = 0; i < inputs; i += WeightMask::word) {
    const Index depth = std::min(WeightMask::word, inputs - i);
    for (Index row = rows.first; row < rows.last; row += masked_rows) {
      Vec sums[masked_rows][WeightMask::word] = {};
      for (Index j = 0; j < outputs; j += lanes) {
        const Part part = first_lanes(outputs - j);
        const MaskTile tile = mask_tile(mask, {row, rows.last}, i, j);
        Vec deltas[masked_rows];
        LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) deltas[r] = load(dy + tile.rows[r] * outputs + j, part);
        for (Index k = 0; k < depth; ++k) {
          const Vec weight = load(weights + (i + k) * outputs + j, part);
          LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) {
            sums[r][k] = multiply_add_where(tile.words[r], mask_bit(k), weight, deltas[r], sums[r][k]);
          }
        }
      }
      for (Index r = 0; r < std::min<Index>(masked_rows, rows.last - row); ++r) {
        store_lane_sums(sums[r], depth, dx + (row + r) * inputs + i);
      }
    }
  }
}

inline void masked_gradient_rows(Target /*target*/, const WeightMask mask, Range own, const Real* x, const Real* dy,
                                 Sink<Real> gradient) {
  const auto [rows, inputs, outputs] = mask.sizes;
  for (Index i = own.first; i < own.last; i += WeightMask::word) {
    const Index depth = std::min(WeightMask::word, own.last - i);
    for (Index j = 0; j < outputs; j += lanes) {
      const Part part = first_lanes(outputs - j);
      Real* to = gradient.values + i * outputs + j;
      Vec sums[WeightMask::word];
      for (Index k = 0; k < depth; ++k) sums[k] = gradient.accumulate ? load(to + k * outputs, part) : Vec{};
      for (Index row = 0; row < rows; row += masked_rows) {
        const MaskTile tile = mask_tile(mask, {row, rows}, i, j);
        Vec deltas[masked_rows];
        LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) {
          deltas[r] = row + r < rows ? load(dy + tile.rows[r] * outputs + j, part) : Vec{};
        }
        for (Index k = 0; k < depth; ++k) {
          Vec sum = sums[k];
          LAMINA_UNROLL for (int r = 0; r < masked_rows; ++r) {
            sum =
                multiply_add_where(tile.words[r], mask_bit(k), splat(x[tile.rows[r] * inputs + i + k]), deltas[r], sum);
          }
          sums[k] = sum;
        }
      }
      for (Index k = 0; k < depth; ++k) store(to + k * outputs, sums[k], part);
    }
  }
}
