// What training measures: a score on a data set, and the record of each epoch.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "lamina/train/state.hpp"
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
  double rate = 0;  ///< of the epoch's last step
  double seconds = 0;
};

using History = std::vector<Epoch>;

namespace detail {

/// How many classes come before `label` in a row of scores. A tie goes to the first class, and a NaN against the label.
template <Scalar T>
Index rank_of(const T* scores, Index classes, Index label) {
  const T own = scores[label];
  Index behind = 0;  // counted without branches, which would be mispredicted
  for (Index c = 0; c < classes; ++c) behind += Index{scores[c] < own} | (Index{scores[c] == own} & Index{c > label});
  return classes - 1 - behind;
}

/// Averages batches into a Score, each by its true size.
class ScoreMeter {
 public:
  /// The first `classes` outputs along the last axis score the classes. A single one is the logit of class 1.
  template <Scalar T>
  void add(double loss, TensorView<const T> outputs, const Targets<T>& targets, Index classes) {
    loss_ += loss * static_cast<double>(outputs.shape()[0]);
    samples_ += outputs.shape()[0];
    const Index width = outputs.shape().back();
    if (classes == 0 || targets.labels().size() * width != outputs.size()) return;
    const T* row = outputs.data();
    Index right = 0;
    for (const int label : targets.labels()) {
      right +=
          classes == 1 ? int{*row > 0} == label : label >= 0 && label < classes && rank_of(row, classes, label) == 0;
      row += width;
    }
    right_ += right;
    labels_ += targets.labels().size();
  }

  Index samples() const { return samples_; }

  template <Scalar T>
  void list(const StateList<T>& list) {
    list.number("loss", loss_);
    list.number("samples", samples_);
    list.number("right", right_);
    list.number("labels", labels_);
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

/// How far a trainer has come. The order of samples and all random numbers follow from this and its seed.
struct TrainerPosition {
  Index epochs = 0;  ///< that are complete
  Index steps = 0;
  Index epoch_size = 0;        ///< the samples of the epoch under way
  detail::ScoreMeter epoch{};  ///< those of them that have been trained on
};

}  // namespace lamina
