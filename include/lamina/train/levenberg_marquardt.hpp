// Stochastic diagonal Levenberg-Marquardt (LeCun, Bottou, Bengio and Haffner, 1998): a rate for each weight, from the
// curvature of the loss along it.
#pragma once

#include <string>
#include <vector>

#include "lamina/train/dataset.hpp"
#include "lamina/train/loss.hpp"
#include "lamina/train/optimizer.hpp"

namespace lamina {

/// The diagonal Gauss-Newton curvature of the loss, averaged over the data: a tensor for each of model.parameters().
/// Layers act as in prediction. Throws if the loss or a layer has no curvature pass. Gradients are cleared.
template <Scalar T>
std::vector<Tensor<T>> diagonal_curvature(Model<T>& model, const std::type_identity_t<AnyLoss<T>>& loss,
                                          const Dataset<T>& data) {
  require(!data.empty(), "curvature: the data set is empty");
  std::vector<Tensor<T>> curvatures;
  model.clear_gradients();
  try {
    data.for_each_batch(32, [&](const Batch<T>& batch) {
      const Shape shape = model.network().output_shape(batch.inputs.shape());
      detail::Run<T> run(model.network(), {.keeps = true});
      const TensorView<T> outputs = run.buffer(shape);
      const TensorView<T> at_output = run.buffer(shape);
      run.forward(batch.inputs, outputs);
      loss.curvature({outputs, batch.targets(), at_output, run.workspace()});
      at_output.array() *= static_cast<T>(batch.size()) / static_cast<T>(data.size());
      run.curvature(at_output);
    });
    for (const auto& [name, parameter] : model.parameters()) {
      const Tensor<T>& sum = curvatures.emplace_back(parameter->gradient());
      require(std::all_of(sum.begin(), sum.end(), is_finite), "the curvature of ", name, " is infinite or NaN");
    }
  } catch (...) {
    model.clear_gradients();
    throw;
  }
  model.clear_gradients();
  return curvatures;
}

struct LevenbergMarquardtOptions {
  double rate = 5e-4;
  double damping = 0.02;
  Index samples = 500;  ///< on which the curvature is measured
  double weight_decay = 0;
};

/// g += weight_decay w;  w -= rate g / (damping + h). Trainer::fit measures the curvature h before each epoch.
template <Scalar T = float>
class LevenbergMarquardt : public Optimizer<T> {
 public:
  explicit LevenbergMarquardt(const LevenbergMarquardtOptions& options = {})
      : Optimizer<T>(options.rate, options.weight_decay), options_(options) {
    detail::check_positive("damping", static_cast<T>(options.damping));
    require(options.samples > 0, "samples: expected at least 1, found ", options.samples);
  }

  /// Measures h on samples drawn from the data, and holds it until the next call.
  void measure_curvature(Model<T>& model, const AnyLoss<T>& loss, const Dataset<T>& data, Random random = Random()) {
    std::vector<Index> chosen = detail::shuffled_samples(data.size(), random);
    chosen.resize(detail::to_size(std::min(options_.samples, data.size())));
    std::vector<Tensor<T>> curvatures = diagonal_curvature(model, loss, data.subset(std::move(chosen)));
    this->match_state(model);
    for (std::size_t i = 0; i < curvatures.size(); ++i) this->state()[i].tensors = {std::move(curvatures[i])};
  }

  std::span<const std::string_view> state_names() const override {
    static constexpr std::array<std::string_view, 1> names{"curvature"};
    return names;
  }

 private:
  void start(ParameterState<T>& state) const override {
    fail("LevenbergMarquardt: the curvature of ", state.name, " is unknown: use fit, or call measure_curvature first");
  }

  void apply(const Update<T>& update) const override {
    update.run(
        kernels::DampedNewtonUpdate<T>{this->descent(update), static_cast<T>(options_.damping), update.state[0]});
  }

  LevenbergMarquardtOptions options_;
};

}  // namespace lamina
