// What training measures: a score on a data set, and the record of each epoch.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "lamina/train/targets.hpp"

namespace lamina {

struct Score {
  double loss = 0;                   ///< the mean over samples
  std::optional<double> accuracy{};  ///< from 0 to 1, if the targets are class indices
};

struct Epoch {
  Index number = 0;  ///< from 1, counting on through later fits by the same trainer
  Score train{};     ///< of the outputs seen while training, so with noise on and the weights moving
  std::optional<Score> validation{};
  double rate = 0;  ///< at the epoch's end
  double seconds = 0;
};

using History = std::vector<Epoch>;

namespace detail {

/// Averages batches into a Score, each by its true size.
class ScoreMeter {
 public:
  template <Scalar T>
  void add(double loss, TensorView<const T> outputs, const Targets<T>& targets) {
    loss_ += loss * static_cast<double>(outputs.shape()[0]);
    samples_ += outputs.shape()[0];
    const Index classes = outputs.shape().back();
    if (!targets.has_labels() || classes < 2 || targets.labels().size() * classes != outputs.size()) return;
    const T* row = outputs.data();
    for (const int label : targets.labels()) {
      right_ += std::max_element(row, row + classes) - row == label ? 1 : 0;
      row += classes;
    }
    labels_ += targets.labels().size();
  }

  Score score() const {
    Score result{loss_ / static_cast<double>(samples_)};
    if (labels_ > 0) result.accuracy = static_cast<double>(right_) / static_cast<double>(labels_);
    return result;
  }

 private:
  double loss_ = 0;
  Index samples_ = 0;
  Index right_ = 0;
  Index labels_ = 0;
};

}  // namespace detail
}  // namespace lamina
