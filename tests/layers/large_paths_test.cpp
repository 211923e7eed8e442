// The paths that layers take only on large batches, against those that the table of cases checks.
#include "lamina/lamina.hpp"
#include "support/tensors.hpp"

namespace large_paths_test {

using namespace support;

/// A training pass over these samples. Adds to the model's gradients.
Arrays pass(Model<float>& model, TensorView<const float> inputs, TensorView<const float> delta, bool streams) {
  Tensor<float> output(delta.shape());
  Tensor<float> input_delta(inputs.shape());
  detail::Run<float> run(model.network(), {.mode = Mode::train, .keeps = true});
  run.workspace().cached_bytes = streams ? 0 : std::numeric_limits<Index>::max();
  run.forward(inputs, output);
  run.backward(delta, input_delta);
  Arrays all = gradients_of(model);
  all["output"] = output.cast<double>();
  all["input_delta"] = input_delta.cast<double>();
  return all;
}

TEST_CASE("Results that are stored past the caches are the same", "[layers][threads]") {
  const std::vector<AnyLayer<float>> layers{ReLU(),
                                            SiLU(),
                                            PReLU(),
                                            Dropout(0.3),
                                            SpatialDropout(0.3),
                                            Flatten(),
                                            Slice(16, 16),
                                            Concat(Sequence(Tanh()), Sequence()),
                                            Upsample<2>(),
                                            Upsample<2>({.mode = UpsampleMode::linear})};
  for (const Index channels : {48, 37}) {
    for (const AnyLayer<float>& layer : layers) {
      CAPTURE(layer->type(), channels);
      Model<float> cached({9, 7, channels}, layer);
      Model<float> streamed = cached;
      const Tensor<float> inputs = random_tensor<float>(cached.input_shape().batched(19));
      const Tensor<float> delta = random_tensor<float>(cached.output_shape().batched(19), 2);
      check_close(pass(streamed, inputs, delta, true), pass(cached, inputs, delta, false), 0);
    }
  }
}

TEST_CASE("A long batch of sequences gives the gradients of its halves", "[layers][threads]") {
  for (const AnyLayer<float>& layer : {AnyLayer<float>(LSTM(67)), AnyLayer<float>(GRU(149))}) {
    CAPTURE(layer->type());
    Model<float> whole({31, layer->type() == "lstm" ? 181 : 3}, layer);
    Model<float> halves = whole;
    const Tensor<float> inputs = random_tensor<float>(whole.input_shape().batched(34));
    const Tensor<float> delta = random_tensor<float>(whole.output_shape().batched(34), 2);
    pass(whole, inputs, delta, false);
    for (const Index first : {0, 17}) pass(halves, inputs.slice(first, 17), delta.slice(first, 17), false);
    check_close(gradients_of(whole), gradients_of(halves), 2e-5);
  }
}

// Under one seed the sums are linear in the inputs and in the weights, so <δ, y> = <δ at x, x> = <gradient, weights>.
TEST_CASE("DropConnect draws the same masks in all passes and blocks", "[layers][threads]") {
  for (const auto& [rows, width, units] : {std::array<Index, 3>{3, 290, 275}, {270, 35, 19}}) {
    Model model({width}, DropConnect(units, {.activation = UnitActivation::identity, .bias = false}));
    const Tensor<float> inputs = random_tensor<float>({rows, width});
    Pass<float> drawn = model.forward(inputs);
    const Tensor<float> input_delta = drawn.backward(drawn.output());
    const auto dot = [](const auto& a, const auto& b) {
      return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    const double expected = dot(drawn.output(), drawn.output());
    Parameter<float>& weight = model.parameter("0.weight");
    REQUIRE(expected > 0);
    CHECK(std::abs(dot(input_delta, inputs) / expected - 1) < 1e-5);
    CHECK(std::abs(dot(weight.gradient(), weight.value()) / expected - 1) < 1e-5);
  }
}

}  // namespace large_paths_test
