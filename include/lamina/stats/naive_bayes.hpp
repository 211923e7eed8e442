// Gaussian naive Bayes, with scikit-learn's definitions.
#pragma once

#include <cmath>
#include <numbers>
#include <string_view>
#include <type_traits>
#include <utility>

#include "lamina/stats/moments.hpp"

namespace lamina {

struct NaiveBayesOptions {
  /// This share of the largest variance of any feature is added to every variance, so that none is 0.
  double smoothing = 1e-9;
};

/// Within a class, the features are independent and normal. A class's prior is its share of the samples.
template <Scalar T = float>
class NaiveBayes : public Classifier<NaiveBayes<T>, T> {
  using Argument = TensorArgument<std::type_identity_t<T>>;

 public:
  NaiveBayes() = default;

  NaiveBayes(const Argument& data, const TensorArgument<int>& labels, const NaiveBayesOptions& options = {}) {
    require(options.smoothing > 0 && is_finite(options.smoothing), "NaiveBayes: expected a smoothing above 0, found ",
            options.smoothing);
    const TensorView<const T> samples = detail::as_samples<T>("NaiveBayes", data);
    const detail::Classes classes("NaiveBayes", labels, samples.shape()[0]);
    detail::ClassMoments moments("NaiveBayes", samples, classes);
    const Tensor<double> overall(moments.within.array() + moments.between.array());
    const double largest = overall.array().maxCoeff();
    moments.variances.array() += options.smoothing * (largest > 0 ? largest : 1);

    this->classes_ = classes.labels();
    means_ = moments.means.matrix().transpose().template cast<T>();
    variances_ = moments.variances.cast<T>();
    scales_.resize(means_.shape());
    peaks_.resize({classes.count()});
    for (Index c = 0; c < classes.count(); ++c) {
      double peak = std::log(classes.share(c));
      double product = 1;  // one logarithm serves many factors
      for (Index j = 0; j < overall.size(); ++j) {
        const double variance = moments.variances[c * overall.size() + j];
        product *= 2 * std::numbers::pi * variance;
        if (product < 1e-20 || product > 1e20) peak -= std::log(std::exchange(product, 1)) / 2;
        // A constant feature would add one huge term to every class, and round away all that tells them apart.
        scales_[j * classes.count() + c] = static_cast<T>(overall[j] > 0 ? 1 / std::sqrt(2 * variance) : 0);
      }
      peaks_[c] = static_cast<T>(peak - std::log(product) / 2);
    }
    require(detail::all_finite(scales_), "NaiveBayes: the data vary too little to divide by their variance");
  }

  Index features() const { return means_.shape()[0]; }
  /// classes x features. The variances include the smoothing.
  Tensor<T> means() const { return means_.matrix().transpose(); }
  const Tensor<T>& variances() const { return variances_; }

  /// samples x classes: ln p(sample, class). A feature that never varied in training counts as having that value.
  Tensor<T> scores(const Argument& data) const {
    const TensorView<const T> samples = detail::as_samples<T>("NaiveBayes", data, features());
    auto result = Tensor<T>::uninitialized({samples.shape()[0], peaks_.size()});
    kernels::log_densities<T>(kernels::Workspace(), samples.shape()[0], samples.data(),
                              {features(), peaks_.size(), means_.data(), scales_.data(), peaks_.data()}, result.data());
    detail::require_finite_data("NaiveBayes", detail::all_finite(result));
    return result;
  }
  /// samples x classes: p(class | sample).
  Tensor<T> probabilities(const Argument& data) const { return detail::probabilities_of(scores(data)); }

  static constexpr std::string_view type = "naive_bayes";
  static void list(auto& self, auto& field) {
    field("classes", self.classes_);
    field("means", self.means_);
    field("variances", self.variances_);
    field("scales", self.scales_);
    field("peaks", self.peaks_);
  }
  void check() const {
    detail::require_classes("NaiveBayes", this->classes_, 1);
    const Index count = this->classes_.size();
    detail::require_field("means", means_, {features(), count});
    detail::require_field("variances", variances_, {count, features()});
    detail::require_field("scales", scales_, means_.shape());
    detail::require_field("peaks", peaks_, {count});
  }

 private:
  Tensor<T> means_;  // features x classes
  Tensor<T> variances_;
  Tensor<T> scales_;  // features x classes: 1 / √(2 variance)
  Tensor<T> peaks_;   // each class's score at its mean
};

template <Scalar T>
NaiveBayes(const Tensor<T>&, const TensorArgument<int>&, const NaiveBayesOptions& = {}) -> NaiveBayes<T>;

}  // namespace lamina
