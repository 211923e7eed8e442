// The k-nearest-neighbour classifier, by exact Euclidean distance.
#pragma once

#include <cmath>
#include <string_view>
#include <type_traits>
#include <utility>

#include "lamina/stats/kd_tree.hpp"
#include "lamina/stats/neighbours.hpp"

namespace lamina {

struct KNNOptions {
  Index neighbours = 5;
  /// Weighs each vote by 1 / distance. Neighbours at distance 0 then share the whole vote.
  bool weighted = false;
};

/// Both are samples x neighbours, nearest first; of equals, the earlier training sample.
template <Scalar T>
struct Neighbours {
  Tensor<int> indices;  ///< into the training samples
  Tensor<T> distances;
};

/// A sample's nearest training samples vote. Up to 15 features are searched by a k-d tree, and more by matrix products.
template <Scalar T = float>
class KNN : public Classifier<KNN<T>, T> {
  using Argument = TensorArgument<std::type_identity_t<T>>;

 public:
  KNN() = default;

  /// Keeps a copy of the samples, of which there are at least as many as neighbours.
  KNN(const Argument& data, const TensorArgument<int>& labels, const KNNOptions& options = {}) {
    fit(data, Tensor<T>(), labels, options);
  }
  /// Takes the samples over, which spares the copy.
  template <std::same_as<Tensor<T>> Owned>
  KNN(Owned&& data, const TensorArgument<int>& labels, const KNNOptions& options = {}) {
    const TensorView<const T> view = data.view();
    fit(view, std::forward<Owned>(data), labels, options);
  }

  Index features() const { return tree_.size() > 0 ? tree_.features() : scan_.features(); }

  Neighbours<T> neighbours(const Argument& data) const {
    const TensorView<const T> samples = detail::as_samples<T>("KNN", data, features());
    Neighbours<T> found{Tensor<int>::uninitialized({samples.shape()[0], neighbours_}),
                        Tensor<T>::uninitialized({samples.shape()[0], neighbours_})};
    const auto keep = [&](Index sample, detail::Nearest<T>& nearest) {
      Index at = sample * neighbours_;
      for (const auto& [squared, index] : nearest.sorted()) {
        found.indices[at] = index;
        found.distances[at++] = std::sqrt(squared);
      }
      detail::require_finite_data("KNN", at == (sample + 1) * neighbours_ && is_finite(found.distances[at - 1]));
    };
    tree_.size() > 0 ? tree_.search(samples, neighbours_, keep) : scan_.search(samples, neighbours_, keep);
    return found;
  }

  /// samples x classes: each class's share of the vote.
  Tensor<T> scores(const Argument& data) const {
    const Neighbours<T> found = neighbours(data);
    const Index count = this->classes_.size();
    Tensor<T> shares({found.indices.shape()[0], count});
    for (Index i = 0; i < shares.shape()[0]; ++i) {
      const T* distances = found.distances.data() + i * neighbours_;
      T* row = shares.data() + i * count;
      T total = 0;
      for (Index j = 0; j < neighbours_; ++j) {
        const T weight = weighted_ && distances[j] > 0 ? distances[0] / distances[j] : 1;
        row[targets_[found.indices[i * neighbours_ + j]]] += weight;
        total += weight;
      }
      for (Index c = 0; c < count; ++c) row[c] /= total;
    }
    return shares;
  }
  /// The same as the scores.
  Tensor<T> probabilities(const Argument& data) const { return scores(data); }

  static constexpr std::string_view type = "knn";
  static void list(auto& self, auto& field) {
    field("classes", self.classes_);
    field("targets", self.targets_);
    field("neighbours", self.neighbours_);
    field("weighted", self.weighted_);
    field("tree", self.tree_);
    field("scan", self.scan_);
  }
  void check() const {
    detail::require_classes("KNN", this->classes_, 1);
    require(tree_.size() == 0 || scan_.size() == 0, "expected samples in the tree or in the scan, found both");
    detail::require_positions("targets", targets_, {tree_.size() + scan_.size()}, this->classes_.size());
    require(neighbours_ >= 1 && neighbours_ <= targets_.size(), "cannot find ", neighbours_, " neighbours among ",
            targets_.size(), " samples");
  }

 private:
  /// `owned` is empty, or holds the data.
  void fit(TensorView<const T> data, Tensor<T> owned, TensorView<const int> labels, const KNNOptions& options) {
    const TensorView<const T> samples = detail::as_samples<T>("KNN", data);
    const detail::Classes classes("KNN", labels, samples.shape()[0]);
    require(options.neighbours >= 1 && options.neighbours <= samples.shape()[0], "KNN: cannot find ",
            options.neighbours, " neighbours among ", samples.shape()[0], " samples");
    this->classes_ = classes.labels();
    targets_ = classes.targets();
    neighbours_ = options.neighbours;
    weighted_ = options.weighted;
    if (samples.shape()[1] <= detail::KDTree<T>::most_features) {
      tree_ = detail::KDTree<T>("KNN", samples);
    } else {
      scan_ = detail::Scan<T>("KNN", owned.empty() ? Tensor<T>(samples) : std::move(owned));
    }
  }

  Tensor<int> targets_;  // each training sample's class
  Index neighbours_ = 0;
  bool weighted_ = false;
  detail::KDTree<T> tree_;  // one of these two holds the samples
  detail::Scan<T> scan_;
};

template <Scalar T>
KNN(const Tensor<T>&, const TensorArgument<int>&, const KNNOptions& = {}) -> KNN<T>;

}  // namespace lamina
