// How a window that never looks ahead runs on the blocks of a Stream.
#pragma once

#include <algorithm>
#include <optional>

#include "lamina/layers/context.hpp"
#include "lamina/layers/sliding.hpp"

namespace lamina::detail {

/// Layer::stream_state for a window padded with zeros: the past steps that it reaches.
inline std::optional<Index> causal_state(const Sliding& sliding, const Shape& input) {
  const kernels::Axis time = sliding.over(input)[3 - sliding.rank];
  const bool causal = time.before == time.span() - 1 && sliding.sides(0, input[0]).after == 0;
  require(!causal || time.stride == 1 || time.kernel == 1, "it cannot stream with a stride of ", time.stride,
          " along the steps, since a stream gives an output for each step");
  if (!causal || time.stride > 1) return std::nullopt;
  return time.before * input.sample().elements();
}

/// Returns a block with the past steps that `time` reads in front of it, and changes `time` to read those in place of
/// padding. The past is a ring, and only what a tap reads is fetched, so a short block costs little at any dilation.
template <Scalar T>
const T* with_past(TensorView<const T> block, kernels::Axis& time, const Carried<T>& past, Context<T>& context) {
  const Index steps = time.input;
  const Index reach = time.before;
  const Index dilation = time.dilation;
  const Index size = block.size() / block.shape()[0] / steps;
  time.dilation = std::min(dilation, steps);
  time.before = 0;
  time.input = time.span() - 1 + steps;

  T* const joined = context.scratch(block.shape()[0] * time.input * size);
  T* to = joined;
  for (Index sequence = 0; sequence < block.shape()[0]; ++sequence) {
    T* ring = past.values + sequence * reach * size;
    for (Index tap = 0; tap + 1 < time.kernel; ++tap) {
      const Index first = (past.steps + tap * dilation) % reach;
      const Index unbroken = std::min(time.dilation, reach - first);
      to = std::copy_n(ring + first * size, unbroken * size, to);
      to = std::copy_n(ring, (time.dilation - unbroken) * size, to);
    }
    const T* own = block.data() + sequence * steps * size;
    to = std::copy_n(own, steps * size, to);
    for (Index step = std::max<Index>(0, steps - reach); step < steps; ++step) {
      std::copy_n(own + step * size, size, ring + (past.steps + step) % reach * size);
    }
  }
  return joined;
}

}  // namespace lamina::detail
