// Support vector machines with a linear or RBF kernel, and the schemes that combine them for many classes.
#pragma once

#include <algorithm>
#include <numeric>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "lamina/stats/matrices.hpp"
#include "lamina/stats/neighbours.hpp"
#include "lamina/stats/svm_training.hpp"

namespace lamina {

/// Each machine minimises |w|² / 2 + c Σ max(0, 1 - y (w·φ(x) + b)), with no penalty on b. Standardise features whose
/// units differ. The options are in svm_options.hpp.
template <Scalar T = float>
class SVM : public Classifier<SVM<T>, T> {
  using Argument = TensorArgument<std::type_identity_t<T>>;

 public:
  SVM() = default;

  /// Fits to two or more classes.
  SVM(const Argument& data, const TensorArgument<int>& labels, const SVMOptions& options = {})
      : scheme_(static_cast<int>(options.scheme)) {
    const TensorView<const T> samples = detail::as_samples<T>("SVM", data);
    const detail::Classes classes("SVM", labels, samples.shape()[0]);
    require(classes.count() >= 2, "SVM: expected at least 2 classes, found only the label ", labels[0]);
    detail::check_options(options);
    this->classes_ = classes.labels();
    fitted_ = detail::SVMTrainer<T>(samples, classes, options).train();
  }

  Index features() const { return fitted_.mean.size(); }
  /// One per class, or one per pair of classes.
  Index machines() const { return fitted_.bias.size(); }
  SVMScheme scheme() const { return static_cast<SVMScheme>(scheme_); }
  /// The RBF kernel's; 0 for the linear one.
  double gamma() const { return fitted_.gamma; }
  /// How many training samples have a weight in any machine.
  Index support_count() const { return fitted_.support_count; }
  /// False if a machine ran out of steps, which a large c or unscaled features can cause.
  bool converged() const { return fitted_.converged; }

  /// The same machines under another scheme, with no new fit. Both schemes must be pairwise, or neither.
  SVM with_scheme(SVMScheme other) const {
    require(detail::is_pairwise(other) == pairwise(),
            "SVM: one_against_all and the pairwise schemes share no machines");
    SVM result = *this;
    result.scheme_ = static_cast<int>(other);
    return result;
  }

  /// samples x machines: w·φ(x) + b. One against all, a positive value speaks for the machine's class. Pairs of classes
  /// come in the order (0, 1), (0, 2), ..., (1, 2), ..., and a positive value speaks for the first.
  Tensor<T> decision_values(const Argument& data) const {
    const TensorView<const T> samples = detail::as_samples<T>("SVM", data, features());
    Tensor<T> values = gamma() > 0
                           ? rbf_values(samples)
                           : detail::project<T>(samples, fitted_.mean, fitted_.weights, {.bias = fitted_.bias.data()});
    detail::require_finite_data("SVM", detail::all_finite(values));
    return values;
  }

  /// samples x classes. One against all, the decision values. Otherwise the contests that each class wins (vote) or the
  /// rounds that it survives (tournament, dag).
  Tensor<T> scores(const Argument& data) const {
    if (!pairwise()) return decision_values(data);
    const TensorView<const T> samples = detail::as_samples<T>("SVM", data, features());
    const Index count = this->classes_.size();
    const Index block = std::max<Index>((1 << 22) / machines(), 16);  // pairs can far outnumber the classes
    Tensor<T> result({samples.shape()[0], count});
    std::vector<Index> field;
    for (Index first = 0; first < samples.shape()[0]; first += block) {
      const Tensor<T> values = decision_values(samples.slice(first, std::min(block, samples.shape()[0] - first)));
      for (Index i = 0; i < values.shape()[0]; ++i) {
        compete(values.data() + i * machines(), result.data() + (first + i) * count, field);
      }
    }
    return result;
  }

  static constexpr std::string_view type = "svm";
  static void list(auto& self, auto& field) {
    field("classes", self.classes_);
    field("scheme", self.scheme_);
    field("gamma", self.fitted_.gamma);
    field("mean", self.fitted_.mean);
    field("vectors", self.fitted_.vectors);
    field("norms", self.fitted_.norms);
    field("group_ends", self.fitted_.group_ends);
    field("weights", self.fitted_.weights);
    field("bias", self.fitted_.bias);
    field("support_count", self.fitted_.support_count);
    field("converged", self.fitted_.converged);
  }
  void check() const {
    detail::require_classes("SVM", this->classes_, 2);
    const Index count = this->classes_.size();
    require(scheme_ >= 0 && scheme_ <= static_cast<int>(SVMScheme::dag), "there is no scheme ", scheme_);
    require(gamma() >= 0 && is_finite(gamma()), "expected a gamma of at least 0, found ", gamma());
    detail::require_field("mean", fitted_.mean, {features()});
    detail::require_field("bias", fitted_.bias, {pairwise() ? count * (count - 1) / 2 : count});
    if (gamma() == 0) return detail::require_field("weights", fitted_.weights, {machines(), features()});
    const Index vectors = fitted_.norms.size();
    const Tensor<int>& ends = fitted_.group_ends;
    detail::require_field("norms", fitted_.norms, {vectors});
    detail::require_field("vectors", fitted_.vectors, {vectors, features()});
    detail::require_field("weights", fitted_.weights, {vectors, count});
    detail::require_positions("group_ends", ends, {pairwise() ? count : 1}, vectors + 1);
    require(std::is_sorted(ends.begin(), ends.end()) && ends[ends.size() - 1] == vectors,
            "expected group_ends to rise to ", vectors);
  }

