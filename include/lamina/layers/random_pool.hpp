// Pooling that draws at random in training: mixed and stochastic pooling. Prediction draws nothing.
#pragma once

#include <array>

#include "lamina/layers/pool.hpp"

namespace lamina {

/// The λ with which a MixedPool predicts.
enum class MixedPrediction {
  expectation,  ///< the probability of the maximum
  majority      ///< per channel, whichever training drew more often; the maximum on a tie
};

inline std::array<std::string_view, 2> option_words(MixedPrediction /*rule*/) { return {"expectation", "majority"}; }

struct MixedPoolOptions {
  Extents stride{};  ///< by default the window
  Padding padding{};
  bool ceil_mode = false;
  double probability = 0.5;  ///< of drawing the maximum
  MixedPrediction prediction = MixedPrediction::expectation;
  std::string name{};
};

/// λ MaxPool + (1 - λ) AvgPool. Training draws λ from {0, 1} for each channel in each pass.
template <int Rank, Scalar T = float>
class MixedPool : public detail::SlidingPool<MixedPool<Rank, T>, Rank, T> {
 public:
  explicit MixedPool(Extents window = 2, const MixedPoolOptions& options = {})
      : MixedPool::SlidingPool(std::move(window), options),
        probability_(options.probability),
        prediction_(options.prediction) {}

  std::string_view type() const override { return "mixed_pool"; }
  Traits traits() const override {
    return {.gates_delta = true, .skips_input_delta = true, .curvature = Curvature::own};
  }
  void list(Fields<T>& fields) override {
    MixedPool::SlidingPool::list(fields);
    fields.option("probability", probability_);
    fields.option("prediction", prediction_);
    fields.buffer("votes", votes_);
  }
  void build(const Shape& input, Setup& setup) override {
    require(probability_ >= 0 && probability_ <= 1, "probability: expected 0 to 1, found ", probability_);
    MixedPool::SlidingPool::build(input, setup);
    votes_ = prediction_ == MixedPrediction::majority ? Buffer<T>(setup.zeros<T>({input.back()})) : Buffer<T>();
  }
  Shape output_shape(const Shape& input) const override {
    if (!votes_.empty()) detail::check_channels(input, votes_.size());
    return MixedPool::SlidingPool::output_shape(input);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const kernels::MixedRule<T> rule{lambdas(input.shape().back(), context), detail::keep_per_output(output, context)};
    detail::pool(this->pooling(input, context), context.save(rule), input, output, context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    auto rule = context.template saved<kernels::MixedRule<T>>();
    rule.squared = context.curvature();
    if (!votes_.empty() && context.training() && !context.curvature()) {
      const TensorView<T> votes = votes_.stage();
      for (Index c = 0; c < votes.size(); ++c) votes[c] += 2 * rule.lambda[c] - 1;
    }
    if (!pass.input_delta.empty()) detail::pool_delta(this->pooling(pass.input, context), rule, pass, context);
  }

 private:
  const T* lambdas(Index channels, Context<T>& context) const {
    T* lambda = context.keep(channels);
    Random random = context.random();
    for (Index c = 0; c < channels; ++c) {
      if (context.training()) {
        lambda[c] = random.uniform() < probability_ ? 1 : 0;
      } else {
        lambda[c] = static_cast<T>(votes_.empty() ? probability_ : votes_.data()[c] >= 0 ? 1 : 0);
      }
    }
    return lambda;
  }

  double probability_;
  MixedPrediction prediction_;
  Buffer<T> votes_;  // per channel: draws of the maximum, less draws of the mean
};

/// Training passes on one value of each window, drawn with probability x / Σx, and that value alone takes the δ.
/// Prediction gives the expectation, Σx² / Σx. It is meant to follow a ReLU: negative values count as zero, and a
/// window without a positive value gives zero.
template <int Rank, Scalar T = float>
class StochasticPool : public detail::SlidingPool<StochasticPool<Rank, T>, Rank, T> {
 public:
  explicit StochasticPool(Extents window = 2, const PoolOptions& options = {})
      : StochasticPool::SlidingPool(std::move(window), options) {}

  std::string_view type() const override { return "stochastic_pool"; }
  Traits traits() const override { return {.fuses_relu = true, .gates_delta = true, .curvature = Curvature::own}; }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const kernels::Pooling pooling = this->pooling(input, context);
    T* notes = context.save(detail::keep_per_output(output, context));
    if (context.training()) {
      detail::pool(pooling, kernels::DrawRule<T>{context.random().bits(), notes}, input, output, context);
    } else {
      detail::pool(pooling, kernels::ExpectedDrawRule<T>{notes}, input, output, context);
    }
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    const kernels::Pooling pooling = this->pooling(pass.input, context);
    if (context.training()) return detail::max_pool_delta(pooling, pass, context);
    const kernels::ExpectedDrawRule<T> rule{context.template saved<T*>(), pass.input.data(), pass.output.data(),
                                            context.curvature()};
    detail::pool_delta(pooling, rule, pass, context);
  }
};

}  // namespace lamina
