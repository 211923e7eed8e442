// The three passes of any convolution, as products over lists of offsets. Work is cut into boxes that fit in cache.
#pragma once

#include "lamina/kernels/product.hpp"
#include "lamina/kernels/window.hpp"

#define LAMINA_LEAVES "lamina/kernels/simd/patch.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels::direct {

/// Vector operations in one pass. Starting and ending a tile costs as much as a few more taps, and a tile of one
/// vector waits for its loads.
template <class T>
Index operations(const Convolution& conv) {
  const Index vectors = divide_up(conv.group_outputs(), lanes_of<T>());
  return conv.output_grid().product() * (conv.fan_in() + 6) * conv.groups * (5 * vectors + 1) / 10;
}

/// Whether a row of taps is one run of memory, in the weights and in the input.
inline bool taps_adjoin(const Convolution& conv) { return conv.groups == 1 && conv.window[2].dilation == 1; }

/// The same for the input δ, which also reads and writes its canvas once per run of taps.
template <class T>
Index input_delta_operations(const Convolution& conv) {
  const Index run = taps_adjoin(conv) ? conv.window[2].kernel : 1;
  const Index vectors = conv.groups * conv.window.taps() / run * divide_up(run * conv.group_inputs(), lanes_of<T>());
  return conv.output_grid().product() * vectors * (conv.group_outputs() + 6) / 2;
}

/// How many boxes to cut a pass into: small enough to stay in cache and to balance the threads, yet with enough outputs
/// to repay packing the weights.
inline Index boxes_wanted(const Convolution& conv, int workers) {
  constexpr Index cached_values = 64 << 10;
  const Index outputs = conv.output_grid().product();
  const Index values = outputs * conv.out_channels + conv.input_grid().product() * conv.in_channels;
  const Index for_cache = std::min(divide_up(values, cached_values), divide_up(outputs, 384));
  const Index for_balance = workers == 1 ? 1 : std::min(Index{4} * workers, outputs / 384);
  const Index wanted = std::max({for_cache, for_balance, std::min<Index>(workers, outputs / 96), Index{1}});
  return wanted > workers ? round_up(wanted, workers) : wanted;
}

/// Queues the inputs that a box of outputs reads, in whole lines unless it is part of one.
template <class T>
void look_ahead(Lookahead& lookahead, const Convolution& conv, const T* x, const Box& outputs) {
  Box box = conv.footprint(outputs);
  const Point grid = conv.input_grid();
  const Point strides = grid.strides(conv.in_channels);
  for (int axis = 1; axis < 4; ++axis)
    box[axis] = {std::max<Index>(0, box[axis].first), std::min(grid[axis], box[axis].last)};
  const Index planes = (box[0].size() - 1) * grid[1] + box[1].size();
  lookahead.add(x, box.corner().dot(strides), (box[2].size() - 1) * strides[2] + box[3].size() * strides[3], planes,
                strides[1]);
}

/// The inputs that a box of outputs reads, and the offsets that walk them. Each worker has its own.
template <class T>
class Patches {
 public:
  struct Patch {
    const T* data;
    const Index* windows;  ///< of each output's window
    const Index* taps;     ///< of each tap and channel within a window
  };

  Patches(Workspace& workspace, int workers, const Convolution& conv, const Box& largest, const T* x)
      : conv_(conv),
        x_(x),
        values_(workspace, workers, padded(conv) ? conv.footprint(largest).points() * conv.in_channels : 0),
        windows_(workspace, workers, largest.points()),
        taps_(workspace, workers, conv.fan_in()) {}

  /// In place if the box reads no padding; otherwise a copy with the zeros around it.
  Patch read(const Box& outputs, int worker) const {
    const Box footprint = conv_.footprint(outputs);
    const Point grid = conv_.input_grid();
    Point strides = grid.strides(conv_.in_channels);
    const T* data = values_[worker];
    if (inside(footprint, grid)) {
      data = x_ + footprint.corner().dot(strides);
    } else {
      dispatch<T>([&](auto target) { copy_padded(target, x_, grid, conv_.in_channels, footprint, values_[worker]); });
      strides = footprint.sizes().strides(conv_.in_channels);
    }
    list_offsets(outputs.sizes(), conv_.window_steps(strides), windows_[worker]);
    list_offsets(conv_.kernel_grid(), conv_.tap_steps(strides), taps_[worker]);
    return {data, windows_[worker], taps_[worker]};
  }

