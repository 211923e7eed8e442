// The three passes of a convolution. Each picks its algorithm from the geometry.
#pragma once

#include "lamina/kernels/conv_direct.hpp"
#include "lamina/kernels/dense.hpp"

namespace lamina::kernels {

/// Whether each output reads only the input at its own position, which makes the convolution a dense layer.
inline bool is_pointwise(const Convolution& conv) {
  return conv.groups == 1 && std::all_of(conv.window.axes.begin(), conv.window.axes.end(), [](const Axis& axis) {
           return axis.kernel == 1 && axis.stride == 1 && axis.input == axis.output && axis.before == 0;
         });
}
inline DenseSizes dense_sizes(const Convolution& conv) {
  return {conv.output_grid().product(), conv.in_channels, conv.out_channels};
}

template <class T>
void conv_output(Workspace& workspace, const Convolution& conv, const T* x, const Weights<T>& weights, T* y,
                 const Epilogue<T>& epilogue = {}) {
  if (is_pointwise(conv)) return dense_output(workspace, dense_sizes(conv), x, weights.values, y, epilogue);
  direct::output(workspace, conv, x, weights.values, y, epilogue);
}

/// The adjoint of conv_output. Inputs that no window touches get exactly zero.
template <class T>
void conv_input_delta(Workspace& workspace, const Convolution& conv, const T* dy, const Weights<T>& weights, T* dx,
                      const Epilogue<T>& epilogue = {}) {
  if (is_pointwise(conv)) return dense_input_delta(workspace, dense_sizes(conv), dy, weights.values, dx, epilogue);
  direct::input_delta(workspace, conv, dy, weights.values, dx, epilogue);
}

template <class T>
void conv_gradient(Workspace& workspace, const Convolution& conv, const T* x, const T* dy, Sink<T> weights,
                   Sink<T> bias = {}) {
  if (is_pointwise(conv)) return dense_gradient(workspace, dense_sizes(conv), x, dy, weights, bias);
  direct::gradient(workspace, conv, x, dy, weights, bias);
}

}  // namespace lamina::kernels
