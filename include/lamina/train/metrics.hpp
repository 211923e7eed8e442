// How well scores along the last axis pick class indices. Ties go to the first class, and shares are from 0 to 1.
#pragma once

#include <iomanip>
#include <ostream>

#include "lamina/model/model.hpp"
#include "lamina/train/dataset.hpp"
#include "lamina/train/history.hpp"

namespace lamina {
namespace detail {

/// Calls function(scores, classes, label) for each row of outputs. A single logit z stands for the scores 0 and z.
template <Scalar T>
void for_each_scored(TensorView<const T> outputs, const Targets<T>& targets, const auto& function) {
  require(!outputs.empty() && outputs.shape().rank() > 1, "expected a batch of scores, found shape ", outputs.shape());
  const Index width = outputs.shape().back();
  const int* labels = targets.labels_for(outputs.shape(), width == 1);
  for (Index row = 0; row < outputs.size() / width; ++row) {
    const std::array<T, 2> binary{0, outputs[row]};
    function(width == 1 ? binary.data() : outputs.data() + row * width, std::max<Index>(width, 2), labels[row]);
  }
}

template <Scalar T>
void for_each_prediction(const Model<T>& model, const Dataset<T>& data, const auto& function) {
  require(!data.empty(), "expected samples to measure on, found an empty data set");
  data.for_each_batch(128, [&](const Batch<T>& batch) { function(model.predict(batch.inputs), batch.labels); });
}

inline double ratio(Index part, Index whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

template <Scalar T>
Index count_top_k(const Tensor<T>& outputs, const Tensor<int>& labels, Index k) {
  require(k > 0, "k: expected at least 1, found ", k);
  Index count = 0;
  for_each_scored<T>(outputs, labels, [&](const T* scores, Index classes, int label) {
    count += rank_of(scores, classes, label) < k ? 1 : 0;
  });
  return count;
}

}  // namespace detail

/// The share of labels that are among the k highest scores.
template <Scalar T>
double top_k_accuracy(const Tensor<T>& outputs, const Tensor<int>& labels, Index k) {
  return detail::ratio(detail::count_top_k(outputs, labels, k), labels.size());
}
template <Scalar T>
double top_k_accuracy(const Model<T>& model, const Dataset<T>& data, Index k) {
  Index right = 0;
  Index all = 0;
  detail::for_each_prediction(model, data, [&](const Tensor<T>& outputs, const Tensor<int>& labels) {
    right += detail::count_top_k(outputs, labels, k);
    all += labels.size();
  });
  return detail::ratio(right, all);
}

/// The share of labels that have the highest score.
template <Scalar T>
double accuracy(const Tensor<T>& outputs, const Tensor<int>& labels) {
  return top_k_accuracy(outputs, labels, 1);
}
template <Scalar T>
double accuracy(const Model<T>& model, const Dataset<T>& data) {
  return top_k_accuracy(model, data, 1);
}

/// Counts, with a row for each true class and a column for each predicted one. A share of no cases is 0.
class ConfusionMatrix {
 public:
  explicit ConfusionMatrix(Index classes) : counts_({classes, classes}) {}

  void add(Index actual, Index predicted) { ++counts_(actual, predicted); }
  /// Throws on a score that is not finite, which predicts no class.
  template <Scalar T>
  void add(const Tensor<T>& outputs, const Tensor<int>& labels) {
    require(std::max<Index>(outputs.shape().back(), 2) == classes(), "ConfusionMatrix: expected scores for ", classes(),
            " classes, found shape ", outputs.shape());
    require(std::all_of(outputs.begin(), outputs.end(), is_finite), "ConfusionMatrix: a score is infinite or NaN");
    detail::for_each_scored<T>(outputs, labels, [&](const T* scores, Index count, int label) {
      add(label, std::max_element(scores, scores + count) - scores);
    });
  }

  Index classes() const { return counts_.shape()[0]; }
  const Tensor<Index>& counts() const { return counts_; }
  Index operator()(Index actual, Index predicted) const { return counts_(actual, predicted); }

  double accuracy() const {
    return detail::ratio(sum(0, classes() + 1), std::accumulate(counts_.begin(), counts_.end(), Index{0}));
  }
  /// The share of a class's cases that were found.
  double recall(Index actual) const {
    const Index right = counts_(actual, actual);
    return detail::ratio(right, sum(actual * classes(), 1));
  }
  /// The share of a class's predictions that were right.
  double precision(Index predicted) const {
    const Index right = counts_(predicted, predicted);
    return detail::ratio(right, sum(predicted, classes()));
  }

  friend std::ostream& operator<<(std::ostream& out, const ConfusionMatrix& matrix) {
    std::size_t digits = 1;
    for (const Index count : matrix.counts_) digits = std::max(digits, std::to_string(count).size());
    for (Index i = 0; i < matrix.counts_.size(); ++i) {
      out << std::setw(static_cast<int>(digits)) << std::to_string(matrix.counts_[i])
          << ((i + 1) % matrix.classes() == 0 ? '\n' : ' ');
    }
    return out;
  }

 private:
  /// Of a row, a column or the diagonal.
  Index sum(Index first, Index stride) const {
    Index total = 0;
    for (Index i = 0; i < classes(); ++i) total += counts_[first + i * stride];
    return total;
  }

  Tensor<Index> counts_;
};

template <Scalar T>
ConfusionMatrix confusion_matrix(const Model<T>& model, const Dataset<T>& data) {
  ConfusionMatrix matrix(std::max<Index>(model.output_shape().back(), 2));
  detail::for_each_prediction(
      model, data, [&](const Tensor<T>& outputs, const Tensor<int>& labels) { matrix.add(outputs, labels); });
  return matrix;
}

}  // namespace lamina
