// check_gradients: a model's backward pass against central differences of its forward pass.
#pragma once

#include <cmath>
#include <numeric>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "lamina/model/model.hpp"
#include "lamina/train/loss.hpp"

namespace lamina {

struct GradientCheckOptions {
  Mode mode = Mode::train;            ///< noise is drawn once and then frozen
  Index elements = 48;                ///< checked in each tensor, chosen at random
  std::optional<double> step{};       ///< by default 1e-6 in double and 4e-3 in float
  std::optional<double> tolerance{};  ///< by default 1e-5 in double and 2e-2 in float
  std::uint64_t seed = 0;
  std::vector<int> groups{};  ///< an id per sample, for layers that use one
};

/// The worst disagreement, relative to the largest gradient in the same tensor.
struct GradientCheck {
  bool passed = true;
  double error = 0;
  std::string tensor{};  ///< a parameter's name, or "input"
  Index element = 0;
  double analytic = 0;
  double numeric = 0;

  explicit operator bool() const { return passed; }
  friend std::ostream& operator<<(std::ostream& out, const GradientCheck& check) {
    return out << (check.passed ? "gradients agree" : "gradients disagree") << ": worst error " << check.error << " at "
               << check.tensor << '[' << check.element << "], backward " << check.analytic << ", differences "
               << check.numeric;
  }
};

namespace detail {

template <Scalar T>
class GradientChecker {
 public:
  GradientChecker(Model<T> model, AnyLoss<T> loss, Tensor<T> inputs, const Targets<T>& targets,
                  const GradientCheckOptions& options)
      : model_(std::move(model)),
        loss_(std::move(loss)),
        inputs_(std::move(inputs)),
        targets_(targets),
        options_(options) {}

  GradientCheck run() {
    require(!inputs_.empty() && options_.elements > 0, "check_gradients: there is nothing to check");
    model_.clear_gradients();
    Tensor<T> input_delta(inputs_.shape(), std::numeric_limits<T>::quiet_NaN());
    measure(input_delta);
    // A tensor whose true gradient is zero has no scale of its own to be measured by.
    double largest = magnitude(input_delta);
    for (const auto& named : model_.parameters()) largest = std::max(largest, magnitude(named.item->gradient()));
    floor_ = std::max(1e-2 * largest, 1e-30);

    compare("input", inputs_, input_delta, [&](Index i, T value) { inputs_[i] = value; });
    for (const auto& named : model_.parameters()) {
      Parameter<T>& parameter = *named.item;
      if (parameter.frozen()) continue;
      compare(named.name, parameter.value(), parameter.gradient(),
              [&](Index i, T value) { parameter.edit()[i] = value; });
    }
    worst_.passed = worst_.error <= options_.tolerance.value_or(precise ? 1e-5 : 2e-2);
    return worst_;
  }

 private:
  static constexpr bool precise = std::same_as<T, double>;

  static double magnitude(TensorView<const T> values) {
    double largest = 0;
    for (const T value : values) largest = std::max(largest, std::abs(double{value}));
    return largest;
  }

  /// The loss, after a backward pass too if there is room for the input δ.
  double measure(TensorView<T> input_delta = {}) {
    Run<T> pass(model_.network(),
                {.mode = options_.mode, .keeps = true, .random = Random(options_.seed), .groups = options_.groups});
    const TensorView<T> outputs = pass.buffer(model_.network().output_shape(inputs_.shape()));
    const TensorView<T> delta = pass.buffer(outputs.shape());
    pass.forward(inputs_, outputs);
    const double loss = loss_({outputs, targets_, delta, pass.workspace()});
    if (!input_delta.empty()) pass.backward(delta, input_delta);
    return loss;
  }

  void compare(const std::string& name, TensorView<const T> values, TensorView<const T> gradient,
               const std::function<void(Index, T)>& set) {
    std::vector<Index> elements(to_size(values.size()));
    std::iota(elements.begin(), elements.end(), 0);
    Random(options_.seed).shuffle(elements);
    elements.resize(to_size(std::min(values.size(), options_.elements)));
    const auto step = static_cast<T>(options_.step.value_or(precise ? 1e-6 : 4e-3));
    const double scale = std::max(magnitude(gradient), floor_);
    for (const Index i : elements) {
      const T value = values[i];
      set(i, value + step);
      const double above = measure();
      set(i, value - step);
      const double below = measure();
      set(i, value);
      const double numeric = (above - below) / double{(value + step) - (value - step)};
      double error = std::abs(numeric - double{gradient[i]}) / scale;
      if (!is_finite(error)) error = std::numeric_limits<double>::max();
      if (error >= worst_.error) worst_ = {true, error, name, i, gradient[i], numeric};
    }
  }

  Model<T> model_;
  AnyLoss<T> loss_;
  Tensor<T> inputs_;
  const Targets<T>& targets_;
  const GradientCheckOptions& options_;
  double floor_ = 0;
  GradientCheck worst_;
};

/// A fixed random weighting of all outputs, which leaves no gradient at zero by symmetry.
struct RandomProjection {
  template <Scalar T>
  double operator()(const LossCall<T>& call) const {
    Random random(1);
    double sum = 0;
    for (Index i = 0; i < call.outputs.size(); ++i) {
      call.delta[i] = static_cast<T>(random.uniform(-1, 1));
      sum += double{call.delta[i]} * double{call.outputs[i]};
    }
    return sum;
  }
};

}  // namespace detail

/// Checks the gradients of a loss by the inputs and by every parameter, on a copy of the model. It works in double
/// unless the loss or a layer exists only in float.
template <Scalar T, LossFor<T> Loss>
GradientCheck check_gradients(const Model<T>& model, const Loss& loss,
                              const std::type_identity_t<TensorArgument<T>>& inputs,
                              const std::type_identity_t<Targets<T>>& targets,
                              const GradientCheckOptions& options = {}) {
  if constexpr (std::same_as<T, float> && LossFor<Loss, double>) {
    const auto& layers = model.network().layers;
    if (std::all_of(layers.begin(), layers.end(),
                    [](const Layer<T>* layer) { return detail::twin_of(*layer) != nullptr; })) {
      const Tensor<double> values = targets.values().template cast<double>();
      return check_gradients(model.template cast<double>(), loss, inputs.template cast<double>(),
                             Targets<double>(targets.labels(), values), options);
    }
  }
  return detail::GradientChecker<T>(model, loss, inputs.template cast<T>(), targets, options).run();
}

/// The same without a loss: it checks the layers alone.
template <Scalar T>
GradientCheck check_gradients(const Model<T>& model, const std::type_identity_t<TensorArgument<T>>& inputs,
                              const GradientCheckOptions& options = {}) {
  return check_gradients(model, detail::RandomProjection(), inputs, {}, options);
}

}  // namespace lamina
