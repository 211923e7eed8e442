// Dense layers whose noise depends on their weights: FastDropout, Standout and DropConnect.
#pragma once

#include "lamina/kernels/masked_dense.hpp"
#include "lamina/kernels/noisy_units.hpp"
#include "lamina/layers/dense.hpp"

namespace lamina {

/// The function g inside a layer that needs to know it: identity, relu, sigmoid or tanh.
using kernels::UnitActivation;

namespace detail {

/// A Dense layer's parameters, and the passes of the two sums x W and x² W².
///
/// The forward pass keeps the derivatives of y by those sums. So a curvature pass may square the input and the weights,
/// as for any linear layer. It leaves out the path through x² W².
template <class Derived, Scalar T = typename LayerClass<Derived>::scalar_type>
class NoisyDense : public LayerOf<Derived, T> {
 public:
  NoisyDense(Index units, DenseOptions options)
      : LayerOf<Derived, T>(options.name), linear_(units, std::move(options)) {}

  Traits traits() const final {
    return {.weighted = true, .skips_input_delta = true, .positionwise = true, .curvature = Curvature::linear};
  }
  void list(Fields<T>& fields) override { linear_.list(fields); }
  void build(const Shape& input, Setup& setup) override { linear_.build(input, setup); }
  Shape output_shape(const Shape& input) const final { return linear_.output_shape(input); }

 protected:
  /// The derivatives of y by two things of its own size.
  struct Slopes {
    T* first;
    T* second;
  };

  Parameter<T>& weight() { return linear_.weight(); }
  const Parameter<T>& weight() const { return linear_.weight(); }
  Parameter<T>& bias() { return linear_.bias(); }
  const Parameter<T>& bias() const { return linear_.bias(); }
  Index units() const { return weight().shape()[1]; }
  kernels::DenseSizes sizes(const TensorView<const T>& input) const {
    return {input.size() / input.shape().back(), input.shape().back(), units()};
  }

  /// Weights feed the layer's own activation, unless that is the identity.
  static void start_for(UnitActivation activation, Setup& setup) {
    if (activation != UnitActivation::identity) setup.rectified = activation == UnitActivation::relu;
  }

  static void multiply(Index count, const kernels::ScaledProduct<T>& product, Context<T>& context) {
    kernels::pointwise<T>(context.workspace(), count, product);
  }

  /// δ times a kept derivative, in scratch memory.
  static const T* chained(const Backward<T>& pass, const T* slope, Context<T>& context) {
    T* delta = context.scratch(pass.output.size());
    multiply(pass.output.size(), {1, pass.output_delta.data(), slope, delta}, context);
    if (context.curvature()) multiply(pass.output.size(), {1, delta, slope, delta}, context);
    return delta;
  }

  void sums(const TensorView<const T>& input, T* to, const kernels::Epilogue<T>& epilogue, Context<T>& context) const {
    kernels::dense_output(context.workspace(), sizes(input), input.data(), weight().data(), to, epilogue);
  }
  /// Writes the input δ.
  void sums_backward(const Backward<T>& pass, const T* delta, Context<T>& context) {
    kernels::dense_gradient(context.workspace(), sizes(pass.input), pass.input.data(), delta, weight().gradient_sink());
    if (pass.input_delta.empty()) return;
    kernels::dense_input_delta(context.workspace(), sizes(pass.input), delta, weight().data(), pass.input_delta.data());
  }
  void bias_backward(const Backward<T>& pass, const T* delta, Context<T>& context) {
    kernels::column_sums(context.workspace(), sizes(pass.input).rows, units(), delta, bias().gradient_sink());
  }

  void squared_sums(const TensorView<const T>& input, T* to, const T* addend, Context<T>& context) const {
    kernels::dense_output(context.workspace(), sizes(input), squared_input(input, context), squared(weight(), context),
                          to, {.bias = addend});
  }
  /// Adds to the input δ.
  void squared_sums_backward(const Backward<T>& pass, const T* delta, Context<T>& context) {
    T* squares = squared_input(pass.input, context);
    T* by_weights = context.scratch(weight().size());
    kernels::dense_gradient<T>(context.workspace(), sizes(pass.input), squares, delta, {by_weights, false});
    add_through_square(weight(), by_weights, context);
    if (pass.input_delta.empty()) return;
    T* to = pass.input_delta.data();
    kernels::dense_input_delta(context.workspace(), sizes(pass.input), delta, squared(weight(), context), squares);
    multiply(pass.input.size(), {2, pass.input.data(), squares, to, to}, context);
  }

  /// Computed once for each version of the parameter. Null if it is absent.
  static const T* squared(const Parameter<T>& parameter, Context<T>& context) {
    if (parameter.empty()) return nullptr;
    const kernels::Weights<T> weights = parameter.weights();
    return weights.cache->get(0, weights.version, parameter.size(), [&](T* to) {
      multiply(parameter.size(), {1, weights.values, weights.values, to}, context);
    });
  }
  /// From the gradient by a parameter's squares, adds to its own.
  static void add_through_square(Parameter<T>& parameter, const T* by_squares, Context<T>& context) {
    const kernels::Sink<T> sink = parameter.gradient_sink();
    multiply(parameter.size(), {2, parameter.data(), by_squares, sink.values, sink.accumulate ? sink.values : nullptr},
             context);
  }

