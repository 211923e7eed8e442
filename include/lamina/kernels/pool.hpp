// Pooling over boxes of inputs, by any rule. The backward pass gathers, so windows may overlap and threads never meet.
#pragma once

#include "lamina/kernels/lookahead.hpp"
#include "lamina/kernels/math.hpp"
#include "lamina/kernels/window.hpp"

namespace lamina::kernels {

/// The windows along one axis. Neither of their ends ever moves back from one output to the next.
struct PoolAxis {
  struct Span {
    Range inputs;   ///< never empty
    double weight;  ///< one over the count that a mean divides by
  };

  Index input;
  Index output;
  const Span* spans;     ///< per output
  const Range* readers;  ///< per input: the outputs whose windows hold it

  /// The tables, in `arena`, for span_of(output).
  template <class Function>
  static PoolAxis make(Arena& arena, Index input, Index output, const Function& span_of) {
    auto* spans = arena.take<Span>(output);
    auto* readers = arena.take<Range>(input);
    for (Index o = 0; o < output; ++o) spans[o] = span_of(o);
    Range outputs;
    for (Index i = 0; i < input; ++i) {
      while (outputs.last < output && spans[outputs.last].inputs.first <= i) ++outputs.last;
      while (outputs.first < outputs.last && spans[outputs.first].inputs.last <= i) ++outputs.first;
      readers[i] = outputs;
    }
    return {input, output, spans, readers};
  }

  /// A mean counts the padding, if told to, but never what hangs over beyond `after`.
  static PoolAxis sliding(Arena& arena, const Axis& axis, Index after, bool count_padding) {
    return make(arena, axis.input, axis.output, [&](Index o) {
      const Range all = axis.footprint({o, o + 1});
      const Range inputs{std::max<Index>(0, all.first), std::min(axis.input, all.last)};
      const Index count = count_padding ? std::min(all.last, axis.input + after) - all.first : inputs.size();
      return Span{inputs, 1 / static_cast<double>(count)};
    });
  }

  /// Output o covers [floor(o * input / output), ceil((o + 1) * input / output)).
  static PoolAxis adaptive(Arena& arena, Index input, Index output) {
    return make(arena, input, output, [&](Index o) {
      const Range inputs{o * input / output, divide_up((o + 1) * input, output)};
      return Span{inputs, 1 / static_cast<double>(inputs.size())};
    });
  }
};

/// Activations are [batch, depth, height, width, channels].
struct Pooling {
  Index batch;
  Index channels;
  PoolAxis depth;
  PoolAxis height;
  PoolAxis width;

  Index inputs() const { return batch * depth.input * height.input * width.input; }
};

/// Where a backward pass puts the input δ.
template <class T>
struct PoolDelta {
  T* values;
  const T* gate = nullptr;  ///< the input, if δ is to be zero where it is <= 0
  bool accumulate = false;  ///< adds to the values
};

/// The largest input. Of equal ones the first wins, and a NaN beats all.
template <class T>
struct MaxRule {
  T* winners = nullptr;     ///< one per output, holding the bits of a position; null if no backward pass follows
  const T* gate = nullptr;  ///< backward: the output, if δ is to be zero where the input was <= 0
};

struct MeanRule {
  bool squared = false;  ///< backward: the weights' squares, for a curvature pass
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/pool.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

template <class T, class Rule>
void pool_output(Workspace& workspace, const Pooling& pooling, const Rule& rule, const T* x, T* y) {
  const Index lines = pooling.batch * pooling.depth.output * pooling.height.output;
  run_ranges(workspace, lines, 1, 4 * pooling.inputs() * divide_up(pooling.channels, 16),
             [&](Range own) { dispatch<T>([&](auto target) { pool_lines(target, pooling, rule, own, x, y); }); });
}

template <class T, class Rule>
void pool_input_delta(Workspace& workspace, const Pooling& pooling, const Rule& rule, const T* dy,
                      const PoolDelta<T>& dx) {
  const Index lines = pooling.batch * pooling.depth.input * pooling.height.input;
  run_ranges(workspace, lines, 1, 4 * pooling.inputs() * divide_up(pooling.channels, 16),
             [&](Range own) { dispatch<T>([&](auto target) { unpool_lines(target, pooling, rule, own, dy, dx); }); });
}

}  // namespace lamina::kernels
