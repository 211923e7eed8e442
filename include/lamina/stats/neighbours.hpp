// Distances from many queries to many points, as matrix products, and the exact nearest neighbours by a scan of them.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "lamina/kernels/search.hpp"
#include "lamina/stats/centres.hpp"

namespace lamina::detail {

/// A few queries q, held as -2 (q - o) for an origin o amid the data.
template <Scalar T>
class QueryBlock {
 public:
  /// Points that are scored at a time.
  static constexpr Index tile = 256;

  /// Throws if a query is not finite.
  QueryBlock(std::string_view caller, TensorView<const T> queries, const Tensor<T>& origin)
      : offsets_(Tensor<T>::uninitialized(queries.shape())), norms_(Tensor<T>::uninitialized({queries.shape()[0]})) {
    offsets_.matrix() = T{-2} * (queries.matrix().rowwise() - origin.matrix().col(0).transpose());
    for (Index i = 0; i < norms_.size(); ++i) {
      norms_[i] = kernels::squared_distance<T>(origin.size(), queries.data() + i * origin.size(), origin.data());
    }
    require_finite_data(caller, all_finite(norms_));
  }

  /// |q - o|².
  T norm(Index query) const { return norms_[query]; }
  const Tensor<T>& offsets() const { return offsets_; }

  /// Calls visit(range of points, scores) for each tile, where scores(i, j) = bias[j] - 2 (q_i - o)·p_j.
  template <class Visit>
  void score(const Tensor<T>& points, const Tensor<T>& bias, const Visit& visit) const {
    const Index features = offsets_.shape()[1];
    const Index stride = round_up(std::min(tile, bias.size()), 16) + 16;  // so that rows fall in different cache sets
    auto scores = Tensor<T>::uninitialized({norms_.size(), stride});
    for (Index first = 0; first < bias.size(); first += tile) {
      const kernels::Range own{first, std::min(bias.size(), first + tile)};
      kernels::multiply(kernels::Product<T>{.rows = norms_.size(),
                                            .columns = own.size(),
                                            .depth = features,
                                            .a = offsets_.data(),
                                            .a_rows = kernels::strided(features),
                                            .a_depth = kernels::strided(1),
                                            .b = points.data() + first * features,
                                            .b_depth = 1,
                                            .b_columns = features,
                                            .c = scores.data(),
                                            .c_rows = kernels::strided(stride),
                                            .bias = bias.data() + first});
      visit(own, kernels::Rows<T>{scores.data(), stride});
    }
  }

 private:
  Tensor<T> offsets_;
  Tensor<T> norms_;
};

/// Calls visit(range, block) for blocks of the queries, on several threads. Each query meets this many `points`, and
/// the visitor keeps this many `values` for it.
template <Scalar T, class Visit>
void for_each_query_block(std::string_view caller, TensorView<const T> queries, const Tensor<T>& origin, Index points,
                          Index values, const Visit& visit) {
  const Index count = queries.shape()[0];
  const int workers = kernels::Workspace().threads_for(count * points * (origin.size() + 16) / 32);
  const Index blocks = divide_up(count, std::clamp<Index>((1 << 20) / values, 1, 192));
  const Index tasks = std::min(count, round_up(blocks, workers));
  kernels::run_tasks(tasks, workers, [&](Index task, int /*worker*/) {
    const kernels::Range own = kernels::share(count, tasks, task);
    QueryBlock<T> block(caller, queries.slice(own.first, own.size()), origin);
    visit(own, block);
  });
}

/// The few nearest of the points that it is offered; of equals, those of the least indices.
template <Scalar T>
class Nearest {
 public:
  using Item = std::pair<T, int>;  ///< squared distance and index

  explicit Nearest(Index count) : count_(to_size(count)) { heap_.reserve(count_); }

  /// A point that lies farther than this will not be taken.
  T bound() const { return bound_; }

  void offer(T squared_distance, int index) {
    const Item item{squared_distance, index};
    if (!(squared_distance <= bound_)) return;
    if (heap_.size() < count_) {
      heap_.push_back(item);
      std::push_heap(heap_.begin(), heap_.end());
    } else if (item < heap_.front()) {
      replace_farthest(item);
    }
    if (heap_.size() == count_) bound_ = heap_.front().first;
  }

  /// Nearest first. Only clear() may follow.
  std::span<const Item> sorted() {
    std::sort(heap_.begin(), heap_.end());
    return heap_;
  }
  void clear() {
    heap_.clear();
    bound_ = std::numeric_limits<T>::max();
  }

 private:
  void replace_farthest(const Item& item) {
    std::size_t hole = 0;
    for (std::size_t child = 1; child < count_; child = 2 * hole + 1) {
      child += child + 1 < count_ && heap_[child] < heap_[child + 1];
      if (heap_[child] < item) break;
      heap_[std::exchange(hole, child)] = heap_[child];
    }
    heap_[hole] = item;
  }

