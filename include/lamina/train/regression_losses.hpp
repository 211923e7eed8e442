// Losses on the difference between outputs and targets. For each, a class index stands for its one-hot row.
#pragma once

#include "lamina/kernels/objectives.hpp"
#include "lamina/train/checks.hpp"
#include "lamina/train/loss.hpp"

namespace lamina {
namespace detail {

/// `scale` times the sum of Huber's function of each error.
template <Scalar T>
double huber_sum(const char* name, const LossCall<T>& call, double scale, T threshold = std::numeric_limits<T>::max()) {
  const Shape& shape = call.outputs.shape();
  const T* targets = call.delta.data();
  if (call.targets.has_labels() && !call.targets.has_values()) {
    require(shape.back() > 1, name, ": one output takes real values as targets, found class indices");
    call.targets.write_one_hot(call.delta);
  } else {
    targets = call.targets.values_for(shape);
  }
  const kernels::HuberTerm<T> term{threshold, static_cast<T>(scale), call.outputs.data(), targets, call.delta.data()};
  return scale * kernels::sum_terms<T>(call.workspace, call.outputs.size(), term);
}

}  // namespace detail

/// The delta rule's ½ Σ (t - o)² per sample, averaged over the batch.
struct SquaredError {
  template <Scalar T>
  double operator()(const LossCall<T>& call) const {
    return detail::huber_sum("SquaredError", call, 1 / static_cast<double>(call.outputs.shape()[0]));
  }
  template <Scalar T>
  void curvature(const LossCall<T>& call) const {
    std::fill(call.delta.begin(), call.delta.end(), 1 / static_cast<T>(call.outputs.shape()[0]));
  }
};

/// (t - o)², averaged over all elements.
struct MeanSquaredError {
  template <Scalar T>
  double operator()(const LossCall<T>& call) const {
    return detail::huber_sum("MeanSquaredError", call, 2 / static_cast<double>(call.outputs.size()));
  }
  template <Scalar T>
  void curvature(const LossCall<T>& call) const {
    std::fill(call.delta.begin(), call.delta.end(), 2 / static_cast<T>(call.outputs.size()));
  }
};

struct HuberOptions {
  double delta = 1;
};

/// With e = |t - o|: ½ e² up to e = delta and delta (e - ½ delta) beyond, averaged over all elements.
class Huber {
 public:
  explicit Huber(const HuberOptions& options = {}) : threshold_(options.delta) {
    detail::check_positive("delta", threshold_);
  }

  template <Scalar T>
  double operator()(const LossCall<T>& call) const {
    return detail::huber_sum("Huber", call, 1 / static_cast<double>(call.outputs.size()), static_cast<T>(threshold_));
  }
  /// That of the parabola everywhere: the true one is zero along the tangents, which would ask for unbounded steps.
  template <Scalar T>
  void curvature(const LossCall<T>& call) const {
    std::fill(call.delta.begin(), call.delta.end(), 1 / static_cast<T>(call.outputs.size()));
  }

 private:
  double threshold_;
};

}  // namespace lamina
