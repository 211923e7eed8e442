// Data as statistics take it: a sample per entry of the first axis, whose other axes count as one row of features.
#pragma once

#include <algorithm>
#include <string_view>

#include "lamina/core/fitted.hpp"
#include "lamina/kernels/pointwise.hpp"
#include "lamina/kernels/rows.hpp"

namespace lamina::detail {

/// The data as samples x features.
template <class T>
TensorView<const T> as_samples(std::string_view caller, const TensorView<const T>& data) {
  require(data.shape().rank() >= 2 && data.shape().sample().elements() > 0, caller,
          ": expected samples x features, found ", data.shape());
  return data.reshaped({data.shape()[0], data.shape().sample().elements()});
}

/// The same for an object that was fitted to this many features, which is 0 if it never was.
template <class T>
TensorView<const T> as_samples(std::string_view caller, const TensorView<const T>& data, Index features) {
  require(features > 0, caller, ": it has not been fitted");
  require(data.shape().rank() >= 2 && data.shape().sample().elements() == features, caller, ": expected samples x ",
          features, ", found ", data.shape());
  return as_samples(caller, data);
}

inline void require_finite_data(std::string_view caller, bool finite) {
  require(finite, caller, ": the data hold an infinity, a NaN, or values too large to square");
}

template <class T>
void require_finite_samples(std::string_view caller, const TensorView<const T>& samples) {
  require(kernels::all_finite(kernels::Workspace(), samples.size(), samples.data()), caller,
          ": the data hold an infinity or a NaN");
}

/// The mean of one or more samples. Throws if a value is not finite.
template <class T>
Tensor<T> mean_of(std::string_view caller, kernels::Workspace& workspace, const TensorView<const T>& samples) {
  constexpr Index block = 1024;  // longer sums go on in double
  const Index count = samples.shape()[0];
  Tensor<T> part(samples.shape().sample());
  Tensor<double> total(part.shape());
  for (Index first = 0; first < count; first += block) {
    const TensorView<const T> rows = samples.slice(first, std::min(block, count - first));
    kernels::column_sums<T>(workspace, rows.shape()[0], part.size(), rows.data(), {part.data(), false});
    total.array() += part.array().template cast<double>();
  }
  require_finite_data(caller, all_finite(total));
  total.array() /= static_cast<double>(count);
  return total.cast<T>();
}

/// Writes samples - mean into `centred`, which takes their shape.
template <class T>
void centre(kernels::Workspace& workspace, const TensorView<const T>& samples, const Tensor<T>& mean,
            Tensor<T>& centred) {
  const Tensor<T> negated(-mean.array());
  centred.resize(samples.shape());
  kernels::copy_rows<T>(workspace, samples.shape()[0], mean.size(), {samples.data(), mean.size()},
                        {centred.data(), mean.size()}, {.bias = negated.data()});
}

}  // namespace lamina::detail
