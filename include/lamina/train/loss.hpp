// What a loss is: any copyable object with the call
//
//     double operator()(const LossCall<T>& call) const;
//
// which returns the loss E of the batch and writes ∂E/∂outputs. Lamina's own are templates on that call, so one object
// serves both scalar types. A loss may also have
//
//     void curvature(const LossCall<T>& call) const;   // writes ∂²E/∂output² in place of each δ
//     Index classes(Index outputs) const;              // how many of the first outputs score classes; by default all
#pragma once

#include <concepts>
#include <memory>

#include "lamina/kernels/workspace.hpp"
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

namespace detail {

template <Scalar T>
void loss_curvature(const auto& loss, const LossCall<T>& call) {
  if constexpr (requires { loss.curvature(call); }) {
    loss.curvature(call);
  } else {
    fail("the loss has no curvature");
  }
}

Index scored_classes(const auto& loss, Index outputs) {
  if constexpr (requires { loss.classes(outputs); }) return loss.classes(outputs);
  return outputs;
}

}  // namespace detail

/// A loss of any class. Copies share it.
template <Scalar T = float>
class AnyLoss {
 public:
  template <class Loss>
    requires(!std::same_as<Loss, AnyLoss> && LossFor<Loss, T>)
  AnyLoss(Loss loss)
      : loss_(std::make_shared<Loss>(std::move(loss))),
        value_([](const void* self, const LossCall<T>& call) -> double { return as<Loss>(self)(call); }),
        curvature_([](const void* self, const LossCall<T>& call) { detail::loss_curvature(as<Loss>(self), call); }),
        classes_([](const void* self, Index outputs) { return detail::scored_classes(as<Loss>(self), outputs); }) {}

  double operator()(const LossCall<T>& call) const { return value_(loss_.get(), call); }
  /// Throws if the loss has none.
  void curvature(const LossCall<T>& call) const { curvature_(loss_.get(), call); }
  Index classes(Index outputs) const { return classes_(loss_.get(), outputs); }

 private:
  template <class Loss>
  static const Loss& as(const void* self) {
    return *static_cast<const Loss*>(self);
  }

  std::shared_ptr<const void> loss_;
  double (*value_)(const void*, const LossCall<T>&);
  void (*curvature_)(const void*, const LossCall<T>&);
  Index (*classes_)(const void*, Index);
};

template <Scalar T = float>
struct LossResult {
  double value;
  Tensor<T> delta;  ///< what Pass::backward takes
};

/// A loss and its δ, for a loop of one's own.
template <Scalar T, LossFor<T> Loss>
LossResult<T> evaluate(const Loss& loss, const Tensor<T>& outputs,
                       const std::type_identity_t<Targets<T>>& targets = {}) {
  require(!outputs.empty() && outputs.shape().rank() > 0, "evaluate: expected a batch of outputs, found shape ",
          outputs.shape());
  kernels::Workspace workspace;
  LossResult<T> result{0, Tensor<T>::uninitialized(outputs.shape())};
  result.value = loss(LossCall<T>{outputs, targets, result.delta, workspace});
  return result;
}

}  // namespace lamina
