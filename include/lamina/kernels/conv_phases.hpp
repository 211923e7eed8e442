// Strided convolutions by Winograd's method. With each stride-by-stride patch of the input folded into channels, the
// convolution has stride 1 and a smaller kernel: 11x11 at stride 4 on 3 channels becomes 3x3 on 48.
#pragma once

#include "lamina/kernels/winograd.hpp"
#include "lamina/kernels/winograd_gradient.hpp"

namespace lamina::kernels::phases {

/// The convolution of the folded input, which holds its own padding.
inline Convolution folded(Convolution conv) {
  for (int axis = 1; axis < 3; ++axis) {
    Axis& along = conv.window[axis];
    const Index kernel = divide_up(along.kernel, along.stride);
    conv.in_channels *= along.stride;
    along = {.input = along.output + kernel - 1, .output = along.output, .kernel = kernel};
  }
  return conv;
}

inline bool applies(const Convolution& conv) {
  return !conv.has_unit_strides() && conv.groups == 1 && conv.window[1].dilation * conv.window[2].dilation == 1 &&
         winograd::applies(folded(conv));
}
/// The input δ also needs every input to be in some window.
inline bool covers_input(const Convolution& conv) {
  return std::all_of(conv.window.axes.begin(), conv.window.axes.end(), [](const Axis& axis) {
    return axis.kernel >= axis.stride && axis.footprint({0, axis.output}).last >= axis.input;
  });
}

/// With whole chunks of channels the transforms find each phase where it lies. Otherwise the input is copied.
inline bool folds_in_place(const Convolution& conv) { return conv.in_channels % winograd::chunk == 0; }

template <class T>
Index folding_operations(const Convolution& conv) {
  if (folds_in_place(conv)) return 0;
  return conv.input_grid().product() * (2 + 6 * divide_up(conv.in_channels, lanes_of<T>()));
}

/// The folded input and weights, in the workspace's scratch.
template <class T>
class Folding {
 public:
  Folding(Workspace& workspace, const Convolution& conv)
      : workspace_(workspace),
        original_(conv),
        conv_(folded(conv)),
        input_(folds_in_place(conv) ? nullptr
                                    : workspace.scratch.take<T>(conv_.input_grid().product() * conv_.in_channels)),
        weights_(workspace.scratch.take<T>(conv_.fan_in() * conv_.out_channels)) {}

  const Convolution& conv() const { return conv_; }
  winograd::Fold fold(winograd::Side side) const { return {input_ == nullptr ? &original_ : nullptr, side}; }
  /// The copy, if there is one.
  T* input() const { return input_; }
  T* weights() const { return weights_; }

  /// Returns what the transforms read.
  const T* fold_input(const T* x) const {
    if (input_ == nullptr) return x;
    for_each_run(true, [&](auto target, Index count, Rows<T> own, Index position, Index stride) {
      copy_block(target, count, original_.in_channels, {x + position, stride}, own, {});
    });
    return input_;
  }
  void unfold_input(T* x, const Epilogue<T>& epilogue) const {
    for_each_run(false, [&](auto target, Index count, Rows<T> own, Index position, Index stride) {
      copy_block(target, count, original_.in_channels, own, {x + position, stride}, epilogue.from(position, 0));
    });
  }

  Weights<T> fold_weights(const Weights<T>& weights) const {
    std::fill_n(weights_, conv_.fan_in() * conv_.out_channels, T{0});
    for (Index tap = 0; tap < original_.window.taps(); ++tap)
      std::copy_n(weights.values + tap * per_tap(), per_tap(), folded_tap(tap));
    return {weights_, weights.cache, weights.version};
  }
  void unfold_weights(Sink<T> sink) const {
    for (Index tap = 0; tap < original_.window.taps(); ++tap) {
      T* to = sink.values + tap * per_tap();
      copy<T>(workspace_, per_tap(), folded_tap(tap), to, {.addend = sink.accumulate ? to : nullptr});
    }
  }

