#include "support/nets.hpp"

namespace curvature_test {

using namespace support;

/// The Hessian's diagonal, from central differences of the gradient.
Array hessian_diagonal(Model<double>& model, Parameter<double>& parameter, const AnyLoss<double>& loss,
                       const Batch<double>& batch) {
  Array diagonal(parameter.shape());
  for (Index i = 0; i < parameter.size(); ++i) {
    const double value = parameter.value()[i];
    for (const double step : {1e-5, -1e-5}) {
      parameter.edit()[i] = value + step;
      auto pass = model.forward(batch.inputs, Mode::predict);
      pass.backward(evaluate(loss, pass.output(), batch.targets()).delta);
      diagonal[i] += parameter.gradient()[i] / (2 * step);
      model.clear_gradients();
    }
    parameter.edit()[i] = value;
  }
  return diagonal;
}

TEST_CASE("The curvature of one linear layer is its exact Hessian diagonal", "[train]") {
  Batch<double> batch{.inputs = random_tensor<double>({37, 5}), .labels = Tensor<int>({37})};
  for (Index i = 0; i < 37; ++i) batch.labels[i] = static_cast<int>(i % 2);
  const std::vector<AnyLoss<double>> losses{
      SquaredError(),
      MeanSquaredError(),
      Huber({.delta = 100}),
      CrossEntropy({.label_smoothing = 0.1}),
      BinaryCrossEntropy({.positive_weights = {1, 2, 3, 4}}),
      WeightedSum(Head(2, CrossEntropy()), Head(2, SquaredError(), {.weight = 0.005}))};
  Model model({5}, Dense<double>(4));
  const Arrays before = state_of(model);
  for (const AnyLoss<double>& loss : losses) {
    INFO("loss " << &loss - losses.data());
    const std::vector<Array> found = diagonal_curvature(model, loss, Dataset(batch));
    CHECK(difference(found.at(0), hessian_diagonal(model, model.parameter("0.weight"), loss, batch)) < 1e-8);
    CHECK(difference(found.at(1), hessian_diagonal(model, model.parameter("0.bias"), loss, batch)) < 1e-8);
  }
  CHECK(state_of(model) == before);
}

TEST_CASE("Where one path leads from a weight to each output, the curvature is Gauss and Newton's", "[train]") {
  // The convolution's filters see one position each, so no weight is shared, and there is one output.
  const char* description = GENERATE(
      R"({"input": [4], "layers": [{"type": "dense", "units": 5}, {"type": "tanh"}, {"type": "dropout"}, {"type": "dense", "units": 1}, {"type": "sigmoid"}]})",
      R"({"input": [3, 2, 2], "layers": [{"type": "conv", "filters": 5, "kernel": [3, 2]}, {"type": "relu"}, {"type": "flatten"}, {"type": "dense", "units": 1}]})",
      R"({"input": [4, 2], "layers": [{"type": "conv", "filters": 3, "kernel": 2}, {"type": "max_pool", "window": 3}, {"type": "flatten"}, {"type": "dense", "units": 1}]})");
  Model<double> model = described_in_double(description);
  const Array inputs = random_tensor<double>(model.input_shape().batched(6));
  const std::vector<Array> found = diagonal_curvature(model, SquaredError(), Dataset(inputs));
  for (std::size_t p = 0; p < found.size(); ++p) {
    Array expected(found[p].shape());
    for (Index sample = 0; sample < 6; ++sample) {
      model.forward(inputs.slice(sample, 1), Mode::predict).backward(Array({1, 1}, 1));
      expected.array() += model.parameters()[p].item->gradient().array().square() / 6;
      model.clear_gradients();
    }
    CHECK(difference(found[p], expected) < 1e-12);
  }
}

TEST_CASE("A mean over n passes on 1 / n² of the curvature, and a shared weight sums its uses", "[train]") {
  Model<double> model = described_in_double(
      R"({"input": [4, 1], "layers": [{"type": "conv", "filters": 1, "kernel": 1}, {"type": "avg_pool", "window": 4}]})");
  const std::vector<Array> found = diagonal_curvature(model, SquaredError(), Dataset(Array({1, 4, 1}, {1, -2, 3, 4})));
  CHECK(found.at(0)[0] == 30 / 16.0);
  CHECK(found.at(1)[0] == 4 / 16.0);
}

TEST_CASE("Levenberg-Marquardt divides each gradient by its damped curvature", "[train]") {
  Model model({2}, Dense(1, {.bias = false, .init = Init::uniform(0, 0)}));
  const Batch<float> batch{.inputs = Tensor<float>({2, 2}, {100, 0, 0, 0.5}), .values = Tensor<float>({2}, {300, 1})};
  Trainer trainer(model, SquaredError(), LevenbergMarquardt({.rate = 0.5}));
  CHECK_THROWS_WITH(trainer.step(batch.inputs, batch.values), ContainsSubstring("call measure_curvature first"));
  trainer.fit(Dataset(batch), quietly({}));
  CHECK_THAT(model.parameter("0.weight").value()[0], WithinRel(0.5 * 15000 / (0.02 + 5000), 1e-6));
  CHECK_THAT(model.parameter("0.weight").value()[1], WithinRel(0.5 * 0.25 / (0.02 + 0.125), 1e-6));
}

TEST_CASE("Levenberg-Marquardt trains a convolutional net, on a new curvature in each epoch", "[train]") {
  Model<float> model = small_net();
  Trainer trainer(model, CrossEntropy(), LevenbergMarquardt({.rate = 2e-3, .samples = 20}));
  const Dataset<float> data(stripes(120));
  trainer.fit(data, quietly({.batch = 4}));
  const Tensor<float> first = trainer.optimizer().state().at(0).tensors.at(0);
  trainer.fit(data, quietly({.epochs = 3, .batch = 4}));
  CHECK(trainer.optimizer().state().at(0).tensors.at(0) != first);
  CHECK(accuracy(model, Dataset(stripes(60, 2))) > 0.9);
}

/// The identity, with no traits.
struct Opaque : SameShapeLayer<Opaque> {
  std::string_view type() const override { return "opaque"; }
  void forward(TensorView<const float> input, TensorView<float> output, Context<float>& /*context*/) const override {
    output.array() = input.array();
  }
  void backward(const Backward<float>& pass, Context<float>& /*context*/) override {
    pass.input_delta.array() = pass.output_delta.array();
  }
};

TEST_CASE("A loss or a layer without a curvature is named", "[train]") {
  const Dataset<float> data(random_tensor({3, 2}));
  Model model({2}, Dense(3), Opaque());
  CHECK_THROWS_WITH(diagonal_curvature(model, Triplet(), data), "the loss has no curvature");
  CHECK_THROWS_WITH(diagonal_curvature(model, SquaredError(), data), "layer 1 (opaque): it has no curvature pass");
}

}  // namespace curvature_test
