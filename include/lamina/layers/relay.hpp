// Relay: two layers that take a large batch a few samples at a time, so that what passes between them stays in cache
// and is never kept. That suits a convolution and the max pooling after it.
#pragma once

#include "lamina/layers/any_layer.hpp"

namespace lamina::detail {

template <Scalar T>
class Relay {
 public:
  /// The samples per turn if relaying a batch of this shape pays, or else 0. Each turn handles all the weights again.
  static Index samples_per_turn(const Shape& between, Index weights) {
    const Index sample = between.sample().elements();
    const Index samples = divide_up(std::max<Index>(768 << 10, 16 * weights), sample);
    const Index whole_vectors = samples > 8 ? round_up(samples, 16) : samples;
    return 2 * whole_vectors < between[0] ? whole_vectors : 0;
  }

  Relay() = default;
  Relay(const Shape& between, Index samples) : between_(between), samples_(samples) {}

  explicit operator bool() const { return samples_ > 0; }

  [[gnu::cold]] void forward(const AnyLayer<T>& first, const AnyLayer<T>& second, TensorView<const T> input,
                             TensorView<T> output, const Context<T>& first_context, const Context<T>& second_context) {
    const Arena::Scope scope(first_context.workspace().scratch);
    saved_ = second_context.template keep<Context<T>>(divide_up(between_[0], samples_));
    T* between = first_context.scratch(between_.with(0, samples_).elements());
    for (Index start = 0; start < between_[0]; start += samples_) {
      const TensorView<T> middle{between, part(between_, start)};
      Context<T> own = first_context;
      first.forward(part(input, start), middle, own);
      second.forward(middle, part(output, start), *new (saved_ + start / samples_) Context<T>(second_context));
    }
  }

  [[gnu::cold]] void backward(AnyLayer<T>& first, AnyLayer<T>& second, const Backward<T>& pass,
                              const Context<T>& first_context, const Context<T>& second_context) const {
    const Arena::Scope scope(first_context.workspace().scratch);
    T* between = first_context.scratch(between_.with(0, samples_).elements());
    for (Index start = 0; start < between_[0]; start += samples_) {
      const TensorView<const T> gone{nullptr, part(between_, start)};
      const TensorView<T> delta{between, gone.shape()};
      Context<T>& saved = saved_[start / samples_];
      saved.gate = second_context.gate;
      second.backward({gone, part(pass.output, start), part(pass.output_delta, start), delta}, saved);
      Context<T> own = first_context;
      if (own.delta_addend != nullptr) own.delta_addend += start * pass.input.shape().sample().elements();
      first.backward({part(pass.input, start), gone, delta, part(pass.input_delta, start)}, own);
    }
  }

 private:
  Shape part(const Shape& batch, Index start) const { return batch.with(0, std::min(samples_, batch[0] - start)); }
  template <class Item>
  TensorView<Item> part(TensorView<Item> batch, Index start) const {
    if (batch.empty()) return {};
    return {batch.data() + start * batch.shape().sample().elements(), part(batch.shape(), start)};
  }

  Shape between_;
  Index samples_ = 0;
  Context<T>* saved_ = nullptr;
};

}  // namespace lamina::detail
