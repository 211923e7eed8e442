// RMSprop.
#pragma once

#include "lamina/train/optimizer.hpp"

namespace lamina {

struct RmsPropOptions {
  double rate = 0.01;
  double alpha = 0.99;
  double epsilon = 1e-8;
  double weight_decay = 0;
  double momentum = 0;
  bool centered = false;  ///< divides by the gradient's deviation rather than its root mean square
};

/// g += weight_decay w;  v = α v + (1 - α) g²;  b = momentum b + g / (√v + epsilon);  w -= rate b.
template <Scalar T = float>
class RMSprop : public Optimizer<T> {
 public:
  explicit RMSprop(const RmsPropOptions& options = {})
      : Optimizer<T>(options.rate, options.weight_decay), options_(options) {
    detail::check_fraction("alpha", options.alpha);
    detail::check_positive("epsilon", static_cast<T>(options.epsilon));
    detail::check_fraction("momentum", options.momentum);
  }

  std::span<const std::string_view> state_names() const override {
    static constexpr std::array<std::string_view, 3> names{"momentum_buffer", "square_avg", "grad_avg"};
    return std::span(names).first(options_.centered ? 3 : 2).subspan(options_.momentum > 0 ? 0 : 1);
  }

 private:
  void apply(const Update<T>& update) const override {
    const std::size_t square = options_.momentum > 0 ? 1 : 0;
    update.run(kernels::RmsPropUpdate<T>{this->descent(update), static_cast<T>(1 - options_.alpha),
                                         static_cast<T>(options_.epsilon),
                                         static_cast<T>(this->momentum(options_.momentum)), update.state[square],
                                         square == 1 ? update.state[0] : nullptr, update.state[square + 1]});
  }

  RmsPropOptions options_;
};

}  // namespace lamina
