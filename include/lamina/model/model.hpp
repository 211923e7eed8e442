// Model: layers built for an input shape, with their weights.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lamina/layers/catalogue.hpp"
#include "lamina/model/features.hpp"
#include "lamina/model/network.hpp"
#include "lamina/model/pass.hpp"
#include "lamina/model/prediction.hpp"
#include "lamina/model/summary.hpp"

namespace lamina {

struct ModelOptions {
  std::uint64_t seed = 0;  ///< of the first weights, and of the noise in Model::forward
  bool blank = false;      ///< for loaders: leaves the weights undrawn, to be overwritten
};

/// A value: a copy shares nothing with its original. Const calls may overlap each other, on any threads, but never a
/// call that changes the model.
template <Scalar T = float>
class Model {
 public:
  /// `input` is the shape of one sample. Every later size is inferred.
  template <LayerArgument... Layers>
  explicit Model(const Shape& input, Layers&&... layers)
      : Model(input, ModelOptions{}, std::forward<Layers>(layers)...) {}

  template <LayerArgument... Layers>
  Model(const Shape& input, const ModelOptions& options, Layers&&... layers)
      : Model(input, options, collect(std::forward<Layers>(layers)...)) {}

  Model(const Shape& input, const ModelOptions& options, std::vector<AnyLayer<T>> layers) : seed_(options.seed) {
    require(input.rank() > 0 && input.rank() < Shape::max_rank - 1 && input.elements() > 0,
            "a model's input is the shape of one sample, with 1 to 6 axes and no size of zero; found ", input);
    network_->input = input;
    network_->root = Sequence<T>(std::move(layers));
    network_->root.build_from(0, input, {.random = Random(seed_), .blank = options.blank});
    network_->index();
  }

  Model(const Model& other) : seed_(other.seed_), noisy_passes_(other.noisy_passes_), notes_(other.notes_) {
    network_->input = other.network_->input;
    network_->root = other.network_->root;
    network_->index();
  }
  Model(Model&&) noexcept = default;
  Model& operator=(const Model& other) {
    if (this != &other) *this = Model(other);
    return *this;
  }
  Model& operator=(Model&&) noexcept = default;
  ~Model() = default;

  /// Appends a layer. An untrained model that grows this way equals one given all its layers at once. If the layer does
  /// not fit, the model is unchanged.
  Model& add(AnyLayer<T> layer) {
    std::vector<AnyLayer<T>>& list = network_->root.layers();
    const std::size_t first = layer->traits().rectifier ? first_to_redraw() : list.size();
    replace_from(first, [&] {
      std::vector<AnyLayer<T>> tail(list.begin() + static_cast<Index>(first), list.end());
      tail.push_back(std::move(layer));
      return tail;
    }());
    return *this;
  }

  /// Puts new layers, or none, in place of this top-level layer and all after it. The others keep their weights. If the
  /// new ones do not fit, the model is unchanged.
  template <LayerArgument... Layers>
  Model& replace_head(std::string_view first, Layers&&... head) {
    replace_from(top_level(first), collect(std::forward<Layers>(head)...));
    return *this;
  }

  /// A copy that ends with this top-level layer, and has no notes.
  Model up_to(std::string_view last) const {
    Model body = *this;
    body.replace_from(top_level(last) + 1, {});
    body.notes_.clear();
    return body;
  }

  /// Keeps a layer and all inside it from learning: no gradient, decay or momentum moves its parameters, and a batch
  /// norm uses and keeps its running statistics. Copies and casts stay frozen; files do not say.
  Model& freeze(std::string_view name) { return set_frozen({network_->find(name).layer, 1}, true); }
  Model& unfreeze(std::string_view name) { return set_frozen({network_->find(name).layer, 1}, false); }
  /// The same for all layers so far.
  Model& freeze() { return set_frozen(network_->root.layers(), true); }
  Model& unfreeze() { return set_frozen(network_->root.layers(), false); }
  /// Freezes this top-level layer and all before it.
  Model& freeze_up_to(std::string_view last) {
    return set_frozen(std::span(network_->root.layers()).first(top_level(last) + 1), true);
  }

  /// Of one sample.
  const Shape& input_shape() const { return network_->input; }
  const Shape& output_shape() const { return network_->output; }
  /// The top-level layers.
  const std::vector<AnyLayer<T>>& layers() const { return network_->root.layers(); }
  /// The layers at every depth.
  std::span<Layer<T>* const> all_layers() { return network_->layers; }
  /// One layer at any depth, by its name or else its position, such as "3" or "3.0.1".
  const Layer<T>& layer(std::string_view name) const { return **network_->find(name).layer; }

