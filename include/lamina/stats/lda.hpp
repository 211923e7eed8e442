// Linear discriminant analysis: Fisher's projection, and the classifier of normal classes that share one covariance.
#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>
#include <type_traits>
#include <utility>

#include "lamina/stats/matrices.hpp"
#include "lamina/stats/moments.hpp"
#include "lamina/stats/symmetric_eigen.hpp"

namespace lamina {

struct LDAOptions {
  /// How many axes `transform` keeps. 0 keeps all: one fewer than the classes, or the features if those are fewer.
  Index components = 0;
  /// From 0 to 1: the covariance S becomes (1 - shrinkage) S + shrinkage mean(diag S) I. It helps where samples are few
  /// beside the features.
  double shrinkage = 0;
};

/// The axes solve S_b v = λ S v, where S is the covariance within classes and S_b that of their means. S may be
/// singular: its eigenvalues are raised to a small floor, so a direction in which classes differ but do not vary
/// counts most, and one in which nothing varies counts for nothing.
template <Scalar T = float>
class LDA : public Classifier<LDA<T>, T> {
  using Argument = TensorArgument<std::type_identity_t<T>>;

 public:
  LDA() = default;

  /// Fits to two or more classes. A class's prior is its share of the samples.
  LDA(const Argument& data, const TensorArgument<int>& labels, const LDAOptions& options = {}) {
    const TensorView<const T> samples = detail::as_samples<T>("LDA", data);
    const detail::Classes classes("LDA", labels, samples.shape()[0]);
    require(classes.count() >= 2, "LDA: expected at least 2 classes, found only the label ", labels[0]);
    const Index most = std::min(classes.count() - 1, samples.shape()[1]);
    require(options.components >= 0 && options.components <= most, "LDA: ", classes.count(), " classes and ",
            samples.shape()[1], " features have 1 to ", most, " components, found components = ", options.components);
    require(options.shrinkage >= 0 && options.shrinkage <= 1, "LDA: expected a shrinkage from 0 to 1, found ",
            options.shrinkage);
    const detail::ClassMoments moments("LDA", samples, classes);
    this->classes_ = classes.labels();
    mean_ = moments.mean.cast<T>();
    const Tensor<double> whitened = fit_weights(samples, classes, moments, options.shrinkage);
    bias_.resize({classes.count()});
    for (Index c = 0; c < classes.count(); ++c) {
      bias_[c] = static_cast<T>(std::log(classes.share(c)) - whitened.matrix().row(c).squaredNorm() / 2);
    }
    fit_components(classes, whitened, options.components == 0 ? most : options.components);
    detail::require_finite_data("LDA", detail::all_finite(weights_) && detail::all_finite(bias_));
  }

  Index features() const { return mean_.size(); }
  /// The number of components.
  Index outputs() const { return separations_.size(); }
  const Tensor<T>& mean() const { return mean_; }
  /// outputs x features, scaled to variance 1 within classes. The entry of largest magnitude in each row is positive.
  /// Where the classes' means span fewer directions, the last rows are 0.
  const Tensor<T>& components() const { return components_; }
  /// Each component's λ, largest first: the variance between classes over that within them.
  const Tensor<T>& separations() const { return separations_; }

  /// samples x features to samples x outputs: (x - mean) componentsᵀ.
  Tensor<T> transform(const Argument& data) const { return project(data, components_, nullptr); }
  /// samples x classes: ln p(class | sample), plus a constant for each sample.
  Tensor<T> scores(const Argument& data) const { return project(data, weights_, bias_.data()); }
  /// samples x classes: p(class | sample).
  Tensor<T> probabilities(const Argument& data) const { return detail::probabilities_of(scores(data)); }

  static constexpr std::string_view type = "lda";
  static void list(auto& self, auto& field) {
    field("classes", self.classes_);
    field("mean", self.mean_);
    field("components", self.components_);
    field("separations", self.separations_);
    field("weights", self.weights_);
    field("bias", self.bias_);
  }
  void check() const {
    detail::require_classes("LDA", this->classes_, 2);
    detail::require_field("mean", mean_, {features()});
    detail::require_field("separations", separations_, {std::max<Index>(outputs(), 1)});
    detail::require_field("components", components_, {outputs(), features()});
    detail::require_field("weights", weights_, {this->classes_.size(), features()});
    detail::require_field("bias", bias_, {this->classes_.size()});
  }

 private:
  /// Eigenvalues below this share of the largest are rounding errors.
  static constexpr double least_share = std::is_same_v<T, float> ? 1e-6 : 1e-10;

  Tensor<T> project(const Argument& data, const Tensor<T>& axes, const T* bias) const {
    Tensor<T> result = detail::project<T>(detail::as_samples<T>("LDA", data, features()), mean_, axes, {.bias = bias});
    detail::require_finite_data("LDA", detail::all_finite(result));
    return result;
  }

