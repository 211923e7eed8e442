#include "lamina/lamina.hpp"
#include "support/layer_table.hpp"

namespace batch_norm_test {

using namespace support;

const Reference batch_norm("batch_norm", [](const LayerCall& call) {
  const Index channels = call.channels();
  const Index rows = call.input.size() / channels;
  Array output = call.input;
  for (Index c = 0; c < channels; ++c) {
    double mean = call.tensor("running_mean")[c];
    double variance = call.tensor("running_var")[c];
    if (call.training && rows > 1) {
      mean = variance = 0;
      for (Index i = c; i < output.size(); i += channels) mean += output[i] / static_cast<double>(rows);
      for (Index i = c; i < output.size(); i += channels)
        variance += std::pow(output[i] - mean, 2) / static_cast<double>(rows);
    }
    for (Index i = c; i < output.size(); i += channels) {
      output[i] = (output[i] - mean) / std::sqrt(variance + call.number("epsilon", 1e-5));
      if (call.flag("affine", true)) output[i] = output[i] * call.tensor("weight")[c] + call.tensor("bias")[c];
    }
  }
  return output;
});

TEST_CASE("Batch norm passes the table's checks", "[layers]") { check_family("batch_norm"); }

TEST_CASE("Batch norm keeps its precision far from zero", "[layers]") {
  const Tensor<float> inputs =
      each_element(random_tensor<double>({64, 40, 40, 3}), [](double x) { return x + 3000; }).cast<float>();
  Model model({40, 40, 3}, BatchNorm());
  Model<double> exact = model.cast<double>();
  check_close({{"output", model.forward(inputs).output().cast<double>()}},
              {{"output", exact.forward(inputs.cast<double>()).output()}}, 1e-4);
}

TEST_CASE("A batch of one value per channel trains, and leaves the running statistics alone", "[layers]") {
  Model model({3}, Dense(4), BatchNorm({.name = "norm"}), Dense(1));
  const Arrays before = state_of(model);
  Trainer(model, SquaredError(), SGD()).step(random_tensor<float>({1, 3}), random_tensor<float>({1, 1}, 2));
  const Arrays after = state_of(model);
  CHECK(after.at("0.weight") != before.at("0.weight"));
  CHECK(after.at("norm.running_mean") == before.at("norm.running_mean"));
  CHECK(after.at("norm.running_var") == before.at("norm.running_var"));
}

TEST_CASE("A failed step leaves the running statistics alone", "[layers]") {
  Model model({2}, BatchNorm());
  const Arrays before = state_of(model);
  Tensor<float> inputs = random_tensor<float>({4, 2});
  inputs[0] = std::numeric_limits<float>::infinity();
  CHECK_THROWS_AS(Trainer(model, SquaredError(), SGD()).step(inputs, random_tensor<float>({4, 2})), Error);
  CHECK(state_of(model) == before);
}

}  // namespace batch_norm_test