 private:
  static T* squared_input(const TensorView<const T>& input, Context<T>& context) {
    T* squares = context.scratch(input.size());
    multiply(input.size(), {1, input.data(), input.data(), squares}, context);
    return squares;
  }

  Dense<T> linear_;
};

}  // namespace detail

struct FastDropoutOptions {
  double rate = 0.5;
  bool bias = true;
  Init init{};
  std::string name{};
};

/// A dense layer with dropout on its inputs, where a normal draw of the same mean and variance stands for each sum.
/// With q = 1 - rate, y = q x W + b + sqrt(q (1 - q) x² W²) ε in training, and the same without noise in prediction.
template <Scalar T = float>
class FastDropout : public detail::NoisyDense<FastDropout<T>> {
 public:
  explicit FastDropout(Index units = 0, const FastDropoutOptions& options = {})
      : FastDropout::NoisyDense(units, {options.bias, options.init, options.name}), rate_(options.rate) {}

  std::string_view type() const override { return "fast_dropout"; }
  void list(Fields<T>& fields) override {
    FastDropout::NoisyDense::list(fields);
    fields.option("rate", rate_);
  }
  void build(const Shape& input, Setup& setup) override {
    require(rate_ >= 0 && rate_ < 1, "rate: expected at least 0 and below 1, found ", rate_);
    FastDropout::NoisyDense::build(input, setup);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    T* scale = context.scratch(this->units());
    std::fill_n(scale, this->units(), kept());
    this->sums(input, output.data(), {.scale = scale, .bias = this->bias().data()}, context);
    if (!context.training()) return;
    T* squares = context.save(context.keep(output.size()));
    this->squared_sums(input, squares, nullptr, context);
    const kernels::AddGaussianNoise<T> noise{kept() * (1 - kept()), context.random().bits(), squares, output.data()};
    kernels::pointwise<T>(context.workspace(), output.size(), noise, 64);
  }

  void backward(const Backward<T>& pass, Context<T>& context) override {
    T* delta = context.scratch(pass.output.size());
    const T slope = context.curvature() ? kept() * kept() : kept();
    this->multiply(pass.output.size(), {slope, pass.output_delta.data(), nullptr, delta}, context);
    this->sums_backward(pass, delta, context);
    this->bias_backward(pass, pass.output_delta.data(), context);
    if (!context.training() || context.curvature()) return;
    this->squared_sums_backward(pass, this->chained(pass, context.template saved<T*>(), context), context);
  }

 private:
  T kept() const { return static_cast<T>(1 - rate_); }

  double rate_;
};

struct StandoutOptions {
  UnitActivation activation = UnitActivation::relu;
  double alpha = 1;
  double beta = 0;
  bool bias = true;
  Init init{};
  std::string name{};
};

/// A dense layer whose units g(x W + b) stay with the probability σ(alpha x W + beta) in training, and are multiplied
/// by it in prediction.
template <Scalar T = float>
class Standout : public detail::NoisyDense<Standout<T>> {
 public:
  explicit Standout(Index units = 0, const StandoutOptions& options = {})
      : Standout::NoisyDense(units, {options.bias, options.init, options.name}),
        activation_(options.activation),
        alpha_(options.alpha),
        beta_(options.beta) {}

  std::string_view type() const override { return "standout"; }
  void list(Fields<T>& fields) override {
    Standout::NoisyDense::list(fields);
    fields.option("activation", activation_);
    fields.option("alpha", alpha_);
    fields.option("beta", beta_);
  }
  void build(const Shape& input, Setup& setup) override {
    require(is_finite(alpha_) && is_finite(beta_), "alpha and beta: expected numbers, found ", alpha_, " and ", beta_);
    this->start_for(activation_, setup);
    Standout::NoisyDense::build(input, setup);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const auto [sums, biased] = context.save(Slopes{context.keep(output.size()), context.keep(output.size())});
    const Index units = this->units();
    this->sums(input, sums, {}, context);
    kernels::copy_rows<T>(context.workspace(), output.size() / units, units, {sums, units}, {biased, units},
                          {.bias = this->bias().data()});
    const kernels::StandoutUnits<T> operation{
        activation_, static_cast<T>(alpha_), static_cast<T>(beta_), context.training(), context.random().bits(), sums,
        biased,      output.data()};
    kernels::pointwise<T>(context.workspace(), output.size(), operation, 40);
  }

  void backward(const Backward<T>& pass, Context<T>& context) override {
    const auto [by_sums, by_bias] = context.template saved<Slopes>();
    const T* delta = this->chained(pass, by_sums, context);
    this->sums_backward(pass, delta, context);
    this->bias_backward(pass, context.training() ? delta : this->chained(pass, by_bias, context), context);
  }

 private:
  using Slopes = typename Standout::NoisyDense::Slopes;

