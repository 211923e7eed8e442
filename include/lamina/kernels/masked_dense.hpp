// The three passes of a dense layer whose every row sees its own random subset of the weights.
//
// The masks are never stored. Each pass draws them again, 32 inputs to a random word.
#pragma once

#include "lamina/kernels/dense.hpp"
#include "lamina/kernels/math.hpp"

namespace lamina::kernels {

struct WeightMask {
  static constexpr int bits = 8;  ///< of the probability; each but its trailing zeros costs a draw per word
  static constexpr Index word = 32;

  DenseSizes sizes;
  unsigned kept;  ///< a weight stays with the probability kept / 2^bits, which is above 0 and at most 1
  std::uint64_t key;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/masked_dense.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

inline Index masked_operations(const DenseSizes& sizes) {
  return sizes.rows * sizes.inputs * divide_up(sizes.outputs, 16) * 2;
}

/// Calls function(rows, columns) on blocks of a result. Each block gathers its weights anew, so it has many rows.
template <class Function>
void run_masked_blocks(const Workspace& workspace, const DenseSizes& sizes, Index columns, Index unit,
                       const Function& function) {
  const int workers = workspace.threads_for(masked_operations(sizes));
  const Index across = workers == 1 ? 1 : std::clamp<Index>(columns / (4 * unit), 1, Index{4} * workers);
  const Index down = std::max(divide_up(sizes.rows, 256), divide_up(workers, across));
  run_tasks(across * down, workers, [&](Index task, int /*worker*/) {
    const Range rows = share(sizes.rows, down, task / across, 8);
    if (rows.size() > 0) function(rows, share(columns, across, task % across, unit));
  });
}

/// y += x (M ⊙ W).
template <class T>
void add_masked_output(Workspace& workspace, const WeightMask& mask, const T* x, const T* weights, T* y) {
  run_masked_blocks(workspace, mask.sizes, mask.sizes.outputs, 16, [&](Range rows, Range outputs) {
    dispatch<T>([&](auto target) { masked_outputs(target, mask, rows, outputs, x, weights, y); });
  });
}

/// dx = dy (M ⊙ W)ᵀ.
template <class T>
void masked_input_delta(Workspace& workspace, const WeightMask& mask, const T* dy, const T* weights, T* dx) {
  run_masked_blocks(workspace, mask.sizes, mask.sizes.inputs, WeightMask::word, [&](Range rows, Range inputs) {
    dispatch<T>([&](auto target) { masked_deltas(target, mask, rows, inputs, dy, weights, dx); });
  });
}

/// dW = Σ M ⊙ xᵀ dy over the rows.
template <class T>
void masked_gradient(Workspace& workspace, const WeightMask& mask, const T* x, const T* dy, Sink<T> weights) {
  run_ranges(workspace, mask.sizes.inputs, WeightMask::word, masked_operations(mask.sizes), [&](Range inputs) {
    dispatch<T>([&](auto target) { masked_gradients(target, mask, inputs, x, dy, weights); });
  });
}

}  // namespace lamina::kernels
