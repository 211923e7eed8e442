// k-means: Lloyd's iteration from a greedy k-means++ start, with scikit-learn's definitions.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include "lamina/core/random.hpp"
#include "lamina/stats/centres.hpp"

namespace lamina {

struct KMeansOptions {
  Index clusters = 8;
  /// Runs from different starts, of which the one with the least inertia is kept.
  Index restarts = 1;
  Index max_iterations = 300;
  /// A run ends once its centres' squared moves sum to at most this times the features' mean variance.
  double tolerance = 1e-4;
  std::uint64_t seed = 0;
};

namespace detail {

template <Scalar T>
struct Clustering {
  Tensor<T> centres;
  double inertia = 0;
  Index iterations = 0;
};

/// The two halves of k-means, on one set of samples.
template <Scalar T>
class KMeansSolver {
 public:
  KMeansSolver(TensorView<const T> samples, const KMeansOptions& options)
      : samples_(samples), count_(samples.shape()[0]), features_(samples.shape()[1]), options_(options) {
    require(options.clusters >= 1 && options.clusters <= std::min(count_, Index{1} << 24), "KMeans: cannot make ",
            options.clusters, " clusters of ", count_, " samples");
    require(options.restarts >= 1 && options.max_iterations >= 1 && options.tolerance >= 0,
            "KMeans: expected restarts and max_iterations of at least 1 and a tolerance of at least 0, found ",
            options.restarts, ", ", options.max_iterations, " and ", options.tolerance);
    mean_ = mean_of("KMeans", workspace_, samples);
    norms_ = squared_distances(workspace_, samples, [&](Index /*sample*/) { return mean_.data(); });
    variance_ = norms_.array().template cast<double>().sum() / static_cast<double>(samples.size());
    require_finite_data("KMeans", is_finite(variance_));
  }

  /// Each centre is the best of a few samples, drawn in proportion to their squared distance from the centres so far.
  Tensor<T> draw_centres(Random random) {
    auto centres = Tensor<T>::uninitialized({options_.clusters, features_});
    centres.matrix().row(0) = samples_.matrix().row(random.below(count_));
    Tensor<T> closest = squared_distances(workspace_, samples_, [&](Index /*sample*/) { return centres.data(); });
    const Index trials = 2 + static_cast<Index>(std::log(static_cast<double>(options_.clusters)));
    auto candidates = Tensor<T>::uninitialized({trials, features_});
    auto closer = Tensor<T>::uninitialized({trials, count_});
    auto running = Tensor<double>::uninitialized({count_});
    for (Index centre = 1; centre < options_.clusters; ++centre) {
      double total = 0;
      for (Index i = 0; i < count_; ++i) running[i] = total += closest[i];
      for (Index trial = 0; trial < trials; ++trial) {
        const double* drawn = std::upper_bound(running.begin(), running.end() - 1, random.uniform(0, total));
        candidates.matrix().row(trial) = samples_.matrix().row(drawn - running.begin());
      }
      const Index best = try_candidates(candidates, closest, closer);
      centres.matrix().row(centre) = candidates.matrix().row(best);
      closest.array() = closer.sample(best).array();
    }
    return centres;
  }

  Clustering<T> refine(Tensor<T> centres) {
    Members members{Tensor<int>({count_}, -1), Tensor<double>(centres.shape()), Tensor<Index>({options_.clusters})};
    auto labels = Tensor<int>::uninitialized({count_});
    auto scores = Tensor<T>::uninitialized({count_});
    const auto assign = [&] {
      CentreScores<T>(centres, mean_).nearest(workspace_, samples_, labels.data(), scores.data());
      require_finite_data("KMeans", is_finite(scores.array().sum()));
    };
    Index iterations = 0;
    assign();
    while (iterations < options_.max_iterations) {
      ++iterations;
      if (labels == members.labels) break;
      for (Index i = 0; i < count_; ++i) {
        if (labels[i] != members.labels[i]) move(members, i, labels[i]);
      }
      fill_empty_clusters(members, scores);
      const double moved = move_to_means(members, centres);
      assign();
      if (moved <= options_.tolerance * variance_) break;
    }
    const Tensor<T> distances =
        squared_distances(workspace_, samples_, [&](Index i) { return centres.data() + labels[i] * features_; });
    return {std::move(centres), distances.array().template cast<double>().sum(), iterations};
  }

