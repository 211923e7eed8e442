// Targets: what a batch of outputs should be.
#pragma once

#include <concepts>

#include "lamina/core/tensor.hpp"

namespace lamina {

/// Class indices, real values, or nothing. As an argument it borrows a Tensor or a view, and copies an Eigen matrix.
template <Scalar T = float>
class Targets {
 public:
  Targets() = default;
  template <class Labels>
  requires std::convertible_to<const Labels&, TensorArgument<int>> Targets(const Labels& labels) : labels_(labels) {}
  template <class Values>
  requires std::convertible_to<const Values&, TensorArgument<T>> Targets(const Values& values) : values_(values) {}

  bool has_labels() const { return labels_.data() != nullptr; }
  bool has_values() const { return values_.data() != nullptr; }
  /// As given; empty if the targets are of the other kind.
  const TensorView<const int>& labels() const { return labels_; }
  const TensorView<const T>& values() const { return values_; }

  /// A class index for each row of outputs of this shape, whose last axis is the classes. Throws on any other.
  const int* labels_for(const Shape& outputs) const {
    require(has_labels(), "expected class indices as targets, found ", has_values() ? "real values" : "none");
    const Shape rows(outputs.begin(), outputs.end() - 1);
    require(labels_.shape() == rows || labels_.shape() == outputs.with(-1, 1), "expected class indices of shape ", rows,
            " for outputs of shape ", outputs, ", found ", labels_.shape());
    const Index classes = outputs.back();
    const int* wrong =
        std::find_if(labels_.begin(), labels_.end(), [&](int label) { return label < 0 || label >= classes; });
    if (wrong != labels_.end()) {
      fail("expected class indices from 0 to ", classes - 1, ", as the model has ", classes, " outputs; found ", *wrong,
           " in sample ", (wrong - labels_.begin()) / rows.sample().elements(), " of the batch");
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

 private:
  TensorArgument<int> labels_;
  TensorArgument<T> values_;
};

}  // namespace lamina
