// Penalties on weights. A penalty is any copyable object with the call
//
//     double operator()(Model<T>& model) const;
//
// which comes after the backward pass, returns the penalty and adds its derivative to the gradients. Lamina's own leave
// out parameters that the pass has not reached, such as frozen ones.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "lamina/kernels/objectives.hpp"
#include "lamina/model/model.hpp"
#include "lamina/train/checks.hpp"

namespace lamina {

struct LpPenaltyOptions {
  double p = 2;
  double strength = 1e-4;
  std::optional<double> smoothing{};      ///< by default 0, or 1e-8 for p < 1, whose slope near 0 has no bound
  std::vector<std::string> parameters{};  ///< their names; by default all weights, but no bias, gain or slope
};

/// strength Σ (w² + smoothing)^(p/2), which without smoothing is strength Σ |w|^p.
class LpPenalty {
 public:
  explicit LpPenalty(LpPenaltyOptions options = {})
      : options_(std::move(options)), smoothing_(options_.smoothing.value_or(options_.p < 1 ? 1e-8 : 0)) {
    detail::check_positive("p", options_.p);
    detail::check_not_negative("strength", options_.strength);
    detail::check_not_negative("smoothing", smoothing_);
  }

  template <Scalar T>
  double operator()(Model<T>& model) const {
    double sum = 0;
    for (const std::string& name : options_.parameters) sum += add(model.parameter(name));
    for (const auto& named : model.parameters()) {
      if (options_.parameters.empty() && named.item->role() == Role::weight) sum += add(*named.item);
    }
    return options_.strength * sum;
  }

 private:
  template <Scalar T>
  double add(Parameter<T>& parameter) const {
    if (!parameter.has_gradient()) return 0;
    const kernels::PowerTerm<T> term{static_cast<T>(options_.p), static_cast<T>(smoothing_),
                                     static_cast<T>(options_.strength), parameter.data(),
                                     parameter.edit_gradient().data()};
    return kernels::sum_terms<T>(kernels::Workspace(), parameter.size(), term, 16);
  }

  LpPenaltyOptions options_;
  double smoothing_;
};

struct TikhonovOptions {
  double strength = 1e-4;
};

/// strength Σ ‖Γ w‖² over the units or filters of one parameter, where w holds the n weights of one of them in the
/// order of memory. Γ is k x n: the identity gives the l2 penalty, and differences between neighbours give smooth
/// filters.
template <Scalar T = float>
class Tikhonov {
 public:
  Tikhonov(std::string parameter, Tensor<T> matrix, const TikhonovOptions& options = {})
      : name_(std::move(parameter)), matrix_(std::move(matrix)), strength_(options.strength) {
    require(matrix_.shape().rank() == 2 && !matrix_.empty(), "Tikhonov: expected a matrix, found shape ",
            matrix_.shape());
    detail::check_not_negative("strength", strength_);
  }

  double operator()(Model<T>& model) const {
    Parameter<T>& parameter = model.parameter(name_);
    const Index units = parameter.shape().back();
    const kernels::DenseSizes sizes{matrix_.shape()[0], parameter.size() / units, units};
    require(matrix_.shape()[1] == sizes.inputs, "Tikhonov: expected a matrix with a column for each of the ",
            sizes.inputs, " weights per unit of ", name_, ", found shape ", matrix_.shape());
    if (!parameter.has_gradient()) return 0;

    static thread_local kernels::Workspace workspace;  // keeps its memory from one step to the next
    workspace.threads = threads();
    workspace.scratch.reset();
    const Index count = sizes.rows * units;
    T* product = workspace.scratch.take<T>(count);
    kernels::dense_output<T>(workspace, sizes, matrix_.data(), parameter.data(), product);
    const double sum = kernels::sum_terms<T>(workspace, count, kernels::SquareTerm<T>{1, product});
    TensorView<T>(product, {count}).array() *= static_cast<T>(2 * strength_);
    kernels::dense_gradient<T>(workspace, sizes, matrix_.data(), product, parameter.gradient_sink());
    return strength_ * sum;
  }

 private:
  std::string name_;
  Tensor<T> matrix_;
  double strength_;
};

}  // namespace lamina
