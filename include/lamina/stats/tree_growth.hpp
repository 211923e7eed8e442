// Growing a decision tree. Each feature is sorted once, and every split keeps the two halves in order.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <type_traits>
#include <utility>
#include <vector>

#include "lamina/stats/classifier.hpp"

namespace lamina {

enum class SplitCriterion {
  gini,        ///< the greatest fall in Gini impurity
  entropy,     ///< the greatest information gain
  gain_ratio,  ///< of the features with at least average gain, the greatest gain over the entropy of the split itself
};

struct DecisionTreeOptions {
  SplitCriterion criterion = SplitCriterion::gini;
  /// 0 sets no limit.
  Index max_depth = 0;
  /// The fewest samples that a node needs to be split, and that a leaf may have.
  Index min_split = 2;
  Index min_leaf = 1;
  /// The least fall in impurity (in bits, for entropy) that a split needs, times its node's share of the samples.
  double min_gain = 0;
};

namespace detail {

/// Node 0 is the root.
template <Scalar T>
struct GrownTree {
  std::vector<int> tested;  ///< each node's feature, or -1 for a leaf
  std::vector<T> thresholds;
  std::vector<int> next;  ///< the left child, which the right one follows; or a leaf's row of `shares`
  Tensor<T> shares;       ///< leaves x classes
  Tensor<T> importances;
  Index depth = 0;
};

/// Samples in the order of one feature. An entry is twice a sample's index, plus 1 if its value exceeds the one before.
using SortedEntry = std::uint32_t;

/// Sorts columns by the bits of their values.
template <Scalar T>
class ColumnSorter {
 public:
  void sort(Index count, const T* values, SortedEntry* entries) {
    items_.resize(to_size(count));
    for (Index i = 0; i < count; ++i) items_[to_size(i)] = {key_of(values[i]), static_cast<SortedEntry>(2 * i)};
    if (count < 64) {
      std::sort(items_.begin(), items_.end());
    } else {
      sort_by_bytes();
    }
    Key before = items_[0].first;
    for (const auto& [key, entry] : items_) *entries++ = entry + (key != std::exchange(before, key));
  }

 private:
  using Key = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

  /// Keys have the order of their values, and both zeros have one key.
  static Key key_of(T value) {
    constexpr Key sign = Key{1} << (8 * sizeof(Key) - 1);
    const auto bits = std::bit_cast<Key>(value);
    return (bits & sign) != 0 ? sign - (bits ^ sign) : sign + bits;
  }

  void sort_by_bytes() {
    std::array<std::array<std::uint32_t, 256>, sizeof(Key)> counts{};
    for (const auto& item : items_) {
      LAMINA_UNROLL for (std::size_t byte = 0; byte < sizeof(Key); ++byte)++ counts[byte][item.first >> 8 * byte & 255];
    }
    spare_.resize(items_.size());
    for (std::size_t byte = 0; byte < sizeof(Key); ++byte) {
      auto& starts = counts[byte];
      if (starts[items_[0].first >> 8 * byte & 255] == items_.size()) continue;
      std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
      for (const auto& item : items_) spare_[starts[item.first >> 8 * byte & 255]++] = item;
      items_.swap(spare_);
    }
  }

  std::vector<std::pair<Key, SortedEntry>> items_;
  std::vector<std::pair<Key, SortedEntry>> spare_;
};

template <Scalar T>
class TreeGrower {
 public:
  TreeGrower(TensorView<const T> samples, const Classes& classes, const DecisionTreeOptions& options)
      : samples_(samples),
        count_(samples.shape()[0]),
        features_(samples.shape()[1]),
        targets_(classes.targets().data()),
        options_(options),
        gini_(options.criterion == SplitCriterion::gini),
        sorted_(Tensor<SortedEntry>::uninitialized({features_, count_})),
        terms_({count_ + 1}),
        counts_({classes.count()}),
        goes_right_({count_}),
        splits_(to_size(features_)),
        workers_(static_cast<int>(std::min<Index>(workspace_.threads_for(samples.size()), features_))),
        spare_(workspace_, workers_, count_),
        left_counts_(workspace_, workers_, classes.count()) {
    for (Index n = 1; n <= count_; ++n) {
      const auto real = static_cast<double>(n);
      terms_[n] = gini_ ? n * n : std::llround(real * std::log2(real) * bit);
    }
    sort_features();
  }

