#include "support/layer_table.hpp"

namespace basic_test {

using namespace support;

const Reference dense("dense", [](const LayerCall& call) {
  const Array& weight = call.tensor("weight");
  const Index units = call.integer("units", 0);
  Array output(call.input.shape().with(-1, units));
  for (Index row = 0; row < output.size() / units; ++row) {
    for (Index unit = 0; unit < units; ++unit) {
      double& sum = output[row * units + unit] = call.flag("bias", true) ? call.tensor("bias")[unit] : 0;
      for (Index i = 0; i < call.channels(); ++i) sum += weight(unit, i) * call.input[row * call.channels() + i];
    }
  }
  return output;
});

const Reference relu("relu", [](const LayerCall& call) {
  return each_element(call.input, [](double x) { return x > 0 ? x : 0; });
});

const Reference sigmoid("sigmoid", [](const LayerCall& call) {
  return each_element(call.input, [](double x) { return 1 / (1 + std::exp(-x)); });
});

const Reference hyperbolic_tangent("tanh", [](const LayerCall& call) {
  return each_element(call.input, [](double x) { return std::tanh(x); });
});

const Reference softmax("softmax", [](const LayerCall& call) {
  Array output(call.input.shape());
  for (Index i = 0; i < output.size(); ++i) {
    const Index first = i - i % call.channels();
    double sum = 0;
    for (Index j = first; j < first + call.channels(); ++j) sum += std::exp(call.input[j] - call.input[i]);
    output[i] = 1 / sum;
  }
  return output;
});

const Reference flatten("flatten", [](const LayerCall& call) {
  const Index size = call.input.size() / call.batch();
  Array output({call.batch(), size});
  for (Index n = 0; n < call.batch(); ++n) {
    Index next = 0;
    for (Index c = 0; c < call.channels(); ++c) {
      for (Index i = c; i < size; i += call.channels()) output(n, next++) = call.input[n * size + i];
    }
  }
  return output;
});

const Reference dropout("dropout", [](const LayerCall& call) { return call.input; });

TEST_CASE("Dense layers, activations, flattening and dropout pass the table's checks", "[layers]") {
  check_family("basic");
}

}  // namespace basic_test
