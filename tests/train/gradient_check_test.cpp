#include "support/nets.hpp"

namespace gradient_check_test {

using namespace support;

enum class Fault { none, input_delta, gradient, no_gradient, not_a_number };

/// y = gain x², with a fault planted in its backward pass.
template <class T>
class Square : public LayerOf<Square<T>> {
 public:
  explicit Square(Fault fault = Fault::none) : fault_(static_cast<Index>(fault)) {}

  std::string_view type() const override { return "square"; }
  void list(Fields<T>& fields) override {
    fields.option("fault", fault_);
    fields.parameter("gain", gain_);
  }
  void build(const Shape& /*input*/, Setup& /*setup*/) override { gain_ = Parameter(Tensor<T>({1}, T{0.5})); }
  Shape output_shape(const Shape& input) const override { return input; }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& /*context*/) const override {
    output.array() = gain_.value()[0] * input.array().square();
  }
  void backward(const Backward<T>& pass, Context<T>& /*context*/) override {
    const auto factor = [&](Fault fault, double wrong) { return static_cast<T>(Fault(fault_) == fault ? wrong : 1); };
    pass.input_delta.array() = 2 * gain_.value()[0] * pass.input.array() * pass.output_delta.array();
    pass.input_delta.array() *= factor(Fault::input_delta, 1.001) * factor(Fault::not_a_number, std::nan(""));
    gain_.edit_gradient()[0] += (pass.input.array().square() * pass.output_delta.array()).sum() *
                                factor(Fault::gradient, 1.001) * factor(Fault::no_gradient, 0);
  }

 private:
  Index fault_;
  Parameter<T> gain_;
};

GradientCheck check(Fault fault) { return check_gradients(Model({5}, Square<float>(fault)), random_tensor({3, 5})); }

TEST_CASE("check_gradients passes a right layer, and names the tensor that a wrong one spoils", "[train]") {
  CHECK(check(Fault::none));
  for (const Fault fault : {Fault::input_delta, Fault::not_a_number, Fault::gradient, Fault::no_gradient}) {
    const GradientCheck result = check(fault);
    CHECK(!result);
    CHECK(result.tensor == (fault == Fault::gradient || fault == Fault::no_gradient ? "0.gain" : "input"));
  }
}

TEST_CASE("check_gradients covers the loss, and leaves the model alone", "[train]") {
  const Model<float> model = small_net();
  const Batch<float> batch = stripes(3);
  CHECK(check_gradients(model, CrossEntropy(), batch.inputs, batch.labels));
  CHECK(state_of(model) == state_of(small_net()));
  const auto doubled = [](const auto& call) { return 2 * CrossEntropy()(call); };
  CHECK(!check_gradients(model, doubled, batch.inputs, batch.labels));
}

TEST_CASE("check_gradients works in float for a loss that has no other type", "[train]") {
  const Model model({5}, Dense(4), Tanh());
  for (const double factor : {1.0, 1.1}) {
    const auto loss = [=](const LossCall<float>& call) { return factor * SquaredError()(call); };
    CHECK(check_gradients(model, loss, random_tensor({3, 5}), random_tensor({3, 4})).passed == (factor == 1));
  }
}

}  // namespace gradient_check_test