  /// The outputs for a batch, or for one sample given without the batch axis. Never in training mode.
  Tensor<T> predict(const TensorArgument<T>& inputs) const {
    const bool single = inputs.shape().rank() == input_shape().rank();
    const TensorView<const T> batch = single ? inputs.reshaped(inputs.shape().batched(1)) : TensorView<const T>(inputs);
    const Shape shape = single ? sample_output_shape(inputs.shape()) : network_->output_shape(batch.shape());
    auto outputs = Tensor<T>::uninitialized(shape);
    predict(batch, single ? outputs.reshaped(shape.batched(1)) : outputs.view());
    return outputs;
  }

  /// The outputs for a batch, into the caller's memory. Repeating it allocates nothing.
  void predict(const TensorArgument<T>& inputs, TensorView<T> outputs) const {
    const Shape shape = network_->output_shape(inputs.shape());
    require(outputs.shape() == shape, "predict: expected outputs of shape ", shape, ", found ", outputs.shape());
    detail::predict<T>(*network_, inputs, outputs);
  }

  /// The output of one layer, at any depth, in the prediction of a batch or of one sample. Inside an EachFrame, each
  /// frame counts as a sample.
  Tensor<T> features(const TensorArgument<T>& inputs, std::string_view name) const {
    const bool single = inputs.shape().rank() == input_shape().rank();
    const TensorView<const T> batch = single ? inputs.reshaped(inputs.shape().batched(1)) : TensorView<const T>(inputs);
    network_->output_shape(batch.shape());
    Tensor<T> found = detail::features_at(*network_, network_->find(name), batch);
    return single && found.shape()[0] == 1 ? Tensor<T>(found.sample(0)) : std::move(found);
  }

  /// Predicts a batch, and shows the visitor every layer's input and output on the way.
  Tensor<T> trace(const TensorArgument<T>& inputs, const Visitor<T>& visitor) const {
    auto outputs = Tensor<T>::uninitialized(network_->output_shape(inputs.shape()));
    if (!outputs.empty()) detail::Run<T>(*network_, {.visitor = &visitor}).forward(inputs, outputs);
    return outputs;
  }

  /// A pass to go backward through. Mode::predict gives the gradients of what predict() computes. `groups` is empty or
  /// an id per sample, for layers that use one in training.
  Pass<T> forward(const TensorArgument<T>& inputs, Mode mode = Mode::train, std::span<const int> groups = {}) {
    const Random noise = Random(seed_).fork(-1).fork(mode == Mode::train ? noisy_passes_++ : 0);
    return Pass<T>(network_, inputs, {.mode = mode, .keeps = true, .random = noise, .groups = groups});
  }

  /// All parameters, or buffers, under their names in files.
  std::span<const Named<Parameter<T>>> parameters() { return network_->parameters; }
  std::span<const Named<Buffer<T>>> buffers() { return network_->buffers; }
  /// Both, read-only.
  std::vector<Named<const Stored<T>>> tensors() const {
    std::vector<Named<const Stored<T>>> all;
    for (const auto& [name, item] : network_->parameters) all.push_back({name, item});
    for (const auto& [name, item] : network_->buffers) all.push_back({name, item});
    return all;
  }

  /// One parameter by its name, such as "0.weight".
  Parameter<T>& parameter(std::string_view name) { return find_parameter(name); }
  const Parameter<T>& parameter(std::string_view name) const { return find_parameter(name); }

  /// The number of learned values.
  Index parameter_count() const {
    Index count = 0;
    for (const auto& named : network_->parameters) count += named.item->size();
    return count;
  }

  /// The bytes that the model holds for a pass's activations and scratch space, as the largest pass so far needed them.
  Index working_bytes() const { return network_->passes.idle_bytes(); }

  /// Forgets the backward passes since the last update: their gradients, and their changes to buffers.
  void clear_gradients() {
    for (const auto& named : network_->parameters) named.item->clear_gradient();
    for (const auto& named : network_->buffers) named.item->discard();
  }

  /// Takes the parameters and buffers of a model with the same layers, of either scalar type. Does not allocate.
  template <Scalar U>
  void copy_weights_from(const Model<U>& other) {
    const detail::Network<U>& from = other.network();
    check_alike(from.parameters, network_->parameters);
    check_alike(from.buffers, network_->buffers);
    copy_values(from.parameters, network_->parameters);
    copy_values(from.buffers, network_->buffers);
  }

  /// This model in another scalar type.
  template <Scalar U>
  Model<U> cast() const {
    if constexpr (std::same_as<U, T>) {
      return *this;
    } else {
      std::vector<AnyLayer<U>> twins;
      for (const AnyLayer<T>& layer : layers()) twins.push_back(layer.twin(detail::twin_of<T>));
      Model<U> result(input_shape(), {.seed = seed_, .blank = true}, std::move(twins));
      result.copy_weights_from(*this);
      result.notes() = notes_;
      return result;
    }
  }

