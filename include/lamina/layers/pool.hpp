// Pooling over sliding windows: the maximum, the mean and the Lp norm.
#pragma once

#include "lamina/kernels/pool_rules.hpp"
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

  /// The inputs in a whole window.
  double taps() const {
    double count = 1;
    for (int axis = 0; axis < rank_; ++axis) count *= static_cast<double>(window_[axis]);
    return count;
  }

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

/// The base of the layers that pool sliding windows.
template <class Derived, int Rank, Scalar T>
class SlidingPool : public LayerOf<Derived, T> {
  static_assert(Rank >= 1 && Rank <= 3, "lamina: pooling has rank 1, 2 or 3");

 public:
  void list(Fields<T>& fields) override { windows_.list(fields); }
  void build(const Shape& input, Setup& /*setup*/) override { windows_.check(input); }
  Shape output_shape(const Shape& input) const override { return windows_.output_shape(input); }

 protected:
  /// `options` is any struct with the members of PoolOptions.
  SlidingPool(Extents window, const auto& options)
      : LayerOf<Derived, T>(options.name),
        windows_(Rank, std::move(window), {options.stride, options.padding, options.ceil_mode}) {}

  const PoolWindows& windows() const { return windows_; }
  kernels::Pooling pooling(TensorView<const T> input, Context<T>& context, bool count_padding = true) const {
    return windows_.pooling(context.workspace(), input.shape(), count_padding);
  }

 private:
  PoolWindows windows_;
};

template <Scalar T, class Rule>
void pool(const kernels::Pooling& pooling, const Rule& rule, TensorView<const T> input, TensorView<T> output,
          Context<T>& context) {
  kernels::pool_output(context.workspace(), pooling, rule, input.data(), output.data());
}

/// The input δ, gated if the context says so.
template <Scalar T, class Rule>
void pool_delta(const kernels::Pooling& pooling, const Rule& rule, const Backward<T>& pass, Context<T>& context) {
  kernels::pool_input_delta<T>(context.workspace(), pooling, rule, pass.output_delta.data(),
                               {pass.input_delta.data(), context.gate ? pass.input.data() : nullptr});
}

/// Room for a note on each output, for the backward pass. Null if none can follow.
template <Scalar T>
T* keep_per_output(TensorView<T> output, Context<T>& context) {
  return context.keeps() ? context.keep(output.size()) : nullptr;
}

template <Scalar T>
void max_pool(const kernels::Pooling& pooling, TensorView<const T> input, TensorView<T> output, Context<T>& context) {
  pool(pooling, kernels::MaxRule<T>{context.save(keep_per_output(output, context))}, input, output, context);
}

/// The output is the winning input, and fewer values to gate by.
template <Scalar T>
void max_pool_delta(const kernels::Pooling& pooling, const Backward<T>& pass, Context<T>& context) {
  const kernels::MaxRule<T> rule{context.template saved<T*>(), context.gate ? pass.output.data() : nullptr};
  kernels::pool_input_delta<T>(context.workspace(), pooling, rule, pass.output_delta.data(), {pass.input_delta.data()});
}

}  // namespace detail

/// The largest value in each window, per channel. Padding never wins; of equal values the first takes the δ.
template <int Rank, Scalar T = float>
class MaxPool : public detail::SlidingPool<MaxPool<Rank, T>, Rank, T> {
 public:
  explicit MaxPool(Extents window = 2, const PoolOptions& options = {})
      : MaxPool::SlidingPool(std::move(window), options) {}

  std::string_view type() const override { return "max_pool"; }
  Traits traits() const override {
    return {.gates_delta = true, .curvature = Curvature::routing, .relays_input = true};
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    detail::max_pool(this->pooling(input, context), input, output, context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    detail::max_pool_delta(this->pooling(pass.input, context), pass, context);
  }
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
class AvgPool : public detail::SlidingPool<AvgPool<Rank, T>, Rank, T> {
 public:
  explicit AvgPool(Extents window = 2, const AvgPoolOptions& options = {})
      : AvgPool::SlidingPool(std::move(window), options), count_include_pad_(options.count_include_pad) {}

  std::string_view type() const override { return "avg_pool"; }
  Traits traits() const override { return {.gates_delta = true, .curvature = Curvature::own}; }
  void list(Fields<T>& fields) override {
    AvgPool::SlidingPool::list(fields);
    fields.option("count_include_pad", count_include_pad_);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    detail::pool(this->pooling(input, context, count_include_pad_), kernels::MeanRule{}, input, output, context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    detail::pool_delta(this->pooling(pass.input, context, count_include_pad_), kernels::MeanRule{context.curvature()},
                       pass, context);
  }

 private:
  bool count_include_pad_;
};

struct LpPoolOptions {
  Extents stride{};  ///< by default the window
  Padding padding{};
  bool ceil_mode = false;
  bool average = false;  ///< the mean of the powers in place of their sum, so that p = 1 is mean pooling
  std::string name{};
};

/// (Σ |x|^p)^(1/p) over each window, per channel, for any p > 0. As p grows it tends to the largest magnitude. As in
/// PyTorch, the sum of a window that ceil mode cuts short is scaled up to that of a whole one.
template <int Rank, Scalar T = float>
class LpPool : public detail::SlidingPool<LpPool<Rank, T>, Rank, T> {
 public:
  explicit LpPool(double p = 2, Extents window = 2, const LpPoolOptions& options = {})
      : LpPool::SlidingPool(std::move(window), options), p_(p), average_(options.average) {}

  std::string_view type() const override { return "lp_pool"; }
  Traits traits() const override { return {.gates_delta = true, .curvature = Curvature::own}; }
  void list(Fields<T>& fields) override {
    fields.required("p", p_);
    LpPool::SlidingPool::list(fields);
    fields.option("average", average_);
  }
  void build(const Shape& input, Setup& setup) override {
    require(is_finite(p_) && p_ > 0, "p: expected a finite number above 0, found ", p_);
    LpPool::SlidingPool::build(input, setup);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    detail::pool(this->pooling(input, context), kernels::LpRule<T>{static_cast<T>(p_), scale()}, input, output,
                 context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    const kernels::LpRule<T> rule{static_cast<T>(p_), scale(), pass.input.data(), pass.output.data(),
                                  context.curvature()};
    detail::pool_delta(this->pooling(pass.input, context), rule, pass, context);
  }

 private:
  T scale() const { return static_cast<T>(average_ ? 1 : this->windows().taps()); }

  double p_;
  bool average_;
};

}  // namespace lamina
