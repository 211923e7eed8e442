// Flatten: from maps to a vector.
#pragma once

#include "lamina/kernels/rows.hpp"
#include "lamina/layers/layer.hpp"

namespace lamina {

/// All of a sample's values on one axis, channel after channel. That is PyTorch's order, so the next layer's weights
/// are PyTorch's too.
template <Scalar T = float>
class Flatten : public LayerOf<Flatten<T>> {
 public:
  explicit Flatten(const NameOption& options = {}) : LayerOf<Flatten>(options.name) {}

  std::string_view type() const override { return "flatten"; }
  Traits traits() const override {
    const bool in_order = input_.elements() == input_.back() || input_.back() == 1;
    return {.idle_in_training = in_order, .idle_in_prediction = in_order, .curvature = Curvature::routing};
  }
  void list(Fields<T>& /*fields*/) override {}
  void build(const Shape& input, Setup& /*setup*/) override { input_ = input; }

  Shape output_shape(const Shape& input) const override {
    require(input == input_, "expected samples of shape ", input_, ", found ", input);
    return {input.elements()};
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    kernels::transpose(context.workspace(), input.shape()[0], positions(), input_.back(), input.data(), output.data());
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    kernels::transpose(context.workspace(), pass.input.shape()[0], input_.back(), positions(), pass.output_delta.data(),
                       pass.input_delta.data());
  }

 private:
  Index positions() const { return input_.elements() / input_.back(); }

  Shape input_{1};
};

}  // namespace lamina