 private:
  /// Sums are in double and follow only the samples that change cluster, which are soon few.
  struct Members {
    Tensor<int> labels;
    Tensor<double> sums;
    Tensor<Index> counts;
  };

  /// Fills a row of `closer` with what `closest` would become under each candidate, and returns the best of them.
  Index try_candidates(const Tensor<T>& candidates, const Tensor<T>& closest, Tensor<T>& closer) {
    using Column = Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>, 0, Eigen::InnerStride<>>;
    const Index trials = candidates.shape()[0];
    constexpr Index block = CentreScores<T>::block;
    auto totals = Tensor<double>::uninitialized({divide_up(count_, block), trials});
    const auto visit = [&](kernels::Range own, kernels::Rows<const T> scores) {
      const auto part = [&](auto values) { return values.segment(own.first, own.size()); };
      for (Index trial = 0; trial < trials; ++trial) {
        auto distances = part(TensorView<T>(closer.data() + trial * count_, {count_}).array());
        distances = Column(scores.data + trial, own.size(), Eigen::InnerStride<>(scores.stride));
        distances = (distances + part(norms_.array())).max(T{0}).min(part(closest.array()));
        totals[own.first / block * trials + trial] = distances.sum();
      }
    };
    CentreScores<T>(candidates, mean_).score(workspace_, samples_, visit);
    Index best = 0;
    totals.matrix().colwise().sum().minCoeff(&best);
    return best;
  }

  void move(Members& members, Index sample, int cluster) const {
    const auto values = samples_.matrix().row(sample).template cast<double>();
    if (const int old = std::exchange(members.labels[sample], cluster); old >= 0) {
      members.sums.matrix().row(old) -= values;
      --members.counts[old];
    }
    members.sums.matrix().row(cluster) += values;
    ++members.counts[cluster];
  }

  /// An empty cluster takes the sample that lies farthest from its centre, of those that have company.
  void fill_empty_clusters(Members& members, const Tensor<T>& scores) const {
    for (int cluster = 0; cluster < options_.clusters; ++cluster) {
      if (members.counts[cluster] > 0) continue;
      Index farthest = -1;
      for (Index i = 0; i < count_; ++i) {
        if (members.counts[members.labels[i]] < 2) continue;
        if (farthest < 0 || norms_[i] + scores[i] > norms_[farthest] + scores[farthest]) farthest = i;
      }
      move(members, farthest, cluster);
    }
  }

  /// Returns the sum of the squared moves.
  static double move_to_means(const Members& members, Tensor<T>& centres) {
    const Tensor<T> old = centres;
    for (Index cluster = 0; cluster < members.counts.size(); ++cluster) {
      const auto count = static_cast<double>(members.counts[cluster]);
      centres.sample(cluster).array() = (members.sums.sample(cluster).array() / count).template cast<T>();
    }
    return (centres.array() - old.array()).template cast<double>().square().sum();
  }

  TensorView<const T> samples_;
  Index count_;
  Index features_;
  KMeansOptions options_;
  kernels::Workspace workspace_;
  Tensor<T> mean_;
  Tensor<T> norms_;  // squared distances from the mean
  double variance_ = 0;
};

}  // namespace detail

/// Centres at a local minimum of the inertia: the sum of each sample's squared distance from its nearest centre.
template <Scalar T = float>
class KMeans {
  using Argument = TensorArgument<std::type_identity_t<T>>;

 public:
  KMeans() = default;

