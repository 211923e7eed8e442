// The leaves of interpolation.hpp.

using Blend = BlendAxis<Real>::Blend;

/// The weighted sum of some lines of one sample: in `buffer`, or in place if it is just one of them.
LAMINA_INLINE const Real* blend_across(const Real* sample, Index length, Index height, Blend planes, Blend rows,
                                       Real* buffer) {
  const Real* first = sample + (planes.sources.first * height + rows.sources.first) * length;
  if (planes.sources.size() * rows.sources.size() == 1 && planes.weights[0] * rows.weights[0] == 1) return first;
  for (Index j = 0; j < length; j += lanes) {
    const Part part = first_lanes(length - j);
    Vec sum{};
    for (Index k = 0; k < planes.sources.size(); ++k) {
      for (Index i = 0; i < rows.sources.size(); ++i) {
        const Vec weight = splat(planes.weights[k] * rows.weights[i]);
        sum = multiply_add(weight, load(first + (k * height + i) * length + j, part), sum);
      }
    }
    store(buffer + j, sum, part);
  }
  return buffer;
}

/// Some lines of the result. `buffer` has room for one line of the source.
template <class T>
void blend_lines(Target /*target*/, const Blending<T> blending, Range lines, const T* from, T* buffer, T* to,
                 const T* gate) {
  const Index channels = blending.channels;
  const Index length = blending.width.sources * channels;
  const Index height = blending.height.sources;
  Index offset = lines.first * blending.width.results * channels;
  for (Index line = lines.first; line < lines.last; ++line) {
    const Index slab = line / blending.height.results;
    const Real* sample = from + slab / blending.depth.results * blending.depth.sources * height * length;
    const Real* blended = blend_across(sample, length, height, blending.depth.blends[slab % blending.depth.results],
                                       blending.height.blends[line % blending.height.results], buffer);
    for (Index column = 0; column < blending.width.results; ++column, offset += channels) {
      const Blend blend = blending.width.blends[column];
      const Real* first = blended + blend.sources.first * channels;
      for (Index c = 0; c < channels; c += lanes) {
        const Part part = first_lanes(channels - c);
        Vec sum{};
        for (Index i = 0; i < blend.sources.size(); ++i) {
          sum = multiply_add(splat(blend.weights[i]), load(first + i * channels + c, part), sum);
        }
        if (gate != nullptr) sum = gated(sum, load(gate + offset + c, part));
        prefetch(to + offset + c, 2048);
        store(to + offset + c, sum, part);
      }
    }
  }
}
