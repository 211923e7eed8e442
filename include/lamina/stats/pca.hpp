// Principal component analysis, with scikit-learn's definitions and signs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>
#include <utility>

#include "lamina/stats/matrices.hpp"
#include "lamina/stats/samples.hpp"
#include "lamina/stats/symmetric_eigen.hpp"

namespace lamina {

enum class PCASolver {
  automatic,   ///< exact, unless both sides of the data exceed 500 and randomized is cheaper
  exact,       ///< decomposes the covariance, or the samples' Gram matrix if that is smaller
  randomized,  ///< subspace iteration from a random start: approximate where variances lie close together
};

struct PCAOptions {
  /// How many to keep. 0 keeps all, which is the smaller of the counts of samples and features.
  Index components = 0;
  /// Below 1: of those, keeps only the fewest that explain more than this share of the variance.
  double variance = 1;
  /// Scales each output to variance 1.
  bool whiten = false;
  PCASolver solver = PCASolver::automatic;
  std::uint64_t seed = 0;
};

/// y = (x - mean) componentsᵀ, where the components are the orthonormal directions of greatest variance.
template <Scalar T = float>
class PCA {
 public:
  PCA() = default;

  /// Fits to two or more samples. All axes after the first count as features.
  explicit PCA(const TensorArgument<std::type_identity_t<T>>& data, const PCAOptions& options = {})
      : whiten_(options.whiten) {
    const TensorView<const T> samples = detail::as_samples<T>("PCA", data);
    const Index most = std::min(samples.shape()[0], samples.shape()[1]);
    require(samples.shape()[0] >= 2, "PCA: expected at least 2 samples, found ", samples.shape()[0]);
    require(options.components >= 0 && options.components <= most, "PCA: data of shape ", samples.shape(),
            " have 1 to ", most, " components, found components = ", options.components);
    require(options.variance > 0 && options.variance <= 1, "PCA: expected a variance above 0 and up to 1, found ",
            options.variance);
    const Index count = options.components == 0 ? most : options.components;
    Fit fit{samples, count, options.variance, Random(options.seed)};
    mean_ = detail::mean_of("PCA", fit.workspace, samples);
    if (options.solver == PCASolver::randomized ||
        (options.solver == PCASolver::automatic && sketch_is_cheaper(samples.shape(), count))) {
      fit_sketch(fit);
    } else if (samples.shape()[0] < samples.shape()[1]) {
      fit_gram(fit);
    } else {
      fit_covariance(fit);
    }
    detail::make_largest_positive(components_);
  }

  /// The number of features, and of components.
  Index inputs() const { return mean_.size(); }
  Index outputs() const { return variances_.size(); }
  const Tensor<T>& mean() const { return mean_; }
  /// outputs x inputs. The entry of largest magnitude in each row is positive.
  const Tensor<T>& components() const { return components_; }
  /// The data's variance along each component, largest first, with the divisor samples - 1.
  const Tensor<T>& variances() const { return variances_; }
  /// The share of the data's variance that the components explain together.
  double explained() const {
    return total_variance_ > 0 ? variances_.array().template cast<double>().sum() / total_variance_ : 1;
  }

  /// samples x inputs to samples x outputs.
  Tensor<T> transform(const TensorArgument<T>& data) const {
    const TensorView<const T> samples = detail::as_samples<T>("PCA", data, inputs());
    const Tensor<T> scales(deviations().array().inverse());
    return detail::project<T>(samples, mean_, components_, {.scale = whiten_ ? scales.data() : nullptr});
  }

  /// samples x outputs to samples x inputs: the points of the components' span that have these outputs.
  Tensor<T> inverse_transform(const TensorArgument<T>& data) const {
    Tensor<T> scores(detail::as_samples<T>("PCA", data, outputs()));
    auto result = Tensor<T>::uninitialized({scores.shape()[0], inputs()});
    if (result.empty()) return result;
    if (whiten_) scores.matrix().array().rowwise() *= deviations().array().transpose();
    kernels::Workspace workspace;
    kernels::dense_output<T>(workspace, {scores.shape()[0], outputs(), inputs()}, scores.data(), components_.data(),
                             result.data(), {.bias = mean_.data()});
    return result;
  }

  static constexpr std::string_view type = "pca";
  static void list(auto& self, auto& field) {
    field("mean", self.mean_);
    field("components", self.components_);
    field("variances", self.variances_);
    field("total_variance", self.total_variance_);
    field("whiten", self.whiten_);
  }
  void check() const {
    require(inputs() > 0 && outputs() > 0, "the PCA has not been fitted");
    detail::require_field("mean", mean_, {inputs()});
    detail::require_field("components", components_, {outputs(), inputs()});
    detail::require_field("variances", variances_, {outputs()});
  }

 private:
  static constexpr Index oversampling = 10;
  static constexpr Index power_iterations = 7;