 private:
  Index per_tap() const { return original_.in_channels * original_.out_channels; }
  T* folded_tap(Index tap) const {
    const Axis& height = original_.window[1];
    const Axis& width = original_.window[2];
    const Index y = tap / width.kernel % height.kernel;
    const Index x = tap % width.kernel;
    const Point at{{tap / width.kernel / height.kernel, y / height.stride, x / width.stride, 0}};
    return weights_ + at.dot(conv_.kernel_grid().strides(conv_.out_channels)) +
           (y % height.stride * width.stride + x % width.stride) * per_tap();
  }

  /// Calls function(target, count, folded rows, position, stride) for the inputs of each phase of each line.
  template <class Function>
  void for_each_run(bool clear, const Function& function) const {
    const Axis& height = original_.window[1];
    const Axis& width = original_.window[2];
    const Point grid = conv_.input_grid();
    const Index channels = original_.in_channels;
    const Index length = grid[3] * conv_.in_channels;
    run_ranges(workspace_, grid.product() / grid[3], 1, folding_operations<T>(original_), [&](Range lines) {
      for (Index line = lines.first; line < lines.last; ++line) {
        if (clear) std::fill_n(input_ + line * length, length, T{0});
        for (Index phase = 0; phase < height.stride * width.stride; ++phase) {
          const Index y = height.start(line % grid[2]) + phase / width.stride;
          const Index tap = phase % width.stride;
          const Range cells =
              Axis{width.input, grid[3], 1, width.stride, 1, width.before}.readers({0, width.input}, {tap, tap + 1});
          if (y < 0 || y >= height.input || cells.size() <= 0) continue;
          const Index position =
              ((line / grid[2] * height.input + y) * width.input + width.start(cells.first) + tap) * channels;
          const Rows<T> own = Rows<T>{input_ + line * length, conv_.in_channels}.from(cells.first, phase * channels);
          dispatch<T>([&](auto target) { function(target, cells.size(), own, position, width.stride * channels); });
        }
      }
    });
  }

  Workspace& workspace_;
  const Convolution& original_;
  Convolution conv_;
  T* input_;
  T* weights_;
};

template <class T>
void output(Workspace& workspace, const Convolution& conv, const T* x, const Weights<T>& weights, T* y,
            const Epilogue<T>& epilogue) {
  const Arena::Scope scope(workspace.scratch);
  const Folding<T> folding(workspace, conv);
  winograd::Outputs<T>(workspace, folding.conv(), folding.fold_weights(weights), false,
                       folding.fold(winograd::Side::input))
      .run(folding.fold_input(x), y, epilogue);
}

template <class T>
void input_delta(Workspace& workspace, const Convolution& conv, const T* dy, const Weights<T>& weights, T* dx,
                 const Epilogue<T>& epilogue) {
  const Arena::Scope scope(workspace.scratch);
  const Folding<T> folding(workspace, conv);
  const Convolution flipped = adjoint(folding.conv());
  const winograd::Outputs<T> outputs(workspace, flipped, folding.fold_weights(weights), true,
                                     folding.fold(winograd::Side::output));
  if (folds_in_place(conv)) return outputs.run(dy, dx, epilogue);
  outputs.run(dy, folding.input(), {});
  folding.unfold_input(dx, epilogue);
}

template <class T>
void gradient(Workspace& workspace, const Convolution& conv, const T* x, const T* dy, Sink<T> weights, Sink<T> bias) {
  const Arena::Scope scope(workspace.scratch);
  const Folding<T> folding(workspace, conv);
  winograd::Gradient<T>(workspace, folding.conv(), folding.fold_input(x), dy, folding.fold(winograd::Side::input))
      .run(workspace, {folding.weights(), false}, bias);
  folding.unfold_weights(weights);
}

}  // namespace lamina::kernels::phases
