// Slice: a stretch of one axis.
#pragma once

#include <optional>

#include "lamina/kernels/slice.hpp"
#include "lamina/layers/layer.hpp"

namespace lamina {

struct SliceOptions {
  int axis = -1;  ///< of a sample; negative axes count from the end
  std::string name{};
};

/// `count` entries of an axis from `first` on, or without a count all the rest. A negative `first` counts from the end.
template <Scalar T = float>
class Slice : public LayerOf<Slice<T>> {
 public:
  explicit Slice(Index first = 0, std::optional<Index> count = {}, const SliceOptions& options = {})
      : LayerOf<Slice>(options.name), first_(first), count_(count), axis_(options.axis) {}

  std::string_view type() const override { return "slice"; }
  Traits traits() const override { return {.positionwise = of_channels_, .curvature = Curvature::routing}; }

  void list(Fields<T>& fields) override {
    fields.option("first", first_);
    fields.option("count", count_);
    fields.option("axis", axis_);
  }
  void build(const Shape& input, Setup& /*setup*/) override {
    require(count_.value_or(1) >= 1, "count: expected at least 1, found ", count_.value_or(1));
    of_channels_ = axis_ == -1 || axis_ == input.rank() - 1;
  }
  Shape output_shape(const Shape& input) const override { return input.with(axis_, entries(input).size()); }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const auto [rows, width, columns] = as_columns(input);
    kernels::copy_rows<T>(context.workspace(), rows, columns.size(), {input.data() + columns.first, width},
                          {output.data(), columns.size()});
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    const auto [rows, width, columns] = as_columns(pass.input);
    kernels::embed_columns(context.workspace(), rows, width, columns, pass.output_delta.data(),
                           pass.input_delta.data());
  }

 private:
  /// The batch as a matrix whose rows start at the sliced axis.
  struct Columns {
    Index rows;
    Index width;
    kernels::Range taken;
  };

  kernels::Range entries(const Shape& sample) const {
    const Index size = sample[axis_];
    require(first_ >= -size && first_ < size, "first: expected ", -size, " to ", size - 1, " for axis ", axis_, " of ",
            sample, ", found ", first_);
    const Index first = first_ < 0 ? first_ + size : first_;
    const Index count = count_.value_or(size - first);
    require(count <= size - first, "count: expected at most ", size - first, " for axis ", axis_, " of ", sample,
            ", found ", count);
    return {first, first + count};
  }

  Columns as_columns(const TensorView<const T>& batch) const {
    const Shape sample = batch.shape().sample();
    const Index inner = Shape((axis_ < 0 ? sample.end() : sample.begin()) + axis_ + 1, sample.end()).elements();
    const kernels::Range taken = entries(sample);
    const Index width = sample[axis_] * inner;
    return {batch.size() / width, width, {taken.first * inner, taken.last * inner}};
  }

  Index first_;
  std::optional<Index> count_;
  int axis_;
  bool of_channels_ = false;
};

}  // namespace lamina
