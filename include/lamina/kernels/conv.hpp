// The three passes of a convolution. Each takes the algorithm that a count of vector operations says is fastest.
#pragma once

#include "lamina/kernels/conv_direct.hpp"
#include "lamina/kernels/conv_lanewise.hpp"
#include "lamina/kernels/dense.hpp"
#include "lamina/kernels/winograd.hpp"
#include "lamina/kernels/winograd_gradient.hpp"

namespace lamina::kernels {

enum class Algorithm { dense, direct, lanewise, winograd };

/// Whether each output reads only the input at its own position, which makes the convolution a dense layer.
inline bool is_pointwise(const Convolution& conv) {
  return conv.groups == 1 && std::all_of(conv.window.axes.begin(), conv.window.axes.end(), [](const Axis& axis) {
           return axis.kernel == 1 && axis.stride == 1 && axis.input == axis.output && axis.before == 0;
         });
}
inline DenseSizes dense_sizes(const Convolution& conv) {
  return {conv.output_grid().product(), conv.in_channels, conv.out_channels};
}

/// The algorithm for a pass that is the convolution `conv`, and costs `direct_cost` by the direct one.
template <class T>
Algorithm cheapest(const Convolution& conv, Index direct_cost, bool may_transform, bool steady_weights) {
  constexpr Index never = std::numeric_limits<Index>::max();
  const Index lanewise_cost = conv.groups > 1 ? lanewise::operations<T>(conv) : never;
  const Index winograd_cost = has_winograd<T>() && may_transform && winograd::applies(conv)
                                  ? winograd::operations<T>(winograd::Tiling(conv), !steady_weights)
                                  : never;
  if (direct_cost <= std::min(lanewise_cost, winograd_cost)) return Algorithm::direct;
  return lanewise_cost <= winograd_cost ? Algorithm::lanewise : Algorithm::winograd;
}

template <class T>
Algorithm output_algorithm(const Convolution& conv, bool steady_weights) {
  return is_pointwise(conv) ? Algorithm::dense : cheapest<T>(conv, direct::operations<T>(conv), true, steady_weights);
}
template <class T>
Algorithm input_delta_algorithm(const Convolution& conv, bool steady_weights) {
  if (is_pointwise(conv)) return Algorithm::dense;
  const bool unit_strides = conv.window_steps({{1, 1, 1, 1}}).product() == 1;
  return cheapest<T>(adjoint(conv), direct::input_delta_operations<T>(conv), unit_strides, steady_weights);
}

template <class T>
void conv_output(Workspace& workspace, const Convolution& conv, const T* x, const Weights<T>& weights, T* y,
                 const Epilogue<T>& epilogue = {}) {
  const Algorithm algorithm = output_algorithm<T>(conv, workspace.steady_weights);
  if (algorithm == Algorithm::dense) return dense_output(workspace, dense_sizes(conv), x, weights.values, y, epilogue);
  if (algorithm == Algorithm::lanewise) return lanewise::output(workspace, conv, x, weights.values, y, epilogue);
  if constexpr (std::is_same_v<T, float>) {
    if (algorithm == Algorithm::winograd) return winograd::output(workspace, conv, x, weights, y, epilogue);
  }
  direct::output(workspace, conv, x, weights.values, y, epilogue);
}

/// The adjoint of conv_output. Inputs that no window touches get exactly zero.
template <class T>
void conv_input_delta(Workspace& workspace, const Convolution& conv, const T* dy, const Weights<T>& weights, T* dx,
                      const Epilogue<T>& epilogue = {}) {
  const Algorithm algorithm = input_delta_algorithm<T>(conv, workspace.steady_weights);
  if (algorithm == Algorithm::dense)
    return dense_input_delta(workspace, dense_sizes(conv), dy, weights.values, dx, epilogue);
  if (algorithm == Algorithm::lanewise) return lanewise::input_delta(workspace, conv, dy, weights.values, dx, epilogue);
  if constexpr (std::is_same_v<T, float>) {
    if (algorithm == Algorithm::winograd) return winograd::input_delta(workspace, conv, dy, weights, dx, epilogue);
  }
  direct::input_delta(workspace, conv, dy, weights.values, dx, epilogue);
}

template <class T>
void conv_gradient(Workspace& workspace, const Convolution& conv, const T* x, const T* dy, Sink<T> weights,
                   Sink<T> bias = {}) {
  const Algorithm algorithm = output_algorithm<T>(conv, false);
  if (algorithm == Algorithm::dense) return dense_gradient(workspace, dense_sizes(conv), x, dy, weights, bias);
  if (algorithm == Algorithm::lanewise) return lanewise::gradient(workspace, conv, x, dy, weights, bias);
  if constexpr (std::is_same_v<T, float>) {
    if (algorithm == Algorithm::winograd) return winograd::gradient(workspace, conv, x, dy, weights, bias);
  }
  direct::gradient(workspace, conv, x, dy, weights, bias);
}

}  // namespace lamina::kernels
