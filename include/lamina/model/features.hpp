// Reading the output of a layer inside a model.
#pragma once

#include <algorithm>

#include "lamina/model/network.hpp"

namespace lamina::detail {

/// What the layer at this place writes in the prediction of a batch. No later top-level layer runs.
template <Scalar T>
Tensor<T> features_at(Network<T>& network, const Place<T>& place, TensorView<const T> batch) {
  const Index count = batch.shape()[0];
  require(count > 0, "features: the batch is empty");
  const Index parts = network.parts_for(batch.shape());
  Tensor<T> features;
  Index filled = 0;
  for (Index part = 0; part < parts; ++part) {
    const kernels::Range own = kernels::share(count, parts, part);
    const Visitor<T> collect = [&](const Layer<T>& layer, TensorView<const T> /*input*/, TensorView<const T> output) {
      if (&layer != &**place.layer) return;
      if (filled == 0) features.resize(output.shape().with(0, output.shape()[0] / own.size() * count));
      std::copy(output.begin(), output.end(), features.begin() + filled);
      filled += output.size();
    };
    Run<T>(network, {.visitor = &collect}).forward_through(place.top, batch.slice(own.first, own.size()));
  }
  return features;
}

}  // namespace lamina::detail
