// Stochastic gradient descent with momentum.
#pragma once

#include "lamina/kernels/pointwise.hpp"
#include "lamina/train/optimizer.hpp"

namespace lamina {

struct SgdOptions {
  double rate = 0.01;
  double momentum = 0;
  bool nesterov = false;
  double weight_decay = 0;
};

/// g += weight_decay w;  v = momentum v + g;  w -= rate v, or with Nesterov's rule w -= rate (g + momentum v).
/// At a constant rate that is the generalized delta rule's Δw(n + 1) = -rate g + momentum Δw(n).
template <Scalar T = float>
class SGD : public Optimizer<T> {
 public:
  explicit SGD(const SgdOptions& options = {}) : Optimizer<T>(options.rate), options_(options) {
    require(options.momentum >= 0 && options.momentum < 1, "momentum: expected at least 0 and below 1, found ",
            options.momentum);
    require(options.weight_decay >= 0, "weight_decay: expected at least 0, found ", options.weight_decay);
    require(!options.nesterov || options.momentum > 0, "nesterov: expected a momentum above 0");
  }

  std::span<const std::string_view> state_names() const override {
    static constexpr std::array<std::string_view, 1> names{"momentum_buffer"};
    return std::span(names).first(options_.momentum > 0 ? 1 : 0);
  }

 private:
  void apply(const Update<T>& update) const override {
    const kernels::SgdUpdate<T> operation{static_cast<T>(this->rate()),
                                          static_cast<T>(options_.momentum),
                                          static_cast<T>(update.role == Role::slope ? 0 : options_.weight_decay),
                                          options_.nesterov,
                                          update.gradient,
                                          update.state[0],
                                          update.weights};
    kernels::dispatch<T>([&](auto target) { each_vector(target, operation, {0, update.count}); });
  }

  SgdOptions options_;
};

}  // namespace lamina
