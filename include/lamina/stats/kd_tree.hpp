// Exact nearest neighbours among points of few features.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "lamina/stats/classifier.hpp"
#include "lamina/stats/neighbours.hpp"

namespace lamina::detail {

/// A balanced k-d tree whose leaves are bundles of points, a lane each. It needs no links: the node over the leaves
/// [first, last) parts them at middle = (first + last) / 2, which is also its number. It may be empty.
template <Scalar T>
class KDTree {
 public:
  static constexpr Index most_features = 15;

  KDTree() = default;

  /// Throws if a point is not finite.
  KDTree(std::string_view caller, TensorView<const T> points) {
    require_finite_samples(caller, points);
    const Index count = points.shape()[0];
    const Index width = points.shape()[1];
    const Index leaves = divide_up(count, leaf);
    axes_ = Tensor<int>({leaves});
    cuts_ = Tensor<T>({leaves});
    std::vector<Item> items(to_size(count));
    for (int i = 0; i < count; ++i) items[to_size(i)].second = i;
    divide(points, items, {0, leaves});

    order_.resize({count});
    bundles_.resize({leaves, width, leaf});
    for (Index i = 0; i < leaves * leaf; ++i) {
      const int point = items[to_size(std::min(i, count - 1))].second;
      if (i < count) order_[i] = point;
      for (Index k = 0; k < width; ++k) bundles_[(i / leaf * width + k) * leaf + i % leaf] = points[point * width + k];
    }
  }

  Index size() const { return order_.size(); }
  Index features() const { return size() == 0 ? 0 : bundles_.shape()[1]; }

  /// Calls keep(query, nearest) for each query, on several threads.
  template <class Keep>
  void search(TensorView<const T> queries, Index count, const Keep& keep) const {
    require_finite_samples("KNN", queries);
    const Index rows = queries.shape()[0];
    kernels::run_ranges(kernels::Workspace(), rows, 1, rows * 1000, [&](kernels::Range own) {
      Search search{nullptr, features(), Nearest<T>(count), {}};
      for (Index i = own.first; i < own.last; ++i) {
        search.query = queries.data() + i * search.features;
        search.nearest.clear();
        visit(search, {0, axes_.size()}, 0);
        keep(i, search.nearest);
      }
    });
  }

  static constexpr std::string_view type = "kd_tree";
  static void list(auto& self, auto& field) {
    field("bundles", self.bundles_);
    field("order", self.order_);
    field("axes", self.axes_);
    field("cuts", self.cuts_);
  }
  void check() const {
    if (size() == 0) return;
    const Index leaves = divide_up(size(), leaf);
    require(features() <= most_features, "expected up to ", most_features, " features, found ", features());
    require_field("bundles", bundles_, {leaves, features(), leaf});
    require_positions("order", order_, {size()}, size());
    require_positions("axes", axes_, {leaves}, features());
    require_field("cuts", cuts_, {leaves});
  }

 private:
  static constexpr Index leaf = kernels::bundle_size;
  using Item = std::pair<T, int>;  // a point's value on some axis, and its index

  struct Search {
    const T* query;
    Index features;
    Nearest<T> nearest;
    std::array<double, most_features> gaps;  // squared, from the query to the current cell along each axis
  };

  /// Cuts across the axis on which a sample of the points spreads most.
  void divide(TensorView<const T> points, std::span<Item> items, kernels::Range leaves) {
    if (leaves.size() < 2) return;
    const Index width = points.shape()[1];
    using Point = Eigen::Array<T, 1, Eigen::Dynamic, Eigen::RowMajor, 1, most_features>;
    Point low = points.matrix().row(items[0].second);
    Point high = low;
    for (std::size_t i = 0; i < items.size(); i += items.size() / 24) {
      low = low.min(points.matrix().row(items[i].second).array());
      high = high.max(points.matrix().row(items[i].second).array());
    }
    const Index middle = (leaves.first + leaves.last) / 2;
    (high - low).maxCoeff(&axes_[middle]);
    for (Item& item : items) item.first = points[item.second * width + axes_[middle]];
    const Index half = (middle - leaves.first) * leaf;
    std::nth_element(items.begin(), items.begin() + half, items.end(),
                     [](const Item& a, const Item& b) { return a.first < b.first; });
    cuts_[middle] = items[to_size(half)].first;
    divide(points, items.first(to_size(half)), {leaves.first, middle});
    divide(points, items.subspan(to_size(half)), {middle, leaves.last});
  }

  /// `reach` is the squared distance from the query to the cell of these leaves.
  void visit(Search& search, kernels::Range leaves, double reach) const {
    if (leaves.size() == 1) return visit_leaf(search, leaves.first);
    const Index middle = (leaves.first + leaves.last) / 2;
    const double offset = static_cast<double>(search.query[axes_[middle]]) - cuts_[middle];
    const kernels::Range lower{leaves.first, middle};
    const kernels::Range upper{middle, leaves.last};
    visit(search, offset < 0 ? lower : upper, reach);

    constexpr double rounding = 1 - 32 * std::numeric_limits<T>::epsilon();
    double& gap = search.gaps[to_size(axes_[middle])];
    reach += offset * offset - gap;
    if (reach * rounding > search.nearest.bound()) return;
    const double before = std::exchange(gap, offset * offset);
    visit(search, offset < 0 ? upper : lower, reach);
    gap = before;
  }

  void visit_leaf(Search& search, Index number) const {
    T distances[leaf];
    const T* bundle = bundles_.data() + number * search.features * leaf;
    const T bound = search.nearest.bound();
    if (kernels::bundle_distances<T>(search.features, bundle, search.query, distances) > bound) return;
    int positions[leaf];
    const Index found =
        kernels::positions_at_most<T>(std::min(leaf, size() - number * leaf), distances, bound, positions);
    for (const int i : std::span(positions, to_size(found)))
      search.nearest.offer(distances[i], order_[number * leaf + i]);
  }

  Tensor<T> bundles_;  // leaves x features x leaf
  Tensor<int> order_;  // the index of each point in them
  Tensor<int> axes_;
  Tensor<T> cuts_;
};

}  // namespace lamina::detail
