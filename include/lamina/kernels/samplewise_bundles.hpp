// A batch with a sample in each lane: boxes of it transposed so that every value is a vector, and products of those.
#pragma once

#include <numeric>
#include <span>

#include "lamina/kernels/conv_direct.hpp"

namespace lamina::kernels::samplewise {

/// C(i, j) = Σ_k A(i, k) B(k, j), lane by lane, where A and C hold vectors and B holds vectors or weights:
///   A(i, k) = a[a_rows[i] + a_depth[k]],  B(k, j) = item j of b + k b_depth,  C(i, j) = c[c_rows[i] + c_columns[j]].
template <class T>
struct LaneProduct {
  Index rows;
  Index columns;
  Index depth;
  const T* a;
  const Index* a_rows;
  const Index* a_depth;
  const T* b;
  Index b_depth;

  bool b_is_shared;  ///< by all lanes
  T* c;
  const Index* c_rows;
  const Index* c_columns;
  bool accumulate;
  Lookahead* lookahead = nullptr;
};

}  // namespace lamina::kernels::samplewise

#define LAMINA_LEAVES "lamina/kernels/simd/samplewise.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels::samplewise {

/// The batch as bundles of a vector's worth of samples, cut into boxes of outputs, and each worker's buffers for one.
template <class T>
class Bundles {
 public:
  Bundles(Workspace& workspace, const Convolution& conv, Index operations)
      : conv_(conv),
        workers_(workspace.threads_for(operations)),
        boxes_({{count(), conv.window[0].output, conv.window[1].output, conv.window[2].output}}, boxes_wanted()),
        outputs_(workspace, workers_, boxes_.largest().points() * conv.out_channels * lanes_),
        points_(steps(workspace, boxes_.largest().points(), conv.out_channels * lanes_)),
        channels_(steps(workspace, conv.out_channels, lanes_)) {}

  Index lanes() const { return lanes_; }
  Index count() const { return divide_up(conv_.batch, lanes_); }
  int workers() const { return workers_; }
  const Boxes& boxes() const { return boxes_; }
  /// Whether no box is more than one plane deep.
  bool flat() const { return boxes_.largest()[1].size() == 1; }
  /// The boxes, with flat ones in order of depth first, so that each reads most of the planes that the last one read.
  Box in_turn(Index turn) const {
    const Index planes = flat() ? conv_.window[0].output : 1;
    const Index per_bundle = boxes_.count() / count();
    return boxes_[turn - turn % per_bundle + turn % planes * (per_bundle / planes) + turn % per_bundle / planes];
  }
  Range samples(Index bundle) const { return {bundle * lanes_, std::min(conv_.batch, (bundle + 1) * lanes_)}; }

  /// A box of outputs as vectors, and the offsets of its points and of their channels.
  T* outputs(int worker) const { return outputs_[worker]; }
  const Index* points() const { return points_; }
  const Index* channels() const { return channels_; }

  /// Where a box's first sample lies in the output.
  Index start(Box box) const {
    box[0] = samples(box[0].first);
    return box.corner().dot(conv_.output_grid().strides(conv_.out_channels));
  }
  Index sample_size() const { return conv_.window.outputs() * conv_.out_channels; }
  void read_outputs(const Box& box, const T* y, int worker) const {
    dispatch<T>([&](auto target) {
      samples_to_lanes(target, samples(box[0].first).size(), box.points() * conv_.out_channels,
                       {y + start(box), sample_size()}, outputs(worker));
    });
  }
  void look_ahead(Lookahead& lookahead, const T* y, const Box& box) const {
    lookahead.add(y, start(box), box.points() * conv_.out_channels, lanes_, sample_size());
  }

  static const Index* steps(Workspace& workspace, Index count, Index step) {
    auto* offsets = workspace.scratch.take<Index>(count);
    list_offsets({{1, 1, 1, count}}, {{0, 0, 0, step}}, offsets);
    return offsets;
  }

