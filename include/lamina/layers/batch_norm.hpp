// BatchNorm: each channel standardised over the batch and all positions.
#pragma once

#include "lamina/kernels/batch_norm.hpp"
#include "lamina/layers/layer.hpp"
#include "lamina/layers/sliding.hpp"

namespace lamina {

struct BatchNormOptions {
  double epsilon = 1e-5;
  double momentum = 0.1;  ///< the weight of each batch in the running statistics
  bool affine = true;     ///< learns a gain and a bias
  std::string name{};
};

/// y = (x - mean) gain / sqrt(variance + epsilon) + bias, on samples of any rank. Training takes the batch's own
/// statistics. Prediction takes their running means, and so do a frozen layer and a batch with one value per channel.
template <Scalar T = float>
class BatchNorm : public LayerOf<BatchNorm<T>> {
 public:
  explicit BatchNorm(BatchNormOptions options = {}) : LayerOf<BatchNorm>(options.name), options_(std::move(options)) {}

  std::string_view type() const override { return "batch_norm"; }
  Traits traits() const override {
    return {.fuses_relu = true,
            .gates_delta = true,
            .skips_input_delta = true,
            .positionwise = true,
            .curvature = Curvature::own,
            .takes_addend = true,
            .scaling = true};
  }

  void list(Fields<T>& fields) override {
    fields.option("epsilon", options_.epsilon);
    fields.option("momentum", options_.momentum);
    fields.option("affine", options_.affine);
    fields.parameter("weight", gain_);
    fields.parameter("bias", bias_);
    fields.buffer("running_mean", mean_);
    fields.buffer("running_var", variance_);
  }

  void build(const Shape& input, Setup& setup) override {
    require(options_.epsilon > 0 && is_finite(options_.epsilon), "epsilon: expected a positive number, found ",
            options_.epsilon);
    require(options_.momentum >= 0 && options_.momentum <= 1, "momentum: expected 0 to 1, found ", options_.momentum);
    const Shape channels{input.back()};
    mean_ = Buffer<T>(setup.zeros<T>(channels));
    variance_ = Buffer<T>(setup.uniform<T>(channels, 1, 1));
    gain_ = options_.affine ? Parameter(setup.uniform<T>(channels, 1, 1), Role::bias) : Parameter<T>();
    bias_ = options_.affine ? Parameter(setup.zeros<T>(channels), Role::bias) : Parameter<T>();
  }

  Shape output_shape(const Shape& input) const override {
    detail::check_channels(input, channels());
    return input;
  }

  void scaling(T* scale, T* shift) const override { kernels::as_scale_and_shift(channels(), running(), scale, shift); }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const Index rows = input.size() / channels();
    const kernels::BatchNormPasses<T> passes(context.workspace(), rows, channels());
    kernels::Normalisation<T> norm = running();
    if (context.training() && rows > 1 && !this->frozen()) {
      T* moments = context.keep(2 * channels());
      passes.moments(input.data(), moments, moments + channels());
      norm.mean = moments;
      norm.variance = moments + channels();
    }
    passes.output(context.save(norm), input.data(), output.data(), context.epilogue(nullptr, channels()));
  }

  void backward(const Backward<T>& pass, Context<T>& context) override {
    const Index rows = pass.input.size() / channels();
    const auto& norm = context.template saved<kernels::Normalisation<T>>();
    const bool of_this_batch = norm.mean != mean_.data();
    kernels::BatchNormPasses<T>(context.workspace(), rows, channels())
        .backward(norm, pass.input.data(),
                  {.output = pass.output_delta.data(),
                   .input = pass.input_delta.data(),
                   .gain = gain_.gradient_sink(),
                   .bias = bias_.gradient_sink(),
                   .of_this_batch = of_this_batch,
                   .gate = context.gate,
                   .curvature = context.curvature()});
    if (!of_this_batch || context.curvature()) return;
    follow(mean_, norm.mean, 1);
    follow(variance_, norm.variance, static_cast<T>(rows) / static_cast<T>(rows - 1));
  }

 private:
  Index channels() const { return mean_.size(); }
  kernels::Normalisation<T> running() const {
    return {mean_.data(), variance_.data(), static_cast<T>(options_.epsilon), gain_.data(), bias_.data()};
  }
  void follow(Buffer<T>& running, const T* values, T correction) const {
    const auto momentum = static_cast<T>(options_.momentum);
    for (T& value : running.stage()) value += momentum * (correction * *values++ - value);
  }

  BatchNormOptions options_;
  Parameter<T> gain_;
  Parameter<T> bias_;
  Buffer<T> mean_;
  Buffer<T> variance_;
};

}  // namespace lamina
