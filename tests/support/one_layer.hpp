// Models of one described layer, and measures of what they compute.
#pragma once

#include "support/tensors.hpp"

namespace support {

/// `layer` is the text between the braces of its description.
inline Model<float> one_layer(const Shape& input, const std::string& layer) {
  return described(detail::text(R"({"input": )", input, R"(, "layers": [{)", layer, "}]}"), 3);
}

/// A batch of copies of one sample.
inline Tensor<float> repeated(const Tensor<float>& sample, Index count) {
  Tensor<float> batch(sample.shape().batched(count));
  for (Index i = 0; i < batch.size(); ++i) batch[i] = sample[i % sample.size()];
  return batch;
}

double share_of(const auto& truths) { return truths.template cast<double>().mean(); }

/// Checks a curvature pass against its definition, Σ_i (∂y_i/∂x)² c_i, with a backward pass for each output y_i.
inline void check_curvature(const Shape& input, const std::string& layer, Mode mode) {
  INFO(layer << (mode == Mode::train ? " in training" : " in prediction"));
  Model<double> model = one_layer(input, layer).cast<double>();
  for (const auto& named : model.parameters()) {
    named.item->edit().array() += 0.2 * random_tensor<double>(named.item->shape(), 4).array();
  }
  const Array inputs = random_tensor<double>(input.batched(2));
  Array outputs(model.output_shape().batched(2));
  Array curvature = random_tensor<double>(outputs.shape(), 2);
  curvature.array() = curvature.array().abs();

  detail::Run<double> run(model.network(), {.mode = mode, .keeps = true});
  run.forward(inputs, outputs);
  const auto pass_back = [&](const Array& at_output, bool squared) {
    Array at_input(inputs.shape());
    model.clear_gradients();
    squared ? run.curvature(at_output, at_input) : run.backward(at_output, at_input);
    Arrays all = gradients_of(model);
    all["input"] = at_input;
    return all;
  };
  Arrays expected;
  for (Index i = 0; i < outputs.size(); ++i) {
    Array unit(outputs.shape());
    unit[i] = 1;
    for (const auto& [name, slopes] : pass_back(unit, false)) {
      expected.try_emplace(name, slopes.shape()).first->second.array() += curvature[i] * slopes.array().square();
    }
  }
  check_close(pass_back(curvature, true), expected, 1e-12);
}

}  // namespace support