 private:
  bool pairwise() const { return detail::is_pairwise(scheme()); }

  Tensor<T> rbf_values(TensorView<const T> samples) const {
    const Index count = this->classes_.size();
    const Index width = fitted_.group_ends.size() * count;
    auto values = Tensor<T>::uninitialized({samples.shape()[0], machines()});
    const auto decide = [&](kernels::Range own, detail::QueryBlock<T>& block) {
      Tensor<T> sums({own.size(), width});  // per sample: groups x classes
      block.score(fitted_.vectors, fitted_.norms, [&](kernels::Range tile, kernels::Rows<T> scores) {
        for (Index i = 0; i < own.size(); ++i) {
          kernels::radial_basis<T>(tile.size(), scores[i], block.norm(i), static_cast<T>(gamma()));
        }
        add_groups(tile, scores, sums);
      });
      for (Index i = 0; i < own.size(); ++i) {
        const T* sum = sums.data() + i * width;
        T* value = values.data() + (own.first + i) * machines();
        const T* bias = fitted_.bias.data();
        for (Index a = 0; a < count; ++a) {
          if (!pairwise()) *value++ = sum[a] + *bias++;
          for (Index b = a + 1; pairwise() && b < count; ++b)
            *value++ = sum[a * count + b] + sum[b * count + a] + *bias++;
        }
      }
    };
    detail::for_each_query_block<T>("SVM", samples, fitted_.mean, fitted_.norms.size(), width, decide);
    return values;
  }

  /// Adds a tile of kernel values, times their vectors' weights, to the sums of the groups that the tile meets.
  void add_groups(kernels::Range tile, kernels::Rows<const T> kernel, Tensor<T>& sums) const {
    const Index count = this->classes_.size();
    for (Index group = 0, first = tile.first; first < tile.last; ++group) {
      const Index last = std::min<Index>(fitted_.group_ends[group], tile.last);
      if (last <= first) continue;
      kernels::multiply(kernels::Product<T>{.rows = sums.shape()[0],
                                            .columns = count,
                                            .depth = last - first,
                                            .a = kernel.data + (first - tile.first),
                                            .a_rows = kernels::strided(kernel.stride),
                                            .a_depth = kernels::strided(1),
                                            .b = fitted_.weights.data() + first * count,
                                            .b_depth = count,
                                            .c = sums.data() + group * count,
                                            .c_rows = kernels::strided(sums.shape()[1]),
                                            .accumulate = true});
      first = last;
    }
  }

  /// One sample's pairwise decision values to its scores, which start at 0. `field` is scratch.
  void compete(const T* values, T* scores, std::vector<Index>& field) const {
    const Index count = this->classes_.size();
    const auto winner = [&](Index a, Index b) { return values[detail::pair_number(a, b, count)] >= 0 ? a : b; };
    if (scheme() == SVMScheme::vote) {
      for (Index a = 0; a < count; ++a) {
        for (Index b = a + 1; b < count; ++b) ++scores[winner(a, b)];
      }
    } else if (scheme() == SVMScheme::dag) {
      Index first = 0;
      for (Index last = count - 1, round = 0; first < last; ++round) {
        scores[winner(first, last) == first ? last-- : first++] = static_cast<T>(round);
      }
      scores[first] = static_cast<T>(count - 1);
    } else {
      field.resize(detail::to_size(count));
      std::iota(field.begin(), field.end(), 0);
      for (std::size_t left = field.size(); left > 1; left = (left + 1) / 2) {
        for (std::size_t i = 0; i < left; i += 2) {
          field[i / 2] = i + 1 < left ? winner(field[i], field[i + 1]) : field[i];
          ++scores[field[i / 2]];
        }
      }
    }
  }

  int scheme_ = 0;
  detail::Machines<T> fitted_;
};

template <Scalar T>
SVM(const Tensor<T>&, const TensorArgument<int>&, const SVMOptions& = {}) -> SVM<T>;

}  // namespace lamina
