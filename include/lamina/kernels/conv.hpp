// The three passes of a convolution. Each takes the algorithm that a count of vector operations says is fastest.
#pragma once

#include "lamina/kernels/conv_direct.hpp"
#include "lamina/kernels/conv_lanewise.hpp"
#include "lamina/kernels/conv_phases.hpp"
#include "lamina/kernels/conv_samplewise.hpp"
#include "lamina/kernels/dense.hpp"

namespace lamina::kernels {

/// Where each output reads only the input at its own position, a convolution is a dense layer.
namespace positionwise {

inline bool applies(const Convolution& conv) {
  return conv.groups == 1 && std::all_of(conv.window.axes.begin(), conv.window.axes.end(), [](const Axis& axis) {
           return axis.kernel == 1 && axis.stride == 1 && axis.input == axis.output && axis.before == 0;
         });
}
inline DenseSizes sizes(const Convolution& conv) {
  return {conv.output_grid().product(), conv.in_channels, conv.out_channels};
}

template <class T>
void output(Workspace& workspace, const Convolution& conv, const T* x, const T* weights, T* y,
            const Epilogue<T>& epilogue) {
  dense_output(workspace, sizes(conv), x, weights, y, epilogue);
}
template <class T>
void input_delta(Workspace& workspace, const Convolution& conv, const T* dy, const T* weights, T* dx,
                 const Epilogue<T>& epilogue) {
  dense_input_delta(workspace, sizes(conv), dy, weights, dx, epilogue);
}
template <class T>
void gradient(Workspace& workspace, const Convolution& conv, const T* x, const T* dy, Sink<T> weights, Sink<T> bias) {
  dense_gradient(workspace, sizes(conv), x, dy, weights, bias);
}

}  // namespace positionwise

enum class Algorithm { direct, positionwise, lanewise, samplewise, winograd, phases };

template <class T>
struct ConvPasses {
  void (*output)(Workspace&, const Convolution&, const T* x, const Weights<T>&, T* y, const Epilogue<T>&);
  void (*input_delta)(Workspace&, const Convolution&, const T* dy, const Weights<T>&, T* dx, const Epilogue<T>&);
  void (*gradient)(Workspace&, const Convolution&, const T* x, const T* dy, Sink<T> weights, Sink<T> bias);
};

/// A pass that has no use for a cache.
template <class T, auto Pass>
void uncached(Workspace& workspace, const Convolution& conv, const T* from, const Weights<T>& weights, T* to,
              const Epilogue<T>& epilogue) {
  Pass(workspace, conv, from, weights.values, to, epilogue);
}

/// Double is for checks, and gets the direct algorithm alone, which keeps builds short.
template <class T>
ConvPasses<T> passes_of([[maybe_unused]] Algorithm algorithm) {
  if constexpr (std::is_same_v<T, float>) {
    switch (algorithm) {
      case Algorithm::direct:
        break;
      case Algorithm::positionwise:
        return {uncached<T, positionwise::output<T>>, uncached<T, positionwise::input_delta<T>>,
                positionwise::gradient<T>};
      case Algorithm::lanewise:
        return {uncached<T, lanewise::output<T>>, uncached<T, lanewise::input_delta<T>>, lanewise::gradient<T>};
      case Algorithm::samplewise:
        return {uncached<T, samplewise::output<T>>, uncached<T, samplewise::input_delta<T>>, samplewise::gradient<T>};
      case Algorithm::winograd:
        return {winograd::output<T>, winograd::input_delta<T>, winograd::gradient<T>};
      case Algorithm::phases:
        return {phases::output<T>, phases::input_delta<T>, phases::gradient<T>};
    }
  }
  return {uncached<T, direct::output<T>>, uncached<T, direct::input_delta<T>>, direct::gradient<T>};
}

/// The algorithm for the input δ, or else for the output and the gradient.
template <class T>
Algorithm cheapest_algorithm(const Convolution& conv, bool for_input_delta, bool has_cache = false) {
  const auto as_pass = [&](const Convolution& any) { return for_input_delta ? adjoint(any) : any; };
  const bool dense = positionwise::applies(conv);
  Algorithm best = dense ? Algorithm::positionwise : Algorithm::direct;
  Index least =
      for_input_delta && !dense ? direct::input_delta_operations<T>(conv) : direct::operations<T>(as_pass(conv));
  const auto consider = [&](Algorithm algorithm, Index operations) {
    if (operations < least) best = algorithm;
    least = std::min(least, operations);
  };
  if (conv.groups > 1) consider(Algorithm::lanewise, lanewise::operations<T>(as_pass(conv)));
  if (samplewise::applies(conv)) {
    consider(Algorithm::samplewise,
             for_input_delta ? samplewise::input_delta_operations<T>(conv) : samplewise::operations<T>(conv));
  }
  if (!has_winograd<T>()) return best;
  if (winograd::applies(conv)) consider(Algorithm::winograd, winograd::operations<T>(as_pass(conv), has_cache));
  if (phases::applies(conv) && (!for_input_delta || phases::covers_input(conv))) {
    consider(Algorithm::phases,
             winograd::operations<T>(as_pass(phases::folded(conv)), has_cache) + phases::folding_operations<T>(conv));
  }
  return best;
}

template <class T>
void conv_output(Workspace& workspace, const Convolution& conv, const T* x, const Weights<T>& weights, T* y,
                 const Epilogue<T>& epilogue = {}) {
  passes_of<T>(cheapest_algorithm<T>(conv, false, weights.cache != nullptr))
      .output(workspace, conv, x, weights, y, epilogue);
}

/// The adjoint of conv_output. Inputs that no window touches get exactly zero.
template <class T>
void conv_input_delta(Workspace& workspace, const Convolution& conv, const T* dy, const Weights<T>& weights, T* dx,
                      const Epilogue<T>& epilogue = {}) {
  passes_of<T>(cheapest_algorithm<T>(conv, true, weights.cache != nullptr))
      .input_delta(workspace, conv, dy, weights, dx, epilogue);
}

template <class T>
void conv_gradient(Workspace& workspace, const Convolution& conv, const T* x, const T* dy, Sink<T> weights,
                   Sink<T> bias = {}) {
  passes_of<T>(cheapest_algorithm<T>(conv, false)).gradient(workspace, conv, x, dy, weights, bias);
}

}  // namespace lamina::kernels
