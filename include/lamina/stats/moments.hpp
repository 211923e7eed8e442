// The mean and variance of each feature within each class, in one pass over the samples.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "lamina/kernels/gaussians.hpp"
#include "lamina/stats/classifier.hpp"

namespace lamina::detail {

/// A feature that is constant gets exactly its value and a variance of exactly 0, in a class and overall.
struct ClassMoments {
  Tensor<double> means;      ///< classes x features
  Tensor<double> variances;  ///< classes x features, each with its class's size as the divisor
  Tensor<double> mean;       ///< of all samples
  Tensor<double> within;     ///< the classes' variances, weighted by their shares
  Tensor<double> between;    ///< the variance of the classes' means, likewise weighted

  /// Throws if a value is not finite.
  template <class T>
  ClassMoments(std::string_view caller, TensorView<const T> samples, const Classes& classes)
      : means({classes.count(), samples.shape()[1]}),
        variances(means.shape()),
        mean({samples.shape()[1]}),
        within(mean.shape()),
        between(mean.shape()) {
    measure(samples, classes);
    const auto of = [](const Tensor<double>& rows, Index c) { return rows.sample(c).array(); };
    for (Index c = 0; c < classes.count(); ++c) mean.array() += classes.share(c) * (of(means, c) - of(means, 0));
    mean.array() += of(means, 0);
    for (Index c = 0; c < classes.count(); ++c) {
      within.array() += classes.share(c) * of(variances, c);
      between.array() += classes.share(c) * (of(means, c) - mean.array()).square();
    }
    require_finite_data(caller, is_finite(static_cast<T>(within.array().sum() + between.array().sum())));
  }

 private:
  /// Each block of a class is summed about its first sample, so that little cancels. Blocks are merged in double.
  template <class T>
  void measure(TensorView<const T> samples, const Classes& classes) {
    constexpr Index block = 128;
    const Index features = mean.size();
    const Index width = round_up(features, kernels::lanes_of<T>());
    std::vector<std::span<const int>> blocks;
    for (Index c = 0; c < classes.count(); ++c) {
      for (Index first = 0; first < classes.size(c); first += block) {
        blocks.push_back(classes.members(c).subspan(to_size(first), to_size(std::min(block, classes.size(c) - first))));
      }
    }
    Tensor<T> sums({blocks.size(), 2, width});
    const int workers = kernels::Workspace().threads_for(samples.size() / 8);
    kernels::run_tasks(std::ssize(blocks), workers, [&](Index task, int /*worker*/) {
      T* own = sums.data() + task * 2 * width;
      kernels::add_deviations<T>(blocks[to_size(task)], {samples.data(), features}, features, own, own + width);
    });

    Tensor<double> seen({classes.count()});
    const T* own = sums.data();
    for (const std::span<const int> rows : blocks) {
      const int c = classes.targets()[rows[0]];
      const auto count = static_cast<double>(rows.size());
      const double share = count / (seen[c] += count);
      for (Index j = 0, at = c * features; j < features; ++j, ++at) {
        const double shift = own[j] / count;
        const double variance = std::max(own[width + j] / count - shift * shift, 0.0);
        const double gap = samples[rows[0] * features + j] + shift - means[at];
        means[at] += share * gap;
        variances[at] += share * (variance - variances[at] + (1 - share) * gap * gap);
      }
      own += 2 * width;
    }
  }
};

}  // namespace lamina::detail
