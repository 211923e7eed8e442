// Fitting all the machines of an SVM, and gathering their solutions.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "lamina/stats/centres.hpp"
#include "lamina/stats/classifier.hpp"
#include "lamina/stats/svm_solvers.hpp"

namespace lamina::detail {

/// Linear: values = (x - mean) weightsᵀ + bias, with a row of weights per machine.
///
/// RBF: weights(v, c) is vector v's in the machine of class c: against all, or against v's own class. Pairwise, the
/// vectors lie in a group per class, and machine (a, b) adds group a's sum for class b to group b's for class a.
template <Scalar T>
struct Machines {
  double gamma = 0;
  Tensor<T> mean;
  Tensor<T> vectors;  ///< the support vectors less the mean
  Tensor<T> norms;    ///< their squared lengths
  Tensor<int> group_ends;
  Tensor<T> weights;
  Tensor<T> bias;
  Index support_count = 0;
  bool converged = true;
};

template <Scalar T>
class SVMTrainer {
 public:
  SVMTrainer(TensorView<const T> samples, const Classes& classes, const SVMOptions& options)
      : classes_(classes),
        options_(options),
        pairwise_(is_pairwise(options.scheme)),
        all_(to_size(samples.shape()[0])) {
    std::iota(all_.begin(), all_.end(), 0);
    kernels::Workspace workspace;
    result_.mean = mean_of("SVM", workspace, samples);
    centre(workspace, samples, result_.mean, samples_.values);
    samples_.norms = squared_distances(workspace, samples, [&](Index /*sample*/) { return result_.mean.data(); });
    const auto mean = result_.mean.array().template cast<double>();
    const double variance = samples_.norms.array().template cast<double>().sum() / static_cast<double>(samples.size()) +
                            (mean - mean.mean()).square().mean();
    require_finite_data("SVM", is_finite(variance) && is_finite(4 * samples_.norms.array().maxCoeff()));
    if (options.kernel == SVMKernel::rbf) {
      const double automatic = variance > 0 ? 1 / (static_cast<double>(samples.shape()[1]) * variance) : 1;
      result_.gamma = samples_.gamma = static_cast<T>(options.gamma > 0 ? options.gamma : automatic);
      require(result_.gamma > 0 && is_finite(result_.gamma), "SVM: gamma is out of range, found ", result_.gamma);
    }
    for (int a = 0; a < classes.count(); ++a) {
      if (!pairwise_) machines_.push_back({a, a, {}});
      for (int b = a + 1; pairwise_ && b < classes.count(); ++b) machines_.push_back({a, b, {}});
    }
  }

  Machines<T> train() {
    pairwise_ ? solve_pairs() : solve_against_all();
    Tensor<int> supports({all_.size()});
    result_.bias.resize({machines_.size()});
    for (std::size_t m = 0; m < machines_.size(); ++m) {
      for_each_weight(machines_[m], [&](int sample, double /*weight*/) { supports[sample] = 1; });
      result_.bias[static_cast<Index>(m)] = static_cast<T>(machines_[m].solution.bias);
      result_.converged = result_.converged && machines_[m].solution.converged;
    }
    result_.support_count = supports.array().sum();
    result_.gamma > 0 ? gather_vectors(std::move(supports)) : gather_normals();
    require(all_finite(result_.bias) && all_finite(result_.weights), "SVM: c = ", options_.c,
            " is too large for these data");
    return std::move(result_);
  }

 private:
  /// Up to this many samples, the whole kernel matrix costs less than setting up each pair's.
  static constexpr Index few_samples = 1000;

  struct Machine {
    int first;   // the class on the positive side
    int second;  // the one on the other; against all, the same again
    DualSolution solution;
  };

  std::vector<int> members_of(const Machine& machine) const {
    if (!pairwise_) return all_;
    std::vector<int> members;
    for (const int side : {machine.first, machine.second}) {
      members.insert(members.end(), classes_.members(side).begin(), classes_.members(side).end());
    }
    return members;
  }

  template <class Function>
  void for_each_weight(const Machine& machine, const Function& function) const {
    const double* weight = machine.solution.weights.data();
    for (const int sample : members_of(machine)) {
      if (*weight != 0) function(sample, *weight);
      ++weight;
    }
  }

  bool descends(Index count) const {
    return options_.solver == SVMSolver::coordinate_descent ||
           (options_.solver == SVMSolver::automatic && options_.kernel == SVMKernel::linear &&
            count > std::max(few_samples, samples_.features()));
  }

