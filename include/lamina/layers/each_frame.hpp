// EachFrame: the same layers on every frame of a sequence.
#pragma once

#include "lamina/layers/sequence.hpp"

namespace lamina {

/// Samples are [frames, ...], with any number of frames. The layers inside see each frame as a sample of its own, in
/// one batch, so a batch norm among them takes its statistics over all frames.
template <Scalar T = float>
class EachFrame : public LayerOf<EachFrame<T>> {
 public:
  EachFrame() = default;
  template <LayerArgument... Layers>
    requires(sizeof...(Layers) > 1 || (!std::same_as<std::remove_cvref_t<Layers>, EachFrame> && ...))
  explicit EachFrame(Layers&&... layers) {
    (add(std::forward<Layers>(layers)), ...);
  }

  /// Appends a layer, while this one is not yet part of a model.
  EachFrame& add(AnyLayer<T> layer) {
    inner_.add(std::move(layer));
    return *this;
  }

  std::string_view type() const override { return "each_frame"; }
  Traits traits() const override { return inner_.traits(); }
  void list(Fields<T>& fields) override { inner_.list(fields); }
  void build(const Shape& input, Setup& setup) override { inner_.build(inner_input_shape(input), setup); }

  Shape inner_input_shape(const Shape& input) const override {
    require(input.rank() > 1, "expected samples of shape [frames, ...] with at least 2 axes, found ", input);
    return input.sample();
  }
  Shape output_shape(const Shape& input) const override {
    return inner_.output_shape(inner_input_shape(input)).batched(input[0]);
  }
  std::optional<Index> stream_state(const Shape& /*input*/) const override { return 0; }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    // A frame belongs to its sample's group.
    const std::span<const int> groups = context.groups();
    const Index count = input.shape()[1];
    const std::span<int> own(context.template keep<int>(std::ssize(groups) * count),
                             groups.size() * detail::to_size(count));
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = groups[i / detail::to_size(count)];
    context.regroup(own);
    inner_.forward(frames(input), frames(output), context);
  }

  void backward(const Backward<T>& pass, Context<T>& context) override {
    inner_.backward({frames(pass.input), frames(pass.output), frames(pass.output_delta), frames(pass.input_delta)},
                    context);
  }

 private:
  template <class Item>
  static TensorView<Item> frames(const TensorView<Item>& batch) {
    if (batch.empty()) return {};
    return {batch.data(), batch.shape().sample().with(0, batch.shape()[0] * batch.shape()[1])};
  }

  Sequence<T> inner_;
};

template <LayerArgument First, LayerArgument... Rest>
EachFrame(First&&, Rest&&...) -> EachFrame<typename std::remove_cvref_t<First>::scalar_type>;

}  // namespace lamina
