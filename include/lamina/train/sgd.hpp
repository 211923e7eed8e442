// Stochastic gradient descent with momentum.
#pragma once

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
  explicit SGD(const SgdOptions& options = {}) : Optimizer<T>(options.rate, options.weight_decay), options_(options) {
    detail::check_fraction("momentum", options.momentum);
    require(!options.nesterov || options.momentum > 0, "nesterov: expected a momentum above 0");
  }

  std::span<const std::string_view> state_names() const override {
    static constexpr std::array<std::string_view, 1> names{"momentum_buffer"};
    return std::span(names).first(options_.momentum > 0 ? 1 : 0);
  }

 private:
  void apply(const Update<T>& update) const override {
    update.run(kernels::SgdUpdate<T>{this->descent(update), static_cast<T>(this->momentum(options_.momentum)),
                                     options_.nesterov, update.state[0]});
  }

  SgdOptions options_;
};

}  // namespace lamina
