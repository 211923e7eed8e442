// Activations that act on each element alone, and Softmax.
#pragma once

#include "lamina/kernels/activations.hpp"
#include "lamina/kernels/softmax.hpp"
#include "lamina/layers/layer.hpp"

namespace lamina {

/// The base of a layer whose output has its input's shape and which has nothing to build.
template <class Derived, Scalar T = typename detail::LayerClass<Derived>::scalar_type>
class SameShapeLayer : public LayerOf<Derived, T> {
 public:
  using LayerOf<Derived, T>::LayerOf;

  void list(Fields<T>& /*fields*/) override {}
  void build(const Shape& /*input*/, Setup& /*setup*/) override {}
  Shape output_shape(const Shape& input) const override { return input; }
};

namespace detail {

/// A layer that applies one of the formulas in kernels/activations.hpp.
template <class Derived, class Formula, Scalar T = typename LayerClass<Derived>::scalar_type>
class Activation : public SameShapeLayer<Derived, T> {
 public:
  explicit Activation(std::string name, Formula formula = {})
      : SameShapeLayer<Derived, T>(std::move(name)), formula_(formula) {}

  Traits traits() const override { return {.positionwise = true, .curvature = Curvature::pointwise}; }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const final {
    const kernels::Activate<T, Formula> operation{formula_, input.data(), output.data()};
    kernels::pointwise<T>(context.workspace(), input.size(), operation, this->traits().relu ? 4 : 16);
  }
  void backward(const Backward<T>& pass, Context<T>& context) final {
    const kernels::ActivationDelta<T, Formula> operation{formula_, pass.input.data(), pass.output.data(),
                                                         pass.output_delta.data(), pass.input_delta.data()};
    kernels::pointwise<T>(context.workspace(), pass.input.size(), operation);
  }

 protected:
  Formula& formula() { return formula_; }

 private:
  Formula formula_;
};

}  // namespace detail

/// max(x, 0).
template <Scalar T = float>
class ReLU : public detail::Activation<ReLU<T>, kernels::Relu> {
 public:
  explicit ReLU(const NameOption& options = {}) : ReLU::Activation(options.name) {}
  std::string_view type() const override { return "relu"; }
  Traits traits() const override {
    return {.rectifier = true, .relu = true, .positionwise = true, .curvature = Curvature::routing};
  }
};

/// 1 / (1 + e^-x).
template <Scalar T = float>
class Sigmoid : public detail::Activation<Sigmoid<T>, kernels::Sigmoid> {
 public:
  explicit Sigmoid(const NameOption& options = {}) : Sigmoid::Activation(options.name) {}
  std::string_view type() const override { return "sigmoid"; }
};

template <Scalar T = float>
class Tanh : public detail::Activation<Tanh<T>, kernels::Tanh> {
 public:
  explicit Tanh(const NameOption& options = {}) : Tanh::Activation(options.name) {}
  std::string_view type() const override { return "tanh"; }
};

/// e^x / Σ e^x along the last axis. CrossEntropy takes logits: a model trained with it does not end in this layer.
template <Scalar T = float>
class Softmax : public SameShapeLayer<Softmax<T>> {
 public:
  explicit Softmax(const NameOption& options = {}) : SameShapeLayer<Softmax>(options.name) {}
  std::string_view type() const override { return "softmax"; }
  Traits traits() const override { return {.positionwise = true}; }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const Index columns = input.shape().back();
    kernels::softmax(context.workspace(), input.size() / columns, columns, input.data(), output.data());
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    const Index columns = pass.input.shape().back();
    kernels::softmax_delta(context.workspace(), pass.input.size() / columns, columns, pass.output.data(),
                           pass.output_delta.data(), pass.input_delta.data());
  }
};

}  // namespace lamina
