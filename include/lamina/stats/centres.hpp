// Squared distances from many samples to a few centres, as one matrix product.
#pragma once

#include <algorithm>
#include <limits>

#include "lamina/kernels/nearest.hpp"
#include "lamina/kernels/product.hpp"
#include "lamina/stats/samples.hpp"

namespace lamina::detail {

/// |x - c|² = |x - o|² + score, where score = -2 x·(c - o) + (c + o)·(c - o). An origin o amid the data keeps the terms
/// small, so that data far from zero lose no precision and need no centred copy.
template <Scalar T>
class CentreScores {
 public:
  /// Samples that are scored at a time.
  static constexpr Index block = 240;
  /// Whole vectors of any instruction set, for scores that are kept while it may change.
  static constexpr Index most_lanes = 64 / sizeof(T);

  CentreScores() = default;
  CentreScores(TensorView<const T> centres, const Tensor<T>& origin, Index lanes = kernels::lanes_of<T>())
      : columns_(round_up(centres.shape()[0], lanes)),
        weights_({origin.size(), columns_}),
        bias_({columns_}, std::numeric_limits<T>::max()) {
    for (Index j = 0; j < centres.shape()[0]; ++j) {
      const TensorView<const T> centre = centres.sample(j);
      double bias = 0;
      for (Index k = 0; k < origin.size(); ++k) {
        const T offset = centre[k] - origin[k];
        weights_[k * columns_ + j] = -2 * offset;
        bias += (static_cast<double>(centre[k]) + origin[k]) * offset;
      }
      bias_[j] = static_cast<T>(bias);
    }
  }

  /// Calls visit(range, scores) for each block of samples, on several threads. A row of scores is padded to whole
  /// vectors with values that are never the least.
  template <class Visit>
  void score(kernels::Workspace& workspace, TensorView<const T> samples, const Visit& visit) const {
    const Index count = samples.shape()[0];
    const Index features = samples.shape()[1];
    const int workers = workspace.threads_for(count * (features + 8) * columns_ / 32);
    const Arena::Scope scope(workspace.scratch);
    const kernels::PerWorker<T> scores(workspace, workers, std::min(block, count) * columns_);
    kernels::run_tasks(divide_up(count, block), workers, [&](Index task, int worker) {
      const kernels::Range own{task * block, std::min(count, (task + 1) * block)};
      kernels::multiply(kernels::Product<T>{.rows = own.size(),
                                            .columns = columns_,
                                            .depth = features,
                                            .a = samples.data() + own.first * features,
                                            .a_rows = kernels::strided(features),
                                            .a_depth = kernels::strided(1),
                                            .b = weights_.data(),
                                            .b_depth = columns_,
                                            .c = scores[worker],
                                            .c_rows = kernels::strided(columns_),
                                            .bias = bias_.data()});
      visit(own, kernels::Rows<const T>{scores[worker], columns_});
    });
  }

  /// Each sample's nearest centre, the first of equals, and its score.
  void nearest(kernels::Workspace& workspace, TensorView<const T> samples, int* labels, T* least) const {
    score(workspace, samples, [&](kernels::Range own, kernels::Rows<const T> scores) {
      kernels::row_minima(own.size(), columns_, scores.data, least + own.first, labels + own.first);
    });
  }

 private:
  Index columns_ = 0;
  Tensor<T> weights_;
  Tensor<T> bias_;
};

/// |x - point(i)|² for each sample x, where point(i) is a pointer to as many features.
template <class T, class Point>
Tensor<T> squared_distances(const kernels::Workspace& workspace, TensorView<const T> samples, const Point& point) {
  const Index features = samples.shape()[1];
  auto result = Tensor<T>::uninitialized({samples.shape()[0]});
  kernels::run_ranges(workspace, result.size(), 16, result.size() * (8 + features / 8), [&](kernels::Range own) {
    for (Index i = own.first; i < own.last; ++i) {
      result[i] = kernels::squared_distance<T>(features, samples.data() + i * features, point(i));
    }
  });
  return result;
}

}  // namespace lamina::detail
