// Sequence: layers that run one after another. It places their buffers, and lets neighbours share work.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "lamina/kernels/rows.hpp"
#include "lamina/layers/relay.hpp"

namespace lamina {

/// A layer class, or an AnyLayer.
template <class Class>
concept LayerArgument =
    requires { typename std::remove_cvref_t<Class>::scalar_type; } &&
    (LayerType<Class> ||
     std::same_as<std::remove_cvref_t<Class>, AnyLayer<typename std::remove_cvref_t<Class>::scalar_type>>);

/// Without layers it is the identity.
template <Scalar T = float>
class Sequence : public LayerOf<Sequence<T>> {
 public:
  Sequence() = default;
  template <LayerArgument... Layers>
    requires(sizeof...(Layers) > 1 || (!std::same_as<std::remove_cvref_t<Layers>, Sequence> && ...))
  explicit Sequence(Layers&&... layers) {
    (add(std::forward<Layers>(layers)), ...);
  }
  explicit Sequence(std::vector<AnyLayer<T>> layers) : layers_(std::move(layers)) {}

  /// Appends a layer to a sequence that is not yet part of a model.
  Sequence& add(AnyLayer<T> layer) {
    layers_.push_back(std::move(layer));
    return *this;
  }
  std::vector<AnyLayer<T>>& layers() { return layers_; }
  const std::vector<AnyLayer<T>>& layers() const { return layers_; }

  std::string_view type() const override { return "sequence"; }
  void list(Fields<T>& fields) override { fields.layers = &layers_; }

  Traits traits() const override {
    Traits result{.rectifier = rectified_from(0, false),
                  .skips_input_delta = true,
                  .idle_in_training = true,
                  .idle_in_prediction = true,
                  .curvature = Curvature::routing};
    for (const AnyLayer<T>& layer : layers_) {
      const Traits traits = layer->traits();
      const bool always_runs = !traits.idle_in_training && !traits.idle_in_prediction;
      if (&layer == layers_.data()) result.gates_delta = always_runs && traits.gates_delta;
      if (&layer == layers_.data()) result.takes_delta_addend = always_runs && traits.takes_delta_addend;
      result.fuses_relu = always_runs && traits.fuses_relu;
      result.takes_addend = always_runs && traits.takes_addend;
      result.weighted = result.weighted || traits.weighted;
      result.idle_in_training = result.idle_in_training && traits.idle_in_training;
      result.idle_in_prediction = result.idle_in_prediction && traits.idle_in_prediction;
    }
    return result;
  }

  void build(const Shape& input, Setup& setup) override { build_from(0, input, setup); }

  /// Builds the layers from `first` on, the first of them for this input.
  void build_from(std::size_t first, Shape input, const Setup& setup) {
    for (std::size_t i = first; i < layers_.size(); ++i) {
      Setup own = setup.child(static_cast<Index>(i));
      own.rectified = rectified_from(i + 1, setup.rectified);
      input = layers_[i].build(input, own);
    }
  }

  Shape output_shape(const Shape& input) const override {
    Shape shape = input;
    for (const AnyLayer<T>& layer : layers_) shape = layer.output_shape(shape);
    return shape;
  }

