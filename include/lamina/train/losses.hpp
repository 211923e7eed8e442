// Losses. A loss is any copyable object with the call
//
//     double operator()(const LossCall<T>& call) const;
//
// which returns the loss E of the batch and writes ∂E/∂outputs. Lamina's own are templates on that call, so one object
// serves both scalar types.
#pragma once

#include <concepts>
#include <functional>

#include "lamina/kernels/softmax.hpp"
#include "lamina/train/targets.hpp"

namespace lamina {

template <Scalar T = float>
struct LossCall {
  TensorView<const T> outputs;  ///< the whole batch
  const Targets<T>& targets;
  TensorView<T> delta;  ///< of the outputs' shape, uninitialised: the loss writes all of it
  kernels::Workspace& workspace;
};

template <class Class, class T>
concept LossFor = std::copy_constructible<Class> && requires(const Class& loss, const LossCall<T>& call) {
  { loss(call) } -> std::convertible_to<double>;
};

template <Scalar T = float>
using AnyLoss = std::function<double(const LossCall<T>&)>;

template <Scalar T = float>
struct LossResult {
  double value;
  Tensor<T> delta;  ///< what Pass::backward takes
};

/// A loss and its δ, for a loop of one's own.
template <Scalar T, LossFor<T> Loss>
LossResult<T> evaluate(const Loss& loss, const Tensor<T>& outputs,
                       const std::type_identity_t<Targets<T>>& targets = {}) {
  kernels::Workspace workspace;
  LossResult<T> result{0, Tensor<T>::uninitialized(outputs.shape())};
  result.value = loss(LossCall<T>{outputs, targets, result.delta, workspace});
  return result;
}

/// The delta rule's ½ Σ (t - o)² per sample, averaged over the batch. A class index stands for its one-hot row.
struct SquaredError {
  template <Scalar T>
  double operator()(const LossCall<T>& call) const {
    const Shape& shape = call.outputs.shape();
    auto error = call.delta.array();
    if (call.targets.has_labels()) {
      require(shape.back() > 1, "SquaredError: one output takes real values as targets, found class indices");
      const int* labels = call.targets.labels_for(shape);
      error = call.outputs.array();
      for (Index row = 0; row < error.size() / shape.back(); ++row) error[row * shape.back() + labels[row]] -= 1;
    } else {
      error = call.outputs.array() - TensorView<const T>(call.targets.values_for(shape), shape).array();
    }
    const double sum = error.template cast<double>().square().sum();
    error /= static_cast<T>(shape[0]);
    return sum / 2 / static_cast<double>(shape[0]);
  }
};

/// -ln softmax(logits)[label] along the last axis, averaged over all samples and positions.
struct CrossEntropy {
  template <Scalar T>
  double operator()(const LossCall<T>& call) const {
    const Index classes = call.outputs.shape().back();
    const Index rows = call.outputs.size() / classes;
    require(classes > 1, "CrossEntropy: expected a logit for each of at least 2 classes, found outputs of shape ",
            call.outputs.shape());
    const int* labels = call.targets.labels_for(call.outputs.shape());

    const Arena::Scope scope(call.workspace.scratch);
    T* log_sums = call.workspace.scratch.template take<T>(rows);
    const T share = 1 / static_cast<T>(rows);
    kernels::softmax(call.workspace, rows, classes, call.outputs.data(), call.delta.data(), share, log_sums);
    double sum = 0;
    for (Index row = 0; row < rows; ++row) {
      const Index right = row * classes + labels[row];
      sum += static_cast<double>(log_sums[row] - call.outputs[right]);
      call.delta[right] -= share;
    }
    return sum / static_cast<double>(rows);
  }
};

}  // namespace lamina