 private:
  /// Small enough for the second-level cache, unless most of the inputs read would then be the windows' overhang.
  Index boxes_wanted() const {
    const Point grid{{count(), conv_.window[0].output, conv_.window[1].output, conv_.window[2].output}};
    Index wanted = std::lcm<Index>(count(), count() >= 8 * workers_ ? 1 : workers_);
    for (; wanted * 96 < grid.product(); wanted *= 2) {
      const Box box = Boxes(grid, wanted).largest();
      if ((conv_.footprint(box).points() * conv_.in_channels + box.points() * conv_.out_channels) * lanes_ <= 160 << 10)
        break;
    }
    return wanted;
  }

  const Convolution& conv_;
  Index lanes_ = lanes_of<T>();
  int workers_;
  Boxes boxes_;
  PerWorker<T> outputs_;
  const Index* points_;
  const Index* channels_;
};

/// The inputs that a box of outputs reads, as vectors, with the offsets that walk them. Each worker has its own.
template <class T>
class Patches {
 public:
  Patches(Workspace& workspace, const Convolution& conv, const Bundles<T>& bundles, const T* x)
      : conv_(conv),
        bundles_(bundles),
        x_(x),
        values_(workspace, bundles.workers(),
                conv.footprint(bundles.boxes().largest()).points() * conv.in_channels * bundles.lanes()),
        windows_(workspace, bundles.workers(), bundles.boxes().largest().points()),
        taps_(workspace, bundles.workers(), conv.fan_in()),
        held_(workspace, bundles.workers(), 1) {
    for (int worker = 0; worker < bundles.workers(); ++worker) *held_[worker] = {};
  }

  /// For flat boxes the planes form a ring, and those that are there already stay.
  typename direct::Patches<T>::Patch read(const Box& outputs, int worker) const {
    Box box = conv_.footprint(outputs);
    const Point strides = box.sizes().strides(conv_.in_channels * bundles_.lanes());
    const Range planes = box[1];
    const Index first_slot = bundles_.flat() ? (planes.first + conv_.window[0].before) % planes.size() : 0;
    list_windows(conv_, outputs, strides, bundles_.lanes(), windows_[worker], taps_[worker]);
    for (Index& tap : std::span(taps_[worker], detail::to_size(conv_.fan_in()))) {
      tap += first_slot * strides[1];
      if (tap >= strides[0]) tap -= strides[0];
    }
    box[0] = bundles_.samples(outputs[0].first);
    const Box held = std::exchange(*held_[worker], box);
    const bool same_column = bundles_.flat() && held[0] == box[0] && held[2] == box[2] && held[3] == box[3];
    for (Index plane = planes.first; plane < planes.last; ++plane) {
      if (same_column && plane >= held[1].first && plane < held[1].last) continue;
      T* to = values_[worker] + (first_slot + plane - planes.first) % planes.size() * strides[1];
      dispatch<T>(
          [&](auto target) { plane_to_lanes(target, x_, conv_.input_grid(), conv_.in_channels, box, plane, to); });
    }
    return {values_[worker], windows_[worker], taps_[worker]};
  }

  void look_ahead(Lookahead& lookahead, Box outputs) const {
    Convolution fresh = conv_;
    if (Axis& depth = fresh.window[0]; bundles_.flat() && outputs[1].first > 0 && depth.stride < depth.span()) {
      depth = {depth.input, depth.output, depth.stride, depth.stride, 1, depth.before + depth.stride - depth.span()};
    }
    const Range samples = bundles_.samples(outputs[0].first);
    for (Index sample = samples.first; sample < samples.last; ++sample) {
      outputs[0] = {sample, sample + 1};
      direct::look_ahead(lookahead, fresh, x_, outputs);
    }
  }

  static void list_windows(const Convolution& conv, const Box& outputs, const Point& strides, Index lanes,
                           Index* windows, Index* taps) {
    Point tap_steps = conv.tap_steps(strides);
    tap_steps[3] = lanes;
    list_offsets(outputs.sizes(), conv.window_steps(strides), windows);
    list_offsets(conv.kernel_grid(), tap_steps, taps);
  }

 private:
  const Convolution& conv_;
  const Bundles<T>& bundles_;
  const T* x_;
  PerWorker<T> values_;
  PerWorker<Index> windows_;
  PerWorker<Index> taps_;
  PerWorker<Box> held_;
};

}  // namespace lamina::kernels::samplewise