  std::optional<Index> stream_state(const Shape& /*input*/) const override { return 0; }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const std::span<Step> steps = plan_forward(input.shape(), context);
    Buffers buffers(steps, context);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      Step& step = steps[i];
      step.input = input = {input.data(), (step.relay ? steps[step.lead].input : input).shape()};
      if (step.runs) {
        const Shape& shape = step.output.shape();
        T* to = buffers.last() ? output.data() : context.keeps() ? context.keep(shape.elements()) : buffers.next();
        buffers.advance();
        if (step.relay) {
          step.relay.forward(layers_[step.lead], layers_[i], input, {to, shape}, steps[step.lead].context,
                             step.context);
        } else {
          layers_[i].forward(input, {to, shape}, step.context);
        }
        input = {to, shape};
      }
      input = step.output = {input.data(), step.output.shape()};
    }
    if (input.data() != output.data()) kernels::copy(context.workspace(), input.size(), input.data(), output.data());
    context.save(steps.data());
  }

  void backward(const Backward<T>& pass, Context<T>& context) override {
    const std::span<Step> steps(context.template saved<Step*>(), layers_.size());
    plan_backward(steps, !pass.input_delta.empty(), context);
    Buffers buffers(steps, context, true);
    const T* delta = pass.output_delta.data();
    for (std::size_t i = steps.size(); i-- > 0;) {
      Step& step = steps[i];
      if (!step.runs) continue;
      T* to = buffers.last() ? pass.input_delta.data() : buffers.next();
      buffers.advance();
      const Backward<T> own{step.input, step.output, {delta, step.output.shape()}, {to, step.input.shape()}};
      if (step.relay) {
        step.relay.backward(layers_[step.lead], layers_[i], own, steps[step.lead].context, step.context);
      } else {
        layers_[i].backward(own, step.context);
      }
      delta = to;
    }
    if (!pass.input_delta.empty() && delta != pass.input_delta.data()) {
      kernels::copy(context.workspace(), pass.input.size(), delta, pass.input_delta.data());
    }
  }

 private:
  /// One layer's part in one pass.
  struct Step {
    Context<T> context;
    TensorView<const T> input;
    TensorView<const T> output;
    bool idle;  // it would only copy
    bool runs;  // in the direction under way: it is neither idle nor done by a neighbour
    detail::Relay<T> relay{};
    std::size_t lead = 0;  // the step that this one runs through the relay
  };

  /// Two scratch buffers that the running steps write in turn. The last step writes the sequence's own result.
  class Buffers {
   public:
    Buffers(std::span<const Step> steps, Context<T>& context, bool backward = false) : context_(context) {
      Index pending = 0;
      for (std::size_t i = 0; i < steps.size(); ++i) {
        const Step& step = steps[backward ? steps.size() - 1 - i : i];
        if (!step.runs) continue;
        if (count_ > 0) sizes_[(count_ - 1) % 2] = std::max(sizes_[(count_ - 1) % 2], pending);
        pending = (backward ? step.input : step.output).shape().elements();
        ++count_;
      }
    }
    bool last() const { return turn_ + 1 == count_; }
    void advance() { ++turn_; }
    T* next() {
      if (data_[turn_ % 2] == nullptr) data_[turn_ % 2] = context_.scratch(sizes_[turn_ % 2]);
      return data_[turn_ % 2];
    }

   private:
    Context<T>& context_;
    std::array<Index, 2> sizes_{};
    std::array<T*, 2> data_{};
    std::size_t count_ = 0;
    std::size_t turn_ = 0;
  };

  /// Whether a rectifier comes before any weighted layer, from this layer on.
  bool rectified_from(std::size_t first, bool beyond_the_end) const {
    for (std::size_t i = first; i < layers_.size(); ++i) {
      const Traits traits = layers_[i]->traits();
      if (traits.rectifier || traits.weighted) return traits.rectifier;
    }
    return beyond_the_end;
  }

  /// A ReLU runs in the epilogue of the layer before it where that can, and so does a scaling if no backward pass
  /// follows. A visitor sees every layer run.
  std::span<Step> plan_forward(const Shape& input, Context<T>& context) const {
    auto* steps = context.template keep<Step>(std::ssize(layers_));
    const bool shortcuts = context.visitor() == nullptr;
    const bool folds = shortcuts && !context.training() && !context.keeps();
    Shape sample = input.sample();
    Step* host = nullptr;  // the step that computes the latest output, while its epilogue can take more
    Traits takes;
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      const Traits& traits = layers_[i].traits();
      sample = layers_[i].output_shape(sample);
      const bool idle = shortcuts && (context.training() ? traits.idle_in_training : traits.idle_in_prediction);
      Step& step = *new (steps + i)
                       Step{context.child(static_cast<Index>(i)), {}, {nullptr, sample.batched(input[0])}, idle, false};
      if (host != nullptr && shortcuts && traits.relu && takes.fuses_relu) {
        std::exchange(host, nullptr)->context.rectify = true;
      } else if (host != nullptr && folds && traits.scaling && takes.takes_scaling && takes.takes_addend &&
                 takes.fuses_relu) {
        T* values = context.scratch(2 * sample.back());
        layers_[i]->scaling(values, values + sample.back());
        host->context.scale = values;
        host->context.shift = values + sample.back();
        takes.takes_scaling = false;
      } else {
        step.runs = !idle;
        host = idle ? nullptr : &step;
        takes = traits;
        if (shortcuts && traits.relays_input) plan_relay(steps, i);
      }
    }
    if (host != nullptr) {
      host->context.rectify = context.rectify;
      host->context.addend = context.addend;
    }
    return {steps, layers_.size()};
  }

  /// A relay may reach back over a ReLU that runs in its first layer's epilogue, and is gated by its second.
  void plan_relay(Step* steps, std::size_t second) const {
    std::size_t lead = second;
    while (lead > 0 && !steps[lead - 1].runs && !steps[lead - 1].idle) --lead;
    if (lead == 0) return;
    --lead;
    if (!layers_[lead].traits().relays_output || !layers_[second].traits().gates_delta) return;
    const Shape& between = steps[lead].output.shape();
    const Index samples = detail::Relay<T>::samples_per_turn(between, layers_[lead].weights());
    if (samples == 0 || steps[lead].context.carried(&*layers_[lead]) != nullptr) return;
    steps[second].relay = {between, samples};
    steps[second].lead = lead;
    steps[lead].runs = false;
  }

  /// A ReLU's δ is gated by the layer after it where that can. Nothing runs below the first layer that needs a δ.
  void plan_backward(std::span<Step> steps, bool needed, const Context<T>& context) const {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      Step& step = steps[i];
      const bool after_relu = i > 0 && steps[i - 1].runs && layers_[i - 1].traits().relu;
      needed = needed || layers_[i].learns();
      step.runs = needed && !step.idle;
      step.context.gate = i == 0 ? context.gate : after_relu && step.runs && layers_[i].traits().gates_delta;
      if (i == 0) step.context.delta_addend = context.delta_addend;
      if (i > 0 && step.context.gate) steps[i - 1].runs = false;
      if (step.relay) steps[step.lead].runs = false;
    }
  }

  std::vector<AnyLayer<T>> layers_;
};

template <LayerArgument First, LayerArgument... Rest>
Sequence(First&&, Rest&&...) -> Sequence<typename std::remove_cvref_t<First>::scalar_type>;

}  // namespace lamina
