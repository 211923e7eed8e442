// Models and comparisons for the tests of io/.
#pragma once

#include <string>

#include "lamina/io.hpp"

namespace io_models {

using namespace lamina;

template <class T>
Tensor<T> random_batch(const Model<T>& model) {
  Random random(7);
  Tensor<T> batch(model.input_shape().batched(3));
  for (T& value : batch) value = static_cast<T>(random.normal());
  return batch;
}

/// What a model makes of a batch that depends only on its input shape.
template <class T>
Tensor<T> outputs(const Model<T>& model) {
  return model.predict(random_batch(model));
}

inline std::string description(const std::string& input, const std::string& layers) {
  return R"({"input": )" + input + R"(, "layers": [)" + layers + "]}";
}

}  // namespace io_models
