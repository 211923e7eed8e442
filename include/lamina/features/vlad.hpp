// VLAD: a set of local descriptors, in any order and of any count, as one vector of residuals from a codebook.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <vector>

#include "lamina/stats/kmeans.hpp"

namespace lamina {

struct VLADOptions {
  /// The size of the codebook.
  Index words = 100;
  /// Each descriptor is shared among at most this many nearest words. 1 is the original, hard assignment.
  Index neighbours = 5;
  /// The width of that sharing. 0 takes it from the data: typically the second word then gets 1/e of the first's share.
  double sigma = 0;
  /// Each value v becomes sign(v) |v|^power, which damps descriptors that occur many times.
  double power = 0.5;
  std::uint64_t seed = 0;
};

/// v_i = Σ_j w_ji (p_j - c_i) for each word c_i, where w_ji ∝ exp(-|p_j - c_i|² / 2σ²) sums to 1 over the words nearest
/// to descriptor p_j. The v_i are joined, raised to the power, and scaled to length 1.
class VLAD {
 public:
  VLAD() = default;

  /// Fits the codebook by k-means to descriptors x features, gathered from all training sets.
  explicit VLAD(const TensorArgument<float>& descriptors, const VLADOptions& options = {})
      : neighbours_(std::min(options.neighbours, options.words)), sigma_(options.sigma), power_(options.power) {
    require(options.words >= 1, "VLAD: expected at least 1 word, found ", options.words);
    check_options();
    codebook_ = KMeans<float>(descriptors, {.clusters = options.words, .seed = options.seed});
    if (sigma_ == 0 && neighbours_ > 1) sigma_ = typical_width(codebook_.squared_distances(descriptors));
  }

  const KMeans<float>& codebook() const { return codebook_; }
  double sigma() const { return sigma_; }
  /// words x features.
  Index outputs() const { return codebook_.centres().size(); }

  /// One set, descriptors x features, as `outputs()` values. A set without descriptors gives zeros.
  Tensor<float> encode(const TensorArgument<float>& descriptors) const {
    const TensorView<const float> set = detail::as_samples<float>("VLAD", descriptors, codebook_.features());
    const Tensor<float> distances = codebook_.squared_distances(set);
    Tensor<float> code({outputs()});
    auto residuals = code.reshaped(codebook_.centres().shape()).matrix();
    std::vector<Index> words(detail::to_size(codebook_.clusters()));
    Tensor<double> shares({neighbours_});
    for (Index j = 0; j < set.shape()[0]; ++j) {
      const TensorView<const float> to = distances.sample(j);
      std::iota(words.begin(), words.end(), 0);
      const auto nearest = words.begin();
      std::partial_sort(nearest, nearest + neighbours_, words.end(), [&](Index a, Index b) { return to[a] < to[b]; });
      for (Index n = 0; n < neighbours_; ++n) {
        const double excess = to[nearest[n]] - to[*nearest];  // or a distant descriptor's shares would all vanish
        shares[n] = excess == 0 ? 1 : std::exp(-excess / (2 * sigma_ * sigma_));
      }
      shares.array() /= shares.array().sum();
      for (Index n = 0; n < neighbours_; ++n) {
        residuals.row(nearest[n]) +=
            static_cast<float>(shares[n]) * (set.matrix().row(j) - codebook_.centres().matrix().row(nearest[n]));
      }
    }
    const auto power = static_cast<float>(power_);
    for (float& v : code) v = std::copysign(power == 0.5F ? std::sqrt(std::abs(v)) : std::pow(std::abs(v), power), v);
    code.array().matrix().normalize();
    return code;
  }

  static constexpr std::string_view type = "vlad";
  static void list(auto& self, auto& field) {
    field("codebook", self.codebook_);
    field("neighbours", self.neighbours_);
    field("sigma", self.sigma_);
    field("power", self.power_);
  }
  void check() const {
    require(outputs() > 0, "the VLAD has not been fitted");
    check_options();
    require(neighbours_ <= codebook_.clusters(), "VLAD: ", neighbours_, " neighbours among ", codebook_.clusters(),
            " words");
  }

 private:
  void check_options() const {
    require(neighbours_ >= 1, "VLAD: expected at least 1 neighbour, found ", neighbours_);
    require(is_finite(sigma_) && sigma_ >= 0, "VLAD: expected a sigma of at least 0, found ", sigma_);
    require(power_ > 0 && power_ <= 1, "VLAD: expected a power above 0 and up to 1, found ", power_);
  }

  /// 2σ² is the mean gap between a descriptor's two least squared distances.
  static double typical_width(Tensor<float> distances) {
    const Index count = distances.shape()[0];
    double gaps = 0;
    for (Index j = 0; j < count; ++j) {
      const TensorView<float> to = distances.sample(j);
      std::partial_sort(to.begin(), to.begin() + 2, to.end());
      gaps += to[1] - to[0];
    }
    return std::sqrt(gaps / static_cast<double>(2 * count));
  }

  KMeans<float> codebook_;
  Index neighbours_ = 0;
  double sigma_ = 0;
  double power_ = 0;
};

}  // namespace lamina