  GrownTree<T> grow() {
    GrownTree<T> tree{.tested = {-1}, .thresholds = {0}, .next = {0}, .shares = {}, .importances = {}};
    Tensor<double> gains({features_});
    std::vector<T> shares;
    for (std::vector<Node> open{{0, {0, count_}, 0}}; !open.empty();) {
      const Node node = open.back();
      open.pop_back();
      tree.depth = std::max(tree.depth, node.depth);
      const Index feature = choose_feature(node);
      if (feature < 0) {
        tree.next[node.number] = static_cast<int>(std::ssize(shares) / counts_.size());
        for (const int n : counts_) shares.push_back(static_cast<T>(n) / static_cast<T>(node.own.size()));
        continue;
      }
      const Split& split = splits_[to_size(feature)];
      const Index middle = node.own.first + split.left;
      const std::size_t child = tree.tested.size();
      gains[feature] += split.gain;
      tree.tested[node.number] = static_cast<int>(feature);
      tree.thresholds[node.number] = threshold(feature, middle);
      tree.next[node.number] = static_cast<int>(child);
      tree.tested.resize(child + 2, -1);
      tree.thresholds.resize(child + 2);
      tree.next.resize(child + 2);
      partition(node.own, feature, middle);
      open.push_back({child + 1, {middle, node.own.last}, node.depth + 1});
      open.push_back({child, {node.own.first, middle}, node.depth + 1});
    }
    tree.shares = Tensor<T>({std::ssize(shares) / counts_.size(), counts_.size()}, shares);
    if (const double total = gains.array().sum(); total > 0) gains.array() /= total;
    tree.importances = gains.cast<T>();
    return tree;
  }

 private:
  /// Entropies are summed as integers in this unit, so that equal splits tie exactly.
  static constexpr double bit = 0x1p24;

  struct Node {
    std::size_t number;
    kernels::Range own;  // its stretch of every sorted feature
    Index depth;
  };
  struct Split {
    Index left = 0;   // samples that go left; 0 if the feature offers no split
    double gain = 0;  // the fall in impurity, times the node's samples
  };

  SortedEntry* entries(Index feature) { return sorted_.data() + feature * count_; }

  void sort_features() {
    const Index strip = std::min<Index>(16, divide_up(features_, workers_));  // a cache line of each sample
    kernels::run_ranges(workspace_, features_, strip, samples_.size() * 8, [&](kernels::Range own) {
      ColumnSorter<T> sorter;
      auto columns = Tensor<T>::uninitialized({strip, count_});
      for (Index first = own.first; first < own.last; first += strip) {
        const Index width = std::min(strip, own.last - first);
        kernels::dispatch<T>([&](auto target) {
          transpose_block(target, count_, width, {samples_.data() + first, features_}, {columns.data(), count_});
        });
        for (Index j = 0; j < width; ++j) sorter.sort(count_, columns.data() + j * count_, entries(first + j));
      }
    });
  }

  template <class Function>
  void for_each_feature(kernels::Range own, const Function& function) {
    parallel_for(features_, std::min(workers_, workspace_.threads_for(own.size() * features_)), function);
  }

  /// Counts the node's classes, and returns the feature to split it on, or -1.
  Index choose_feature(const Node& node) {
    const Index size = node.own.size();
    counts_.fill(0);
    for (Index i = node.own.first; i < node.own.last; ++i) ++counts_[targets_[sorted_[i] / 2]];
    if (counts_.array().maxCoeff() == size || size < options_.min_split || size / 2 < options_.min_leaf ||
        (options_.max_depth > 0 && node.depth == options_.max_depth)) {
      return -1;
    }
    std::int64_t terms = 0;
    for (const int n : counts_) terms += terms_[n];
    for_each_feature(node.own, [&](Index feature, int worker) {
      const SortedEntry* own = entries(feature) + node.own.first;
      splits_[to_size(feature)] = gini_ ? best_split<true>(own, size, terms, left_counts_[worker])
                                        : best_split<false>(own, size, terms, left_counts_[worker]);
    });
    const Index best = best_feature(size);
    return best >= 0 && splits_[to_size(best)].gain >= options_.min_gain * static_cast<double>(count_) ? best : -1;
  }

