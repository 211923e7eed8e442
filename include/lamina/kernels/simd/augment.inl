// The leaves of augment.hpp.

/// Copies these samples of `size` values, one after another. Each lies anywhere, so it is fetched during the one
/// before.
template <std::same_as<Real> T>
void gather_samples(Target /*target*/, std::span<const Index> samples, Index size, const T* from, T* to) {
  for (std::size_t i = 0; i < samples.size(); ++i, to += size) {
    const T* sample = from + samples[i] * size;
    Flow flow = start_flow(false);
    if (i + 1 < samples.size()) flow.ahead = (samples[i + 1] - samples[i]) * size * Index{sizeof(T)};
    Index j = 0;
    for (; j + lanes <= size; j += lanes) store(to + j, load_flowing(sample + j, flow));
    if (j < size) store(to + j, load(sample + j, first_lanes(size - j)), first_lanes(size - j));
  }
}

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
      for (Index j = 0; j < length; j += 16)
        prefetch(row, (positions * channels + j) * Index{sizeof(T)});  // the next result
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

/// Adds normal noise to x[range]. It costs less than half of standard_normal, since one hash gives both results of the
/// Box-Muller transform: 20 bits for the radius, which reaches 5.4 deviations, and 12 for the angle.
template <std::same_as<Real> T>
void add_noise(Target /*target*/, T deviation, std::uint64_t key, T* x, Range range) {
  constexpr double sine[] = {-1 / 5040.0, 1 / 120.0, -1 / 6.0, 1};
  constexpr double cosine[] = {1 / 40320.0, -1 / 720.0, 1 / 24.0, -1 / 2.0, 1};
  for (Index i = range.first; i < range.last; i += Index{2} * lanes) {
    const Words bits = random_bits(key, i);
    const Vec share = (convert<Vec>(convert<Ints>(bits >> 12)) + constant(0.5)) * constant(0x1p-20);
    const Vec radius = deviation * square_root(-2 * logarithm(share));
    const Vec angle =
        (convert<Vec>(convert<Ints>(bits & 0x7ff)) - constant(1023.5)) * constant(std::numbers::pi / 2048);
    const Part first = first_lanes(range.last - i);
    store(x + i, multiply_add(radius * angle, polynomial(angle * angle, sine), load(x + i, first)), first);
    if (i + lanes >= range.last) break;
    const Part second = first_lanes(range.last - i - lanes);
    const Vec signed_radius = convert<Ints>(bits & 0x800) == 0 ? radius : -radius;
    store(x + i + lanes, multiply_add(signed_radius, polynomial(angle * angle, cosine), load(x + i + lanes, second)),
          second);
  }
}
