// Cross-entropy of logits: among classes that exclude each other, or for each output alone.
#pragma once

#include <cmath>
#include <vector>

#include "lamina/kernels/objectives.hpp"
#include "lamina/kernels/softmax.hpp"
#include "lamina/train/checks.hpp"
#include "lamina/train/loss.hpp"

namespace lamina {
namespace detail {

/// A weight for each class along the last axis, or none, which stands for ones.
class ClassWeights {
 public:
  ClassWeights(const char* name, std::vector<double> weights) : name_(name), weights_(std::move(weights)) {
    for (const double weight : weights_) check_not_negative(name, weight);
  }

  bool given() const { return !weights_.empty(); }

  /// The weights, in scratch memory.
  template <Scalar T>
  const T* for_call(const LossCall<T>& call) const {
    const Index classes = call.outputs.shape().back();
    require(!given() || std::ssize(weights_) == classes, name_, ": expected one for each of ", classes,
            " classes, found ", weights_.size());
    T* weights = call.workspace.scratch.template take<T>(classes);
    for (Index i = 0; i < classes; ++i) weights[i] = given() ? static_cast<T>(weights_[to_size(i)]) : 1;
    return weights;
  }

 private:
  const char* name_;
  std::vector<double> weights_;
};

}  // namespace detail

struct CrossEntropyOptions {
  double label_smoothing = 0;  ///< the share of each target that is spread evenly over the classes
  std::vector<double> class_weights{};
};

/// -Σ weight[c] t[c] ln softmax(logits)[c] along the last axis, averaged over all samples and positions. Targets are
/// class indices or probabilities t. With class indices the average divides by the sum of their weights; where that is
/// 0, so is the loss.
class CrossEntropy {
 public:
  explicit CrossEntropy(CrossEntropyOptions options = {})
      : smoothing_(options.label_smoothing), weights_("class_weights", std::move(options.class_weights)) {
    detail::check_probability("label_smoothing", smoothing_);
  }

  template <Scalar T>
  double operator()(const LossCall<T>& call) const {
    return compute(call, false);
  }
  template <Scalar T>
  void curvature(const LossCall<T>& call) const {
    compute(call, true);
  }

 private:
  template <Scalar T>
  double compute(const LossCall<T>& call, bool curvature) const {
    const Shape& shape = call.outputs.shape();
    const Index classes = shape.back();
    const Index rows = call.outputs.size() / classes;
    require(classes > 1, "CrossEntropy: expected a logit for each of at least 2 classes, found outputs of shape ",
            shape);
    const bool soft = call.targets.has_values() && !call.targets.has_labels();
    const int* labels = soft ? nullptr : call.targets.labels_for(shape);
    const T* probabilities = soft ? call.targets.probabilities_for(shape) : nullptr;

    const Arena::Scope scope(call.workspace.scratch);
    T* losses = call.workspace.scratch.template take<T>(rows);  // at first, each row's ln Σ e^logit
    const T* logits = call.outputs.data();
    T* delta = call.delta.data();
    double share = 1 / static_cast<double>(rows);
    if (!soft && !curvature && smoothing_ == 0 && !weights_.given()) {
      kernels::softmax(call.workspace, rows, classes, logits, delta, static_cast<T>(share), losses);
      for (Index row = 0; row < rows; ++row) {
        losses[row] -= logits[row * classes + labels[row]];
        delta[row * classes + labels[row]] -= static_cast<T>(share);
      }
    } else {
      const T* weights = weights_.for_call(call);
      if (!soft) share = share_by_weight(rows, labels, weights);
      kernels::softmax(call.workspace, rows, classes, logits, delta, T{1}, losses);
      const kernels::SoftTargets<T> targets{labels, probabilities, weights, static_cast<T>(smoothing_)};
      kernels::cross_entropy(call.workspace, rows, classes, targets, static_cast<T>(share), curvature, logits, delta,
                             losses);
    }
    return share * std::accumulate(losses, losses + rows, 0.0);
  }

  template <Scalar T>
  static double share_by_weight(Index rows, const int* labels, const T* weights) {
    double sum = 0;
    for (Index row = 0; row < rows; ++row) sum += double{weights[labels[row]]};
    return sum > 0 ? 1 / sum : 0;
  }

  double smoothing_;
  detail::ClassWeights weights_;
};

struct BinaryCrossEntropyOptions {
  double label_smoothing = 0;              ///< the share of each target that is replaced by ½
  std::vector<double> class_weights{};     ///< one per output along the last axis
  std::vector<double> positive_weights{};  ///< likewise, for the term of positive targets alone
};

/// -weight (positive_weight t ln σ(logit) + (1 - t) ln σ(-logit)), averaged over all elements. Targets are
/// probabilities t, or class indices: 0 and 1 for a single output, and otherwise the one output that is positive.
class BinaryCrossEntropy {
 public:
  explicit BinaryCrossEntropy(BinaryCrossEntropyOptions options = {})
      : smoothing_(options.label_smoothing),
        weights_("class_weights", std::move(options.class_weights)),
        positive_weights_("positive_weights", std::move(options.positive_weights)) {
    detail::check_probability("label_smoothing", smoothing_);
  }

  template <Scalar T>
  double operator()(const LossCall<T>& call) const {
    const Arena::Scope scope(call.workspace.scratch);
    const Index count = call.outputs.size();
    return kernels::sum_terms<T>(call.workspace, count, term(call), 48) / static_cast<double>(count);
  }
  template <Scalar T>
  void curvature(const LossCall<T>& call) const {
    const Arena::Scope scope(call.workspace.scratch);
    const kernels::LogisticTerm<T> terms = term(call);
    for (Index i = 0; i < call.outputs.size(); ++i) {
      const T e = std::exp(-std::abs(call.outputs[i]));
      call.delta[i] = terms.scale * (terms.positive[i] + terms.negative[i]) * e / ((1 + e) * (1 + e));
    }
  }

 private:
  template <Scalar T>
  kernels::LogisticTerm<T> term(const LossCall<T>& call) const {
    const Index count = call.outputs.size();
    const Index classes = call.outputs.shape().back();
    const bool indices = call.targets.has_labels() && !call.targets.has_values();
    if (indices) call.targets.write_one_hot(call.delta);
    const T* targets = indices ? call.delta.data() : call.targets.probabilities_for(call.outputs.shape());
    const T* weights = weights_.for_call(call);
    const T* positive_weights = positive_weights_.for_call(call);
    T* positive = call.workspace.scratch.template take<T>(count);
    T* negative = call.workspace.scratch.template take<T>(count);
    const auto smoothing = static_cast<T>(smoothing_);
    for (Index row = 0; row < count; row += classes) {
      for (Index c = 0; c < classes; ++c) {
        const T t = (1 - smoothing) * targets[row + c] + smoothing / 2;
        positive[row + c] = weights[c] * positive_weights[c] * t;
        negative[row + c] = weights[c] * (1 - t);
      }
    }
    return {1 / static_cast<T>(count), call.outputs.data(), positive, negative, call.delta.data()};
  }

  double smoothing_;
  detail::ClassWeights weights_;
  detail::ClassWeights positive_weights_;
};

}  // namespace lamina
