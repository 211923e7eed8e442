// Reshape: a sample's values under another shape.
#pragma once

#include <vector>

#include "lamina/kernels/rows.hpp"
#include "lamina/layers/layer.hpp"

namespace lamina {

struct ReshapeOptions {
  /// Reads and writes channel after channel, as PyTorch does, so that it undoes Flatten. Otherwise the values stay in
  /// their order in memory, which costs nothing.
  bool channels_first = true;
  std::string name{};
};

/// `shape` is that of an output sample, with channels last. One size may be -1, and then follows from the input.
template <Scalar T = float>
class Reshape : public LayerOf<Reshape<T>> {
 public:
  explicit Reshape(std::vector<Index> shape = {}, const ReshapeOptions& options = {})
      : LayerOf<Reshape>(options.name), sizes_(std::move(shape)), channels_first_(options.channels_first) {}
  /// Without this, `Reshape({n})` would be ambiguous.
  explicit Reshape(std::initializer_list<Index> shape, const ReshapeOptions& options = {})
      : Reshape(std::vector<Index>(shape), options) {}

  std::string_view type() const override { return "reshape"; }
  Traits traits() const override {
    return {
        .idle_in_training = !channels_first_, .idle_in_prediction = !channels_first_, .curvature = Curvature::routing};
  }

  void list(Fields<T>& fields) override {
    fields.required("shape", sizes_);
    fields.option("channels_first", channels_first_);
  }
  void build(const Shape& /*input*/, Setup& /*setup*/) override {
    const bool positive = std::all_of(sizes_.begin(), sizes_.end(), [](Index size) { return size > 0 || size == -1; });
    require(positive && !sizes_.empty() && std::ssize(sizes_) < Shape::max_rank - 1 &&
                std::count(sizes_.begin(), sizes_.end(), -1) <= 1,
            "shape: expected 1 to 6 positive sizes, of which one may be -1, found ", to_value(sizes_));
  }

  Shape output_shape(const Shape& input) const override {
    Shape shape;
    for (const Index size : sizes_) shape.push_back(std::abs(size));
    const auto open = std::find(sizes_.begin(), sizes_.end(), -1);
    if (open != sizes_.end()) shape = shape.with(open - sizes_.begin(), input.elements() / shape.elements());
    if (shape.elements() != input.elements()) fail("cannot reshape samples of shape ", input, " to ", to_value(sizes_));
    return shape;
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    reorder(input, output, context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    reorder(pass.output_delta, pass.input_delta, context);
  }

 private:
  void reorder(const TensorView<const T>& from, const TensorView<T>& to, Context<T>& context) const {
    const Index samples = from.shape()[0];
    const Index size = from.size() / samples;
    const Index before = from.shape().back();
    const Index after = to.shape().back();
    kernels::Workspace& workspace = context.workspace();
    if (!channels_first_ || before == after) return kernels::copy(workspace, from.size(), from.data(), to.data());
    const auto in_order = [&](Index channels) { return channels == 1 || channels == size; };
    const T* planes = from.data();
    if (!in_order(before)) {
      T* transposed = in_order(after) ? to.data() : context.scratch(from.size());
      kernels::transpose(workspace, samples, size / before, before, from.data(), transposed);
      planes = transposed;
    }
    if (planes != to.data()) kernels::transpose(workspace, samples, after, size / after, planes, to.data());
  }

  std::vector<Index> sizes_;
  bool channels_first_;
};

}  // namespace lamina
