// Pooling to a fixed size from maps of any size: adaptive, global and pyramid pooling.
#pragma once

#include <span>
#include <vector>

#include "lamina/layers/pool.hpp"

namespace lamina {
namespace detail {

/// The bins that take a batch of maps to samples of the shape `output`.
inline kernels::Pooling adaptive_pooling(kernels::Workspace& workspace, const Shape& batch, const Shape& output) {
  const kernels::Window window = between(batch.sample(), output);
  const auto along = [&](int axis) {
    return kernels::PoolAxis::adaptive(workspace.scratch, window[axis].input, window[axis].output);
  };
  return {batch[0], batch.back(), along(0), along(1), along(2)};
}

/// The base of the layers that pool bins. `Derived` has bins(workspace, input batch's shape, output batch's shape).
template <class Derived, Scalar T, bool Largest>
class BinPool : public LayerOf<Derived, T> {
 public:
  using LayerOf<Derived, T>::LayerOf;

  Traits traits() const final {
    return {.gates_delta = true, .curvature = Largest ? Curvature::routing : Curvature::own};
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const final {
    const kernels::Pooling bins = Derived::bins(context.workspace(), input.shape(), output.shape());
    if constexpr (Largest) {
      max_pool(bins, input, output, context);
    } else {
      pool(bins, kernels::MeanRule{}, input, output, context);
    }
  }
  void backward(const Backward<T>& pass, Context<T>& context) final {
    const kernels::Pooling bins = Derived::bins(context.workspace(), pass.input.shape(), pass.output.shape());
    if constexpr (Largest) {
      max_pool_delta(bins, pass, context);
    } else {
      pool_delta(bins, kernels::MeanRule{context.curvature()}, pass, context);
    }
  }
};

template <class Derived, int Rank, Scalar T, bool Largest>
class AdaptivePool : public BinPool<Derived, T, Largest> {
  static_assert(Rank >= 1 && Rank <= 3, "lamina: pooling has rank 1, 2 or 3");

 public:
  explicit AdaptivePool(Extents size = 1, const NameOption& options = {})
      : AdaptivePool::BinPool(options.name), size_(std::move(size)) {}

  void list(Fields<T>& fields) final { fields.required("size", size_); }
  void build(const Shape& /*input*/, Setup& /*setup*/) final { size_.check("size", Rank); }
  Shape output_shape(const Shape& input) const final { return resized_sample(input, Rank, size_); }

  static kernels::Pooling bins(kernels::Workspace& workspace, const Shape& input, const Shape& output) {
    return adaptive_pooling(workspace, input, output.sample());
  }

 private:
  Extents size_;
};

template <class Derived, int Rank, Scalar T, bool Largest>
class GlobalPool : public BinPool<Derived, T, Largest> {
  static_assert(Rank >= 0 && Rank <= 3, "lamina: global pooling has rank 1, 2 or 3, or 0 for that of its input");

 public:
  explicit GlobalPool(const NameOption& options = {}) : GlobalPool::BinPool(options.name) {}

  void list(Fields<T>& /*fields*/) final {}
  void build(const Shape& /*input*/, Setup& /*setup*/) final {}
  Shape output_shape(const Shape& input) const final {
    check_spatial(input, Rank == 0 ? std::clamp(input.rank() - 1, 1, 3) : Rank);
    return {input.back()};
  }

