// Convolutions with too few filters to fill a vector, on batches that can. Each lane takes one sample: a box of the
// batch is transposed so that every value becomes a vector, convolved as if it were one sample, and transposed back.
#pragma once

#include "lamina/kernels/samplewise_bundles.hpp"

namespace lamina::kernels::samplewise {

/// Vector operations in the output or the gradient pass.
template <class T>
Index operations(const Convolution& conv) {
  const Index results = conv.window.outputs() * conv.out_channels;
  const Index transposed = 2 * conv.window.inputs() * conv.in_channels + results;
  return divide_up(conv.batch, lanes_of<T>()) *
         (results * (conv.fan_in() + 4) * (conv.group_outputs() == 1 ? 6 : 5) / 10 + 4 * transposed);
}
template <class T>
Index input_delta_operations(const Convolution& conv) {
  const Index sums = conv.window.outputs() * conv.fan_in() * conv.groups;
  const Index transposed = 2 * conv.window.inputs() * conv.in_channels + conv.window.outputs() * conv.out_channels;
  return divide_up(conv.batch, lanes_of<T>()) * (sums * (conv.group_outputs() + 5) / 2 + 4 * transposed);
}
/// The gradient keeps a vector of sums for each weight.
inline bool applies(const Convolution& conv) { return conv.fan_in() * conv.out_channels <= 1 << 14; }

/// The epilogue with its channels repeated for a vector more, so that a vector of results may start at any channel.
template <class T>
Epilogue<T> wrapped(Workspace& workspace, Epilogue<T> epilogue, Index channels) {
  for (const T** values : {&epilogue.scale, &epilogue.bias}) {
    if (*values == nullptr) continue;
    T* longer = workspace.scratch.take<T>(channels + lanes_of<T>());
    for (Index i = 0; i < channels + lanes_of<T>(); ++i) longer[i] = i < channels ? (*values)[i] : longer[i - channels];
    *values = longer;
  }
  return epilogue;
}

template <class T>
void multiply(const LaneProduct<T>& product) {
  dispatch<T>([&](auto target) { multiply_in_lanes(target, product); });
}

template <class T>
void output(Workspace& workspace, const Convolution& conv, const T* x, const T* weights, T* y,
            const Epilogue<T>& epilogue) {
  const Arena::Scope scope(workspace.scratch);
  const Bundles<T> bundles(workspace, conv, operations<T>(conv));
  const Patches<T> patches(workspace, conv, bundles, x);
  const Epilogue<T> steps = wrapped(workspace, epilogue, conv.out_channels);
  const Boxes& boxes = bundles.boxes();
  run_tasks(boxes.count(), bundles.workers(), [&](Index task, int worker) {
    const Box box = bundles.in_turn(task);
    const auto patch = patches.read(box, worker);
    Lookahead lookahead;
    if (outgrows_cache(conv)) {
      bundles.look_ahead(lookahead, y, box);
      if (task + 1 < boxes.count()) patches.look_ahead(lookahead, bundles.in_turn(task + 1));
    }
    Lookahead* ahead = lookahead.over(box.points() * conv.fan_in() * conv.out_channels);
    for (Index group = 0; group < conv.groups; ++group) {
      const Index filter = group * conv.group_outputs();
      multiply<T>({box.points(), conv.group_outputs(), conv.fan_in(),
                   patch.data + group * conv.group_inputs() * bundles.lanes(), patch.windows, patch.taps,
                   weights + filter, conv.out_channels, true, bundles.outputs(worker), bundles.points(),
                   bundles.channels() + filter, false, ahead});
    }
    const Index start = bundles.start(box);
    dispatch<T>([&](auto target) {
      lanes_to_samples(target, bundles.samples(box[0].first).size(), box.points() * conv.out_channels,
                       conv.out_channels, bundles.outputs(worker), {y + start, bundles.sample_size()},
                       steps.from(start, 0));
    });
  });
}

/// The same offsets as in the output pass, with rows and depth exchanged. The lanes are added up last.
template <class T>
void gradient(Workspace& workspace, const Convolution& conv, const T* x, const T* dy, Sink<T> weights, Sink<T> bias) {
  constexpr Index stretch = 64;  // outputs whose inputs and δ stay in the first-level cache
  const Arena::Scope scope(workspace.scratch);
  const Bundles<T> bundles(workspace, conv, operations<T>(conv));
  const Patches<T> patches(workspace, conv, bundles, x);
  const Boxes& boxes = bundles.boxes();
  const Index lanes = bundles.lanes();
  const Index size = conv.fan_in() * conv.out_channels;
  const Index parts = std::min<Index>(boxes.count(), bundles.workers());
  const Index* rows = bundles.steps(workspace, conv.fan_in(), conv.out_channels * lanes);
  const PerWorker<T> sums(workspace, bundles.workers(), (size + conv.out_channels) * lanes);
  const PartialSums<T> partial_weights(workspace, parts, size, weights);
  const PartialSums<T> partial_bias(workspace, parts, conv.out_channels, bias);

  run_tasks(parts, bundles.workers(), [&](Index part, int worker) {
    const Range own = share(boxes.count(), parts, part);
    const Rows<const T> deltas{bundles.outputs(worker), conv.out_channels * lanes};
    for (Index index = own.first; index < own.last; ++index) {
      const Box box = bundles.in_turn(index);
      const auto patch = patches.read(box, worker);
      bundles.read_outputs(box, dy, worker);
      Lookahead lookahead;
      if (outgrows_cache(conv) && index + 1 < own.last) {
        bundles.look_ahead(lookahead, dy, bundles.in_turn(index + 1));
        patches.look_ahead(lookahead, bundles.in_turn(index + 1));
      }
      Lookahead* ahead = lookahead.over(box.points() * size);
      const Index stretches = divide_up(box.points(), stretch);
      for (Index turn = 0; turn < conv.groups * stretches; ++turn) {
        const Index group = turn / stretches;
        const Range points = share(box.points(), stretches, turn % stretches);
        const Index filter = group * conv.group_outputs();
        multiply<T>({conv.fan_in(), conv.group_outputs(), points.size(),
                     patch.data + group * conv.group_inputs() * lanes, patch.taps, patch.windows + points.first,
                     deltas[points.first] + filter * lanes, deltas.stride, false, sums[worker], rows,
                     bundles.channels() + filter, index > own.first || points.first > 0, ahead});
      }
      if (bias.values == nullptr) continue;
      dispatch<T>([&](auto target) {
        sum_block(target, box.points(), deltas.stride, deltas, {sums[worker] + size * lanes, index > own.first});
      });
    }
    dispatch<T>([&](auto target) {
      add_lanes(target, size, sums[worker], partial_weights[part]);
      if (bias.values != nullptr) add_lanes(target, conv.out_channels, sums[worker] + size * lanes, partial_bias[part]);
    });
  });
  partial_weights.finish(workspace);
  partial_bias.finish(workspace);
}

/// Each output's δ is multiplied out and added over its window, on a canvas that covers a bundle's padded inputs.
/// Tasks share a canvas by channels.
template <class T>
void input_delta(Workspace& workspace, const Convolution& conv, const T* dy, const T* weights, T* dx,
                 const Epilogue<T>& epilogue) {
  const Arena::Scope scope(workspace.scratch);
  const Bundles<T> bundles(workspace, conv, input_delta_operations<T>(conv));
  const Index lanes = bundles.lanes();
  const Boxes& boxes = bundles.boxes();
  Box canvas = conv.footprint(Boxes(conv.output_grid(), 1).largest());
  canvas[0] = {0, 1};
  for (int axis = 0; axis < 3; ++axis) {
    canvas[axis + 1] = {std::min<Index>(0, canvas[axis + 1].first),
                        std::max(conv.window[axis].input, canvas[axis + 1].last)};
  }
  const Point strides = canvas.sizes().strides(conv.in_channels * lanes);
  T* canvases = workspace.scratch.take<T>(bundles.count() * strides[0]);
  const Index origin = canvas.corner().dot(strides);
  const PerWorker<Index> windows(workspace, bundles.workers(), boxes.largest().points());
  const PerWorker<Index> taps(workspace, bundles.workers(), conv.fan_in());

  T* turned = workspace.scratch.take<T>(conv.fan_in() * conv.out_channels);
  transpose(workspace, 1, conv.fan_in(), conv.out_channels, weights, turned);

  const Index slices =
      std::min(conv.in_channels, bundles.workers() / std::gcd<Index>(bundles.workers(), bundles.count()));
  run_tasks(bundles.count() * slices, bundles.workers(), [&](Index task, int worker) {
    const Range slice = share(conv.in_channels, slices, task % slices);
    for (Index point = 0; point < canvas.points(); ++point) {
      std::fill_n(canvases + task / slices * strides[0] + point * strides[3] + slice.first * lanes,
                  slice.size() * lanes, T{0});
    }
    const Range own = share(boxes.count(), bundles.count(), task / slices);
    for (Index index = own.first; index < own.last; ++index) {
      const Box box = bundles.in_turn(index);
      bundles.read_outputs(box, dy, worker);
      Patches<T>::list_windows(conv, box, strides, lanes, windows[worker], taps[worker]);
      const Index start = conv.footprint(box).corner().dot(strides) - origin;
      direct::for_each_group(slice, conv.group_inputs(), [&](Index group, Range channels) {
        // All of a group's channels make one run of the weights' rows with their taps.
        const Index run = channels.size() == conv.group_inputs() ? conv.window.taps() : 1;
        const Index filter = group * conv.group_outputs();
        for (Index tap = 0; tap < conv.window.taps(); tap += run) {
          const Index row = (tap - group) * conv.group_inputs() + channels.first;
          multiply<T>({box.points(), run * channels.size(), conv.group_outputs(), bundles.outputs(worker),
                       bundles.points(), bundles.channels() + filter, turned + filter * conv.fan_in() + row,
                       conv.fan_in(), true, canvases + start + group * conv.group_inputs() * lanes, windows[worker],
                       taps[worker] + row, true});
        }
      });
    }
  });

  const Epilogue<T> steps = wrapped(workspace, epilogue, conv.in_channels);
  const Point grid = conv.input_grid();
  const Point to = grid.strides(conv.in_channels);
  run_ranges(workspace, bundles.count() * grid[1] * grid[2], 1, 4 * bundles.count() * to[0], [&](Range lines) {
    for (Index line = lines.first; line < lines.last; ++line) {
      Point at{{line / grid[2] / grid[1], line / grid[2] % grid[1], line % grid[2], 0}};
      const T* from = canvases + (at.dot(strides) - origin);
      const Range samples = bundles.samples(at[0]);
      at[0] = samples.first;
      dispatch<T>([&](auto target) {
        lanes_to_samples(target, samples.size(), to[2], conv.in_channels, from, {dx + at.dot(to), to[0]},
                         steps.from(at.dot(to), 0));
      });
    }
  });
}

}  // namespace lamina::kernels::samplewise