  UnitActivation activation_;
  double alpha_;
  double beta_;
};

struct DropConnectOptions {
  double rate = 0.5;  ///< rounded to a multiple of 1/256
  UnitActivation activation = UnitActivation::relu;
  bool bias = true;
  Init init{};
  std::string name{};
};

/// y = g(x (M ⊙ W) + m ⊙ b). In training every sample and position has its own masks, which drop each weight and bias
/// with the probability `rate`. Prediction is the mean of g over a normal distribution with that sum's mean and
/// variance.
template <Scalar T = float>
class DropConnect : public detail::NoisyDense<DropConnect<T>> {
 public:
  explicit DropConnect(Index units = 0, const DropConnectOptions& options = {})
      : DropConnect::NoisyDense(units, {options.bias, options.init, options.name}),
        rate_(options.rate),
        activation_(options.activation) {}

  std::string_view type() const override { return "drop_connect"; }
  void list(Fields<T>& fields) override {
    DropConnect::NoisyDense::list(fields);
    fields.option("rate", rate_);
    fields.option("activation", activation_);
  }
  void build(const Shape& input, Setup& setup) override {
    require(rate_ >= 0 && rate_ < 1, "rate: expected at least 0 and below 1, found ", rate_);
    this->start_for(activation_, setup);
    DropConnect::NoisyDense::build(input, setup);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    context.training() ? draw(input, output, context) : expect(input, output, context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    const auto [by_sums, by_squares] = context.template saved<Slopes>();
    const T* delta = this->chained(pass, by_sums, context);
    if (context.training()) return through_masks(pass, delta, context);
    this->sums_backward(pass, delta, context);
    this->bias_backward(pass, delta, context);
    if (!context.curvature()) through_variance(pass, this->chained(pass, by_squares, context), context);
  }

 private:
  using Slopes = typename DropConnect::NoisyDense::Slopes;
  static constexpr unsigned steps = 1U << kernels::WeightMask::bits;

  unsigned kept_steps() const { return std::max(1U, static_cast<unsigned>(std::lround((1 - rate_) * steps))); }
  T kept() const { return static_cast<T>(kept_steps()) / steps; }

  kernels::WeightMask mask(const TensorView<const T>& input, Context<T>& context) const {
    return {this->sizes(input), kept_steps(), context.random().bits()};
  }
  /// to = m ⊙ from, for the bias's masks m.
  void mask_bias(Index count, const T* from, T* to, Context<T>& context) const {
    const kernels::Drop<T> drop{1 - kept(), context.random().fork(0).bits(), from, to};
    kernels::pointwise<T>(context.workspace(), count, drop, 12);
    this->multiply(count, {kept(), to, nullptr, to}, context);  // undoes Drop's scaling
  }

  void draw(const TensorView<const T>& input, const TensorView<T>& output, Context<T>& context) const {
    T* sums = context.save(Slopes{context.keep(output.size()), nullptr}).first;
    const Index units = this->units();
    if (this->bias().empty()) {
      std::fill_n(sums, output.size(), T{0});
    } else {
      kernels::copy_rows<T>(context.workspace(), output.size() / units, units, {this->bias().data(), 0}, {sums, units});
      mask_bias(output.size(), sums, sums, context);
    }
    kernels::add_masked_output(context.workspace(), mask(input, context), input.data(), this->weight().data(), sums);
    kernels::pointwise<T>(context.workspace(), output.size(),
                          kernels::ActivateUnits<T>{activation_, sums, output.data()});
  }

  void expect(const TensorView<const T>& input, const TensorView<T>& output, Context<T>& context) const {
    const auto [sums, squares] = context.save(Slopes{context.keep(output.size()), context.keep(output.size())});
    this->sums(input, sums, {.bias = this->bias().data()}, context);
    this->squared_sums(input, squares, this->squared(this->bias(), context), context);
    const kernels::ExpectedUnits<T> operation{activation_, kept(), sums, squares, output.data()};
    kernels::pointwise<T>(context.workspace(), output.size(), operation, 48);
  }

  void through_masks(const Backward<T>& pass, const T* delta, Context<T>& context) {
    const kernels::WeightMask masks = mask(pass.input, context);
    kernels::masked_gradient(context.workspace(), masks, pass.input.data(), delta, this->weight().gradient_sink());
    if (!pass.input_delta.empty()) {
      kernels::masked_input_delta(context.workspace(), masks, delta, this->weight().data(), pass.input_delta.data());
    }
    if (this->bias().empty()) return;
    T* masked = context.scratch(pass.output.size());
    mask_bias(pass.output.size(), delta, masked, context);
    this->bias_backward(pass, masked, context);
  }

  void through_variance(const Backward<T>& pass, const T* delta, Context<T>& context) {
    this->squared_sums_backward(pass, delta, context);
    if (this->bias().empty()) return;
    T* by_squares = context.scratch(this->units());
    kernels::column_sums<T>(context.workspace(), this->sizes(pass.input).rows, this->units(), delta,
                            {by_squares, false});
    this->add_through_square(this->bias(), by_squares, context);
  }

  double rate_;
  UnitActivation activation_;
};

}  // namespace lamina
