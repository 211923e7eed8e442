// Max and mean pooling, over sliding windows or the whole map.
#pragma once

#include "lamina/kernels/pool.hpp"
#include "lamina/layers/layer.hpp"
#include "lamina/layers/sliding.hpp"

namespace lamina {

struct PoolOptions {
  Extents stride{};  ///< by default the window
  Padding padding{};
  bool ceil_mode = false;
  std::string name{};
};

namespace detail {

/// The windows of a sliding pooling layer.
class PoolWindows {
 public:
  PoolWindows(int rank, Extents window, PoolOptions options)
      : rank_(rank), window_(std::move(window)), options_(std::move(options)) {}

  template <Scalar T>
  void list(Fields<T>& fields) {
    fields.required("window", window_);
    fields.option("stride", options_.stride);
    fields.option("padding", options_.padding);
    fields.option("ceil_mode", options_.ceil_mode);
  }

  void check(const Shape& input) const {
    sliding().check("window");
    check_spatial(input, rank_);
    for (int axis = 0; axis < rank_; ++axis) {
      const Padding::Sides zeros = sliding().sides(axis, input[axis]);
      require(std::max(zeros.before, zeros.after) < window_[axis], "padding: expected less than the window of ",
              window_[axis], ", found ", std::max(zeros.before, zeros.after));
    }
  }

  Shape output_shape(const Shape& input) const { return output_sample(sliding().over(input), rank_, input.back()); }

  /// The tables for a batch of this shape, in the workspace's scratch.
  kernels::Pooling pooling(kernels::Workspace& workspace, const Shape& batch, bool count_padding = true) const {
    const kernels::Window window = sliding().over(batch.sample());
    const auto along = [&](int axis) {
      const Index after = axis < 3 - rank_ ? 0 : sliding().sides(axis - (3 - rank_), window[axis].input).after;
      return kernels::PoolAxis::sliding(workspace.scratch, window[axis], after, count_padding);
    };
    return {batch[0], batch.back(), along(0), along(1), along(2)};
  }

 private:
  Sliding sliding() const {
    return {rank_,   window_,           options_.stride.empty() ? window_ : options_.stride, options_.padding,
            nullptr, options_.ceil_mode};
  }

  int rank_;
  Extents window_;
  PoolOptions options_;
};

template <Scalar T>
void max_pool(const kernels::Pooling& pooling, TensorView<const T> input, TensorView<T> output, Context<T>& context) {
  T* winners = context.save(context.keeps() ? context.keep(output.size()) : nullptr);
  kernels::pool_output(context.workspace(), pooling, kernels::MaxRule<T>{winners}, input.data(), output.data());
}

template <Scalar T>
void max_pool_delta(const kernels::Pooling& pooling, const Backward<T>& pass, Context<T>& context) {
  const kernels::MaxRule<T> rule{context.template saved<T*>(), context.gate ? pass.output.data() : nullptr};
  kernels::pool_input_delta(context.workspace(), pooling, rule, pass.output_delta.data(), pass.input_delta.data());
}

}  // namespace detail

/// The largest value in each window, per channel. Padding never wins; of equal values the first takes the δ.
template <int Rank, Scalar T = float>
class MaxPool : public LayerOf<MaxPool<Rank, T>> {
  static_assert(Rank >= 1 && Rank <= 3, "lamina: pooling has rank 1, 2 or 3");

 public:
  explicit MaxPool(Extents window = 2, const PoolOptions& options = {})
      : LayerOf<MaxPool>(options.name), windows_(Rank, std::move(window), options) {}

  std::string_view type() const override { return "max_pool"; }
  Traits traits() const override { return {.gates_delta = true, .curvature = Curvature::routing}; }
  void list(Fields<T>& fields) override { windows_.list(fields); }
  void build(const Shape& input, Setup& /*setup*/) override { windows_.check(input); }
  Shape output_shape(const Shape& input) const override { return windows_.output_shape(input); }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    detail::max_pool(windows_.pooling(context.workspace(), input.shape()), input, output, context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    detail::max_pool_delta(windows_.pooling(context.workspace(), pass.input.shape()), pass, context);
  }

