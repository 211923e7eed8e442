// Dropout.
#pragma once

#include "lamina/kernels/rows.hpp"
#include "lamina/layers/activations.hpp"

namespace lamina {

/// In training each element is zero with probability `rate`, and otherwise divided by 1 - rate. Prediction is
/// unchanged.
template <Scalar T = float>
class Dropout : public SameShapeLayer<Dropout<T>> {
 public:
  explicit Dropout(double rate = 0.5, const NameOption& options = {})
      : SameShapeLayer<Dropout>(options.name), rate_(rate) {}

  std::string_view type() const override { return "dropout"; }
  Traits traits() const override {
    return {.gates_delta = true,
            .idle_in_training = rate_ == 0,
            .idle_in_prediction = true,
            .positionwise = true,
            .curvature = Curvature::pointwise};
  }
  void list(Fields<T>& fields) override { fields.option("rate", rate_); }
  void build(const Shape& /*input*/, Setup& /*setup*/) override {
    require(rate_ >= 0 && rate_ <= 1, "rate: expected 0 to 1, found ", rate_);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    drop(input, output, nullptr, context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    drop(pass.output_delta, pass.input_delta, context.gate ? pass.input.data() : nullptr, context);
  }

 private:
  void drop(TensorView<const T> from, TensorView<T> to, const T* gate, Context<T>& context) const {
    const T rate = context.training() ? static_cast<T>(rate_) : T{0};
    const kernels::Drop<T> operation{rate, context.random().bits(), from.data(), to.data(), gate};
    kernels::pointwise<T>(context.workspace(), from.size(), operation, 12);
  }

  double rate_;
};

}  // namespace lamina