  /// One bin over all positions, seen as one line.
  static kernels::Pooling bins(kernels::Workspace& workspace, const Shape& input, const Shape& output) {
    return adaptive_pooling(workspace, {input[0], input.elements() / output.elements(), input.back()},
                            {1, input.back()});
  }
};

}  // namespace detail

/// The largest value in each of `size` bins per axis. Of n bins over m inputs, bin i is [⌊i m / n⌋, ⌈(i + 1) m / n⌉).
template <int Rank, Scalar T = float>
class AdaptiveMaxPool : public detail::AdaptivePool<AdaptiveMaxPool<Rank, T>, Rank, T, true> {
 public:
  using AdaptiveMaxPool::AdaptivePool::AdaptivePool;
  std::string_view type() const override { return "adaptive_max_pool"; }
};

/// The mean of each of the same bins.
template <int Rank, Scalar T = float>
class AdaptiveAvgPool : public detail::AdaptivePool<AdaptiveAvgPool<Rank, T>, Rank, T, false> {
 public:
  using AdaptiveAvgPool::AdaptivePool::AdaptivePool;
  std::string_view type() const override { return "adaptive_avg_pool"; }
};

/// Each channel's largest value: [spatial axes..., channels] to [channels]. Rank 0 takes the input's rank.
template <int Rank = 0, Scalar T = float>
class GlobalMaxPool : public detail::GlobalPool<GlobalMaxPool<Rank, T>, Rank, T, true> {
 public:
  explicit GlobalMaxPool(const NameOption& options = {}) : GlobalMaxPool::GlobalPool(options) {}
  std::string_view type() const override { return "global_max_pool"; }
};

/// Each channel's mean over all positions, in the same way.
template <int Rank = 0, Scalar T = float>
class GlobalAvgPool : public detail::GlobalPool<GlobalAvgPool<Rank, T>, Rank, T, false> {
 public:
  explicit GlobalAvgPool(const NameOption& options = {}) : GlobalAvgPool::GlobalPool(options) {}
  std::string_view type() const override { return "global_avg_pool"; }
};

namespace detail {

/// The levels of a pyramid in one pass. A bin of level n is the union of some bins of any level that n divides, so such
/// a level is pooled from that finer one rather than from the input.
template <Scalar T>
class Pyramid {
 public:
  Pyramid(const std::vector<Index>& levels, const Shape& batch, Context<T>& context)
      : levels_(context.template keep<Level>(std::ssize(levels)), levels.size()) {
    Index column = 0;
    for (std::size_t i = 0; i < levels.size(); ++i) {
      Shape shape = batch;
      for (int axis = 1; axis < batch.rank() - 1; ++axis) shape = shape.with(axis, levels[i]);
      std::size_t source = i + 1;
      while (source < levels.size() && levels[source] % levels[i] != 0) ++source;
      new (&levels_[i]) Level{shape, column, source, context.keeps() ? context.keep(shape.elements()) : nullptr};
      column += shape.sample().elements();
    }
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const {
    kernels::Workspace& workspace = context.workspace();
    T* maps = context.scratch(output.size());
    T* flat = context.scratch(levels_.back().shape.elements());
    for (std::size_t i = levels_.size(); i-- > 0;) {
      const Level& level = levels_[i];
      const Index width = level.shape.sample().elements();
      const T* from = level.source == levels_.size() ? input.data() : levels_[level.source].in(maps);
      kernels::pool_output(workspace, bins(workspace, level, input.shape()), kernels::MaxRule<T>{level.winners}, from,
                           level.in(maps));
      kernels::transpose<T>(workspace, level.shape[0], width / level.shape.back(), level.shape.back(), level.in(maps),
                            flat);
      kernels::copy_rows<T>(workspace, level.shape[0], width, {flat, width},
                            {output.data() + level.column, output.shape().back()});
    }
  }

  void backward(const Backward<T>& pass, Context<T>& context) const {
    kernels::Workspace& workspace = context.workspace();
    T* deltas = context.scratch(pass.output.size());
    T* flat = context.scratch(levels_.back().shape.elements());
    for (const Level& level : levels_) {
      const Index width = level.shape.sample().elements();
      kernels::copy_rows<T>(workspace, level.shape[0], width,
                            {pass.output_delta.data() + level.column, pass.output.shape().back()}, {flat, width});
      kernels::transpose<T>(workspace, level.shape[0], level.shape.back(), width / level.shape.back(), flat,
                            level.in(deltas));
    }
    kernels::PoolDelta<T> input{pass.input_delta.data(), context.gate ? pass.input.data() : nullptr};
    for (const Level& level : levels_) {
      const bool of_input = level.source == levels_.size();
      kernels::pool_input_delta<T>(
          workspace, bins(workspace, level, pass.input.shape()), kernels::MaxRule<T>{level.winners}, level.in(deltas),
          of_input ? input : kernels::PoolDelta<T>{.values = levels_[level.source].in(deltas), .accumulate = true});
      input.accumulate = input.accumulate || of_input;
    }
  }

 private:
  struct Level {
    Shape shape;         // of its batch of maps
    Index column;        // where it starts in an output sample
    std::size_t source;  // the level that it pools, or past the last for the input
    T* winners;

    /// Its maps, among those of all levels.
    T* in(T* maps) const { return maps + shape[0] * column; }
  };

  kernels::Pooling bins(kernels::Workspace& workspace, const Level& level, const Shape& input) const {
    return adaptive_pooling(workspace, level.source == levels_.size() ? input : levels_[level.source].shape,
                            level.shape.sample());
  }

  std::span<Level> levels_;
};

}  // namespace detail

/// Spatial pyramid pooling: for each n of `levels`, AdaptiveMaxPool(n) and Flatten, joined into one vector of
/// channels x Σ n^Rank values.
template <int Rank, Scalar T = float>
class PyramidPool : public LayerOf<PyramidPool<Rank, T>> {
  static_assert(Rank >= 1 && Rank <= 3, "lamina: pooling has rank 1, 2 or 3");

 public:
  explicit PyramidPool(std::vector<Index> levels = {1, 2, 4}, const NameOption& options = {})
      : LayerOf<PyramidPool>(options.name), levels_(std::move(levels)) {}

  std::string_view type() const override { return "pyramid_pool"; }
  Traits traits() const override { return {.gates_delta = true, .curvature = Curvature::routing}; }
  void list(Fields<T>& fields) override { fields.option("levels", levels_); }

  void build(const Shape& /*input*/, Setup& /*setup*/) override {
    constexpr Index most = 1 << 12;
    const bool rising = std::adjacent_find(levels_.begin(), levels_.end(), std::greater_equal()) == levels_.end();
    require(!levels_.empty() && rising && levels_.front() > 0 && levels_.back() <= most,
            "levels: expected rising numbers of bins from 1 to ", most, ", found ", to_value(levels_));
    bins_ = 0;
    for (const Index level : levels_) bins_ += level * (Rank > 1 ? level : 1) * (Rank > 2 ? level : 1);
  }
  Shape output_shape(const Shape& input) const override {
    detail::check_spatial(input, Rank);
    return {Shape{bins_, input.back()}.elements()};
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    context.save(detail::Pyramid<T>(levels_, input.shape(), context)).forward(input, output, context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    context.template saved<detail::Pyramid<T>>().backward(pass, context);
  }

 private:
  std::vector<Index> levels_;
  Index bins_ = 0;
};

}  // namespace lamina
