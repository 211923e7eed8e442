// What the classifiers share: labelled samples, and the step from scores to labels.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

#include "lamina/kernels/softmax.hpp"
#include "lamina/stats/samples.hpp"

namespace lamina {
namespace detail {

/// Labels of any values, numbered 0, 1, ... in ascending order.
class Classes {
 public:
  /// Throws unless there is a label for each of one or more samples.
  Classes(std::string_view caller, TensorView<const int> labels, Index samples) {
    require(samples >= 1 && samples <= std::numeric_limits<int>::max(), caller,
            ": expected 1 to 2^31 - 1 samples, found ", samples);
    require(labels.shape() == Shape{samples} || labels.shape() == Shape{samples, 1}, caller,
            ": expected a label for each of ", samples, " samples, found ", labels.shape());
    number(labels);
    starts_ = Tensor<Index>({count() + 1});
    for (const int target : targets_) ++starts_[target + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    Tensor<Index> next = starts_;
    members_.resize({samples});
    for (int i = 0; i < samples; ++i) members_[next[targets_[i]]++] = i;
  }

  Index count() const { return labels_.size(); }
  /// Each class's label.
  const Tensor<int>& labels() const { return labels_; }
  /// Each sample's class.
  const Tensor<int>& targets() const { return targets_; }
  /// The samples of one class, in order.
  std::span<const int> members(Index of) const { return {members_.data() + starts_[of], to_size(size(of))}; }
  Index size(Index of) const { return starts_[of + 1] - starts_[of]; }
  double share(Index of) const { return static_cast<double>(size(of)) / static_cast<double>(targets_.size()); }

 private:
  void number(TensorView<const int> labels) {
    targets_.resize({labels.size()});
    const Index least = labels.array().minCoeff();
    const Index span = labels.array().maxCoeff() - least + 1;
    std::vector<int> distinct;
    if (span <= labels.size()) {  // the usual case, which a table serves without a sort
      Tensor<int> numbers({span});
      for (const int label : labels) numbers[label - least] = 1;
      for (Index i = 0; i < span; ++i) {
        if (numbers[i] == 0) continue;
        numbers[i] = static_cast<int>(distinct.size());
        distinct.push_back(static_cast<int>(least + i));
      }
      for (Index i = 0; i < labels.size(); ++i) targets_[i] = numbers[labels[i] - least];
    } else {
      distinct.assign(labels.begin(), labels.end());
      std::sort(distinct.begin(), distinct.end());
      distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
      for (Index i = 0; i < labels.size(); ++i) {
        targets_[i] =
            static_cast<int>(std::lower_bound(distinct.begin(), distinct.end(), labels[i]) - distinct.begin());
      }
    }
    labels_ = Tensor<int>({distinct.size()}, distinct);
  }

  Tensor<int> labels_;
  Tensor<int> targets_;
  Tensor<int> members_;
  Tensor<Index> starts_;
};

/// For check(): the field has this shape, and holds positions below `limit`.
inline void require_positions(std::string_view name, const Tensor<int>& field, const Shape& shape, Index limit) {
  require_field(name, field, shape);
  for (const int value : field)
    require(value >= 0 && value < limit, name, " holds ", value, ", outside 0 to ", limit - 1);
}

/// For check(): the field holds at least this many labels, in ascending order.
inline void require_classes(std::string_view owner, const Tensor<int>& classes, Index least) {
  require(!classes.empty(), "the ", owner, " has not been fitted");
  require_field("classes", classes, {std::max(classes.size(), least)});
  require(std::adjacent_find(classes.begin(), classes.end(), std::greater_equal()) == classes.end(),
          "expected classes in ascending order");
}

/// The label of each row's highest score, the first of equals.
template <class T>
Tensor<int> best_labels(const Tensor<T>& scores, const Tensor<int>& classes) {
  const Index count = classes.size();
  auto labels = Tensor<int>::uninitialized({scores.shape()[0]});
  const T* row = scores.data();
  for (int& label : labels) {
    Index best = 0;
    T highest = row[0];
    for (Index j = 1; j < count; ++j) {
      best = row[j] > highest ? j : best;
      highest = std::max(highest, row[j]);
    }
    label = classes[best];
    row += count;
  }
  return labels;
}

/// Rows of log-probabilities, each known up to a constant, to probabilities.
template <class T>
Tensor<T> probabilities_of(const Tensor<T>& scores) {
  auto result = Tensor<T>::uninitialized(scores.shape());
  kernels::softmax<T>(kernels::Workspace(), scores.shape()[0], scores.shape()[1], scores.data(), result.data());
  return result;
}

}  // namespace detail

/// The base of LDA, KNN, SVM, DecisionTree and NaiveBayes, which are all used alike:
///
///     SVM svm(data, labels, {.c = 10});         // fits. Labels are any ints, one per sample
///     Tensor<int> found = svm.predict(others);
///     Tensor<float> scores = svm.scores(others);  // samples x classes, in the order of svm.classes()
///
/// All axes of the data after the first count as features. An infinity, a NaN or another width is an error.
template <class Derived, Scalar T>
class Classifier {
 public:
  /// The distinct labels that it was fitted to, in ascending order.
  const Tensor<int>& classes() const { return classes_; }

  /// The label of each sample's highest score; of equals, the least.
  Tensor<int> predict(const TensorArgument<T>& data) const {
    return detail::best_labels(static_cast<const Derived&>(*this).scores(data), classes_);
  }

 private:
  friend Derived;
  Classifier() = default;

  Tensor<int> classes_;
};

}  // namespace lamina
