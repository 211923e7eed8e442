// Momentum SGD with a limit on the gradient's length.
//
// A step ends with a loss near zero and large logits. The next step's first mistake then gives a gradient that,
// unclipped, can silence the net for good, and the comparison would be of luck and not of the models.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "lamina/lamina.hpp"

namespace examples::cross_age {

using Net = lamina::Model<float>;

class Learner {
 public:
  /// The net and the data must outlive it. `random` sets the order of the samples.
  Learner(Net& net, const lamina::Dataset<float>& data, double rate, lamina::Index batch, lamina::Random random)
      : net_(net),
        data_(data),
        optimizer_({.rate = rate, .momentum = 0.9}),
        batch_size_(static_cast<std::size_t>(batch)),
        random_(random),
        order_(static_cast<std::size_t>(data.size())) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  /// Trains on every sample once, and returns their mean loss.
  double epoch() {
    random_.shuffle(order_);
    double sum = 0;
    for (std::size_t first = 0; first < order_.size(); first += batch_size_) {
      data_.read(std::span(order_).subspan(first, std::min(batch_size_, order_.size() - first)), batch_);
      auto pass = net_.forward(batch_.inputs, lamina::Mode::train, batch_.groups);
      const auto loss = evaluate(lamina::CrossEntropy(), pass.output(), batch_.targets());
      lamina::require(lamina::is_finite(loss.value), "the loss is no longer finite; try a lower --rate");
      pass.backward(loss.delta);
      clip_gradients();
      optimizer_.update(net_);
      sum += loss.value * static_cast<double>(batch_.size());
    }
    return sum / static_cast<double>(data_.size());
  }

 private:
  static constexpr float longest_gradient = 1;

  void clip_gradients() {
    float squares = 0;
    for (const auto& parameter : net_.parameters()) squares += parameter.item->gradient().array().square().sum();
    const float scale = longest_gradient / std::max(std::sqrt(squares), longest_gradient);
    if (scale == 1) return;
    for (const auto& parameter : net_.parameters()) parameter.item->edit_gradient().array() *= scale;
  }

  Net& net_;
  const lamina::Dataset<float>& data_;
  lamina::SGD<float> optimizer_;
  std::size_t batch_size_;
  lamina::Random random_;
  std::vector<lamina::Index> order_;
  lamina::Batch<float> batch_;
};

}  // namespace examples::cross_age
