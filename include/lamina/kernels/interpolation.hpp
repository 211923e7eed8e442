// Nearest and linear interpolation of maps, and its adjoint. Both blend whole lines first, and then along the line.
#pragma once

#include "lamina/kernels/pool.hpp"

namespace lamina::kernels {

/// Along one axis, each result is a weighted sum of a few neighbouring sources.
template <class T>
struct BlendAxis {
  struct Blend {
    Range sources;  ///< may be empty
    const T* weights;
  };

  Index sources;
  Index results;
  const Blend* blends;  ///< per result

  /// From inputs to outputs. Each span has one input or two, and its weight is that of the first; the two sum to 1.
  static BlendAxis forward(Arena& arena, const PoolAxis& axis) {
    return make(
        arena, axis.input, axis.output, [&](Index o) { return axis.spans[o].inputs; },
        [&](Index o, Index i) { return weight(axis.spans[o], i); });
  }
  /// From outputs back to inputs, with the same weights or their squares.
  static BlendAxis adjoint(Arena& arena, const PoolAxis& axis, bool squared) {
    return make(
        arena, axis.output, axis.input, [&](Index i) { return axis.readers[i]; },
        [&](Index i, Index o) { return weight(axis.spans[o], i) * (squared ? weight(axis.spans[o], i) : 1); });
  }

 private:
  static double weight(const PoolAxis::Span& span, Index input) {
    return input == span.inputs.first ? span.weight : 1 - span.weight;
  }

  static BlendAxis make(Arena& arena, Index sources, Index results, const auto& sources_of, const auto& weight_of) {
    auto* blends = arena.take<Blend>(results);
    T* weights = arena.take<T>(2 * std::max(sources, results));
    for (Index result = 0; result < results; ++result) {
      const Range own = sources_of(result);
      blends[result] = {own, weights};
      for (Index source = own.first; source < own.last; ++source)
        *weights++ = static_cast<T>(weight_of(result, source));
    }
    return {sources, results, blends};
  }
};

/// Activations are [batch, depth, height, width, channels].
template <class T>
struct Blending {
  Index batch;
  Index channels;
  BlendAxis<T> depth;
  BlendAxis<T> height;
  BlendAxis<T> width;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/interpolation.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// Results are zero where `gate`, if given, is <= 0.
template <class T>
void blend(Workspace& workspace, const Blending<T>& blending, const T* from, T* to, const T* gate = nullptr) {
  const Arena::Scope scope(workspace.scratch);
  const auto larger = [](const BlendAxis<T>& axis) { return std::max(axis.sources, axis.results); };
  const int workers = workspace.threads_for(4 * blending.batch * larger(blending.depth) * larger(blending.height) *
                                            larger(blending.width) * divide_up(blending.channels, 16));
  const Index lines = blending.batch * blending.depth.results * blending.height.results;
  const Index tasks = workers == 1 ? 1 : std::min(lines, Index{4} * workers);
  const bool streams = workspace.streams<T>(lines * blending.width.results * blending.channels, blending.channels);
  const PerWorker<T> buffers(workspace, workers, blending.width.sources * blending.channels);
  run_tasks(tasks, workers, [&](Index task, int worker) {
    dispatch<T>([&](auto target) {
      blend_lines(target, blending, share(lines, tasks, task), from, buffers[worker], to, gate, streams);
    });
  });
}

}  // namespace lamina::kernels
