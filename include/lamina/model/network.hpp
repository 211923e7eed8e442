// What a Model is made of: its layers, an index of their tensors, and the memory that its passes reuse.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "lamina/layers/sequence.hpp"

namespace lamina::detail {

/// Lends each concurrent pass a state of its own. Finished passes return theirs, so a steady loop allocates nothing.
template <Scalar T>
class PassPool {
 public:
  struct Return {
    PassPool* pool;
    void operator()(PassState<T>* state) const {
      const std::scoped_lock lock(pool->mutex_);
      pool->idle_.emplace_back(state);  // cannot throw: lend() has reserved the room
    }
  };
  using Loan = std::unique_ptr<PassState<T>, Return>;

  /// A team gets the states that it had before, whose memory fits its work whichever thread it runs on.
  Loan lend(Index team) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = idle_.size(); i-- > 0;) {
      if (idle_[i]->team != team) continue;
      Loan loan(idle_[i].release(), Return{this});
      idle_.erase(idle_.begin() + static_cast<std::ptrdiff_t>(i));
      return loan;
    }
    idle_.reserve(++made_);
    auto* state = new PassState<T>;
    state->team = team;
    return Loan(state, Return{this});
  }

  /// The memory of the states that are not on loan.
  Index idle_bytes() {
    const std::scoped_lock lock(mutex_);
    Index bytes = 0;
    for (const auto& state : idle_) bytes += state->kept.capacity() + state->workspace.scratch.capacity();
    return bytes;
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<PassState<T>>> idle_;
  std::size_t made_ = 0;
};

/// Where a layer is: itself, and the position of the top-level layer that is it or holds it.
template <Scalar T>
struct Place {
  AnyLayer<T>* layer;
  std::size_t top;
};

template <Scalar T>
struct Network {
  Shape input;
  Shape output;
  Sequence<T> root;
  std::vector<Layer<T>*> layers;  // at every depth, each before those inside it
  std::vector<Named<Parameter<T>>> parameters;
  std::vector<Named<Buffer<T>>> buffers;
  Index widest = 0;             // values per sample in the largest activation between top-level layers
  Index widest_channels = 0;    // of that activation, unless it is the input
  Index flow = 0;               // values per sample in all of them
  std::uint64_t structure = 0;  // counts the changes to the list of layers
  PassPool<T> passes;

  /// Renews all that follows from the built layers.
  void index() {
    layers.clear();
    places_.clear();
    parameters.clear();
    buffers.clear();
    std::set<std::string> paths;
    output = input;
    widest = flow = input.elements();
    widest_channels = 0;
    for (std::size_t top = 0; top < root.layers().size(); ++top) {
      AnyLayer<T>& layer = root.layers()[top];
      index({&layer, top}, paths);
      output = layer.output_shape(output);
      if (output.elements() > widest) widest_channels = output.back();
      widest = std::max(widest, output.elements());
      flow += output.elements();
    }
    ++structure;
  }

  /// Changes whenever a layer is added or frozen, or a parameter is edited.
  std::uint64_t version() const {
    std::uint64_t sum = structure << 48;
    for (const auto& parameter : parameters) sum += parameter.item->version();
    return sum;
  }

  /// The shape of the output for a batch of this shape. Sizes other than the built ones pass if every layer takes them.
  Shape output_shape(const Shape& batch) const {
    if (batch.rank() != input.rank() + 1 || batch.sample().elements() == 0) {
      fail("expected a batch of samples of shape ", input, ", found a tensor of shape ", batch);
    }
    const Shape sample = batch.sample();
    if (sample == input) return output.batched(batch[0]);
    try {
      return root.output_shape(sample).batched(batch[0]);
    } catch (const Error& error) {
      fail("expected samples of shape ", input, ", found ", sample, ": ", error.what());
    }
  }

  /// A large batch is predicted in this many parts, which bounds the memory.
  Index parts_for(const Shape& batch) const {
    return divide_up(batch[0], std::max<Index>(1, (Index{12} << 20) / std::max(widest, batch.sample().elements())));
  }