  std::size_t count_;
  std::vector<Item> heap_;
  T bound_ = std::numeric_limits<T>::max();
};

/// Products estimate every distance, and those that come within their rounding error of the nearest are measured
/// directly. So the result is exact, however far from zero the data lie. It may be empty.
template <Scalar T>
class Scan {
 public:
  Scan() = default;

  /// Throws if a point is not finite.
  Scan(std::string_view caller, Tensor<T> points) : points_(std::move(points)) {
    const TensorView<const T> rows = as_samples<T>(caller, points_);
    const Index count = rows.shape()[0];
    Tensor<double> sum({rows.shape()[1]});
    const Index drawn = std::min<Index>(count, 64);  // any point amid the data will do as the origin
    for (Index i = 0; i < drawn; ++i) sum.array() += rows.sample(i * count / drawn).array().template cast<double>();
    origin_ = (sum.array() / static_cast<double>(drawn)).template cast<T>();
    norms_ = squared_distances<T>(kernels::Workspace(), rows, [&](Index /*point*/) { return origin_.data(); });
    require_finite_data(caller, all_finite(norms_));
    radius_ = std::sqrt(static_cast<double>(norms_.array().maxCoeff()));
  }

  Index size() const { return norms_.size(); }
  Index features() const { return origin_.size(); }

  /// Calls keep(query, nearest) for each query, on several threads.
  template <class Keep>
  void search(TensorView<const T> queries, Index count, const Keep& keep) const {
    const auto visit = [&](kernels::Range own, const QueryBlock<T>& block) {
      const Tensor<T> slack = slack_of(block);
      std::vector<Nearest<T>> nearest;
      nearest.reserve(to_size(own.size()));
      for (Index i = 0; i < own.size(); ++i) nearest.emplace_back(count);
      block.score(points_, norms_, [&](kernels::Range tile, kernels::Rows<T> scores) {
        for (Index i = 0; i < own.size(); ++i) {
          offer(queries.data() + (own.first + i) * features(), tile, scores[i], slack[i], nearest[to_size(i)]);
        }
      });
      for (Index i = 0; i < own.size(); ++i) keep(own.first + i, nearest[to_size(i)]);
    };
    for_each_query_block<T>("KNN", queries, origin_, size(), count, visit);
  }

  static constexpr std::string_view type = "scan";
  static void list(auto& self, auto& field) {
    field("points", self.points_);
    field("origin", self.origin_);
    field("norms", self.norms_);
    field("radius", self.radius_);
  }
  void check() const {
    if (size() == 0 && features() == 0) return;
    require_field("origin", origin_, {features()});
    require_field("norms", norms_, {size()});
    require(points_.size() == size() * features() && all_finite(points_), "expected ", size(), " finite points of ",
            features(), " features, found ", points_.shape());
    require(radius_ >= 0 && is_finite(radius_), "expected a radius of at least 0, found ", radius_);
  }

 private:
  /// For each query, the most by which a point's score can exceed its squared distance. Without rounding,
  /// score - |q - p|² = -|q - o|² - 2 (q - o)·o.
  Tensor<T> slack_of(const QueryBlock<T>& block) const {
    const double rounding = std::numeric_limits<T>::epsilon() * (4 + 2 * std::sqrt(static_cast<double>(features())));
    const Tensor<double> origin = origin_.template cast<double>();
    const double reach = origin.matrix().norm() + radius_;
    auto slack = Tensor<T>::uninitialized({block.offsets().shape()[0]});
    for (Index i = 0; i < slack.size(); ++i) {
      const double norm = block.norm(i);
      const double shift = (block.offsets().sample(i).array().template cast<double>() * origin.array()).sum() - norm;
      slack[i] = static_cast<T>(shift + rounding * (norm + radius_ * radius_ + 2 * std::sqrt(norm) * reach));
    }
    return slack;
  }

  void offer(const T* query, kernels::Range tile, const T* scores, T slack, Nearest<T>& nearest) const {
    int positions[QueryBlock<T>::tile];
    const Index found = kernels::positions_at_most<T>(tile.size(), scores, nearest.bound() + slack, positions);
    for (const int position : std::span(positions, to_size(found))) {
      if (scores[position] > nearest.bound() + slack) continue;
      const Index point = tile.first + position;
      nearest.offer(kernels::squared_distance<T>(features(), query, points_.data() + point * features()),
                    static_cast<int>(point));
    }
  }

  Tensor<T> points_;  // in the shape in which they came
  Tensor<T> origin_;
  Tensor<T> norms_;    // |p - o|²
  double radius_ = 0;  // the largest |p - o|
};

}  // namespace lamina::detail
