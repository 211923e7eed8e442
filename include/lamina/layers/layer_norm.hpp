// LayerNorm: each position, or each sample, standardised by its own statistics.
#pragma once

#include "lamina/kernels/layer_norm.hpp"
#include "lamina/layers/layer.hpp"

namespace lamina {

struct LayerNormOptions {
  int axes = 1;  ///< how many of the last axes are normalised together
  double epsilon = 1e-5;
  bool affine = true;  ///< learns a gain for each element of those axes
  bool bias = true;    ///< and with it a bias
  std::string name{};
};

/// y = (x - mean) gain / sqrt(variance + epsilon) + bias, alike in training and prediction.
template <Scalar T = float>
class LayerNorm : public LayerOf<LayerNorm<T>> {
 public:
  explicit LayerNorm(LayerNormOptions options = {}) : LayerOf<LayerNorm>(options.name), options_(std::move(options)) {}

  std::string_view type() const override { return "layer_norm"; }
  Traits traits() const override { return {.positionwise = options_.axes == 1, .curvature = Curvature::own}; }

  void list(Fields<T>& fields) override {
    fields.option("axes", options_.axes);
    fields.option("epsilon", options_.epsilon);
    fields.option("affine", options_.affine);
    fields.option("bias", options_.bias);
    fields.parameter("weight", gain_);
    fields.parameter("bias", bias_);
  }

  void build(const Shape& input, Setup& setup) override {
    const int axes = options_.axes;
    require(axes >= 1 && axes <= input.rank(), "axes: expected 1 to ", input.rank(), ", found ", axes);
    require(options_.epsilon > 0 && is_finite(options_.epsilon), "epsilon: expected a positive number, found ",
            options_.epsilon);
    shape_ = Shape(input.end() - axes, input.end());
    Shape channels_first{axes - 1};
    for (int axis = 0; axis < axes - 1; ++axis) channels_first.push_back(axis);
    gain_ = options_.affine ? Parameter(setup.uniform<T>(shape_, 1, 1), Role::bias, channels_first) : Parameter<T>();
    bias_ = options_.affine && options_.bias ? Parameter(setup.zeros<T>(shape_), Role::bias, channels_first)
                                             : Parameter<T>();
  }

  Shape output_shape(const Shape& input) const override {
    require(input.rank() >= shape_.rank() && std::equal(shape_.begin(), shape_.end(), input.end() - shape_.rank()),
            "expected samples whose shape ends in ", shape_, ", found ", input);
    return input;
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const Index rows = input.size() / shape_.elements();
    const kernels::RowNormalisation<T> norm{rows,         shape_.elements(), static_cast<T>(options_.epsilon),
                                            gain_.data(), bias_.data(),      context.keep(2 * rows)};
    kernels::layer_norm(context.workspace(), context.save(norm), input.data(), output.data());
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    kernels::layer_norm_backward(context.workspace(), context.template saved<kernels::RowNormalisation<T>>(),
                                 pass.input.data(), pass.output_delta.data(), pass.input_delta.data(),
                                 gain_.gradient_sink(), bias_.gradient_sink(), context.curvature());
  }

 private:
  LayerNormOptions options_;
  Shape shape_;
  Parameter<T> gain_;
  Parameter<T> bias_;
};

}  // namespace lamina
