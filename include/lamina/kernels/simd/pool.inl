// The leaves of pool.hpp. A rule is two functions, found through their Target argument so that any file may add one:
// pool_window makes a window's output, and pool_share is one output's part of one input's δ.

/// A vector of channels at one point of a grid.
struct Site {
  Index offset;   ///< of its first value in the batch
  Index channel;  ///< of that value
  Int point;      ///< the point's number within its sample
  Part part;
};

/// The inputs of one vector of outputs.
struct PoolWindow {
  const Real* x;
  Site first;
  Index planes;
  Index rows;
  Index columns;
  Index plane_points;
  Index row_points;
  Index channels;
  Index ahead;  ///< how many bytes on the next line of windows starts
  Real weight;  ///< of each input in a mean
};

/// One row of a window, from its point `start` on.
template <class State>
LAMINA_INLINE void fold_row(const PoolWindow& window, Index start, Index columns, State& state) {
  const Real* row = window.x + window.first.offset + start * window.channels;
  const Index ahead = window.ahead + window.first.channel * (columns - 1) * Index{sizeof(Real)};
  _Pragma("GCC unroll 2") for (Index j = 0; j < columns; ++j) {
    prefetch(row, ahead + j * Index{sizeof(Vec)});
    state.add(load(row + j * window.channels, window.first.part), window.first.point + static_cast<Int>(start + j));
  }
}

/// Calls state.add(input, point) for each input of a window, in memory order.
template <class State>
LAMINA_INLINE State fold(const PoolWindow& window, State state) {
  if (window.planes == 1 && window.rows == 2 && window.columns == 2) {  // the commonest, and too small for loops
    fold_row(window, 0, 2, state);
    fold_row(window, window.row_points, 2, state);
    return state;
  }
  for (Index k = 0; k < window.planes; ++k) {
    for (Index i = 0; i < window.rows; ++i)
      fold_row(window, k * window.plane_points + i * window.row_points, window.columns, state);
  }
  return state;
}

struct WindowLargest {
  Vec value;
  Ints winner;
  Vec nan;  ///< 0 until one is seen. Kept apart, it does not lengthen the chain of comparisons

  LAMINA_INLINE void add(Vec x, Int point) {
    winner = x > value ? point + Ints{} : winner;
    value = maximum(x, value);
    nan = x == x ? nan : x;  // NOLINT(misc-redundant-expression): a test for NaN
  }
  LAMINA_INLINE Vec result() const { return value + nan; }
};
LAMINA_INLINE Vec pool_window(Target /*target*/, const MaxRule<Real>& rule, const PoolWindow& window,
                              const Site& output) {
  const WindowLargest start{splat(-std::numeric_limits<Real>::infinity()), window.first.point + Ints{}, Vec{}};
  if (rule.winners == nullptr) return fold(window, start).result();
  const WindowLargest largest = fold(window, start);
  store(rule.winners + output.offset, reinterpret<Vec>(largest.winner), output.part);
  return largest.result();
}
LAMINA_INLINE Vec pool_share(Target /*target*/, const MaxRule<Real>& rule, Vec delta, Real /*weight*/,
                             const Site& input, Index output) {
  if (rule.gate != nullptr) delta = gated(delta, load(rule.gate + output, input.part));
  return reinterpret<Ints>(load(rule.winners + output, input.part)) == input.point ? delta : Vec{};
}

struct WindowSum {
  Vec value;

  LAMINA_INLINE void add(Vec x, Int /*point*/) { value += x; }
};
LAMINA_INLINE Vec pool_window(Target /*target*/, MeanRule /*rule*/, const PoolWindow& window, const Site& /*output*/) {
  return fold(window, WindowSum{}).value * window.weight;
}
LAMINA_INLINE Vec pool_share(Target /*target*/, MeanRule rule, Vec delta, Real weight, const Site& /*input*/,
                             Index /*output*/) {
  return delta * (rule.squared ? weight * weight : weight);
}

/// Some lines of the output.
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
      const Index corner = planes.inputs.first * plane + rows.inputs.first * width + columns.inputs.first;
      const auto weight = static_cast<Real>(planes.weight * rows.weight * columns.weight);
      for (Index c = 0; c < channels; c += lanes) {
        const Part part = first_lanes(channels - c);
        const PoolWindow window{.x = x,
                                .first = {sample + corner * channels + c, c, static_cast<Int>(corner), part},
                                .planes = planes.inputs.size(),
                                .rows = rows.inputs.size(),
                                .columns = columns.inputs.size(),
                                .plane_points = plane,
                                .row_points = width,
                                .channels = channels,
                                .ahead = ahead,
                                .weight = weight};
        const Site output{(line * pooling.width.output + column) * channels + c, c, 0, part};
        store(y + output.offset, pool_window(target, rule, window, output), part);
      }
    }
  }
}

/// Adds to one line of the input δ, or writes it, from one line of outputs.
template <bool Accumulate, class Rule>
LAMINA_INLINE void unpool_line(const Pooling& pooling, const Rule& rule, Index line, Index output_line, double weight,
                               const Real* dy, const PoolDelta<Real>& dx) {
  const Index channels = pooling.channels;
  constexpr Index ahead = 4096;
  const Index first_point = line % (pooling.depth.input * pooling.height.input) * pooling.width.input;
  const Index outputs = output_line * pooling.width.output * channels;
  for (Index column = 0; column < pooling.width.input; ++column) {
    const Range readers = pooling.width.readers[column];
    const Index offset = (line * pooling.width.input + column) * channels;
    for (Index c = 0; c < channels; c += lanes) {
      const Part part = first_lanes(channels - c);
      const Site input{offset + c, c, static_cast<Int>(first_point + column), part};
      Vec sum = Accumulate ? load(dx.values + input.offset, part) : Vec{};
      for (Index o = readers.first; o < readers.last; ++o) {
        const Index output = outputs + o * channels + c;
        const auto own_weight = static_cast<Real>(weight * pooling.width.spans[o].weight);
        sum += pool_share(Target{}, rule, load(dy + output, part), own_weight, input, output);
      }
      if (dx.gate != nullptr) sum = gated(sum, load(dx.gate + input.offset, part));
      if (!Accumulate) prefetch(dx.values + input.offset, ahead);
      store(dx.values + input.offset, sum, part);
    }
  }
}

/// Some lines of the input δ.
template <class Rule>
void unpool_lines(Target /*target*/, const Pooling pooling, const Rule rule, Range lines, const Real* dy,
                  const PoolDelta<Real> dx) {
  const Index length = pooling.width.input * pooling.channels;
  for (Index line = lines.first; line < lines.last; ++line) {
    const Index slab = line / pooling.height.input;
    const Range rows = pooling.height.readers[line % pooling.height.input];
    const Range planes = pooling.depth.readers[slab % pooling.depth.input];
    const Index sample = slab / pooling.depth.input;
    bool written = dx.accumulate;
    for (Index k = planes.first; k < planes.last; ++k) {
      for (Index i = rows.first; i < rows.last; ++i, written = true) {
        const Index output_line = (sample * pooling.depth.output + k) * pooling.height.output + i;
        const double weight = pooling.depth.spans[k].weight * pooling.height.spans[i].weight;
        if (written) {
          unpool_line<true>(pooling, rule, line, output_line, weight, dy, dx);
        } else {
          unpool_line<false>(pooling, rule, line, output_line, weight, dy, dx);
        }
      }
    }
    if (!written) std::fill_n(dx.values + line * length, length, Real{0});
  }
}
