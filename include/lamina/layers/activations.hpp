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
    const T* at = (kernels::chains_output<Formula> ? pass.output : pass.input).data();
    const kernels::ActivationDelta<T, Formula> operation{formula_, at, pass.output_delta.data(),
                                                         pass.input_delta.data()};
    kernels::pointwise<T>(context.workspace(), pass.input.size(), operation, this->traits().relu ? 4 : 8);
  }

 protected:
  Formula& formula() { return formula_; }

 private:
  Formula formula_;
};

/// The traits of ReLU's leaky and smooth relatives.
inline constexpr Traits rectifier_traits{.rectifier = true, .positionwise = true, .curvature = Curvature::pointwise};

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

/// x above zero, and otherwise slope x.
template <Scalar T = float>
class LeakyReLU : public detail::Activation<LeakyReLU<T>, kernels::LeakyRelu> {
 public:
  explicit LeakyReLU(double slope = 0.01, const NameOption& options = {})
      : LeakyReLU::Activation(options.name, {slope}) {}
  std::string_view type() const override { return "leaky_relu"; }
  Traits traits() const override { return detail::rectifier_traits; }
  void list(Fields<T>& fields) override { fields.option("slope", this->formula().slope); }
  void build(const Shape& /*input*/, Setup& /*setup*/) override {
    require(is_finite(this->formula().slope), "slope: expected a number, found ", this->formula().slope);
  }
};

struct RReLUOptions {
  double lower = 1.0 / 8;
  double upper = 1.0 / 3;
  std::string name{};
};

/// LeakyReLU with a slope for each element from U(lower, upper) in training, and their midpoint in prediction.
template <Scalar T = float>
class RReLU : public SameShapeLayer<RReLU<T>> {
 public:
  explicit RReLU(const RReLUOptions& options = {})
      : SameShapeLayer<RReLU>(options.name), lower_(options.lower), upper_(options.upper) {}

  std::string_view type() const override { return "rrelu"; }
  Traits traits() const override { return detail::rectifier_traits; }
  void list(Fields<T>& fields) override {
    fields.option("lower", lower_);
    fields.option("upper", upper_);
  }
  void build(const Shape& /*input*/, Setup& /*setup*/) override {
    require(lower_ <= upper_ && is_finite(upper_ - lower_),
            "lower and upper: expected a range from low to high, found ", lower_, " to ", upper_);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    slope(input, input.data(), output.data(), context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    slope(pass.input, pass.output_delta.data(), pass.input_delta.data(), context);
  }

 private:
  void slope(const TensorView<const T>& input, const T* from, T* to, Context<T>& context) const {
    const auto lower = static_cast<T>(context.training() ? lower_ : (lower_ + upper_) / 2);
    const auto spread = static_cast<T>(context.training() ? upper_ - lower_ : 0);
    const kernels::RandomSlope<T> operation{lower, spread, context.random().bits(), input.data(), from, to};
    kernels::pointwise<T>(context.workspace(), input.size(), operation, 12);
  }

  double lower_;
  double upper_;
};

/// x above zero, and otherwise alpha (e^x - 1).
template <Scalar T = float>
class ELU : public detail::Activation<ELU<T>, kernels::Elu> {
 public:
  explicit ELU(double alpha = 1, const NameOption& options = {}) : ELU::Activation(options.name, {alpha}) {}
  std::string_view type() const override { return "elu"; }
  Traits traits() const override { return detail::rectifier_traits; }
  void list(Fields<T>& fields) override { fields.option("alpha", this->formula().alpha); }
  void build(const Shape& /*input*/, Setup& /*setup*/) override {
    require(is_finite(this->formula().alpha), "alpha: expected a number, found ", this->formula().alpha);
  }
};

using Approximation = kernels::Gelu::Approximation;

struct GELUOptions {
  Approximation approximate = Approximation::none;  ///< or tanh: Φ(x) = (1 + tanh(√(2/π) (x + 0.044715 x³))) / 2
  std::string name{};
};

/// x Φ(x), where Φ is the standard normal distribution function.
template <Scalar T = float>
class GELU : public detail::Activation<GELU<T>, kernels::Gelu> {
 public:
  explicit GELU(const GELUOptions& options = {}) : GELU::Activation(options.name, {options.approximate}) {}
  std::string_view type() const override { return "gelu"; }
  Traits traits() const override { return detail::rectifier_traits; }
  void list(Fields<T>& fields) override { fields.option("approximate", this->formula().approximate); }
};

/// x / (1 + e^-x).
template <Scalar T = float>
class SiLU : public detail::Activation<SiLU<T>, kernels::Silu> {
 public:
  explicit SiLU(const NameOption& options = {}) : SiLU::Activation(options.name) {}
  std::string_view type() const override { return "silu"; }
  Traits traits() const override { return detail::rectifier_traits; }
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
  Traits traits() const override { return {.positionwise = true, .curvature = Curvature::own}; }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const Index columns = input.shape().back();
    kernels::softmax(context.workspace(), input.size() / columns, columns, input.data(), output.data());
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    const Index columns = pass.input.shape().back();
    kernels::softmax_delta(context.workspace(), pass.input.size() / columns, columns, pass.output.data(),
                           pass.output_delta.data(), pass.input_delta.data(), context.curvature());
  }
};

}  // namespace lamina