 private:
  static bool inside(const Box& box, const Point& grid) {
    for (int axis = 1; axis < 4; ++axis) {
      if (box[axis].first < 0 || box[axis].last > grid[axis]) return false;
    }
    return true;
  }
  static bool padded(const Convolution& conv) {
    return !inside(conv.footprint(Boxes(conv.output_grid(), 1).largest()), conv.input_grid());
  }

  const Convolution& conv_;
  const T* x_;
  PerWorker<T> values_;
  PerWorker<Index> windows_;
  PerWorker<Index> taps_;
};

/// Calls function(group, channels) for each group's part of a range of channels.
template <class Function>
void for_each_group(Range channels, Index per_group, const Function& function) {
  for (Index first = channels.first; first < channels.last;) {
    const Index group = first / per_group;
    const Index last = std::min(channels.last, (group + 1) * per_group);
    function(group, Range{first, last});
    first = last;
  }
}

template <class T>
void output(Workspace& workspace, const Convolution& conv, const T* x, const T* weights, T* y,
            const Epilogue<T>& epilogue) {
  const Arena::Scope scope(workspace.scratch);
  const int workers = workspace.threads_for(operations<T>(conv));
  const Boxes boxes(conv.output_grid(), boxes_wanted(conv, workers));
  const Index unit = conv.groups > 1 ? conv.group_outputs() : lanes_of<T>();
  const Index slices = std::min(divide_up(workers, boxes.count()), divide_up(conv.out_channels, unit));
  const Patches<T> patches(workspace, workers, conv, boxes.largest(), x);

  run_tasks(boxes.count() * slices, workers, [&](Index task, int worker) {
    const Box box = boxes[task / slices];
    const auto patch = patches.read(box, worker);
    const Index start = box.corner().dot(conv.output_grid().strides(conv.out_channels));
    const Range slice = share(conv.out_channels, slices, task % slices, unit);
    Lookahead lookahead;
    if (task + 1 < boxes.count() && slices == 1) {
      lookahead.add(y, start + box.points() * conv.out_channels, boxes[task + 1].points() * conv.out_channels);
      look_ahead(lookahead, conv, x, boxes[task + 1]);
    }
    Lookahead* ahead = lookahead.over(2 * operations<T>(conv) / boxes.count() + 1);
    for_each_group(slice, conv.group_outputs(), [&](Index group, Range channels) {
      multiply<T>({.rows = box.points(),
                   .columns = channels.size(),
                   .depth = conv.fan_in(),
                   .a = patch.data + group * conv.group_inputs(),
                   .a_rows = listed(patch.windows),
                   .a_depth = listed(patch.taps),
                   .b = weights + channels.first,
                   .b_depth = conv.out_channels,
                   .c = y + start + channels.first,
                   .c_rows = strided(conv.out_channels),
                   .lookahead = ahead},
                  epilogue.from(start + channels.first, channels.first));
    });
  });
}