  /// By a layer's name, or else its position.
  Place<T> find(std::string_view path) const {
    for (const Place<T>& place : places_) {
      if ((*place.layer)->path() == path) return place;
    }
    std::string known;
    for (const Layer<T>* layer : layers) known += text(known.empty() ? "" : ", ", layer->path());
    fail("no layer \"", path, "\"; the model has ", known.empty() ? "none" : known);
  }

 private:
  void index(const Place<T>& place, std::set<std::string>& paths) {
    AnyLayer<T>& layer = *place.layer;
    const std::string& path = layer->path();
    require(paths.insert(path).second, "two layers are called \"", path, "\": a name must be unique");
    layers.push_back(&*layer);
    places_.push_back(place);
    const Fields<T> fields = layer->fields();
    for (const auto& [name, item] : fields.parameters) parameters.push_back({text(path, '.', name), item});
    for (const auto& [name, item] : fields.buffers) buffers.push_back({text(path, '.', name), item});
    if (auto* children = fields.children()) {
      for (AnyLayer<T>& child : *children) index({&child, place.top}, paths);
    }
    layer.refresh();
  }

  std::vector<Place<T>> places_;  // of `layers`
};

/// How a network is run once.
template <Scalar T>
struct RunOptions {
  Mode mode = Mode::predict;
  bool keeps = false;    ///< a backward pass may follow
  bool updates = false;  ///< and then, while the run lives, an update
  Random random{};
  std::span<const int> groups{};
  const Visitor<T>* visitor = nullptr;
  Index team = 0;  ///< among those that share one batch
};

/// One forward pass and any backward passes through it. Inputs, outputs and groups stay the caller's, and must last.
template <Scalar T>
class Run {
 public:
  Run(Network<T>& network, const RunOptions<T>& options)
      : network_(&network),
        state_(network.passes.lend(options.team)),
        context_(*state_, options.mode, options.random, options.groups) {
    state_->kept.reset();
    state_->workspace.scratch.reset();
    state_->workspace.threads = threads();
    state_->keeps = options.keeps;
    state_->updates = options.updates;
    state_->visitor = options.visitor;
  }

  kernels::Workspace& workspace() { return state_->workspace; }
  /// Uninitialised memory for as long as the run lives.
  TensorView<T> buffer(const Shape& shape) { return {state_->kept.template take<T>(shape.elements()), shape}; }

  void forward(TensorView<const T> input, TensorView<T> output) {
    const Arena::Scope scope(workspace().scratch);
    input_ = input;
    output_ = output;
    network_->root.forward(input, output, context_);
  }

  /// Shows the visitor the top-level layers up to and including this one.
  void forward_through(std::size_t last, TensorView<const T> input) {
    std::array<Tensor<T>, 2> outputs;
    for (std::size_t i = 0; i <= last; ++i) {
      const AnyLayer<T>& layer = network_->root.layers()[i];
      Tensor<T>& output = outputs[i % 2];
      output.resize(layer.output_shape(input.shape().sample()).batched(input.shape()[0]));
      Context<T> own = context_.child(static_cast<Index>(i));
      layer.forward(input, output, own);
      input = output;
    }
  }

  /// The input δ may be empty, which spares computing it.
  void backward(TensorView<const T> output_delta, TensorView<T> input_delta = {}) {
    propagate(output_delta, input_delta, false);
  }

  /// From the loss's curvature at the output, adds each parameter's curvature to its gradient.
  void curvature(TensorView<const T> at_output, TensorView<T> at_input = {}) { propagate(at_output, at_input, true); }

 private:
  void propagate(TensorView<const T> output_delta, TensorView<T> input_delta, bool curvature) {
    const Arena::Scope scope(workspace().scratch);
    state_->curvature = curvature;
    network_->root.backward({input_, output_, output_delta, input_delta}, context_);
  }

  Network<T>* network_;
  typename PassPool<T>::Loan state_;
  Context<T> context_;
  TensorView<const T> input_;
  TensorView<const T> output_;
};

}  // namespace lamina::detail
