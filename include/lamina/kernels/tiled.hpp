// The three passes of a tiled convolution, whose outputs take their weights from several banks in turn. Each bank is a
// convolution over a sub-grid of the outputs, and so a product over lists of offsets.
#pragma once

#include "lamina/kernels/conv_direct.hpp"

namespace lamina::kernels {

/// Along each axis, output o uses bank o mod tile. Weights are [banks, those of `conv`], and biases [banks, filters].
struct TiledConvolution {
  Convolution conv;
  Point tile;  ///< 1 along the samples

  Index banks() const { return tile.product(); }
  Index bank_size() const { return conv.fan_in() * conv.out_channels; }
};

namespace tiled {

/// Fetches the weights of the bank after this one during this one's product at some sites.
template <class T>
Lookahead* next_bank(Lookahead& lookahead, const TiledConvolution& tiled, const T* values, Index bank, Index sites) {
  if (bank + 1 == tiled.banks() || tiled.banks() * tiled.bank_size() < Index{1} << 20) return nullptr;
  lookahead.add(values, (bank + 1) * tiled.bank_size(), tiled.bank_size());
  return lookahead.over(1 + sites * tiled.bank_size() / lanes_of<T>());
}

/// One bank's outputs in some samples.
struct Sites {
  Index count;
  const Index* windows;  ///< in the canvas
  const Index* outputs;
};

/// Cuts a pass into chunks of samples and slices of the banks. Inputs and their δ lie on a canvas: the whole batch with
/// its padding.
template <class T>
class Plan {
 public:
  const Convolution conv;
  const Point tile;
  const int workers;
  const Index chunks;
  const Index slices;
  const Index most_sites;  ///< of one bank in one chunk
  const Box canvas;
  const Point strides;  ///< of the canvas

  Plan(Workspace& workspace, const TiledConvolution& tiled)
      : conv(tiled.conv),
        tile(tiled.tile),
        workers(workspace.threads_for(direct::operations<T>(conv))),
        chunks(chunks_wanted()),
        slices(std::min(divide_up(workers, chunks), tiled.banks())),
        most_sites(divide_up(conv.batch, chunks) * grid_of({}).product()),
        canvas(whole_canvas()),
        strides(canvas.sizes().strides(conv.in_channels)),
        windows_(workspace, workers, most_sites),
        outputs_(workspace, workers, most_sites) {}

  Range samples(Index chunk) const { return share(conv.batch, chunks, chunk); }

  /// The worker's next call overwrites the lists. A bank has no sites if the tile is larger than the output.
  Sites sites(Index chunk, Index bank, int worker) const {
    const Point first{{samples(chunk).first, bank / tile[3] / tile[2], bank / tile[3] % tile[2], bank % tile[3]}};
    Point sizes = grid_of(first);
    sizes[0] = samples(chunk).size();
    const auto list = [&](Point steps, Index* offsets) {
      const Index origin = first.dot(steps);
      for (int axis = 1; axis < 4; ++axis) steps[axis] *= tile[axis];
      list_offsets(sizes, steps, offsets);
      for (Index i = 0, count = sizes.product(); i < count; ++i) offsets[i] += origin;
      return offsets;
    };
    return {sizes.product(), list(conv.window_steps(strides), windows_[worker]),
            list(conv.output_grid().strides(conv.out_channels), outputs_[worker])};
  }

  /// The offset of each tap and channel within a window.
  const Index* taps(Workspace& workspace) const {
    auto* offsets = workspace.scratch.take<Index>(conv.fan_in());
    list_offsets(conv.kernel_grid(), conv.tap_steps(strides), offsets);
    return offsets;
  }

  /// The inputs on the canvas: a copy, unless there is no padding.
  const T* padded(Workspace& workspace, const T* x) const {
    if (canvas.points() == conv.input_grid().product()) return x;
    T* values = workspace.scratch.take<T>(conv.batch * strides[0]);
    run_ranges(workspace, conv.batch, 1, conv.batch * strides[0] / 8, [&](Range own) {
      dispatch<T>([&](auto target) {
        copy_padded(target, x, conv.input_grid(), conv.in_channels, {{own, canvas[1], canvas[2], canvas[3]}},
                    values + own.first * strides[0]);
      });
    });
    return values;
  }

 private:
  /// The outputs of one sample that share the bank of this one, which is in the first tile.
  Point grid_of(const Point& first) const {
    Point sizes{{1, 0, 0, 0}};
    for (int axis = 1; axis < 4; ++axis) {
      sizes[axis] = divide_up(conv.window[axis - 1].output - first[axis], tile[axis]);
    }
    return sizes;
  }