  Index best_feature(Index size) const {
    const bool ratio = options_.criterion == SplitCriterion::gain_ratio;
    double total = 0;
    double offers = 0;
    for (const Split& split : splits_) {
      total += split.gain;
      offers += split.left > 0;
    }
    Index best = -1;
    double highest = -1;
    for (Index feature = 0; feature < features_; ++feature) {
      const auto [left, gain] = splits_[to_size(feature)];
      if (left == 0 || (ratio && gain * offers < total * (1 - 1e-9))) continue;
      const double merit = ratio ? gain / static_cast<double>(terms_[size] - terms_[left] - terms_[size - left]) : gain;
      if (merit > highest) best = feature;
      highest = std::max(highest, merit);
    }
    return best;
  }

  /// A side's purity, times its size n, follows from the sum t of its classes' terms: t / n for Gini, and t - term(n)
  /// for entropy. Moving one sample across changes one term on each side.
  template <bool Gini>
  Split best_split(const SortedEntry* own, Index size, std::int64_t all_terms, int* left_counts) const {
    const std::int64_t* terms = terms_.data();
    const int* counts = counts_.data();
    const auto purity = [&](std::int64_t sum, Index n) {
      return Gini ? static_cast<double>(sum) / static_cast<double>(n) : static_cast<double>(sum - terms[n]) / bit;
    };
    std::fill_n(left_counts, counts_.size(), 0);
    std::int64_t left = 0;
    std::int64_t right = all_terms;
    Split best{0, std::numeric_limits<double>::lowest()};
    for (Index n = 1, least = options_.min_leaf; n <= size - least; ++n) {
      const int target = targets_[own[n - 1] / 2];
      const Index moved = left_counts[target]++;
      const Index staying = counts[target] - moved;
      left += Gini ? 2 * moved + 1 : terms[moved + 1] - terms[moved];
      right -= Gini ? 2 * staying - 1 : terms[staying] - terms[staying - 1];
      if (own[n] % 2 == 0 || n < least) continue;
      if (const double both = purity(left, n) + purity(right, size - n); both > best.gain) best = {n, both};
    }
    return {best.left, best.left == 0 ? 0 : std::max(best.gain - purity(all_terms, size), 0.0)};
  }

  T threshold(Index feature, Index middle) {
    const T below = samples_[entries(feature)[middle - 1] / 2 * features_ + feature];
    const T above = samples_[entries(feature)[middle] / 2 * features_ + feature];
    const T midway = below / 2 + above / 2;
    return midway >= below && midway < above ? midway : below;
  }

  /// Moves the samples that lie before `middle` in the chosen feature there in every other one too.
  void partition(kernels::Range own, Index chosen, Index middle) {
    std::uint8_t* goes_right = goes_right_.data();
    for (Index i = own.first; i < own.last; ++i) goes_right[entries(chosen)[i] / 2] = i >= middle;
    for_each_feature(own, [&](Index feature, int worker) {
      if (feature == chosen) return;
      SortedEntry* left = entries(feature) + own.first;
      SortedEntry* right = spare_[worker];
      SortedEntry left_rose = 0;  // whether the value has risen since that side's last entry
      SortedEntry right_rose = 0;
      for (const SortedEntry entry : std::span(left, to_size(own.size()))) {
        const SortedEntry side = goes_right[entry / 2];
        *left = entry | left_rose;
        *right = entry | right_rose;
        left_rose = (entry | left_rose) & side;
        right_rose = (entry | right_rose) & (side ^ 1);
        left += side ^ 1;
        right += side;
      }
      std::copy(spare_[worker], right, left);
    });
  }

  TensorView<const T> samples_;
  Index count_;
  Index features_;
  const int* targets_;
  DecisionTreeOptions options_;
  bool gini_;
  Tensor<SortedEntry> sorted_;  // features x samples
  Tensor<std::int64_t> terms_;  // n² or n log₂ n, for each count n
  Tensor<int> counts_;          // of each class in the current node
  Tensor<std::uint8_t> goes_right_;
  std::vector<Split> splits_;  // each feature's best in the current node
  kernels::Workspace workspace_;
  int workers_;
  kernels::PerWorker<SortedEntry> spare_;
  kernels::PerWorker<int> left_counts_;
};

}  // namespace detail
}  // namespace lamina