 private:
  detail::PoolWindows windows_;
};

struct AvgPoolOptions {
  Extents stride{};  ///< by default the window
  Padding padding{};
  bool ceil_mode = false;
  bool count_include_pad = true;  ///< whether the padding's zeros count towards the mean
  std::string name{};
};

/// The mean of each window, per channel.
template <int Rank, Scalar T = float>
class AvgPool : public LayerOf<AvgPool<Rank, T>> {
  static_assert(Rank >= 1 && Rank <= 3, "lamina: pooling has rank 1, 2 or 3");

 public:
  explicit AvgPool(Extents window = 2, const AvgPoolOptions& options = {})
      : LayerOf<AvgPool>(options.name),
        windows_(Rank, std::move(window), {options.stride, options.padding, options.ceil_mode}),
        count_include_pad_(options.count_include_pad) {}

  std::string_view type() const override { return "avg_pool"; }
  Traits traits() const override { return {.curvature = Curvature::own}; }
  void list(Fields<T>& fields) override {
    windows_.list(fields);
    fields.option("count_include_pad", count_include_pad_);
  }
  void build(const Shape& input, Setup& /*setup*/) override { windows_.check(input); }
  Shape output_shape(const Shape& input) const override { return windows_.output_shape(input); }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const auto pooling = windows_.pooling(context.workspace(), input.shape(), count_include_pad_);
    kernels::pool_output(context.workspace(), pooling, kernels::MeanRule{}, input.data(), output.data());
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    const auto pooling = windows_.pooling(context.workspace(), pass.input.shape(), count_include_pad_);
    kernels::pool_input_delta(context.workspace(), pooling, kernels::MeanRule{context.curvature()},
                              pass.output_delta.data(), pass.input_delta.data());
  }

 private:
  detail::PoolWindows windows_;
  bool count_include_pad_;
};

namespace detail {

/// One window over all positions of each sample.
inline kernels::Pooling global_pooling(kernels::Workspace& workspace, const Shape& batch) {
  const auto one = kernels::PoolAxis::adaptive(workspace.scratch, 1, 1);
  const Index positions = batch.sample().elements() / batch.back();
  return {batch[0], batch.back(), one, one, kernels::PoolAxis::adaptive(workspace.scratch, positions, 1)};
}

inline Shape global_pool_shape(const Shape& input, int rank) {
  check_spatial(input, rank == 0 ? std::clamp(input.rank() - 1, 1, 3) : rank);
  return {input.back()};
}

}  // namespace detail

/// Each channel's mean over all positions: [spatial axes..., channels] to [channels]. Rank 0 takes the input's rank.
template <int Rank = 0, Scalar T = float>
class GlobalAvgPool : public LayerOf<GlobalAvgPool<Rank, T>> {
 public:
  explicit GlobalAvgPool(const NameOption& options = {}) : LayerOf<GlobalAvgPool>(options.name) {}

  std::string_view type() const override { return "global_avg_pool"; }
  Traits traits() const override { return {.curvature = Curvature::own}; }
  void list(Fields<T>& /*fields*/) override {}
  void build(const Shape& /*input*/, Setup& /*setup*/) override {}
  Shape output_shape(const Shape& input) const override { return detail::global_pool_shape(input, Rank); }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const auto pooling = detail::global_pooling(context.workspace(), input.shape());
    kernels::pool_output(context.workspace(), pooling, kernels::MeanRule{}, input.data(), output.data());
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    const auto pooling = detail::global_pooling(context.workspace(), pass.input.shape());
    kernels::pool_input_delta(context.workspace(), pooling, kernels::MeanRule{context.curvature()},
                              pass.output_delta.data(), pass.input_delta.data());
  }
};

}  // namespace lamina