  /// By SMO on these rows, or without any by coordinate descent.
  void solve(Machine& machine, std::span<const int> members, KernelRows<T>* rows) const {
    const Index count = std::ssize(members);
    const double usual = rows != nullptr ? 1e-3 : 0.1;
    DualProblem problem{Tensor<double>({count}), options_.c, options_.tolerance > 0 ? options_.tolerance : usual,
                        options_.max_steps > 0 ? options_.max_steps : std::max<Index>(10'000'000, 1000 * count)};
    for (Index i = 0; i < count; ++i)
      problem.signs[i] = classes_.targets()[members[to_size(i)]] == machine.first ? 1 : -1;
    machine.solution = rows != nullptr ? SMO<T>(*rows, problem).solve()
                                       : CoordinateDescent<T>(samples_, members, problem).solve(Random(options_.seed));
  }

  double cache_bytes() const { return options_.cache_megabytes * 0x1p20; }

  /// SMO's machines take turns on one cache.
  void solve_against_all() {
    const Index count = classes_.count() == 2 ? 1 : classes_.count();
    if (descends(std::ssize(all_))) {
      parallel_for(count, [&](Index m) { solve(machines_[to_size(m)], all_, nullptr); });
    } else {
      KernelRows<T> rows(samples_, all_, cache_bytes());
      for (Index m = 0; m < count; ++m) solve(machines_[to_size(m)], all_, &rows);
    }
    if (count > 1) return;
    DualSolution& mirrored = machines_[1].solution = machines_[0].solution;
    mirrored.weights.array() *= -1;
    mirrored.bias *= -1;
  }

  void solve_pairs() {
    const Index count = std::ssize(all_);
    std::optional<KernelRows<T>> whole;
    const auto whole_bytes = static_cast<double>(count * (count + 64) * Index{sizeof(T)});
    if (machines_.size() > 1 && count <= few_samples && !descends(count) && 2 * whole_bytes < cache_bytes()) {
      whole.emplace(samples_, all_, cache_bytes()).compute(all_);
    }
    const int workers = static_cast<int>(std::min<Index>(threads(), std::ssize(machines_)));
    parallel_for(std::ssize(machines_), workers, [&](Index m, int /*worker*/) {
      Machine& machine = machines_[to_size(m)];
      const std::vector<int> members = members_of(machine);
      if (descends(std::ssize(members))) return solve(machine, members, nullptr);
      KernelRows<T> rows =
          whole ? KernelRows<T>(*whole, members) : KernelRows<T>(samples_, members, cache_bytes() / workers);
      solve(machine, members, &rows);
    });
  }

  void gather_normals() {
    result_.weights.resize({machines_.size(), samples_.features()});
    parallel_for(std::ssize(machines_), [&](Index m) {
      Tensor<double> normal({samples_.features()});
      for_each_weight(machines_[to_size(m)], [&](int sample, double weight) {
        normal.array() += weight * samples_.values.sample(sample).array().template cast<double>();
      });
      result_.weights.sample(m).array() = normal.array().template cast<T>();
    });
  }

  /// `rows` marks the samples that support a machine, and then holds each one's row.
  void gather_vectors(Tensor<int> rows) {
    const Index count = classes_.count();
    result_.vectors.resize({result_.support_count, samples_.features()});
    result_.norms.resize({result_.support_count});
    result_.group_ends.resize({pairwise_ ? count : 1});
    int next = 0;
    for (Index c = 0; c < count; ++c) {
      for (const int sample : classes_.members(c)) {
        if (rows[sample] == 0) continue;
        result_.vectors.sample(next).array() = samples_.values.sample(sample).array();
        result_.norms[next] = samples_.norms[sample];
        rows[sample] = next++;
      }
      result_.group_ends[pairwise_ ? c : 0] = next;
    }
    result_.weights = Tensor<T>({result_.support_count, count});
    for (const Machine& machine : machines_) {
      for_each_weight(machine, [&](int sample, double weight) {
        result_.weights[rows[sample] * count + (weight > 0 ? machine.second : machine.first)] = static_cast<T>(weight);
      });
    }
  }

  const Classes& classes_;
  SVMOptions options_;
  bool pairwise_;
  std::vector<int> all_;
  CentredSamples<T> samples_;
  std::vector<Machine> machines_;
  Machines<T> result_;
};

}  // namespace lamina::detail
