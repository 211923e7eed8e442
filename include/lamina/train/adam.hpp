// Adam and AdamW.
#pragma once

#include <cmath>

#include "lamina/train/optimizer.hpp"

namespace lamina {

struct AdamOptions {
  double rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  std::optional<double> weight_decay{};  ///< by default 0 for Adam and 0.01 for AdamW
  bool amsgrad = false;                  ///< divides by the largest v so far
};

/// g += weight_decay w;  m = β1 m + (1 - β1) g;  v = β2 v + (1 - β2) g²;  w -= rate m̂ / (√v̂ + epsilon), where at step t
/// m̂ = m / (1 - β1^t) and v̂ = v / (1 - β2^t).
template <Scalar T = float>
class Adam : public Optimizer<T> {
 public:
  explicit Adam(const AdamOptions& options = {}) : Adam(options, options.weight_decay.value_or(0), 0) {}

  std::span<const std::string_view> state_names() const override {
    static constexpr std::array<std::string_view, 3> names{"exp_avg", "exp_avg_sq", "max_exp_avg_sq"};
    return std::span(names).first(options_.amsgrad ? 3 : 2);
  }

 protected:
  Adam(const AdamOptions& options, double coupled_decay, double decoupled_decay)
      : Optimizer<T>(options.rate, coupled_decay), options_(options), decoupled_decay_(decoupled_decay) {
    detail::check_fraction("beta1", options.beta1);
    detail::check_fraction("beta2", options.beta2);
    detail::check_positive("epsilon", static_cast<T>(options.epsilon));
    detail::check_not_negative("weight_decay", decoupled_decay);
  }

 private:
  std::array<double, 2> corrections(Index step) const override {
    const auto t = static_cast<double>(step);
    return {1 / (1 - std::pow(this->momentum(options_.beta1), t)), 1 / std::sqrt(1 - std::pow(options_.beta2, t))};
  }

  void apply(const Update<T>& update) const override {
    const double shrink = update.role == Role::slope ? 1 : 1 - this->current_rate() * decoupled_decay_;
    update.run(kernels::AdamUpdate<T>{
        this->descent(update, update.corrections[0]), static_cast<T>(1 - this->momentum(options_.beta1)),
        static_cast<T>(1 - options_.beta2), static_cast<T>(update.corrections[1]), static_cast<T>(options_.epsilon),
        static_cast<T>(shrink), update.state[0], update.state[1], update.state[2]});
  }

  AdamOptions options_;
  double decoupled_decay_;
};

/// Adam with the decay kept out of the gradient: first w *= 1 - rate weight_decay.
template <Scalar T = float>
class AdamW : public Adam<T> {
 public:
  explicit AdamW(const AdamOptions& options = {}) : Adam<T>(options, 0, options.weight_decay.value_or(0.01)) {}
};

}  // namespace lamina
