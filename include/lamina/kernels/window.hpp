// The geometry of a sliding window, shared by every convolution and pooling, and the boxes into which work is cut.
#pragma once

#include <array>

#include "lamina/kernels/dispatch.hpp"

namespace lamina::kernels {

/// Output o reads the inputs o * stride - before + k * dilation, for k below `kernel`. Those outside are padding.
struct Axis {
  Index input = 1;
  Index output = 1;
  Index kernel = 1;
  Index stride = 1;
  Index dilation = 1;
  Index before = 0;

  Index span() const { return (kernel - 1) * dilation + 1; }
  Index start(Index o) const { return o * stride - before; }

  /// From the first to the last input that these outputs read, padding included.
  Range footprint(Range outputs) const { return {start(outputs.first), start(outputs.last - 1) + span()}; }

  /// The outputs for which some tap in `taps` may land in `inputs`.
  Range readers(Range inputs, Range taps) const {
    const auto first_from = [&](Index position, Index tap) {
      return std::min(output, divide_up(std::max<Index>(0, position + before - tap * dilation), stride));
    };
    return {first_from(inputs.first, taps.last - 1), first_from(inputs.last, taps.first)};
  }
};

/// Depth, height and width. Lower ranks leave the leading axes at their defaults.
struct Window {
  std::array<Axis, 3> axes{};

  const Axis& operator[](int axis) const { return axes[static_cast<std::size_t>(axis)]; }
  Axis& operator[](int axis) { return axes[static_cast<std::size_t>(axis)]; }

  Index inputs() const { return axes[0].input * axes[1].input * axes[2].input; }
  Index outputs() const { return axes[0].output * axes[1].output * axes[2].output; }
  Index taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
};

/// A number for each axis of a grid: sample, depth, height, width.
struct Point {
  Index at[4];

  Index operator[](int axis) const { return at[axis]; }
  Index& operator[](int axis) { return at[axis]; }
  Index product() const { return at[0] * at[1] * at[2] * at[3]; }
  Index dot(const Point& other) const {
    return at[0] * other[0] + at[1] * other[1] + at[2] * other[2] + at[3] * other[3];
  }
  /// The strides of a dense grid of these sizes with `channels` values at each point.
  Point strides(Index channels) const {
    return {{at[1] * at[2] * at[3] * channels, at[2] * at[3] * channels, at[3] * channels, channels}};
  }
};

struct Box {
  Range ranges[4];

  const Range& operator[](int axis) const { return ranges[axis]; }
  Range& operator[](int axis) { return ranges[axis]; }
  Point corner() const { return {{ranges[0].first, ranges[1].first, ranges[2].first, ranges[3].first}}; }
  Point sizes() const { return {{ranges[0].size(), ranges[1].size(), ranges[2].size(), ranges[3].size()}}; }
  Index points() const { return sizes().product(); }
};

/// Writes p · steps for each point p of a grid, in order.
inline void list_offsets(const Point& sizes, const Point& steps, Index* offsets) {
  for (Index n = 0; n < sizes[0]; ++n) {
    for (Index z = 0; z < sizes[1]; ++z) {
      for (Index y = 0; y < sizes[2]; ++y) {
        const Index line = n * steps[0] + z * steps[1] + y * steps[2];
        const Index step = steps[3];
        for (Index x = 0, width = sizes[3]; x < width; ++x) *offsets++ = line + x * step;
      }
    }
  }
}

/// A grid cut into about `wanted` boxes, outer axes first, so that each box is one stretch of the grid's memory.
class Boxes {
 public:
  Boxes(const Point& sizes, Index wanted) : sizes_(sizes) {
    for (; axis_ < 3 && outer_ * sizes[axis_] < wanted; ++axis_) outer_ *= sizes[axis_];
    parts_ = std::clamp<Index>(divide_up(wanted, outer_), 1, sizes[axis_]);
  }

  Index count() const { return outer_ * parts_; }

  Box operator[](Index index) const {
    Box box = largest();
    box[axis_] = share(sizes_[axis_], parts_, index % parts_);
    index /= parts_;
    for (int axis = axis_ - 1; axis >= 0; index /= sizes_[axis--]) {
      box[axis] = {index % sizes_[axis], index % sizes_[axis] + 1};
    }
    return box;
  }

  /// A box at the origin that is as large as any.
  Box largest() const {
    Box box;
    for (int axis = 0; axis < 4; ++axis) box[axis].last = axis < axis_ ? 1 : sizes_[axis];
    box[axis_].last = divide_up(sizes_[axis_], parts_);
    return box;
  }

 private:
  Point sizes_;
  int axis_ = 0;
  Index outer_ = 1;
  Index parts_ = 1;
};

/// One geometry for all three passes. Activations are [batch, depth, height, width, channels], and weights
/// [depth, height, width, in_channels / groups, out_channels].
struct Convolution {
  Index batch = 1;
  Index in_channels = 1;
  Index out_channels = 1;
  Index groups = 1;
  Window window{};

  Index group_inputs() const { return in_channels / groups; }
  Index group_outputs() const { return out_channels / groups; }
  bool has_unit_strides() const { return window[0].stride * window[1].stride * window[2].stride == 1; }
  /// The terms in each output's sum.
  Index fan_in() const { return window.taps() * group_inputs(); }
  Point input_grid() const { return {{batch, window[0].input, window[1].input, window[2].input}}; }
  Point output_grid() const { return {{batch, window[0].output, window[1].output, window[2].output}}; }

  /// The inputs that a box of outputs reads, padding included.
  Box footprint(const Box& outputs) const {
    Box box = outputs;
    for (int axis = 0; axis < 3; ++axis) box[axis + 1] = window[axis].footprint(outputs[axis + 1]);
    return box;
  }
  /// In an input grid with these strides: from one output's window to the next, and from one tap to the next.
  Point window_steps(const Point& strides) const {
    return {{strides[0], strides[1] * window[0].stride, strides[2] * window[1].stride, strides[3] * window[2].stride}};
  }
  Point tap_steps(const Point& strides) const {
    return {{strides[1] * window[0].dilation, strides[2] * window[1].dilation, strides[3] * window[2].dilation, 1}};
  }
  /// The sizes of the weights but for their last axis.
  Point kernel_grid() const { return {{window[0].kernel, window[1].kernel, window[2].kernel, group_inputs()}}; }
};

/// Whether the input and output are too large to be in the second-level cache, so that fetching ahead pays.
inline bool outgrows_cache(const Convolution& conv) {
  return conv.input_grid().product() * conv.in_channels + conv.output_grid().product() * conv.out_channels > 192 << 10;
}

}  // namespace lamina::kernels
