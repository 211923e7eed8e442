// Dropout of elements, and of whole channels.
#pragma once

#include "lamina/kernels/spatial_dropout.hpp"
#include "lamina/layers/activations.hpp"

namespace lamina {
namespace detail {

/// `Derived::drop(workspace, shape, operation)` decides what one draw covers.
template <class Derived, Scalar T = typename LayerClass<Derived>::scalar_type>
class DropLayer : public SameShapeLayer<Derived, T> {
 public:
  DropLayer(std::string name, double rate) : SameShapeLayer<Derived, T>(std::move(name)), rate_(rate) {}

  Traits traits() const final {
    return {.gates_delta = true,
            .idle_in_training = rate_ == 0,
            .idle_in_prediction = true,
            .positionwise = true,
            .curvature = Curvature::pointwise};
  }
  void list(Fields<T>& fields) final { fields.option("rate", rate_); }
  void build(const Shape& /*input*/, Setup& /*setup*/) final {
    require(rate_ >= 0 && rate_ <= 1, "rate: expected 0 to 1, found ", rate_);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const final {
    apply(input, output, nullptr, context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) final {
    apply(pass.output_delta, pass.input_delta, context.gate ? pass.input.data() : nullptr, context);
  }

 private:
  void apply(TensorView<const T> from, TensorView<T> to, const T* gate, Context<T>& context) const {
    const T rate = context.training() ? static_cast<T>(rate_) : T{0};
    Derived::drop(context.workspace(), from.shape(), {rate, context.random().bits(), from.data(), to.data(), gate});
  }

  double rate_;
};

}  // namespace detail

/// In training each element is zero with probability `rate`, and otherwise divided by 1 - rate. Prediction is
/// unchanged.
template <Scalar T = float>
class Dropout : public detail::DropLayer<Dropout<T>> {
 public:
  explicit Dropout(double rate = 0.5, const NameOption& options = {}) : Dropout::DropLayer(options.name, rate) {}
  std::string_view type() const override { return "dropout"; }

 private:
  friend detail::DropLayer<Dropout>;

  static void drop(kernels::Workspace& workspace, const Shape& batch, const kernels::Drop<T>& operation) {
    kernels::pointwise<T>(workspace, batch.elements(), operation, 12);
  }
};

/// Dropout with one draw for each sample and channel, which covers the whole map.
template <Scalar T = float>
class SpatialDropout : public detail::DropLayer<SpatialDropout<T>> {
 public:
  explicit SpatialDropout(double rate = 0.5, const NameOption& options = {})
      : SpatialDropout::DropLayer(options.name, rate) {}
  std::string_view type() const override { return "spatial_dropout"; }

 private:
  friend detail::DropLayer<SpatialDropout>;

  static void drop(kernels::Workspace& workspace, const Shape& batch, const kernels::Drop<T>& operation) {
    kernels::drop_channels(workspace, batch[0], batch.sample().elements() / batch.back(), batch.back(), operation);
  }
};

}  // namespace lamina
