// LocalResponseNorm: AlexNet's competition between neighbouring channels.
#pragma once

#include "lamina/kernels/local_response.hpp"
#include "lamina/layers/activations.hpp"

namespace lamina {

struct LocalResponseNormOptions {
  double alpha = 1e-4;
  double beta = 0.75;
  double k = 1;
  std::string name{};
};

/// y = x (k + alpha / size Σ x²)^-beta, over `size` channels around each. An even size has one more before than after.
template <Scalar T = float>
class LocalResponseNorm : public SameShapeLayer<LocalResponseNorm<T>> {
 public:
  explicit LocalResponseNorm(Index size = 5, LocalResponseNormOptions options = {})
      : SameShapeLayer<LocalResponseNorm>(options.name), size_(size), options_(std::move(options)) {}

  std::string_view type() const override { return "local_response_norm"; }
  Traits traits() const override { return {.positionwise = true, .curvature = Curvature::own}; }

  void list(Fields<T>& fields) override {
    fields.option("size", size_);
    fields.option("alpha", options_.alpha);
    fields.option("beta", options_.beta);
    fields.option("k", options_.k);
  }
  void build(const Shape& /*input*/, Setup& /*setup*/) override {
    require(size_ >= 1, "size: expected at least 1, found ", size_);
    require(options_.alpha >= 0 && is_finite(options_.alpha), "alpha: expected at least 0, found ", options_.alpha);
    require(is_finite(options_.beta), "beta: expected a number, found ", options_.beta);
    require(options_.k > 0 && is_finite(options_.k), "k: expected a positive number, found ", options_.k);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    kernels::local_response(context.workspace(), response(input), input.data(), output.data());
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    kernels::local_response_delta(context.workspace(), response(pass.input), pass.input.data(),
                                  pass.output_delta.data(), pass.input_delta.data(), context.curvature());
  }

 private:
  kernels::LocalResponse<T> response(const TensorView<const T>& input) const {
    const Index channels = input.shape().back();
    return {.rows = input.size() / channels,
            .columns = channels,
            .before = std::min(size_ / 2, channels - 1),
            .after = std::min((size_ - 1) / 2, channels - 1),
            .scale = static_cast<T>(options_.alpha / static_cast<double>(size_)),
            .beta = static_cast<T>(options_.beta),
            .k = static_cast<T>(options_.k)};
  }

  Index size_;
  LocalResponseNormOptions options_;
};

}  // namespace lamina
