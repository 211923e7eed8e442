// The input δ of a convolution is itself a convolution: of the output δ, with the kernel reversed.
#pragma once

#include "lamina/kernels/rows.hpp"
#include "lamina/kernels/window.hpp"

namespace lamina::kernels {

/// That convolution. It has stride 1, and reads the output δ with stride - 1 zeros between neighbours.
inline Convolution adjoint(const Convolution& conv) {
  Convolution result{conv.batch, conv.out_channels, conv.in_channels, conv.groups};
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = conv.window[axis];
    result.window[axis] = {.input = along.output,
                           .output = along.input,
                           .kernel = along.kernel,
                           .dilation = along.dilation,
                           .before = along.span() - 1 - along.before};
  }
  return result;
}

/// Its weights, in the workspace's scratch.
template <class T>
const T* adjoint_weights(Workspace& workspace, const Convolution& conv, const T* weights) {
  const Index taps = conv.window.taps();
  const Index inputs = conv.group_inputs();
  const Index outputs = conv.group_outputs();
  const Index per_tap = inputs * conv.out_channels;
  T* result = workspace.scratch.take<T>(taps * per_tap);
  run_ranges(workspace, taps, 1, taps * per_tap / 4, [&](Range own) {
    for (Index tap = own.first; tap < own.last; ++tap) {
      const Rows<const T> from{weights + (taps - 1 - tap) * per_tap, conv.out_channels};
      const Rows<T> to{result + tap * per_tap, conv.in_channels};
      if (inputs * outputs >= 64) {
        for (Index group = 0; group < conv.groups; ++group) {
          dispatch<T>([&](auto target) {
            transpose_block(target, inputs, outputs, from.from(0, group * outputs), to.from(0, group * inputs));
          });
        }
        continue;
      }
      for (Index k = 0; k < inputs * outputs; ++k) {
        const T* source = from[k / outputs] + k % outputs;
        T* destination = to[k % outputs] + k / outputs;
        for (Index group = 0; group < conv.groups; ++group) destination[group * inputs] = source[group * outputs];
      }
    }
  });
  return result;
}

}  // namespace lamina::kernels