  /// What is saved with the model but means nothing to it, such as class names: JSON text under each key.
  std::map<std::string, std::string>& notes() { return notes_; }
  const std::map<std::string, std::string>& notes() const { return notes_; }

  /// For the rest of the library.
  detail::Network<T>& network() const { return *network_; }

  /// A table of layers, shapes and parameter counts.
  friend std::ostream& operator<<(std::ostream& out, const Model& model) {
    detail::print_summary(out, *model.network_, model.parameter_count());
    return out;
  }

 private:
  template <class... Layers>
  static std::vector<AnyLayer<T>> collect(Layers&&... layers) {
    std::vector<AnyLayer<T>> list;
    (list.emplace_back(std::forward<Layers>(layers)), ...);
    return list;
  }

  std::size_t top_level(std::string_view name) const {
    const detail::Place<T> place = network_->find(name);
    const AnyLayer<T>& outer = layers()[place.top];
    require(place.layer == &outer, "expected a top-level layer, but \"", name, "\" is inside layer ", outer->path());
    return place.top;
  }

  Model& set_frozen(std::span<AnyLayer<T>> chosen, bool frozen) {
    for (AnyLayer<T>& each : chosen) each.set_frozen(frozen);
    network_->index();
    return *this;
  }

  Shape sample_output_shape(const Shape& sample) const {
    try {
      return network_->output_shape(sample.batched(1)).sample();
    } catch (const Error&) {
      fail("expected a batch of samples of shape ", input_shape(), ", or one such sample; found a tensor of shape ",
           sample);
    }
  }

  /// The last weighted layer, if a rectifier added now would change how it is drawn and nothing has been edited yet.
  std::size_t first_to_redraw() const {
    const auto edited = [](const auto& named) { return named.item->version() > 0; };
    if (std::any_of(network_->parameters.begin(), network_->parameters.end(), edited)) return layers().size();
    for (std::size_t i = layers().size(); i-- > 0;) {
      if (layers()[i].traits().weighted) return i;
    }
    return layers().size();
  }

  /// Builds `tail` in place of the top-level layers from `first` on. A failure changes nothing.
  void replace_from(std::size_t first, std::vector<AnyLayer<T>> tail) {
    std::vector<AnyLayer<T>>& list = network_->root.layers();
    const auto exchange = [&] {
      const auto start = list.begin() + static_cast<Index>(first);
      std::vector<AnyLayer<T>> old(std::make_move_iterator(start), std::make_move_iterator(list.end()));
      list.erase(start, list.end());
      std::move(tail.begin(), tail.end(), std::back_inserter(list));
      tail = std::move(old);
    };
    Shape input = input_shape();
    for (std::size_t i = 0; i < first; ++i) input = list[i].output_shape(input);
    exchange();
    try {
      network_->root.build_from(first, input, {.random = Random(seed_)});
      network_->index();
    } catch (...) {
      exchange();
      network_->index();
      throw;
    }
  }

  Parameter<T>& find_parameter(std::string_view name) const {
    for (const auto& named : network_->parameters) {
      if (named.name == name) return *named.item;
    }
    std::string known;
    for (const auto& named : network_->parameters) known += detail::text(known.empty() ? "" : ", ", named.name);
    fail("no parameter \"", name, "\"; the model has ", known.empty() ? "none" : known);
  }

  static void check_alike(const auto& from, const auto& to) {
    require(from.size() == to.size(), "copy_weights_from: expected ", to.size(), " tensors, found ", from.size());
    for (std::size_t i = 0; i < to.size(); ++i) {
      require(from[i].item->shape() == to[i].item->shape(), "copy_weights_from: expected ", to[i].name, " of shape ",
              to[i].item->shape(), ", found ", from[i].name, " of shape ", from[i].item->shape());
    }
  }
  static void copy_values(const auto& from, const auto& to) {
    for (std::size_t i = 0; i < to.size(); ++i) {
      const auto values = from[i].item->value();
      std::transform(values.begin(), values.end(), to[i].item->edit().data(),
                     [](auto value) { return static_cast<T>(value); });
    }
  }

  std::shared_ptr<detail::Network<T>> network_ = std::make_shared<detail::Network<T>>();  // shared only with passes
  std::uint64_t seed_;
  Index noisy_passes_ = 0;
  std::map<std::string, std::string> notes_;
};

template <LayerArgument First, LayerArgument... Rest>
Model(const Shape&, First&&, Rest&&...) -> Model<typename std::remove_cvref_t<First>::scalar_type>;
template <LayerArgument First, LayerArgument... Rest>
Model(const Shape&, const ModelOptions&, First&&, Rest&&...) -> Model<typename std::remove_cvref_t<First>::scalar_type>;

}  // namespace lamina
