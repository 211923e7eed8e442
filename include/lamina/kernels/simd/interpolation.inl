// The leaves of interpolation.hpp.

using Blend = BlendAxis<Real>::Blend;

/// Where a blend's results go.
struct Blended {
  Real* to;
  bool accumulate;
  const Real* gate;
  Flow flow;
};

/// One vector of blend_run.
template <int Count>
LAMINA_INLINE void blend_vector(Blend blend, Real scale, const Real* from, Index length, Blended result, Index j,
                                auto part) {
  const Index count = Count > 0 ? Count : blend.sources.size();
  Vec sum{};
  for (Index i = 0; i < count; ++i)
    sum = multiply_add(splat(blend.weights[i]), load_flowing(from + i * length + j, part), sum);
  sum *= scale;
  if (result.accumulate) sum += load(result.to + j, part);
  if (result.gate != nullptr) sum = gated(sum, load_flowing(result.gate + j, part));
  store_flowing(result.to + j, sum, part);
}

/// Writes or adds scale · Σ_i weights[i] · (run i), for runs of `length` values that follow each other. `Count` is the
/// number of runs where that is known, and otherwise 0.
template <int Count>
LAMINA_INLINE void blend_run(Blend blend, Real scale, const Real* from, Index length, Blended result) {
  Index j = 0;
  for (; j + lanes <= length; j += lanes) blend_vector<Count>(blend, scale, from, length, result, j, result.flow);
  if (j < length) blend_vector<Count>(blend, scale, from, length, result, j, first_lanes(length - j));
}

/// The same for the blend's own sources among the runs of a line.
LAMINA_INLINE void blend_runs(Blend blend, Real scale, const Real* line, Index length, Blended result) {
  const Real* from = line + blend.sources.first * length;
  if (blend.sources.size() == 1) return blend_run<1>(blend, scale, from, length, result);
  if (blend.sources.size() == 2) return blend_run<2>(blend, scale, from, length, result);
  blend_run<0>(blend, scale, from, length, result);
}

/// The weighted sum of some lines of one sample: in `buffer`, or in place if it is just one of them.
LAMINA_INLINE const Real* blend_across(const Real* sample, Index length, Index height, Blend planes, Blend rows,
                                       Real* buffer) {
  if (planes.sources.size() * rows.sources.size() == 1 && planes.weights[0] * rows.weights[0] == 1) {
    return sample + (planes.sources.first * height + rows.sources.first) * length;
  }
  if (planes.sources.size() == 0) std::fill_n(buffer, length, Real{0});
  for (Index k = 0; k < planes.sources.size(); ++k) {
    const Real* plane = sample + (planes.sources.first + k) * height * length;
    blend_runs(rows, planes.weights[k], plane, length, {buffer, k > 0, nullptr, start_flow(false)});
  }
  return buffer;
}

/// Some lines of the result. `buffer` has room for one line of the source.
template <class T>
void blend_lines(Target /*target*/, const Blending<T> blending, Range lines, const T* from, T* buffer, T* to,
                 const T* gate, bool streams) {
  const Flow flow = start_flow(streams);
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
      blend_runs(blending.width.blends[column], 1, blended, channels,
                 {to + offset, false, gate == nullptr ? nullptr : gate + offset, flow});
    }
  }
  end_flow(flow);
}
