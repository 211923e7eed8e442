// The rectifier with a learned slope per channel.
#pragma once

#include "lamina/kernels/lines.hpp"

namespace lamina::kernels {

template <class T>
struct SlopedOutput {
  const T* slopes;  ///< a line
  const T* x;
  T* y;
};

template <class T>
struct SlopedDelta {
  const T* slopes;  ///< a line
  T* sums;          ///< a line, to which the slopes' gradients are added
  bool squared;
  const T* x;
  const T* dy;
  T* dx;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/prelu.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// y = x > 0 ? x : slope x, on rows x channels. It takes scratch memory, which the caller gives back.
template <class T>
class PreluPasses {
 public:
  PreluPasses(Workspace& workspace, Index rows, Index channels, const T* slopes)
      : workspace_(workspace),
        count_(rows * channels),
        channels_(channels),
        width_(line_width(rows, channels)),
        slopes_(workspace.scratch.take<T>(width_)) {
    std::copy_n(slopes, channels, slopes_);
    repeat_along_line(slopes_, channels, width_);
  }

  void output(const T* x, T* y) const {
    run_ranges(workspace_, count_, width_, count_ / 4, [&](Range own) {
      dispatch<T>([&](auto target) { each_line(target, SlopedOutput<T>{slopes_, x, y}, own, width_, streams()); });
    });
  }

  /// With `squared`, every derivative is squared, as a curvature pass needs.
  void backward(const T* x, const T* dy, T* dx, Sink<T> gradient, bool squared) const {
    const int workers = workspace_.threads_for(count_ / 4);
    // Many parts keep each sum short, and so its rounding error small.
    const Index parts = std::max<Index>(workers, count_ / width_ / 512);
    const PerWorker<T> sums(workspace_, parts, width_);
    run_tasks(parts, workers, [&](Index part, int /*worker*/) {
      std::fill_n(sums[part], width_, T{0});
      const SlopedDelta<T> operation{slopes_, sums[part], squared, x, dy, dx};
      dispatch<T>(
          [&](auto target) { each_line(target, operation, share(count_, parts, part, width_), width_, streams()); });
    });
    dispatch<T>([&](auto target) {
      sum_block(target, parts - 1, width_, {sums[1], sums.stride()}, {sums[0], true});
      sum_block(target, width_ / channels_, channels_, {sums[0], channels_}, gradient);
    });
  }

 private:
  bool streams() const { return workspace_.streams<T>(count_, width_); }

  Workspace& workspace_;
  Index count_;
  Index channels_;
  Index width_;
  T* slopes_;
};

}  // namespace lamina::kernels
