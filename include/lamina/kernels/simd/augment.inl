// The leaves of augment.hpp.

/// Copies the window of one sample.
template <std::same_as<Real> T>
void cut_sample(Target /*target*/, const Cuts& cuts, Index channels, const T* from, T* to) {
  const auto [depth, height, width] = cuts;
  const Range planes = depth.inside();
  const Range rows = height.inside();
  const Range columns = width.inside();
  const Index positions = depth.to * height.to * width.to;
  if (planes.size() * rows.size() * columns.size() < positions) std::fill_n(to, positions * channels, T{0});
  if (columns.size() == 0) return;

  // A mirrored row goes in pieces of whole positions. Each is reversed in a register, or else is a single position.
  const Index length = columns.size() * channels;
  const Index piece = std::min(length, std::max<Index>(lanes / channels, 1) * channels);
  const Part part = first_lanes(piece);
  const Ints position = convert<Ints>((convert<Vec>(lane_numbers()) + T{0.5}) / static_cast<T>(channels));
  const Ints reversal = lane_numbers() + static_cast<Int>(piece - channels) - position * static_cast<Int>(2 * channels);
  const Index leftmost = width.source(width.mirrored ? columns.last - 1 : columns.first);

  for (Index z = planes.first; z < planes.last; ++z) {
    for (Index y = rows.first; y < rows.last; ++y) {
      const T* source = from + ((depth.source(z) * height.from + height.source(y)) * width.from + leftmost) * channels;
      T* row = to + ((z * height.to + y) * width.to + columns.first) * channels;
      if (!width.mirrored) {
        copy_values(length, source, row);
        continue;
      }
      for (Index next = 0; next < length; next += piece) {
        const Index i = std::min(next, length - piece);  // the last piece overlaps the one before
        if (piece == channels) {
          copy_values(piece, source + length - piece - i, row + i);
        } else {
          store(row + i, permute(load(source + length - piece - i, part), reversal), part);
        }
      }
    }
  }
}

LAMINA_INLINE void step(Target /*target*/, const AddNoise<Real>& op, Index i, auto part) {
  store(op.x + i, multiply_add(splat(op.deviation), standard_normal(op.key, i), load(op.x + i, part)), part);
}