  /// Fits to at least as many samples as clusters. All axes after the first count as features.
  explicit KMeans(const Argument& data, const KMeansOptions& options = {}) {
    detail::KMeansSolver<T> solver(detail::as_samples<T>("KMeans", data), options);
    for (Index run = 0; run < options.restarts; ++run) {
      detail::Clustering<T> found = solver.refine(solver.draw_centres(Random(options.seed).fork(run)));
      if (run == 0 || found.inertia < best_.inertia) best_ = std::move(found);
    }
    pack();
  }

  /// One run from the given centres, whose count replaces the option `clusters`.
  static KMeans from_centres(const Argument& data, const Argument& start, KMeansOptions options = {}) {
    const TensorView<const T> samples = detail::as_samples<T>("KMeans", data);
    const TensorView<const T> centres = detail::as_samples<T>("KMeans: the centres", start, samples.shape()[1]);
    require(detail::all_finite(centres), "KMeans: the centres hold an infinity or a NaN");
    options.clusters = centres.shape()[0];
    KMeans result;
    result.best_ = detail::KMeansSolver<T>(samples, options).refine(Tensor<T>(centres));
    result.pack();
    return result;
  }

  Index clusters() const { return centres().shape()[0]; }
  Index features() const { return centres().shape().back(); }
  /// clusters x features.
  const Tensor<T>& centres() const { return best_.centres; }
  /// Of the data that it was fitted to.
  double inertia() const { return best_.inertia; }
  Index iterations() const { return best_.iterations; }

  /// Each sample's nearest centre.
  Tensor<int> predict(const Argument& data) const {
    const TensorView<const T> samples = detail::as_samples<T>("KMeans", data, features());
    auto labels = Tensor<int>::uninitialized({samples.shape()[0]});
    auto scores = Tensor<T>::uninitialized(labels.shape());
    kernels::Workspace workspace;
    packed_.nearest(workspace, samples, labels.data(), scores.data());
    detail::require_finite_data("KMeans", detail::all_finite(scores));
    return labels;
  }

  /// samples x clusters.
  Tensor<T> squared_distances(const Argument& data) const {
    const TensorView<const T> samples = detail::as_samples<T>("KMeans", data, features());
    const Index columns = clusters();
    kernels::Workspace workspace;
    const Tensor<T> norms = detail::squared_distances(workspace, samples, [&](Index /*i*/) { return middle_.data(); });
    detail::require_finite_data("KMeans", detail::all_finite(norms));
    auto result = Tensor<T>::uninitialized({norms.size(), columns});
    const auto visit = [&](kernels::Range own, kernels::Rows<const T> scores) {
      for (Index i = own.first; i < own.last; ++i) {
        for (Index j = 0; j < columns; ++j)
          result[i * columns + j] = std::max(norms[i] + scores[i - own.first][j], T{0});
      }
    };
    packed_.score(workspace, samples, visit);
    return result;
  }

  /// For the library's codebooks.
  const detail::CentreScores<T>& packed() const { return packed_; }

  static constexpr std::string_view type = "kmeans";
  template <class Self>
  static void list(Self& self, auto& field) {
    field("centres", self.best_.centres);
    field("inertia", self.best_.inertia);
    field("iterations", self.best_.iterations);
    if constexpr (!std::is_const_v<Self>) self.pack();
  }
  void check() const {
    require(!centres().empty(), "the KMeans has not been fitted");
    detail::require_field("centres", centres(), {clusters(), features()});
  }

 private:
  /// Packing costs as much as scoring some hundreds of samples, so it is done once.
  void pack() {
    if (centres().empty() || centres().shape().rank() != 2) return;  // a damaged file, which check() refuses
    middle_ = centres().matrix().colwise().mean();
    packed_ = detail::CentreScores<T>(centres(), middle_, detail::CentreScores<T>::most_lanes);
  }

  detail::Clustering<T> best_;
  Tensor<T> middle_;
  detail::CentreScores<T> packed_;
};

template <Scalar T>
KMeans(const Tensor<T>&, const KMeansOptions& = {}) -> KMeans<T>;

}  // namespace lamina
