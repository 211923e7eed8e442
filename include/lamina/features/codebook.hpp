// A k-means codebook that shares each descriptor among its nearest words: the first step of VLAD and of bags of words.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string_view>

#include "lamina/stats/kmeans.hpp"

namespace lamina {

/// Both are descriptors x neighbours, the nearest word first. A descriptor's shares sum to 1.
struct WordShares {
  Tensor<int> words;
  Tensor<float> shares;
};

namespace detail {

/// Word c's share of descriptor p is in proportion to exp(-|p - c|² / 2σ²). Messages name the caller.
class SoftCodebook {
 public:
  SoftCodebook() = default;

  /// `options` has words, neighbours, sigma and seed.
  SoftCodebook(std::string_view caller, TensorView<const float> descriptors, const auto& options)
      : neighbours_(std::min(options.neighbours, options.words)), sigma_(options.sigma) {
    require(options.words >= 1, caller, ": expected at least 1 word, found ", options.words);
    check_options(caller);
    kmeans_ = KMeans<float>(descriptors, {.clusters = options.words, .seed = options.seed});
    if (sigma_ == 0 && neighbours_ > 1) {
      // 2σ² is the mean gap between a descriptor's two least squared distances.
      const auto scores = nearest(caller, descriptors, 2).shares;
      sigma_ = std::sqrt((scores.matrix().col(1) - scores.matrix().col(0)).template cast<double>().mean() / 2);
    }
  }

  const KMeans<float>& kmeans() const { return kmeans_; }
  double sigma() const { return sigma_; }

  WordShares assign(std::string_view caller, TensorView<const float> descriptors) const {
    WordShares found = nearest(caller, descriptors, neighbours_);
    for (auto shares : found.shares.matrix().rowwise()) {
      const float least = shares[0];  // measured from it, or a distant descriptor's shares would all vanish
      for (float& share : shares) {
        share = share == least ? 1 : std::exp(static_cast<float>((least - share) / (2 * sigma_ * sigma_)));
      }
      shares /= shares.sum();
    }
    return found;
  }

  /// The fields lie directly in the file of the object that holds the codebook.
  static void list(auto& self, auto& field) {
    field("codebook", self.kmeans_);
    field("neighbours", self.neighbours_);
    field("sigma", self.sigma_);
  }
  void check(std::string_view caller) const {
    require(!kmeans_.centres().empty(), "the ", caller, " has not been fitted");
    check_options(caller);
    require(neighbours_ <= kmeans_.clusters(), caller, ": ", neighbours_, " neighbours among ", kmeans_.clusters(),
            " words");
  }

 private:
  void check_options(std::string_view caller) const {
    require(neighbours_ >= 1, caller, ": expected at least 1 neighbour, found ", neighbours_);
    require(is_finite(sigma_) && sigma_ >= 0, caller, ": expected a sigma of at least 0, found ", sigma_);
  }

  /// In place of shares it gives squared distances, less a constant per descriptor.
  WordShares nearest(std::string_view caller, TensorView<const float> descriptors, Index count) const {
    const TensorView<const float> set = as_samples<float>(caller, descriptors, kmeans_.features());
    require_finite_data(caller, is_finite(set.array().square().sum()));
    const Shape shape{set.shape()[0], count};
    WordShares found{Tensor<int>(shape), Tensor<float>(shape, std::numeric_limits<float>::max())};
    kernels::Workspace workspace;
    kmeans_.packed().score(workspace, set, [&](kernels::Range own, kernels::Rows<const float> scores) {
      for (Index i = own.first; i < own.last; ++i) {
        keep_least({scores[i - own.first], to_size(kmeans_.clusters())}, count, found.shares.data() + i * count,
                   found.words.data() + i * count);
      }
    });
    return found;
  }

  static void keep_least(std::span<const float> scores, Index count, float* least, int* words) {
    float bound = least[count - 1];
    for (const float& score : scores) {
      if (score >= bound) continue;
      Index place = count - 1;
      for (; place > 0 && score < least[place - 1]; --place) {
        least[place] = least[place - 1];
        words[place] = words[place - 1];
      }
      least[place] = score;
      words[place] = static_cast<int>(&score - scores.data());
      bound = least[count - 1];
    }
  }

  KMeans<float> kmeans_;
  Index neighbours_ = 0;
  double sigma_ = 0;
};

}  // namespace detail
}  // namespace lamina
