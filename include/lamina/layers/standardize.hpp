// Standardize: input scaling that travels with the model. train/standardize.hpp fits it.
#pragma once

#include "lamina/kernels/batch_norm.hpp"
#include "lamina/layers/layer.hpp"
#include "lamina/layers/sliding.hpp"

namespace lamina {

/// y = (x - mean) / sqrt(variance), with a mean and a variance per channel that training leaves alone. It is the
/// identity until they are set.
template <Scalar T = float>
class Standardize : public LayerOf<Standardize<T>> {
 public:
  explicit Standardize(const NameOption& options = {}) : LayerOf<Standardize>(options.name) {}

  std::string_view type() const override { return "standardize"; }
  Traits traits() const override {
    return {.positionwise = true, .curvature = Curvature::pointwise, .constant_buffers = true};
  }

  void list(Fields<T>& fields) override {
    fields.buffer("running_mean", mean_);
    fields.buffer("running_var", variance_);
  }
  void build(const Shape& input, Setup& setup) override {
    mean_ = Buffer<T>(setup.zeros<T>({input.back()}));
    variance_ = Buffer<T>(setup.uniform<T>({input.back()}, 1, 1));
  }
  Shape output_shape(const Shape& input) const override {
    detail::check_channels(input, channels());
    return input;
  }

  /// For a layer that is part of a model. A channel that does not vary is only shifted. If it throws, nothing changes.
  void set(std::span<const double> mean, std::span<const double> variance) {
    require(std::ssize(mean) == channels() && std::ssize(variance) == channels(), "Standardize: expected ", channels(),
            " means and variances, found ", mean.size(), " and ", variance.size());
    constexpr double largest = std::numeric_limits<T>::max();
    for (std::size_t c = 0; c < mean.size(); ++c) {
      require(is_finite(mean[c] + variance[c]) && std::abs(mean[c]) <= largest && variance[c] >= 0 &&
                  variance[c] <= largest,
              "Standardize: expected a finite mean and variance in channel ", c, ", found ", mean[c], " and ",
              variance[c]);
    }
    std::transform(mean.begin(), mean.end(), mean_.edit().data(), [](double value) { return static_cast<T>(value); });
    std::transform(variance.begin(), variance.end(), variance_.edit().data(),
                   [](double value) { return value < std::numeric_limits<T>::min() ? 1 : static_cast<T>(value); });
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    apply(input, mean_.data(), output, context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    T* zeros = context.scratch(channels());
    std::fill_n(zeros, channels(), T{0});
    apply(pass.output_delta, zeros, pass.input_delta, context);
  }

 private:
  Index channels() const { return mean_.size(); }
  void apply(const TensorView<const T>& from, const T* mean, const TensorView<T>& to, Context<T>& context) const {
    kernels::BatchNormPasses<T>(context.workspace(), from.size() / channels(), channels())
        .output({mean, variance_.data(), 0, nullptr, nullptr}, from.data(), to.data(), {});
  }

  Buffer<T> mean_;
  Buffer<T> variance_;
};

}  // namespace lamina
