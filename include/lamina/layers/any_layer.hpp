// AnyLayer: a layer of any class as a value, and the one way in which containers and models call a layer.
#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <utility>

#include "lamina/layers/layer.hpp"

namespace lamina {
namespace detail {

/// An Error that already names its layer.
class LayerError : public Error {
 public:
  using Error::Error;
};

}  // namespace detail

/// Copies are deep. Its calls name the layer in errors and give back the layer's scratch memory.
template <Scalar T = float>
class AnyLayer {
 public:
  using scalar_type = T;

  template <LayerType Class>
  AnyLayer(Class&& layer) {  // NOLINT(bugprone-forwarding-reference-overload): an AnyLayer is no LayerType
    using Plain = std::remove_cvref_t<Class>;
    static_assert(std::same_as<typename Plain::scalar_type, T>, "lamina: all layers of a model share one scalar type");
    if constexpr (std::same_as<Plain, Layer<T>>) {
      layer_ = layer.clone();
    } else {
      layer_.reset(new Plain(std::forward<Class>(layer)));
    }
  }
  explicit AnyLayer(std::unique_ptr<Layer<T>> layer) : layer_(std::move(layer)) {}

  AnyLayer(const AnyLayer& other)
      : layer_(other->clone()), traits_(other.traits_), learns_(other.learns_), weights_(other.weights_) {}
  AnyLayer(AnyLayer&&) noexcept = default;
  AnyLayer& operator=(AnyLayer other) noexcept {
    layer_ = std::move(other.layer_);
    traits_ = other.traits_;
    learns_ = other.learns_;
    weights_ = other.weights_;
    return *this;
  }
  ~AnyLayer() = default;

  Layer<T>& operator*() { return *layer_; }
  const Layer<T>& operator*() const { return *layer_; }
  Layer<T>* operator->() { return layer_.get(); }
  const Layer<T>* operator->() const { return layer_.get(); }

  /// Builds the layer, and returns the shape of its output samples.
  Shape build(const Shape& input, Setup setup) {
    if (!layer_->name().empty()) setup.path = layer_->name();
    layer_->path_ = setup.path;
    try {
      layer_->build(input, setup);
    } catch (const Error&) {
      rethrow_named();
    }
    refresh();
    return output_shape(input);
  }

  /// Reads again what is remembered about the built layer.
  void refresh() {
    traits_ = layer_->traits();
    const Fields<T> fields = layer_->fields();
    weights_ = 0;
    for (const auto& named : fields.parameters) {
      named.item->frozen_ = layer_->frozen_;
      weights_ += named.item->size();
    }
    for (const auto& named : fields.buffers) named.item->frozen_ = layer_->frozen_;
    learns_ = !layer_->frozen_ && !(fields.parameters.empty() && (fields.buffers.empty() || traits_.constant_buffers));
    if (auto* children = fields.children()) {
      for (const AnyLayer& child : *children) learns_ = learns_ || child.learns_;
    }
  }

  /// Freezes or thaws the layer and all inside it. A change forgets their backward passes since the last update.
  void set_frozen(bool frozen) {
    const Fields<T> fields = layer_->fields();
    if (std::exchange(layer_->frozen_, frozen) != frozen) {
      for (const auto& named : fields.parameters) named.item->clear_gradient();
      for (const auto& named : fields.buffers) named.item->discard();
    }
    if (auto* children = fields.children()) {
      for (AnyLayer& child : *children) child.set_frozen(frozen);
    }
    refresh();
  }

  const Traits& traits() const { return traits_; }
  /// Whether a backward pass changes anything in the layer or inside it.
  bool learns() const { return learns_; }
  /// The values in its own parameters.
  Index weights() const { return weights_; }

  Shape output_shape(const Shape& input) const {
    try {
      return layer_->output_shape(input);
    } catch (const Error&) {
      rethrow_named();
    }
  }

  std::optional<Index> stream_state(const Shape& input) const {
    try {
      return layer_->stream_state(input);
    } catch (const Error&) {
      rethrow_named();
    }
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const {
    try {
      const Arena::Scope scope(context.workspace().scratch);
      layer_->forward(input, output, context);
    } catch (const Error&) {
      rethrow_named();
    }
    if (context.visitor() != nullptr) (*context.visitor())(*layer_, input, output);
  }

  /// The input δ may be empty if nobody needs it.
  void backward(Backward<T> pass, Context<T>& context) {
    if (pass.input_delta.empty() && !learns_) return;
    try {
      const Arena::Scope scope(context.workspace().scratch);
      if (pass.input_delta.empty() && !traits_.skips_input_delta)
        pass.input_delta = context.scratch(pass.input.shape());
      context.curvature() ? pass_curvature(pass, context) : layer_->backward(pass, context);
    } catch (const Error&) {
      rethrow_named();
    }
  }

  /// An unbuilt layer with the same options and inner layers, in the other scalar type. `make` is detail::twin_of.
  template <class Make>
  AnyLayer<typename Layer<T>::OtherScalar> twin(const Make& make) const {
    auto other = make(*layer_);
    require(other != nullptr, "layer ", layer_->path(), " (", layer_->type(),
            ") cannot change its scalar type: ", "its class is not a template on it");
    other->set_name(layer_->name());
    if (layer_->frozen_) AnyLayer<typename Layer<T>::OtherScalar>::mark_frozen(*other);
    const Fields<T> from = layer_->fields();
    const auto to = other->fields();
    for (std::size_t i = 0; i < from.options.size(); ++i) to.options[i].set(from.options[i].get());
    if (from.children() != nullptr) {
      to.children()->clear();
      for (const AnyLayer& child : *from.children()) to.children()->push_back(child.twin(make));
    }
    return AnyLayer<typename Layer<T>::OtherScalar>(std::move(other));
  }

 private:
  friend class AnyLayer<typename Layer<T>::OtherScalar>;

  static void mark_frozen(Layer<T>& layer) { layer.frozen_ = true; }

  void pass_curvature(Backward<T> pass, Context<T>& context) {
    require(traits_.curvature != Curvature::none, "it has no curvature pass");
    if (traits_.curvature == Curvature::pointwise) {
      const TensorView<T> halfway = context.scratch(pass.input.shape());
      layer_->backward({pass.input, pass.output, pass.output_delta, halfway}, context);
      pass.output_delta = halfway;
    }
    if (traits_.curvature != Curvature::linear) return layer_->backward(pass, context);

    const TensorView<T> squares = context.scratch(pass.input.shape());
    std::transform(pass.input.begin(), pass.input.end(), squares.begin(), [](T x) { return x * x; });
    pass.input = squares;
    std::list<typename Stored<T>::Squared> weights;
    for (const auto& named : layer_->fields().parameters) weights.emplace_back(*named.item);
    layer_->backward(pass, context);
  }

  [[noreturn]] void rethrow_named() const {
    try {
      throw;
    } catch (const detail::LayerError&) {
      throw;
    } catch (const Error& error) {
      if (layer_->path().empty()) throw;
      throw detail::LayerError(detail::text("layer ", layer_->path(), " (", layer_->type(), "): ", error.what()));
    }
  }

  std::unique_ptr<Layer<T>> layer_;
  Traits traits_;
  bool learns_ = false;
  Index weights_ = 0;
};

}  // namespace lamina
