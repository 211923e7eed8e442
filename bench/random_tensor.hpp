// Synthetic operands.
#pragma once

#include "lamina/core/random.hpp"
#include "lamina/core/tensor.hpp"

namespace lamina::bench {

inline Tensor<float> random_tensor(const Shape& shape) {
  Random random;
  auto tensor = Tensor<float>::uninitialized(shape);
  for (float& value : tensor) value = static_cast<float>(random.uniform(-1, 1));
  return tensor;
}

}  // namespace lamina::bench