  struct Fit {
    TensorView<const T> samples;
    Index components;
    double variance;
    Random random;
    kernels::Workspace workspace{};

    double divisor() const { return static_cast<double>(samples.shape()[0] - 1); }
  };

  static bool sketch_is_cheaper(const Shape& shape, Index components) {
    const auto shorter = static_cast<double>(std::min(shape[0], shape[1]));
    const auto longer = static_cast<double>(std::max(shape[0], shape[1]));
    const double exact = (longer + 8 * shorter) * shorter * shorter;  // the decomposition is bound by memory
    const double sketch =
        4 * (power_iterations + 1) * longer * shorter * static_cast<double>(components + oversampling);
    return shorter > 500 && sketch < exact;
  }

  /// A Aᵀ, on and below the diagonal.
  static Tensor<T> gram_of(Fit& fit, const Tensor<T>& a) {
    const Index size = a.shape()[0];
    const Index depth = a.shape()[1];
    Tensor<T> gram({size, detail::padded(size)});
    for (Index first = 0; first < depth; first += detail::sample_block) {
      kernels::add_gram<T>(fit.workspace, size, std::min(detail::sample_block, depth - first),
                           {a.data() + first, depth}, {gram.data(), detail::padded(size)});
    }
    return gram;
  }

  static double trace_of(const Tensor<T>& matrix) { return matrix.matrix().diagonal().template cast<double>().sum(); }

  /// Sets the variances from a matrix of sums of products, and returns the eigenvectors to keep.
  Tensor<T> decompose(Fit& fit, Tensor<T> products, double total_squares) {
    detail::require_finite_data("PCA", is_finite(total_squares));
    total_variance_ = total_squares / fit.divisor();
    const detail::SymmetricEigen<T> eigen(fit.workspace, std::move(products));
    Index count = 0;
    for (double sum = 0; count < fit.components && (fit.variance == 1 || sum <= fit.variance * total_squares);) {
      sum += eigen.value(count++);
    }
    variances_.resize({count});
    for (Index i = 0; i < count; ++i) variances_[i] = static_cast<T>(std::max(eigen.value(i), 0.0) / fit.divisor());
    return eigen.vectors(fit.workspace, count);
  }

  void fit_covariance(Fit& fit) {
    const auto fill = [&](kernels::Range own, Tensor<T>& centred) {
      detail::centre(fit.workspace, fit.samples.slice(own.first, own.size()), mean_, centred);
    };
    Tensor<T> scatter = detail::scatter_of<T>(fit.workspace, fit.samples.shape()[0], inputs(), fill);
    const double total = trace_of(scatter);
    components_ = decompose(fit, std::move(scatter), total);
  }

  /// An eigenvector u of X Xᵀ gives the component uᵀ X.
  void fit_gram(Fit& fit) {
    Tensor<T> centred;
    detail::centre(fit.workspace, fit.samples, mean_, centred);
    Tensor<T> gram = gram_of(fit, centred);
    const double total = trace_of(gram);
    components_ = detail::times<T>(fit.workspace, decompose(fit, std::move(gram), total), centred);
    detail::orthonormalise(fit.workspace, components_, fit.random);
  }

  /// Multiplies a random basis by XᵀX again and again, then solves the small problem within its span.
  void fit_sketch(Fit& fit) {
    kernels::Workspace& workspace = fit.workspace;
    Tensor<T> centred;
    detail::centre(workspace, fit.samples, mean_, centred);
    const double total = centred.matrix().rowwise().squaredNorm().template cast<double>().sum();
    detail::require_finite_data("PCA", is_finite(total));
    auto basis = Tensor<T>::uninitialized({std::min(fit.components + oversampling, inputs()), inputs()});
    for (T& value : basis) value = static_cast<T>(fit.random.uniform(-1, 1));
    for (Index i = 0; i < power_iterations; ++i) {
      basis = detail::times<T>(workspace, detail::times_transposed<T>(workspace, basis, centred), centred);
      detail::orthonormalise(workspace, basis, fit.random);
    }
    const Tensor<T> scores = detail::times_transposed<T>(workspace, basis, centred);
    components_ = detail::times<T>(workspace, decompose(fit, gram_of(fit, scores), total), basis);
  }

  /// Variances that are mere rounding errors are raised, or whitening would blow those errors up.
  Tensor<T> deviations() const {
    const T least = variances_[0] > 0 ? variances_[0] * std::numeric_limits<T>::epsilon() : 1;
    return variances_.array().max(least).sqrt();
  }

  Tensor<T> mean_;
  Tensor<T> components_;
  Tensor<T> variances_;
  double total_variance_ = 0;
  bool whiten_ = false;
};

template <Scalar T>
PCA(const Tensor<T>&, const PCAOptions& = {}) -> PCA<T>;

}  // namespace lamina
