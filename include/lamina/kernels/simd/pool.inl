// The leaves of pool.hpp. A rule is four functions, found through their Target argument so that any file may add one:
// pool_start makes a state, pool_add shows it an input, pool_finish turns it into the output, and pool_share is one
// output's part of one input's δ.

/// A vector of channels at one point of a grid.
struct Site {
  Index offset;  ///< of its first value in the batch
  Int point;     ///< the point's number within its sample
  Part part;
};

struct Largest {
  Vec value;
  Ints winner;
};
LAMINA_INLINE Largest pool_start(Target /*target*/, const MaxRule<Real>& /*rule*/, Vec first, const Site& input) {
  return {first, input.point + Ints{}};
}
LAMINA_INLINE void pool_add(Target /*target*/, const MaxRule<Real>& /*rule*/, Largest& state, Vec x,
                            const Site& input) {
  const Vec kept = x == x ? maximum(x, state.value) : x;  // NOLINT(misc-redundant-expression): a test for NaN
  state.winner = x > state.value ? input.point + Ints{} : state.winner;
  state.value = kept;
}
LAMINA_INLINE Vec pool_finish(Target /*target*/, const MaxRule<Real>& rule, const Largest& state, Real /*weight*/,
                              const Site& output) {
  if (rule.winners != nullptr) store(rule.winners + output.offset, reinterpret<Vec>(state.winner), output.part);
  return state.value;
}
LAMINA_INLINE Vec pool_share(Target /*target*/, const MaxRule<Real>& rule, Vec delta, Real /*weight*/,
                             const Site& input, Index output) {
  if (rule.gate != nullptr) delta = gated(delta, load(rule.gate + output, input.part));
  return reinterpret<Ints>(load(rule.winners + output, input.part)) == input.point ? delta : Vec{};
}

LAMINA_INLINE Vec pool_start(Target /*target*/, MeanRule /*rule*/, Vec /*first*/, const Site& /*input*/) {
  return Vec{};
}
LAMINA_INLINE void pool_add(Target /*target*/, MeanRule /*rule*/, Vec& sum, Vec x, const Site& /*input*/) { sum += x; }
LAMINA_INLINE Vec pool_finish(Target /*target*/, MeanRule /*rule*/, Vec sum, Real weight, const Site& /*output*/) {
  return sum * weight;
}
LAMINA_INLINE Vec pool_share(Target /*target*/, MeanRule rule, Vec delta, Real weight, const Site& /*input*/,
                             Index /*output*/) {
  return delta * (rule.squared ? weight * weight : weight);
}

/// Some lines of the output. pool_start sees a window's first input, and pool_add then all of them, in memory order.
template <class Rule>
void pool_lines(Target target, const Pooling pooling, const Rule rule, Range lines, const Real* x, Real* y) {
  const Index channels = pooling.channels;
  const Index width = pooling.width.input;
  const Index plane = pooling.height.input * width;
  for (Index line = lines.first; line < lines.last; ++line) {
    const Index slab = line / pooling.height.output;
    const PoolAxis::Span rows = pooling.height.spans[line % pooling.height.output];
    const PoolAxis::Span planes = pooling.depth.spans[slab % pooling.depth.output];
    const Index sample = slab / pooling.depth.output * pooling.depth.input * plane * channels;
    const Index ahead = std::max<Index>(rows.inputs.size() * width * channels * Index{sizeof(Real)}, 2048);
    for (Index column = 0; column < pooling.width.output; ++column) {
      const PoolAxis::Span columns = pooling.width.spans[column];
      const auto weight = static_cast<Real>(planes.weight * rows.weight * columns.weight);
      const Index corner = planes.inputs.first * plane + rows.inputs.first * width + columns.inputs.first;
      for (Index c = 0; c < channels; c += lanes) {
        const Part part = first_lanes(channels - c);
        const Site first{sample + corner * channels + c, static_cast<Int>(corner), part};
        auto state = pool_start(target, rule, load(x + first.offset, part), first);
        for (Index k = 0; k < planes.inputs.size(); ++k) {
          for (Index i = 0; i < rows.inputs.size(); ++i) {
            const Index start = corner + k * plane + i * width;
            for (Index point = start; point < start + columns.inputs.size(); ++point) {
              const Site input{sample + point * channels + c, static_cast<Int>(point), part};
              prefetch(x + input.offset, ahead);
              pool_add(target, rule, state, load(x + input.offset, part), input);
            }
          }
        }
        const Site output{(line * pooling.width.output + column) * channels + c, 0, part};
        store(y + output.offset, pool_finish(target, rule, state, weight, output), part);
      }
    }
  }
}

/// Adds to one line of the input δ, or writes it, from one line of outputs.
template <bool Accumulate, class Rule>
LAMINA_INLINE void unpool_line(const Pooling& pooling, const Rule& rule, Index line, Index output_line, double weight,
                               const Real* dy, Real* dx) {
  const Index channels = pooling.channels;
  const Index ahead = pooling.width.input * channels * Index{sizeof(Real)};
  const Index first_point = line % (pooling.depth.input * pooling.height.input) * pooling.width.input;
  for (Index c = 0; c < channels; c += lanes) {
    const Part part = first_lanes(channels - c);
    Site input{line * pooling.width.input * channels + c, static_cast<Int>(first_point), part};
    const Index outputs = output_line * pooling.width.output * channels + c;
    for (Index column = 0; column < pooling.width.input; ++column, ++input.point, input.offset += channels) {
      const Range readers = pooling.width.readers[column];
      Vec sum = Accumulate ? load(dx + input.offset, part) : Vec{};
      for (Index o = readers.first; o < readers.last; ++o) {
        const Index output = outputs + o * channels;
        const auto own_weight = static_cast<Real>(weight * pooling.width.spans[o].weight);
        sum += pool_share(Target{}, rule, load(dy + output, part), own_weight, input, output);
      }
      if (!Accumulate) prefetch(dx + input.offset, ahead);
      store(dx + input.offset, sum, part);
    }
  }
}

/// Some lines of the input δ.
template <class Rule>
void unpool_lines(Target /*target*/, const Pooling pooling, const Rule rule, Range lines, const Real* dy, Real* dx) {
  const Index length = pooling.width.input * pooling.channels;
  for (Index line = lines.first; line < lines.last; ++line) {
    const Index slab = line / pooling.height.input;
    const Range rows = pooling.height.readers[line % pooling.height.input];
    const Range planes = pooling.depth.readers[slab % pooling.depth.input];
    const Index sample = slab / pooling.depth.input;
    if (rows.size() == 0 || planes.size() == 0) std::fill_n(dx + line * length, length, Real{0});
    for (Index k = planes.first; k < planes.last; ++k) {
      for (Index i = rows.first; i < rows.last; ++i) {
        const Index output_line = (sample * pooling.depth.output + k) * pooling.height.output + i;
        const double weight = pooling.depth.spans[k].weight * pooling.height.spans[i].weight;
        if (k == planes.first && i == rows.first) {
          unpool_line<false>(pooling, rule, line, output_line, weight, dy, dx);
        } else {
          unpool_line<true>(pooling, rule, line, output_line, weight, dy, dx);
        }
      }
    }
  }
}
