// Targets: what a batch of outputs should be.
#pragma once

#include <concepts>

#include "lamina/core/tensor.hpp"

namespace lamina {

/// Class indices, real values, both or nothing. As an argument it borrows a Tensor or a view, and copies an Eigen
/// matrix.
template <Scalar T = float>
class Targets {
 public:
  Targets() = default;
  template <class Labels>
    requires std::convertible_to<const Labels&, TensorArgument<int>>
  Targets(const Labels& labels) : labels_(labels) {}
  template <class Values>
    requires std::convertible_to<const Values&, TensorArgument<T>>
  Targets(const Values& values) : values_(values) {}
  /// For a loss in parts. Either may be empty. A loss that could read both reads the kind that suits it best.
  Targets(TensorView<const int> labels, TensorView<const T> values) : labels_(labels), values_(values) {}

  bool has_labels() const { return labels_.data() != nullptr; }
  bool has_values() const { return values_.data() != nullptr; }
  /// As given; empty if there are none of that kind.
  const TensorView<const int>& labels() const { return labels_; }
  const TensorView<const T>& values() const { return values_; }

  /// A class index for each row of outputs of this shape, whose last axis is the classes. Throws on any other.
  /// A single `binary` output takes 0 and 1.
  const int* labels_for(const Shape& outputs, bool binary = false) const {
    require(has_labels(), "expected class indices as targets, found ", has_values() ? "real values" : "none");
    const Shape rows(outputs.begin(), outputs.end() - 1);
    require(labels_.shape() == rows || labels_.shape() == outputs.with(-1, 1), "expected class indices of shape ", rows,
            " for outputs of shape ", outputs, ", found ", labels_.shape());
    const Index classes = binary ? 2 : outputs.back();
    const int* wrong =
        std::find_if(labels_.begin(), labels_.end(), [&](int label) { return label < 0 || label >= classes; });
    if (wrong != labels_.end()) {
      fail("expected class indices from 0 to ", classes - 1, ", as the model has ", outputs.back(), " outputs; found ",
           *wrong, " in sample ", (wrong - labels_.begin()) / rows.sample().elements(), " of the batch");
    }
    return labels_.data();
  }

  /// A value for each of the outputs. A last axis of size 1 may be left out. Throws on any other shape.
  const T* values_for(const Shape& outputs) const {
    require(has_values(), "expected real values as targets, found ", has_labels() ? "class indices" : "none");
    require(values_.shape() == outputs ||
                (outputs.back() == 1 && values_.shape() == Shape(outputs.begin(), outputs.end() - 1)),
            "expected targets of the outputs' shape ", outputs, ", found ", values_.shape());
    return values_.data();
  }

  /// The same, all from 0 to 1.
  const T* probabilities_for(const Shape& outputs) const {
    const T* values = values_for(outputs);
    const T* wrong = std::find_if(values, values_.end(), [](T value) { return value < 0 || value > 1; });
    if (wrong != values_.end()) fail("expected probabilities from 0 to 1 as targets, found ", *wrong);
    return values;
  }

  /// Writes each class index as a row of zeros with a one. A row of one output is the index itself, 0 or 1.
  void write_one_hot(TensorView<T> rows) const {
    const Index classes = rows.shape().back();
    const int* labels = labels_for(rows.shape(), classes == 1);
    std::fill(rows.begin(), rows.end(), T{0});
    for (Index row = 0; row < labels_.size(); ++row) {
      if (classes == 1)
        rows[row] = static_cast<T>(labels[row]);
      else
        rows[row * classes + labels[row]] = 1;
    }
  }

 private:
  TensorArgument<int> labels_;
  TensorArgument<T> values_;
};

}  // namespace lamina