  /// As many as leave each bank enough sites to repay reading its weights.
  Index chunks_wanted() const {
    const Index wanted = std::clamp<Index>(conv.batch * grid_of({}).product() / 192, 1, conv.batch);
    return wanted > workers ? wanted / workers * workers : wanted;
  }

  Box whole_canvas() const {
    Box box = conv.footprint(Boxes(conv.output_grid(), 1).largest());
    for (int axis = 1; axis < 4; ++axis) box[axis].last = std::max(box[axis].last, conv.window[axis - 1].input);
    return box;
  }

  PerWorker<Index> windows_;
  PerWorker<Index> outputs_;
};

/// `bias` may be null.
template <class T>
void output(Workspace& workspace, const TiledConvolution& tiled, const T* x, const T* weights, const T* bias,
            bool rectify, T* y) {
  const Arena::Scope scope(workspace.scratch);
  const Convolution& conv = tiled.conv;
  const Plan<T> plan(workspace, tiled);
  const T* inputs = plan.padded(workspace, x);
  const Index* taps = plan.taps(workspace);

  run_tasks(plan.chunks * plan.slices, plan.workers, [&](Index task, int worker) {
    const Range banks = share(tiled.banks(), plan.slices, task % plan.slices);
    for (Index bank = banks.first; bank < banks.last; ++bank) {
      const Sites sites = plan.sites(task / plan.slices, bank, worker);
      if (sites.count == 0) continue;
      Lookahead lookahead;
      Lookahead* paced = next_bank(lookahead, tiled, weights, bank, sites.count);
      direct::for_each_group({0, conv.out_channels}, conv.group_outputs(), [&](Index group, Range filters) {
        multiply<T>({.rows = sites.count,
                     .columns = filters.size(),
                     .depth = conv.fan_in(),
                     .a = inputs + group * conv.group_inputs(),
                     .a_rows = listed(sites.windows),
                     .a_depth = listed(taps),
                     .b = weights + bank * tiled.bank_size() + filters.first,
                     .b_depth = conv.out_channels,
                     .c = y + filters.first,
                     .c_rows = listed(sites.outputs),
                     .bias = bias == nullptr ? nullptr : bias + bank * conv.out_channels + filters.first,
                     .rectify = rectify,
                     .lookahead = paced});
      });
    }
  });
}

/// Copies the δ of some sites, which lie far apart, and fetches that of the next bank's.
template <class T>
void gather(const Sites& sites, Index filters, const T* dy, T* delta) {
  dispatch<T>([&](auto target) { gather_rows(target, sites.count, filters, dy, sites.outputs, delta); });
}

/// Adds one bank's gradient at some sites to a sink, or writes it. `delta` holds the δ of those sites alone.
template <class T>
void bank_gradient(const Convolution& conv, const Sites& sites, const T* inputs, const Index* taps, const T* delta,
                   Sink<T> sink) {
  if (sites.count == 0) {
    if (!sink.accumulate) std::fill_n(sink.values, conv.fan_in() * conv.out_channels, T{0});
    return;
  }
  direct::for_each_group({0, conv.out_channels}, conv.group_outputs(), [&](Index group, Range filters) {
    multiply<T>({.rows = conv.fan_in(),
                 .columns = filters.size(),
                 .depth = sites.count,
                 .a = inputs + group * conv.group_inputs(),
                 .a_rows = listed(taps),
                 .a_depth = listed(sites.windows),
                 .b = delta + filters.first,
                 .b_depth = conv.out_channels,
                 .c = sink.values + filters.first,
                 .c_rows = strided(conv.out_channels),
                 .accumulate = sink.accumulate});
  });
}

/// Threads take whole banks, and parts of the batch only where the banks are few.
template <class T>
void gradient(Workspace& workspace, const TiledConvolution& tiled, const T* x, const T* dy, Sink<T> weights,
              Sink<T> bias) {
  const Arena::Scope scope(workspace.scratch);
  const Index filters = tiled.conv.out_channels;
  const Plan<T> plan(workspace, tiled);
  const T* inputs = plan.padded(workspace, x);
  const Index* taps = plan.taps(workspace);
  const Index parts = tiled.banks() >= Index{8} * plan.workers ? 1 : std::min<Index>(plan.workers, plan.chunks);
  const Index slices = std::min(divide_up(plan.workers, parts), tiled.banks());
  const PartialSums<T> partial_weights(workspace, parts, tiled.banks() * tiled.bank_size(), weights);
  const PartialSums<T> partial_bias(workspace, parts, tiled.banks() * filters, bias);
  const PerWorker<T> deltas(workspace, plan.workers, plan.most_sites * filters);

  run_tasks(parts * slices, plan.workers, [&](Index task, int worker) {
    const Range chunks = share(plan.chunks, parts, task / slices);
    const Range banks = share(tiled.banks(), slices, task % slices);
    Sink<T> sink = partial_weights[task / slices];
    Sink<T> bias_sink = partial_bias[task / slices];
    T* delta = deltas[worker];
    for (Index chunk = chunks.first; chunk < chunks.last; ++chunk, sink.accumulate = bias_sink.accumulate = true) {
      for (Index bank = banks.first; bank < banks.last; ++bank) {
        const Sites sites = plan.sites(chunk, bank, worker);
        gather(sites, filters, dy, delta);
        bank_gradient<T>(tiled.conv, sites, inputs, taps, delta,
                         {sink.values + bank * tiled.bank_size(), sink.accumulate});
        if (bias_sink.values == nullptr) continue;
        dispatch<T>([&](auto target) {
          sum_block(target, sites.count, filters, {delta, filters},
                    {bias_sink.values + bank * filters, bias_sink.accumulate});
        });
      }
    }
  });
  partial_weights.finish(workspace);
  partial_bias.finish(workspace);
}

/// Multiplies out the δ of one bank's sites, and adds it over their windows on the canvas.
template <class T>
void paint(const Convolution& conv, const Sites& sites, const Index* taps, const T* delta, const T* weights, T* canvas,
           Lookahead* lookahead) {
  if (sites.count == 0) return;
  const Index run = conv.group_inputs() * (direct::taps_adjoin(conv) ? conv.window[2].kernel : 1);
  for (Index row = 0; row < conv.fan_in(); row += run) {
    direct::for_each_group({0, conv.out_channels}, conv.group_outputs(), [&](Index group, Range filters) {
      multiply<T>({.rows = sites.count,
                   .columns = run,
                   .depth = filters.size(),
                   .a = delta + filters.first,
                   .a_rows = strided(conv.out_channels),
                   .a_depth = strided(1),
                   .b = weights + row * conv.out_channels + filters.first,
                   .b_depth = 1,
                   .b_columns = conv.out_channels,
                   .c = canvas + taps[row] + group * conv.group_inputs(),
                   .c_rows = listed(sites.windows),
                   .accumulate = true,
                   .lookahead = lookahead});
    });
  }
}

/// Windows overlap, so each slice of the banks paints a canvas of its own.
template <class T>
void input_delta(Workspace& workspace, const TiledConvolution& tiled, const T* dy, const T* weights, T* dx,
                 const Epilogue<T>& epilogue) {
  const Arena::Scope scope(workspace.scratch);
  const Convolution& conv = tiled.conv;
  const Plan<T> plan(workspace, tiled);
  const Index* taps = plan.taps(workspace);
  const Index size = conv.batch * plan.strides[0];
  T* sum = workspace.scratch.take<T>(size);
  const PartialSums<T> canvases(workspace, plan.slices, size, {sum, false});
  const PerWorker<T> deltas(workspace, plan.workers, plan.most_sites * conv.out_channels);

  run_tasks(plan.chunks * plan.slices, plan.workers, [&](Index task, int worker) {
    const Range samples = plan.samples(task / plan.slices);
    const Range banks = share(tiled.banks(), plan.slices, task % plan.slices);
    T* canvas = canvases[task % plan.slices].values;
    std::fill_n(canvas + samples.first * plan.strides[0], samples.size() * plan.strides[0], T{0});
    for (Index bank = banks.first; bank < banks.last; ++bank) {
      const Sites sites = plan.sites(task / plan.slices, bank, worker);
      Lookahead lookahead;
      gather(sites, conv.out_channels, dy, deltas[worker]);
      paint(conv, sites, taps, deltas[worker], weights + bank * tiled.bank_size(), canvas,
            next_bank(lookahead, tiled, weights, bank, sites.count));
    }
  });
  canvases.finish(workspace);
  run_ranges(workspace, conv.batch, 1, size / 8, [&](Range samples) {
    Box box = Boxes(conv.input_grid(), 1).largest();
    box[0] = samples;
    dispatch<T>([&](auto target) {
      copy_cropped(target, sum, plan.canvas, box, conv.input_grid(), conv.in_channels, {0, conv.in_channels}, dx,
                   epilogue);
    });
  });
}

}  // namespace tiled
}  // namespace lamina::kernels
