// Dense: the fully connected layer.
#pragma once

#include "lamina/kernels/dense.hpp"
#include "lamina/layers/layer.hpp"
#include "lamina/layers/sliding.hpp"

namespace lamina {

struct DenseOptions {
  bool bias = true;
  Init init{};
  std::string name{};
};

/// y = x W + b on the last axis. In memory W is [inputs, units].
template <Scalar T = float>
class Dense : public LayerOf<Dense<T>> {
 public:
  explicit Dense(Index units = 0, DenseOptions options = {})
      : LayerOf<Dense>(options.name), units_(units), options_(std::move(options)) {}

  std::string_view type() const override { return "dense"; }
  Traits traits() const override {
    return {.weighted = true,
            .fuses_relu = true,
            .gates_delta = true,
            .skips_input_delta = true,
            .positionwise = true,
            .curvature = Curvature::linear,
            .takes_addend = true,
            .takes_delta_addend = true,
            .takes_scaling = true};
  }

  void list(Fields<T>& fields) override {
    fields.required("units", units_);
    fields.option("bias", options_.bias);
    fields.option("init", options_.init);
    fields.parameter("weight", weight_);
    fields.parameter("bias", bias_);
  }

  void build(const Shape& input, Setup& setup) override {
    require(units_ > 0, "units: expected at least 1, found ", units_);
    inputs_ = input.back();
    weight_ = Parameter(setup.weights<T>({inputs_, units_}, options_.init, inputs_, units_), Role::weight, {1, 0});
    bias_ = options_.bias ? Parameter(setup.biases<T>({units_}, options_.init), Role::bias) : Parameter<T>();
  }

  Shape output_shape(const Shape& input) const override {
    detail::check_channels(input, inputs_);
    return input.with(-1, units_);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    kernels::dense_output<T>(context.workspace(), sizes(input), input.data(), weight_.data(), output.data(),
                             context.epilogue(bias_.data(), units_));
  }

  void backward(const Backward<T>& pass, Context<T>& context) override {
    const kernels::DenseSizes all = sizes(pass.input);
    if (!weight_.frozen()) add_gradients(pass, context);
    if (pass.input_delta.empty()) return;
    kernels::dense_input_delta<T>(context.workspace(), all, pass.output_delta.data(), weight_.data(),
                                  pass.input_delta.data(), context.delta_epilogue(pass.input.data()));
  }

  Parameter<T>& weight() { return weight_; }
  const Parameter<T>& weight() const { return weight_; }
  Parameter<T>& bias() { return bias_; }
  const Parameter<T>& bias() const { return bias_; }

 private:
  void add_gradients(const Backward<T>& pass, Context<T>& context) {
    const kernels::DenseSizes all = sizes(pass.input);
    kernels::column_sums(context.workspace(), all.rows, units_, pass.output_delta.data(), bias_.gradient_sink());
    const bool weights_outweigh_batch = weight_.size() >= std::max<Index>(1 << 19, 4 * all.rows * (inputs_ + units_));
    if (context.updates() && weights_outweigh_batch && !weight_.has_gradient()) {
      T* delta = context.keep(pass.output_delta.size());
      kernels::copy(context.workspace(), pass.output_delta.size(), pass.output_delta.data(), delta);
      weight_.defer_gradient({all, pass.input.data(), delta, &context.workspace()});
    } else {
      kernels::dense_gradient(context.workspace(), all, pass.input.data(), pass.output_delta.data(),
                              weight_.gradient_sink());
    }
  }

  kernels::DenseSizes sizes(const TensorView<const T>& input) const {
    return {input.size() / inputs_, inputs_, units_};
  }

  Index units_;
  DenseOptions options_;
  Index inputs_ = 0;
  Parameter<T> weight_;
  Parameter<T> bias_;
};

}  // namespace lamina
