// The leaves of gains.hpp.

/// Writes the δ of one of the batch's frames, and adds to the sums. Bands of positions keep rounding errors small.
template <class T>
void gain_frame_backward(Target /*target*/, const Gains<T> gains, const GainDeltas<T> deltas, Index frame, T* gain_sums,
                         T* bias_sums) {
  const Index band = 64 * gains.channels;
  const Index end = (frame + 1) * gains.frame_size();
  for (Index start = frame * gains.frame_size(); start < end; start += band) {
    for (Index c = 0; c < gains.channels; c += lanes) {
      const Part part = first_lanes(gains.channels - c);
      const Index own = frame % gains.frames * gains.channels + c;
      Vec gain = load(gains.values + own, part);
      if (deltas.squared) gain *= gain;
      Vec gain_sum{};
      Vec bias_sum{};
      for (Index i = start + c; i < std::min(end, start + band); i += gains.channels) {
        const Vec x = load(deltas.x + i, part);
        const Vec delta = load(deltas.dy + i, part);
        gain_sum = multiply_add(delta, deltas.squared ? x * x : x, gain_sum);
        bias_sum += delta;
        store(deltas.dx + i, delta * gain, part);
      }
      store(gain_sums + own, load(gain_sums + own, part) + gain_sum, part);
      store(bias_sums + own, load(bias_sums + own, part) + bias_sum, part);
    }
  }
}
