// PReLU: the rectifier that learns its slopes.
#pragma once

#include "lamina/kernels/prelu.hpp"
#include "lamina/layers/layer.hpp"
#include "lamina/layers/sliding.hpp"

namespace lamina {

struct PReLUOptions {
  double slope = 0.25;  ///< at the start
  bool shared = false;  ///< one slope in all, rather than one per channel
  std::string name{};
};

/// x above zero, and otherwise x times a learned slope, which takes no weight decay.
template <Scalar T = float>
class PReLU : public LayerOf<PReLU<T>> {
 public:
  explicit PReLU(PReLUOptions options = {}) : LayerOf<PReLU>(options.name), options_(std::move(options)) {}

  std::string_view type() const override { return "prelu"; }
  Traits traits() const override { return {.rectifier = true, .positionwise = true, .curvature = Curvature::own}; }

  void list(Fields<T>& fields) override {
    fields.option("slope", options_.slope);
    fields.option("shared", options_.shared);
    fields.parameter("weight", slopes_);
  }
  void build(const Shape& input, Setup& setup) override {
    require(is_finite(options_.slope), "slope: expected a number, found ", options_.slope);
    const Shape shape{options_.shared ? 1 : input.back()};
    slopes_ = Parameter(setup.uniform<T>(shape, options_.slope, options_.slope), Role::slope);
  }
  Shape output_shape(const Shape& input) const override {
    if (!options_.shared) detail::check_channels(input, slopes_.size());
    return input;
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    passes(input, context).output(input.data(), output.data());
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    passes(pass.input, context)
        .backward(pass.input.data(), pass.output_delta.data(), pass.input_delta.data(), slopes_.gradient_sink(),
                  context.curvature());
  }

 private:
  kernels::PreluPasses<T> passes(const TensorView<const T>& input, Context<T>& context) const {
    return {context.workspace(), input.size() / slopes_.size(), slopes_.size(), slopes_.data()};
  }

  PReLUOptions options_;
  Parameter<T> slopes_;
};

}  // namespace lamina