/// The same offsets as in the output pass, with rows and depth exchanged.
template <class T>
void gradient(Workspace& workspace, const Convolution& conv, const T* x, const T* dy, Sink<T> weights, Sink<T> bias) {
  const Arena::Scope scope(workspace.scratch);
  const int workers = workspace.threads_for(operations<T>(conv));
  const Boxes boxes(conv.output_grid(), boxes_wanted(conv, workers));
  const Index size = conv.fan_in() * conv.out_channels;
  // Threads take parts of the batch while their partial sums stay small, and otherwise slices of the weights.
  const Index parts =
      std::min({boxes.count(), Index{size <= 1 << 13 && workers > 1 ? 4 : 1} * workers, divide_up(1 << 18, size)});
  const Index slices = std::min(divide_up(workers, parts), divide_up(conv.fan_in(), 24));
  const Patches<T> patches(workspace, workers, conv, boxes.largest(), x);
  const PartialSums<T> partial_weights(workspace, parts, size, weights);
  const PartialSums<T> partial_bias(workspace, parts, conv.out_channels, bias);

  run_tasks(parts * slices, workers, [&](Index task, int worker) {
    const Range own = share(boxes.count(), parts, task / slices);
    const Range rows = share(conv.fan_in(), slices, task % slices, 6);
    Sink<T> sink = partial_weights[task / slices];
    Sink<T> bias_sink = partial_bias[task / slices];
    for (Index index = own.first; index < own.last; ++index, sink.accumulate = bias_sink.accumulate = true) {
      const Box box = boxes[index];
      const auto patch = patches.read(box, worker);
      const Rows<const T> delta{dy + box.corner().dot(conv.output_grid().strides(conv.out_channels)),
                                conv.out_channels};
      Lookahead lookahead;
      if (index + 1 < own.last) {
        lookahead.add(delta.data, box.points() * conv.out_channels, boxes[index + 1].points() * conv.out_channels);
        look_ahead(lookahead, conv, x, boxes[index + 1]);
      }
      Lookahead* ahead = lookahead.over(2 * operations<T>(conv) / boxes.count() / slices + 1);
      for_each_group({0, conv.out_channels}, conv.group_outputs(), [&](Index group, Range channels) {
        multiply<T>({.rows = rows.size(),
                     .columns = channels.size(),
                     .depth = box.points(),
                     .a = patch.data + group * conv.group_inputs(),
                     .a_rows = listed(patch.taps + rows.first),
                     .a_depth = listed(patch.windows),
                     .b = delta.data + channels.first,
                     .b_depth = delta.stride,
                     .c = sink.values + rows.first * conv.out_channels + channels.first,
                     .c_rows = strided(conv.out_channels),
                     .accumulate = sink.accumulate,
                     .lookahead = ahead});
      });
      if (rows.first == 0 && bias_sink.values != nullptr) {
        dispatch<T>([&](auto target) { sum_block(target, box.points(), conv.out_channels, delta, bias_sink); });
      }
    }
  });
  partial_weights.finish(workspace);
  partial_bias.finish(workspace);
}

/// The input δ. Each output's δ is multiplied out and added over its window, on a canvas that covers one box of inputs
/// and the windows' overhang. So a stride wastes no products, and neighbouring taps fill a vector when channels are
/// few.
template <class T>
class InputDelta {
 public:
  InputDelta(Workspace& workspace, const Convolution& conv, const T* dy, const T* weights)
      : conv_(conv),
        dy_(dy),
        weights_(weights),
        workers_(workspace.threads_for(input_delta_operations<T>(conv))),
        boxes_(conv.input_grid(), boxes_wanted(conv, workers_)),
        canvases_(workspace, workers_, largest_canvas().product() * conv.in_channels),
        sources_(workspace, workers_, most_readers()),
        windows_(workspace, workers_, most_readers()) {}

  void run(T* dx, const Epilogue<T>& epilogue) const {
    const Index unit = conv_.groups > 1 ? conv_.group_inputs() : lanes_of<T>();
    const Index slices = std::min(divide_up(workers_, boxes_.count()), divide_up(conv_.in_channels, unit));
    run_tasks(boxes_.count() * slices, workers_, [&](Index task, int worker) {
      const Box box = boxes_[task / slices];
      const Range channels = share(conv_.in_channels, slices, task % slices, unit);
      const Box canvas = canvas_for(box);
      std::fill_n(canvases_[worker], canvas.points() * conv_.in_channels, T{0});
      Lookahead lookahead;
      if (boxes_.count() > workers_) {
        const Index start = box.corner().dot(conv_.input_grid().strides(conv_.in_channels));
        for (const T* tensor : {static_cast<const T*>(dx), epilogue.gate})
          lookahead.add(tensor, start, box.points() * conv_.in_channels);
        if (task + 1 < boxes_.count() && slices == 1) look_ahead(lookahead, boxes_[task + 1]);
      }
      paint(box, canvas, channels, lookahead.over(input_delta_operations<T>(conv_) / boxes_.count() + 1), worker);
      dispatch<T>([&](auto target) {
        copy_cropped(target, canvases_[worker], canvas, box, conv_.input_grid(), conv_.in_channels, channels, dx,
                     epilogue);
      });
    });
  }

 private:
  Point largest_canvas() const {
    Point sizes = boxes_.largest().sizes();
    for (int axis = 0; axis < 3; ++axis) {
      const Axis& along = conv_.window[axis];
      const Range all = along.footprint({0, along.output});
      sizes[axis + 1] = std::min(sizes[axis + 1] + 2 * (along.span() - 1), std::max(all.last, along.input) - all.first);
    }
    return sizes;
  }
  Index most_readers() const {
    Point sizes = largest_canvas();
    for (int axis = 0; axis < 3; ++axis) sizes[axis + 1] = divide_up(sizes[axis + 1], conv_.window[axis].stride);
    return sizes.product();
  }

