// Batch normalisation: sums over all rows of a matrix, then a linear map of each column. Two passes in each direction.
#pragma once

#include "lamina/kernels/lines.hpp"
#include "lamina/kernels/lookahead.hpp"

namespace lamina::kernels {

/// y = (x - mean) gain / sqrt(variance + epsilon) + bias, with a value of each per channel. Gain and bias may be null.
template <class T>
struct Normalisation {
  const T* mean;
  const T* variance;
  T epsilon;
  const T* gain;
  const T* bias;
};

/// out = (x - centre) slope + intercept + other weight, with a value of each per column.
template <class T>
struct ColumnMap {
  T* centre;
  T* slope;
  T* intercept;
  T* weight;
};

template <class T>
struct ColumnOperands {
  const T* x;
  const T* other;  ///< may be null
  T* out;
  bool rectify;
  bool gate;  ///< by x
  bool streams;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/batch_norm.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels {

/// The passes over one batch of rows x channels. Short rows are read several to a line, so that vectors are full.
/// It takes scratch memory, which the caller gives back.
template <class T>
class BatchNormPasses {
 public:
  BatchNormPasses(Workspace& workspace, Index rows, Index channels)
      : workspace_(workspace),
        rows_(rows),
        channels_(channels),
        width_(line_width(rows, channels)),
        map_{line(), line(), line(), line()} {}

  /// Each channel's mean, and its mean squared deviation.
  void moments(const T* x, T* mean, T* variance) const {
    // Squares are summed about a rough mean, so that a large offset cancels nothing.
    const Index samples = std::min<Index>(rows_, 16);
    dispatch<T>([&](auto target) {
      sum_block(target, samples, channels_, {x, rows_ / samples * channels_}, {map_.centre, false});
    });
    for (Index c = 0; c < channels_; ++c) map_.centre[c] /= static_cast<T>(samples);
    const T* sums = weighted_sums(x, nullptr, false);
    const T share = 1 / static_cast<T>(rows_);
    for (Index c = 0; c < channels_; ++c) {
      const T offset = sums[c] * share;
      mean[c] = map_.centre[c] + offset;
      variance[c] = std::max(sums[width_ + c] * share - offset * offset, T{0});
    }
  }

  /// Of the epilogue, it honours the addend and the rectifier.
  void output(const Normalisation<T>& norm, const T* x, T* y, const Epilogue<T>& epilogue) const {
    dispatch<T>([&](auto target) { output_map(target, channels_, norm, map_); });
    apply(x, epilogue.addend, y, epilogue.rectify, false);
  }

  struct Deltas {
    const T* output;
    T* input;  ///< may be null
    Sink<T> gain;
    Sink<T> bias;
    bool of_this_batch;  ///< the statistics depend on x
    bool gate;           ///< zero the input δ where x <= 0
    bool curvature;      ///< square each derivative, with the statistics held constant
  };

  void backward(const Normalisation<T>& norm, const T* x, const Deltas& deltas) const {
    const bool coupled = deltas.of_this_batch && !deltas.curvature;
    std::copy_n(norm.mean, channels_, map_.centre);
    const T* sums = weighted_sums(x, deltas.output, deltas.curvature);
    dispatch<T>([&](auto target) {
      delta_map(target, channels_, norm, {sums, width_}, coupled ? 1 / static_cast<T>(rows_) : 0, deltas.curvature,
                deltas.gain, deltas.bias, map_);
    });
    if (deltas.input != nullptr) apply(x, deltas.output, deltas.input, false, deltas.gate);
  }

 private:
  T* line() const { return workspace_.scratch.take<T>(width_); }
  void repeat(T* values) const { repeat_along_line(values, channels_, width_); }

  /// Σ w and, a line further on, Σ w (x - centre) or Σ w (x - centre)². Without weights, w is x - centre.
  const T* weighted_sums(const T* x, const T* weights, bool squared) const {
    repeat(map_.centre);
    const Index count = rows_ * channels_;
    const int workers = workspace_.threads_for(count / 8);
    const Index parts = std::min(divide_up(count, 16 * width_), workers * std::clamp<Index>(count >> 18, 1, 8));
    T* sums = workspace_.scratch.take<T>(2 * width_);
    const PartialSums<T> partial(workspace_, parts, 2 * width_, {sums, false});
    run_tasks(parts, workers, [&](Index part, int /*worker*/) {
      const Range own = share(count, parts, part, width_);
      dispatch<T>([&](auto target) {
        sum_about_centre(target, own.size(), width_, x + own.first, weights == nullptr ? nullptr : weights + own.first,
                         map_.centre, squared, partial[part].values);
      });
    });
    partial.finish(workspace_);
    if (width_ == channels_) return sums;
    for (T* total : {sums, sums + width_}) {
      dispatch<T>([&](auto target) {
        sum_block(target, width_ / channels_ - 1, channels_, {total + channels_, channels_}, {total, true});
      });
    }
    return sums;
  }

  void apply(const T* x, const T* other, T* out, bool rectify, bool gate) const {
    for (T* values : {map_.centre, map_.slope, map_.intercept, map_.weight}) repeat(values);
    const Index count = rows_ * channels_;
    const ColumnOperands<T> operands{x, other, out, rectify, gate, workspace_.streams<T>(count, width_)};
    run_ranges(workspace_, count, width_, count / 8,
               [&](Range own) { dispatch<T>([&](auto target) { map_columns(target, own, width_, map_, operands); }); });
  }

  Workspace& workspace_;
  Index rows_;
  Index channels_;
  Index width_;
  ColumnMap<T> map_;
};

/// The same map as y = x scale + shift, for the epilogue of the layer before.
template <class T>
void as_scale_and_shift(Index channels, const Normalisation<T>& norm, T* scale, T* shift) {
  dispatch<T>([&](auto target) { scale_and_shift(target, channels, norm, scale, shift); });
}

}  // namespace lamina::kernels
