// A binary decision tree on numeric features: CART's, or with C4.5's gain ratio.
#pragma once

#include <algorithm>
#include <numeric>
#include <string_view>
#include <type_traits>
#include <utility>

#include "lamina/stats/tree_growth.hpp"

namespace lamina {

/// Each inner node sends a sample left if one feature is at most a threshold, which lies midway between two training
/// values. Of equally good splits the first feature's is taken, so there is no seed.
/// The options are in tree_growth.hpp.
template <Scalar T = float>
class DecisionTree : public Classifier<DecisionTree<T>, T> {
  using Argument = TensorArgument<std::type_identity_t<T>>;

 public:
  DecisionTree() = default;

  DecisionTree(const Argument& data, const TensorArgument<int>& labels, const DecisionTreeOptions& options = {}) {
    const TensorView<const T> samples = detail::as_samples<T>("DecisionTree", data);
    const detail::Classes classes("DecisionTree", labels, samples.shape()[0]);
    require(options.max_depth >= 0 && options.min_split >= 2 && options.min_leaf >= 1 && options.min_gain >= 0,
            "DecisionTree: expected max_depth, min_split, min_leaf and min_gain of at least 0, 2, 1 and 0, found ",
            options.max_depth, ", ", options.min_split, ", ", options.min_leaf, " and ", options.min_gain);
    detail::require_finite_samples("DecisionTree", samples);
    this->classes_ = classes.labels();
    tree_ = detail::TreeGrower<T>(samples, classes, options).grow();
  }

  Index features() const { return tree_.importances.size(); }
  Index leaves() const { return tree_.shares.shape()[0]; }
  /// The most tests on the way to a leaf.
  Index depth() const { return tree_.depth; }
  /// Each feature's share of the fall in impurity over all splits. All 0 if there is no split.
  const Tensor<T>& importances() const { return tree_.importances; }

  /// samples x classes: each class's share of the training samples in the leaf that a sample reaches.
  Tensor<T> scores(const Argument& data) const {
    const TensorView<const T> samples = detail::as_samples<T>("DecisionTree", data, features());
    const Index count = samples.shape()[0];
    auto result = Tensor<T>::uninitialized({count, this->classes_.size()});
    kernels::run_ranges(kernels::Workspace(), count, group, count * 32 + samples.size() / 8, [&](kernels::Range own) {
      for (Index first = own.first; first < own.last; first += group) {
        const TensorView<const T> rows = samples.slice(first, std::min(group, own.last - first));
        detail::require_finite_samples("DecisionTree", rows);
        descend(rows, result.data() + first * this->classes_.size());
      }
    });
    return result;
  }
  /// The same as the scores.
  Tensor<T> probabilities(const Argument& data) const { return scores(data); }

  static constexpr std::string_view type = "decision_tree";
  static void list(auto& self, auto& field) {
    field("classes", self.classes_);
    field("tested", self.tree_.tested);
    field("thresholds", self.tree_.thresholds);
    field("next", self.tree_.next);
    field("shares", self.tree_.shares);
    field("importances", self.tree_.importances);
    field("depth", self.tree_.depth);
  }
  void check() const {
    detail::require_classes("DecisionTree", this->classes_, 1);
    const Index nodes = std::ssize(tree_.tested);
    require(nodes > 0 && std::ssize(tree_.thresholds) == nodes && std::ssize(tree_.next) == nodes,
            "expected tested, thresholds and next of one length above 0, found ", nodes, ", ", tree_.thresholds.size(),
            " and ", tree_.next.size());
    require(detail::all_finite(tree_.thresholds), "thresholds holds an infinity or a NaN");
    detail::require_field("shares", tree_.shares, {leaves(), this->classes_.size()});
    detail::require_field("importances", tree_.importances, {features()});
    for (Index node = 0; node < nodes; ++node) {
      const int tested = tree_.tested[detail::to_size(node)];
      const int next = tree_.next[detail::to_size(node)];
      require(tested >= -1 && tested < features(), "node ", node, " tests feature ", tested, " of ", features());
      require(tested < 0 ? next >= 0 && next < leaves() : next > node && next < nodes - 1, "node ", node,
              " cannot lead to ", next);
    }
  }

 private:
  static constexpr Index group = 64;
  /// Dropping the samples that have reached a leaf makes loads wait for stores, so it is done only now and then.
  static constexpr int levels_per_round = 4;

  /// A group of samples goes down level by level with no branch, so that their loads overlap.
  void descend(TensorView<const T> rows, T* scores) const {
    const int* tested = tree_.tested.data();
    const int* next = tree_.next.data();
    const T* thresholds = tree_.thresholds.data();
    const Index count = rows.shape()[0];
    const Index width = features();
    int reached[group];
    int nodes[group] = {};  // of the samples that are still moving
    Index moving[group];
    std::iota(moving, moving + count, 0);
    for (Index left = count; left > 0;) {
      for (int level = 0; level < levels_per_round; ++level) {
        for (Index at = 0; at < left; ++at) {
          const int node = nodes[at];
          const int inner = -static_cast<int>(tested[node] >= 0);  // all bits set, or none at a leaf
          const int child = next[node] + (rows[moving[at] * width + (tested[node] & inner)] > thresholds[node]);
          nodes[at] = node + ((child - node) & inner);
        }
      }
      for (Index at = 0, before = std::exchange(left, 0); at < before; ++at) {
        const int node = reached[moving[at]] = nodes[at];
        moving[left] = moving[at];
        nodes[left] = node;
        left += tested[node] >= 0;
      }
    }
    const Index classes = this->classes_.size();
    for (Index i = 0; i < count; ++i) {
      std::copy_n(tree_.shares.data() + next[reached[i]] * classes, classes, scores + i * classes);
    }
  }

  detail::GrownTree<T> tree_;
};

template <Scalar T>
DecisionTree(const Tensor<T>&, const TensorArgument<int>&, const DecisionTreeOptions& = {}) -> DecisionTree<T>;

}  // namespace lamina
