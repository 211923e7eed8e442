// A gain and a bias for each channel of each frame, and their backward pass.
#pragma once

#include "lamina/kernels/rows.hpp"

namespace lamina::kernels {

/// Activations are [batch, frames, positions, channels], and gains and biases [frames, channels].
template <class T>
struct Gains {
  Index batch;
  Index frames;
  Index positions;
  Index channels;
  const T* values;

  Index frame_size() const { return positions * channels; }
  Index operations() const { return 2 * batch * frames * positions * divide_up(channels, 16); }
};

/// The operands of the backward pass.
template <class T>
struct GainDeltas {
  const T* x;
  const T* dy;
  T* dx;
  bool squared;  ///< the derivatives' squares, for a curvature pass
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/gains.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// y = gain · x + bias. The two may be one buffer.
template <class T>
void gain_output(Workspace& workspace, const Gains<T>& gains, const T* bias, bool rectify, const T* x, T* y) {
  run_ranges(workspace, gains.batch * gains.frames, 1, gains.operations(), [&](Range own) {
    for (Index frame = own.first; frame < own.last; ++frame) {
      const Index start = frame * gains.frame_size();
      const Index first = frame % gains.frames * gains.channels;
      dispatch<T>([&](auto target) {
        copy_block(target, gains.positions, gains.channels, {x + start, gains.channels}, {y + start, gains.channels},
                   {.scale = gains.values + first, .bias = bias + first, .rectify = rectify});
      });
    }
  });
}

template <class T>
void gain_backward(Workspace& workspace, const Gains<T>& gains, const GainDeltas<T>& deltas, Sink<T> gain_gradient,
                   Sink<T> bias_gradient) {
  const Arena::Scope scope(workspace.scratch);
  const Index size = gains.frames * gains.channels;
  const int workers = workspace.threads_for(gains.operations());
  const Index parts = std::min<Index>(workers, gains.batch);
  const PartialSums<T> of_gains(workspace, parts, size, gain_gradient);
  const PartialSums<T> of_biases(workspace, parts, size, bias_gradient);
  run_tasks(parts, workers, [&](Index part, int /*worker*/) {
    for (const Sink<T> sink : {of_gains[part], of_biases[part]}) {
      if (!sink.accumulate) std::fill_n(sink.values, size, T{0});
    }
    const Range samples = share(gains.batch, parts, part);
    for (Index frame = samples.first * gains.frames; frame < samples.last * gains.frames; ++frame) {
      dispatch<T>([&](auto target) {
        gain_frame_backward(target, gains, deltas, frame, of_gains[part].values, of_biases[part].values);
      });
    }
  });
  of_gains.finish(workspace);
  of_biases.finish(workspace);
}

}  // namespace lamina::kernels
