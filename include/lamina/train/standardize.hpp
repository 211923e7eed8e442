// fit_standardize: the statistics of a model's Standardize layers, from data.
#pragma once

#include <vector>

#include "lamina/layers/standardize.hpp"
#include "lamina/model/model.hpp"
#include "lamina/train/dataset.hpp"

namespace lamina {
namespace detail {

/// Each channel's mean and variance. Sums are taken about its first value, so that a large offset cancels nothing and a
/// constant channel has a variance of exactly zero.
template <Scalar T>
class ChannelMoments {
 public:
  void add(const TensorView<const T>& batch) {
    const std::size_t channels = to_size(batch.shape().back());
    if (rows_ == 0) {
      origin_.assign(batch.begin(), batch.begin() + channels);
      sums_ = squares_ = std::vector<double>(channels);
    }
    for (const T* row = batch.begin(); row != batch.end(); row += channels, ++rows_) {
      for (std::size_t c = 0; c < channels; ++c) {
        const double deviation = double{row[c]} - origin_[c];
        sums_[c] += deviation;
        squares_[c] += deviation * deviation;
      }
    }
  }

  void give_to(Standardize<T>& layer) const {
    std::vector<double> mean = origin_;
    std::vector<double> variance = origin_;
    for (std::size_t c = 0; c < mean.size(); ++c) {
      const double offset = sums_[c] / rows_;
      mean[c] += offset;
      variance[c] = std::max(squares_[c] / rows_ - offset * offset, 0.0);
    }
    layer.set(mean, variance);
  }

 private:
  double rows_ = 0;
  std::vector<double> origin_;
  std::vector<double> sums_;
  std::vector<double> squares_;
};

}  // namespace detail

/// Sets each Standardize layer, in order, to the mean and variance of what reaches it when the model predicts the data.
/// Give it the training data alone.
template <Scalar T>
void fit_standardize(Model<T>& model, const Dataset<T>& data) {
  require(!data.empty(), "fit_standardize: the data set is empty");
  bool found = false;
  for (Layer<T>* layer : model.all_layers()) {
    auto* standardize = dynamic_cast<Standardize<T>*>(layer);
    if (standardize == nullptr) continue;
    found = true;
    detail::ChannelMoments<T> moments;
    const Visitor<T> visitor = [&](const Layer<T>& each, TensorView<const T> input, TensorView<const T> /*output*/) {
      if (&each == layer) moments.add(input);
    };
    data.for_each_batch(64, [&](const Batch<T>& batch) {
      model.network().output_shape(batch.inputs.shape());  // checks the samples
      layer == &*model.layers().front() ? moments.add(batch.inputs) : void(model.trace(batch.inputs, visitor));
    });
    moments.give_to(*standardize);
  }
  require(found, "fit_standardize: the model has no Standardize layer");
}

}  // namespace lamina
