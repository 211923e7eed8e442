// Dropout of whole channels.
#pragma once

#include "lamina/kernels/lines.hpp"
#include "lamina/kernels/pointwise.hpp"

namespace lamina::kernels {

template <class T>
struct ScaleColumns {
  const T* factors;  ///< a line
  const T* x;
  T* y;
  const T* gate;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/spatial_dropout.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// Drop on samples x positions x channels, with one draw for all positions.
template <class T>
void drop_channels(Workspace& workspace, Index samples, Index positions, Index channels, const Drop<T>& drop) {
  const Arena::Scope scope(workspace.scratch);
  const Index size = positions * channels;
  const Index width = line_width(positions, channels);
  const int workers = workspace.threads_for(samples * size / 4);
  const Index cuts = divide_up(workers, samples);  // of each sample
  const bool streams = workspace.streams<T>(samples * size, std::gcd(size, width));
  const PerWorker<T> lines(workspace, workers, width);
  run_tasks(workers, workers, [&](Index task, int /*worker*/) {
    const Range pieces = share(samples * cuts, workers, task);
    const ScaleColumns<T> operation{lines[task], drop.x, drop.y, drop.gate};
    for (Index piece = pieces.first; piece < pieces.last; ++piece) {
      const Index sample = piece / cuts;
      const Range own = share(size, cuts, piece % cuts, width);
      dispatch<T>([&](auto target) {
        draw_channel_factors(target, drop, sample * channels, channels, lines[task]);
        repeat_along_line(lines[task], channels, width);
        each_line(target, operation, {sample * size + own.first, sample * size + own.last}, width, streams);
      });
    }
  });
}

}  // namespace lamina::kernels
