// Context: all that belongs to one call of a layer rather than to the layer. It is why forward passes are const.
#pragma once

#include <functional>
#include <new>
#include <span>

#include "lamina/core/random.hpp"
#include "lamina/core/tensor.hpp"
#include "lamina/kernels/workspace.hpp"

namespace lamina {

enum class Mode { predict, train };

template <Scalar T>
class Layer;

/// Shown each layer with the batch that it read and the batch that it wrote. The views last only for the call.
template <Scalar T>
using Visitor = std::function<void(const Layer<T>& layer, TensorView<const T> input, TensorView<const T> output)>;

/// What a Stream holds for one layer from block to block.
template <Scalar T>
struct Carried {
  const Layer<T>* layer;
  T* values;    ///< Layer::stream_state() of them for each sequence, zeros at first
  Index steps;  ///< in all blocks before this one
};

namespace detail {

/// What the contexts of one pass share.
template <Scalar T>
struct PassState {
  kernels::Workspace workspace;
  Arena kept;
  bool keeps = false;    // a backward pass may follow
  bool updates = false;  // the pass lasts until the weights have been updated
  bool curvature = false;
  Index team = 0;
  const Visitor<T>* visitor = nullptr;
  std::span<const Carried<T>> carried;
};

}  // namespace detail

/// A layer's backward pass gets the same context as its forward pass had.
template <Scalar T>
class Context {
 public:
  Context(detail::PassState<T>& pass, Mode mode, Random random, std::span<const int> groups = {})
      : pass_(&pass), mode_(mode), random_(random), groups_(groups) {}

  /// The context for a call of a layer inside this one. Each call has its own key.
  Context child(Index key) const { return {*pass_, mode_, training() ? random_.fork(key) : random_, groups_}; }

  bool training() const { return mode_ == Mode::train; }
  /// Whether a backward pass may follow, which it can in either mode.
  bool keeps() const { return pass_->keeps; }
  /// Whether kept memory lasts until the weights have been updated, as Parameter::defer_gradient needs.
  bool updates() const { return pass_->updates; }
  /// Whether the backward pass under way carries curvature rather than δ.
  bool curvature() const { return pass_->curvature; }
  /// A generator at the start of this call's own stream, so that the backward pass can draw the same numbers again.
  Random random() const { return random_; }
  /// A group id per sample, if the trainer has them. Always empty in prediction.
  std::span<const int> groups() const { return training() ? groups_ : std::span<const int>(); }
  /// For a container that gives its layers other samples than it got. The ids must last into the backward pass.
  void regroup(std::span<const int> groups) { groups_ = groups; }

  /// The layer's state if the input is the next block of a Stream, and otherwise null. The layer brings it up to date.
  const Carried<T>* carried(const Layer<T>* layer) const {
    for (const Carried<T>& each : pass_->carried) {
      if (each.layer == layer) return &each;
    }
    return nullptr;
  }

  kernels::Workspace& workspace() const { return pass_->workspace; }
  const Visitor<T>* visitor() const { return pass_->visitor; }

  /// Uninitialised memory until this call returns.
  template <class Item = T>
  Item* scratch(Index count) const {
    return pass_->workspace.scratch.template take<Item>(count);
  }
  TensorView<T> scratch(const Shape& shape) const { return {scratch(shape.elements()), shape}; }

  /// Uninitialised memory that lasts into the backward pass.
  template <class Item = T>
  Item* keep(Index count) const {
    return keeps() ? pass_->kept.template take<Item>(count) : scratch<Item>(count);
  }
  TensorView<T> keep(const Shape& shape) const { return {keep(shape.elements()), shape}; }

  /// Hands one value to the backward pass, such as a pointer from keep() or a struct of them.
  template <class Item>
  Item& save(const Item& item) {
    saved_ = new (keep<Item>(1)) Item(item);
    return saved<Item>();
  }
  template <class Item>
  Item& saved() const {
    return *static_cast<Item*>(saved_);
  }

  /// For a layer whose traits say `fuses_relu`: the forward pass must rectify its output.
  bool rectify = false;
  /// For a layer whose traits say `gates_delta`: the backward pass must zero the input δ where the input is <= 0.
  bool gate = false;
  /// For `takes_addend`: null, or a batch to add to the output before it is rectified.
  const T* addend = nullptr;
  /// For `takes_delta_addend`: null, or a batch to add to the input δ before it is gated.
  const T* delta_addend = nullptr;
  /// For `takes_scaling`: null, or a factor and a term for each channel of the output, which come before the addend.
  const T* scale = nullptr;
  const T* shift = nullptr;

  /// All of the above as the epilogue of a kernel whose results still lack their bias, which may be null.
  kernels::Epilogue<T> epilogue(const T* bias, Index channels) const {
    if (scale == nullptr || bias == nullptr) return {scale, scale == nullptr ? bias : shift, addend, rectify};
    T* moved = scratch(channels);
    for (Index c = 0; c < channels; ++c) moved[c] = bias[c] * scale[c] + shift[c];
    return {scale, moved, addend, rectify};
  }
  kernels::Epilogue<T> delta_epilogue(const T* input) const {
    return {.addend = delta_addend, .gate = gate ? input : nullptr};
  }

 private:
  detail::PassState<T>* pass_;
  Mode mode_;
  Random random_;
  std::span<const int> groups_;
  void* saved_ = nullptr;
};

/// The operands of a backward pass. Each δ is the derivative of the loss by the batch of the same name.
template <Scalar T>
struct Backward {
  TensorView<const T> input;
  TensorView<const T> output;
  TensorView<const T> output_delta;
  TensorView<T> input_delta;  ///< uninitialised: the layer writes all of it
};

}  // namespace lamina
