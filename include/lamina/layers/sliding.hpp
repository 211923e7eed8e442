// From a layer's options and input to the geometry that kernels take. Every windowed layer goes through here.
#pragma once

#include "lamina/kernels/window.hpp"
#include "lamina/layers/extents.hpp"

namespace lamina::detail {

/// Fails unless samples have `rank` spatial axes, then channels.
inline void check_spatial(const Shape& input, int rank) {
  constexpr const char* forms[] = {"[length, channels]", "[height, width, channels]",
                                   "[depth, height, width, channels]"};
  require(input.rank() == rank + 1 && input.elements() > 0, "expected samples of shape ", forms[rank - 1], ", found ",
          input);
}

/// Fails unless the last axis has the size that the layer was built for.
inline void check_channels(const Shape& input, Index channels) {
  require(input.rank() > 0 && input.back() == channels, "expected ", channels,
          " values on the last axis, found samples of shape ", input);
}

/// A sample with the window's output sizes and these channels.
inline Shape output_sample(const kernels::Window& window, int rank, Index channels) {
  Shape shape;
  for (int axis = 3 - rank; axis < 3; ++axis) shape.push_back(window[axis].output);
  shape.push_back(channels);
  return shape;
}

/// A sample with the input's channels and these spatial sizes.
inline Shape resized_sample(const Shape& input, int rank, const Extents& sizes) {
  check_spatial(input, rank);
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(sizes[axis]);
  shape.push_back(input.back());
  return shape;
}

/// Only the sizes of a window, for layers that go from one sample's spatial axes to another's without sliding.
inline kernels::Window between(const Shape& input, const Shape& output) {
  kernels::Window window;
  const int rank = input.rank() - 1;
  for (int axis = 0; axis < rank; ++axis) window[3 - rank + axis] = {.input = input[axis], .output = output[axis]};
  return window;
}

/// A layer's window options, by reference.
struct Sliding {
  int rank;
  const Extents& kernel;
  const Extents& stride;
  const Padding& padding;
  const Extents* dilation = nullptr;
  bool ceil_mode = false;  ///< keeps a last window that hangs over the end, if it starts within the input

  void check(std::string_view kernel_name) const {
    kernel.check(kernel_name, rank);
    stride.check("stride", rank);
    padding.check(rank);
    if (dilation != nullptr) dilation->check("dilation", rank);
  }

  /// The zeros around one spatial axis of `size` inputs.
  Padding::Sides sides(int axis, Index size) const {
    const kernels::Axis along = taps(axis);
    return padding.along(axis, size, along.span(), along.stride);
  }

  /// The window over samples of this shape. Throws if it does not fit.
  kernels::Window over(const Shape& input) const {
    check_spatial(input, rank);
    kernels::Window window;
    for (int axis = 0; axis < rank; ++axis) {
      kernels::Axis& along = window[3 - rank + axis] = taps(axis);
      along.input = input[axis];
      const Padding::Sides zeros = sides(axis, along.input);
      along.before = zeros.before;
      const Index room = along.input + zeros.before + zeros.after - along.span() + (ceil_mode ? along.stride - 1 : 0);
      require(room >= 0, "the window spans ", along.span(), " along axis ", axis, ", but samples of shape ", input,
              " have ", along.input + zeros.before + zeros.after, " there, padding included");
      along.output = room / along.stride + 1;
      if (ceil_mode && along.start(along.output - 1) >= along.input) --along.output;
    }
    return window;
  }

  /// The window whose outputs are samples of this shape, with `extra` more inputs at the end of each axis.
  kernels::Window onto(const Shape& output, const Extents& extra) const {
    check_spatial(output, rank);
    kernels::Window window;
    for (int axis = 0; axis < rank; ++axis) {
      kernels::Axis& along = window[3 - rank + axis] = taps(axis);
      along.output = output[axis];
      require(extra[axis] < std::max(along.stride, along.dilation),
              "output_padding: expected less than the stride or the dilation, found ", extra[axis]);
      const Padding::Sides cut = sides(axis, along.output * along.stride);
      const Index reach = along.footprint({0, along.output}).size();
      along.before = padding.rule() == Padding::causal ? 0 : cut.before;
      along.input = extra[axis] +
                    (padding.rule() == Padding::given ? reach - cut.before - cut.after : along.output * along.stride);
      require(along.input > 0, "the padding cuts off all ", reach, " outputs along axis ", axis,
              " for samples of shape ", output);
    }
    return window;
  }

 private:
  kernels::Axis taps(int axis) const {
    return {.kernel = kernel[axis], .stride = stride[axis], .dilation = dilation == nullptr ? 1 : (*dilation)[axis]};
  }
};

}  // namespace lamina::detail