  Range readers(const Box& box, int axis) const {
    return conv_.window[axis].readers(box[axis + 1], {0, conv_.window[axis].kernel});
  }
  /// Where the box does not span the axis, only those whose tap lands in it: the rest is another box's work.
  Range readers(const Box& box, int axis, Index tap) const {
    const Axis& along = conv_.window[axis];
    return box[axis + 1].size() == along.input ? readers(box, axis) : along.readers(box[axis + 1], {tap, tap + 1});
  }

  Box canvas_for(Box box) const {
    for (int axis = 0; axis < 3; ++axis) {
      const Range outputs = readers(box, axis);
      if (outputs.size() <= 0) continue;
      const Range reach = conv_.window[axis].footprint(outputs);
      box[axis + 1] = {std::min(box[axis + 1].first, reach.first), std::max(box[axis + 1].last, reach.last)};
    }
    return box;
  }

  void look_ahead(Lookahead& lookahead, const Box& box) const {
    const Box outputs{{box[0], readers(box, 0), readers(box, 1), readers(box, 2)}};
    const Point strides = conv_.output_grid().strides(conv_.out_channels);
    lookahead.add(dy_, outputs.corner().dot(strides), outputs[2].size() * outputs[3].size() * conv_.out_channels,
                  outputs[0].size() * outputs[1].size(), strides[1]);
  }

  void paint(const Box& box, const Box& canvas, Range channels, Lookahead* lookahead, int worker) const {
    const Window& window = conv_.window;
    const Point strides = canvas.sizes().strides(conv_.in_channels);
    const Point dy_strides = conv_.output_grid().strides(conv_.out_channels);
    const Index run = taps_adjoin(conv_) && channels.size() == conv_.in_channels ? window[2].kernel : 1;
    Point listed_sizes{};

    for (Index tap = 0; tap < window.taps(); tap += run) {
      const Point k{{tap / window[2].kernel / window[1].kernel, tap / window[2].kernel % window[1].kernel,
                     tap % window[2].kernel, 0}};
      const Box outputs{{box[0], readers(box, 0, k[0]), readers(box, 1, k[1]), readers(box, 2)}};
      const Point sizes = outputs.sizes();
      if (std::min({sizes[1], sizes[2], sizes[3]}) <= 0) continue;
      if (!std::equal(sizes.at, sizes.at + 4, listed_sizes.at)) {
        list_offsets(sizes, dy_strides, sources_[worker]);
        list_offsets(sizes, conv_.window_steps(strides), windows_[worker]);
        listed_sizes = sizes;
      }
      const Index start = conv_.footprint(outputs).corner().dot(strides) - canvas.corner().dot(strides) +
                          k.dot(conv_.tap_steps(strides));
      for_each_group(channels, conv_.group_inputs(), [&](Index group, Range own) {
        const Index first_output = group * conv_.group_outputs();
        const Index weight_row = (tap - group) * conv_.group_inputs() + own.first;
        multiply<T>({.rows = sizes.product(),
                     .columns = run * own.size(),
                     .depth = conv_.group_outputs(),
                     .a = dy_ + outputs.corner().dot(dy_strides) + first_output,
                     .a_rows = listed(sources_[worker]),
                     .a_depth = strided(1),
                     .b = weights_ + weight_row * conv_.out_channels + first_output,
                     .b_depth = 1,
                     .b_columns = conv_.out_channels,
                     .c = canvases_[worker] + start + own.first,
                     .c_rows = listed(windows_[worker]),
                     .accumulate = true,
                     .lookahead = lookahead});
      });
    }
  }

  const Convolution& conv_;
  const T* dy_;
  const T* weights_;
  int workers_;
  Boxes boxes_;
  PerWorker<T> canvases_;
  PerWorker<Index> sources_;
  PerWorker<Index> windows_;
};

template <class T>
void input_delta(Workspace& workspace, const Convolution& conv, const T* dy, const T* weights, T* dx,
                 const Epilogue<T>& epilogue) {
  const Arena::Scope scope(workspace.scratch);
  InputDelta<T>(workspace, conv, dy, weights).run(dx, epilogue);
}

}  // namespace lamina::kernels::direct
