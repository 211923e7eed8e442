#include "lamina/train/standardize.hpp"
#include "support/layer_table.hpp"
#include "support/one_layer.hpp"

namespace sample_norms_test {

using namespace support;

const Reference layer_norm("layer_norm", [](const LayerCall& call) {
  const Shape& shape = call.input.shape();
  const Index size = Shape(shape.end() - call.integer("axes", 1), shape.end()).elements();
  Array output(shape);
  for (Index first = 0; first < output.size(); first += size) {
    const Eigen::ArrayXd centred =
        call.input.array().segment(first, size) - call.input.array().segment(first, size).mean();
    output.array().segment(first, size) = centred / std::sqrt(centred.square().mean() + call.number("epsilon", 1e-5));
  }
  if (!call.flag("affine", true)) return output;
  for (Index i = 0; i < output.size(); ++i) {
    const Index in_file = i % call.channels() * (size / call.channels()) + i % size / call.channels();
    output[i] =
        output[i] * call.tensor("weight")[in_file] + (call.flag("bias", true) ? call.tensor("bias")[in_file] : 0);
  }
  return output;
});

const Reference local_response_norm("local_response_norm", [](const LayerCall& call) {
  const Index size = call.integer("size", 5);
  const double scale = call.number("alpha", 1e-4) / static_cast<double>(size);
  Array output = call.input;
  for (Index i = 0; i < output.size(); ++i) {
    double sum = 0;
    for (Index offset = -(size / 2); offset < size - size / 2; ++offset) {
      const Index channel = i % call.channels() + offset;
      if (channel >= 0 && channel < call.channels()) sum += call.input[i + offset] * call.input[i + offset];
    }
    output[i] /= std::pow(call.number("k", 1) + scale * sum, call.number("beta", 0.75));
  }
  return output;
});

const Reference standardize("standardize", [](const LayerCall& call) {
  Array output = call.input;
  for (Index i = 0; i < output.size(); ++i) {
    const Index c = i % call.channels();
    output[i] = (output[i] - call.tensor("running_mean")[c]) / std::sqrt(call.tensor("running_var")[c]);
  }
  return output;
});

TEST_CASE("Layer norm, local response norm and Standardize pass the table's checks", "[layers]") {
  check_family("sample_norms");
}

TEST_CASE("LayerNorm loses nothing to a large offset", "[layers]") {
  Tensor<float> inputs = random_tensor({2, 5003});
  inputs.array() += 1e4F;
  const Model<float> model = one_layer({5003}, R"("type": "layer_norm")");
  CHECK(difference(model.predict(inputs), model.cast<double>().predict(inputs.cast<double>())) < 2e-4);
}

TEST_CASE("Norms pass back the squares of their derivatives as curvature", "[layers]") {
  check_curvature({2, 5}, R"("type": "layer_norm")", Mode::train);
  check_curvature({2, 7}, R"("type": "local_response_norm", "size": 4, "alpha": 2)", Mode::train);
}

/// Channels with a large offset, with a small spread, and with none.
Tensor<float> uneven_channels() {
  Tensor<float> inputs = random_tensor({150, 4, 3});
  for (Index i = 0; i < inputs.size(); i += 3) {
    inputs[i] = 1000 + 5 * inputs[i];
    inputs[i + 1] *= 1e-6F;
    inputs[i + 2] = 0.1F;
  }
  return inputs;
}

void check_standard(const Tensor<float>& outputs, Index channel) {
  const Eigen::ArrayXd values = outputs.reshaped({600, 3}).matrix().col(channel).cast<double>();
  CHECK_THAT(values.mean(), WithinAbs(0, 1e-4));
  CHECK_THAT(values.square().mean(), WithinAbs(1, 1e-4));
}

TEST_CASE("A fitted Standardize gives each channel mean 0 and variance 1, and is saved with the model", "[layers]") {
  const Tensor<float> inputs = uneven_channels();
  Model<float> model = one_layer({4, 3}, R"("type": "standardize")");
  CHECK(model.predict(inputs) == inputs);
  fit_standardize(model, Dataset(inputs));
  const Tensor<float> outputs = model.predict(inputs);
  check_standard(outputs, 0);
  check_standard(outputs, 1);
  CHECK(outputs.reshaped({600, 3}).matrix().col(2).isZero(0));
  CHECK(saved_and_loaded(model).predict(inputs) == outputs);
  CHECK_FALSE(model.layers()[0].learns());  // or the next layer would work out an input δ for nothing
}

TEST_CASE("A Standardize inside a model is fitted to what reaches it", "[layers]") {
  Model<float> model = described(R"({"input": [4, 3], "layers": [{"type": "standardize"}, {"type": "dense", "units": 3},
      {"type": "sequence", "layers": [{"type": "elu"}, {"type": "standardize"}]}]})");
  fit_standardize(model, Dataset(uneven_channels()));
  for (Index channel = 0; channel < 3; ++channel) check_standard(model.predict(uneven_channels()), channel);
}

TEST_CASE("Norms refuse options and data that mean nothing", "[layers]") {
  CHECK_THROWS_WITH(one_layer({4, 3}, R"("type": "layer_norm", "axes": 3)"),
                    ContainsSubstring("axes: expected 1 to 2"));
  CHECK_THROWS_WITH(one_layer({3}, R"("type": "layer_norm", "epsilon": 0)"), ContainsSubstring("epsilon: expected"));
  CHECK_THROWS_WITH(one_layer({4, 3}, R"("type": "layer_norm", "axes": 2)").predict(Tensor<float>({1, 5, 3})),
                    ContainsSubstring("ends in [4, 3]"));
  CHECK_THROWS_WITH(one_layer({3}, R"("type": "local_response_norm", "size": 0)"), ContainsSubstring("size: expected"));
  CHECK_THROWS_WITH(one_layer({3}, R"("type": "local_response_norm", "k": 0)"), ContainsSubstring("k: expected"));

  Model<float> model = one_layer({2}, R"("type": "standardize")");
  CHECK_THROWS_WITH(fit_standardize(model, Dataset<float>()), ContainsSubstring("is empty"));
  CHECK_THROWS_WITH(fit_standardize(model, Dataset(Tensor<float>({4, 3}))), ContainsSubstring("expected 2 values"));
  CHECK_THROWS_WITH(fit_standardize(model, Dataset(Tensor<float>({2, 2}, {1, 2, 3, NAN}))),
                    ContainsSubstring("channel 1"));
  CHECK(model.predict(Tensor<float>({2}, 5)) == Tensor<float>({2}, 5));
  Model<float> without = one_layer({2}, R"("type": "relu")");
  CHECK_THROWS_WITH(fit_standardize(without, Dataset(Tensor<float>({4, 2}))),
                    ContainsSubstring("no Standardize layer"));
}

}  // namespace sample_norms_test