  /// Factors that give each feature variance 1 within classes, so that the floor means the same in any units.
  /// Shrinkage is defined in the features' own units, so there all get one factor.
  static Tensor<T> scales_of(const detail::ClassMoments& moments, bool alike) {
    const double mean_variance = moments.within.array().mean();
    auto scales = Tensor<T>::uninitialized(moments.mean.shape());
    for (Index j = 0; j < scales.size(); ++j) {
      // A feature with no spread within classes meets the floor. It must outweigh the others, not round them away.
      const double own = moments.within[j] > 0 ? moments.within[j] : 100 * moments.between[j];
      const double variance = alike ? mean_variance : own;
      scales[j] = static_cast<T>(variance > 0 ? 1 / std::sqrt(variance) : 0);
    }
    return scales;
  }

  /// Sets weights = (means - mean) S⁻¹, and returns the means in coordinates where S is the identity.
  Tensor<double> fit_weights(TensorView<const T> samples, const detail::Classes& classes,
                             const detail::ClassMoments& moments, double shrinkage) {
    kernels::Workspace workspace;
    const Index count = samples.shape()[0];
    if (moments.within.array().maxCoeff() == 0) shrinkage = 0;
    const Tensor<T> scales = scales_of(moments, shrinkage > 0);
    const Tensor<T> means = moments.means.cast<T>();
    const auto scaled = [&](TensorView<const T> rows, const auto& origin_of, Tensor<T>& to) {
      to.resize(rows.shape());
      for (Index i = 0; i < rows.shape()[0]; ++i) {
        to.matrix().row(i) = (rows.matrix().row(i) - origin_of(i)).cwiseProduct(scales.matrix().transpose());
      }
    };
    const auto overall = [&](Index /*row*/) { return std::as_const(mean_).matrix().transpose(); };

    // With fewer samples than features, all happens within the samples' span.
    Tensor<T> basis;
    if (count < features()) {
      Random random;
      scaled(samples, overall, basis);
      detail::orthonormalise(workspace, basis, random);
    }
    const auto reduce = [&](Tensor<T>& rows) {
      if (!basis.empty()) rows = detail::times_transposed<T>(workspace, rows, basis);
    };
    const Index size = std::min(count, features());
    Tensor<T> scatter = detail::scatter_of<T>(workspace, count, size, [&](kernels::Range own, Tensor<T>& rows) {
      const auto own_mean = [&](Index i) { return means.matrix().row(classes.targets()[own.first + i]); };
      scaled(samples.slice(own.first, own.size()), own_mean, rows);
      reduce(rows);
    });
    detail::require_finite_data("LDA", is_finite(scatter.matrix().diagonal().sum()));

    const detail::SymmetricEigen<T> eigen(workspace, std::move(scatter));
    const Tensor<T> axes = eigen.vectors(workspace, size);
    const auto variance = [&](Index i) {
      return (1 - shrinkage) * eigen.value(i) / static_cast<double>(count) + shrinkage;
    };
    const double floor = least_share * std::max(variance(0), 1.0);
    auto whitening = Tensor<T>::uninitialized({size});
    for (Index i = 0; i < size; ++i) whitening[i] = static_cast<T>(1 / std::sqrt(std::max(variance(i), floor)));

    Tensor<T> rows;
    scaled(means, overall, rows);
    reduce(rows);
    rows = detail::times_transposed<T>(workspace, rows, axes);
    rows.matrix().array().rowwise() *= whitening.array().transpose();
    Tensor<double> whitened = rows.template cast<double>();
    rows.matrix().array().rowwise() *= whitening.array().transpose();
    weights_ = detail::times<T>(workspace, rows, axes);
    if (!basis.empty()) weights_ = detail::times<T>(workspace, weights_, basis);
    weights_.matrix().array().rowwise() *= scales.array().transpose();
    return whitened;
  }

  /// With M the whitened means, each times the root of its prior, an eigenvector u of M Mᵀ gives the axis uᵀ M / √λ.
  void fit_components(const detail::Classes& classes, Tensor<double> means, Index count) {
    kernels::Workspace workspace;
    Tensor<double> weights = weights_.template cast<double>();
    for (Index c = 0; c < classes.count(); ++c) {
      means.sample(c).array() *= std::sqrt(classes.share(c));
      weights.sample(c).array() *= std::sqrt(classes.share(c));
    }
    const detail::SymmetricEigen<double> eigen(workspace, detail::times_transposed<double>(workspace, means, means));
    Tensor<double> axes = detail::times<double>(workspace, eigen.vectors(workspace, count), weights);
    separations_.resize({count});
    for (Index i = 0; i < count; ++i) {
      const bool spanned = eigen.value(i) > std::max(least_share * least_share, 1e-14) * eigen.value(0);
      separations_[i] = static_cast<T>(spanned ? eigen.value(i) : 0);
      axes.sample(i).array() *= spanned ? 1 / std::sqrt(eigen.value(i)) : 0;
    }
    components_ = axes.cast<T>();
    detail::make_largest_positive(components_);
  }

  Tensor<T> mean_;
  Tensor<T> components_;
  Tensor<T> separations_;
  Tensor<T> weights_;  // scores = (x - mean) weightsᵀ + bias
  Tensor<T> bias_;
};

template <Scalar T>
LDA(const Tensor<T>&, const TensorArgument<int>&, const LDAOptions& = {}) -> LDA<T>;

}  // namespace lamina
