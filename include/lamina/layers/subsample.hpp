// Subsample: LeNet's pooling, with a learned gain and bias for each map.
#pragma once

#include <array>

#include "lamina/kernels/gains.hpp"
#include "lamina/layers/pool.hpp"

namespace lamina {

/// What a Subsample makes of a window.
enum class WindowSummary { mean, max };

inline std::array<std::string_view, 2> option_words(WindowSummary /*summary*/) { return {"mean", "max"}; }

struct SubsampleOptions {
  Extents stride{};  ///< by default the window
  Padding padding{};
  bool ceil_mode = false;
  WindowSummary summary = WindowSummary::mean;
  bool per_frame = false;  ///< each output step along the first axis has its own gains and biases, as in Ji's 3D net
  std::string name{};
};

/// weight[c] · AvgPool + bias[c] for channel c, or the same of MaxPool. Weights start at 1 and biases at 0.
template <int Rank, Scalar T = float>
class Subsample : public detail::SlidingPool<Subsample<Rank, T>, Rank, T> {
 public:
  explicit Subsample(Extents window = 2, const SubsampleOptions& options = {})
      : Subsample::SlidingPool(std::move(window), options), summary_(options.summary), per_frame_(options.per_frame) {}

  std::string_view type() const override { return "subsample"; }
  Traits traits() const override {
    return {.fuses_relu = true, .gates_delta = true, .skips_input_delta = true, .curvature = Curvature::own};
  }
  void list(Fields<T>& fields) override {
    Subsample::SlidingPool::list(fields);
    fields.option("summary", summary_);
    fields.option("per_frame", per_frame_);
    fields.parameter("weight", gain_);
    fields.parameter("bias", bias_);
  }

  void build(const Shape& input, Setup& setup) override {
    Subsample::SlidingPool::build(input, setup);
    const Shape shape = per_frame_ ? Shape{this->windows().output_shape(input)[0], input.back()} : Shape{input.back()};
    gain_ = Parameter(setup.uniform<T>(shape, 1, 1), Role::bias);
    bias_ = Parameter(setup.zeros<T>(shape), Role::bias);
  }
  Shape output_shape(const Shape& input) const override {
    detail::check_channels(input, gain_.shape().back());
    const Shape output = this->windows().output_shape(input);
    require(!per_frame_ || output[0] == frames(), "the gains are for ", frames(), " frames, but samples of shape ",
            input, " give ", output[0]);
    return output;
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const bool largest = summary_ == WindowSummary::max;
    const Kept& kept = context.save(Kept{context.keeps() ? context.keep(output.shape()) : output,
                                         largest ? detail::keep_per_output(output, context) : nullptr});
    if (largest) {
      detail::pool(this->pooling(input, context), kernels::MaxRule<T>{kept.winners}, input, kept.pooled, context);
    } else {
      detail::pool(this->pooling(input, context), kernels::MeanRule{}, input, kept.pooled, context);
    }
    kernels::gain_output<T>(context.workspace(), gains(output.shape()), bias_.data(), context.rectify,
                            kept.pooled.data(), output.data());
  }

  void backward(const Backward<T>& pass, Context<T>& context) override {
    const Kept& kept = context.template saved<Kept>();
    const TensorView<T> delta = context.scratch(pass.output.shape());
    kernels::gain_backward<T>(context.workspace(), gains(pass.output.shape()),
                              {kept.pooled.data(), pass.output_delta.data(), delta.data(), context.curvature()},
                              gain_.gradient_sink(), bias_.gradient_sink());
    if (pass.input_delta.empty()) return;
    const Backward<T> pooled{pass.input, kept.pooled, delta, pass.input_delta};
    if (summary_ == WindowSummary::max) {
      detail::pool_delta(this->pooling(pass.input, context), kernels::MaxRule<T>{kept.winners}, pooled, context);
    } else {
      detail::pool_delta(this->pooling(pass.input, context), kernels::MeanRule{context.curvature()}, pooled, context);
    }
  }

 private:
  struct Kept {
    TensorView<T> pooled;
    T* winners;
  };

  Index frames() const { return per_frame_ ? gain_.shape()[0] : 1; }
  kernels::Gains<T> gains(const Shape& batch) const {
    return {batch[0], frames(), batch.sample().elements() / gain_.size(), batch.back(), gain_.data()};
  }

  WindowSummary summary_;
  bool per_frame_;
  Parameter<T> gain_;
  Parameter<T> bias_;
};

}  // namespace lamina
