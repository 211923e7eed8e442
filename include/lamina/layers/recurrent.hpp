// LSTM and GRU, as PyTorch defines them.
#pragma once

#include <cmath>
#include <vector>

#include "lamina/kernels/pointwise.hpp"
#include "lamina/kernels/recurrent.hpp"
#include "lamina/layers/layer.hpp"
#include "lamina/layers/sliding.hpp"

namespace lamina {

struct RecurrentOptions {
  Index num_layers = 1;        ///< each reads all steps of the one below
  bool bidirectional = false;  ///< a second set of units reads the steps backward, and doubles the output's channels
  bool last = false;           ///< only each direction's final h, PyTorch's h_n: the output has no axis of steps
  double dropout = 0;          ///< in training, on the outputs of each layer but the top one
  bool bias = true;
  Init init{};  ///< by default U(±1 / sqrt(units)), for the biases too
  std::string name{};
};

namespace detail {

/// Stacks layers and directions of one kind of cell. Samples are [steps, channels], with any number of steps.
template <class Derived, kernels::recurrent::Cell Kind, Scalar T>
class Recurrent : public LayerOf<Derived, T> {
 public:
  Recurrent(Index units, RecurrentOptions options)
      : LayerOf<Derived, T>(options.name), units_(units), options_(std::move(options)) {}

  Traits traits() const final { return {.weighted = true, .gates_delta = true, .skips_input_delta = true}; }

  void list(Fields<T>& fields) final {
    fields.required("units", units_);
    fields.option("num_layers", options_.num_layers);
    fields.option("bidirectional", options_.bidirectional);
    fields.option("last", options_.last);
    fields.option("dropout", options_.dropout);
    fields.option("bias", options_.bias);
    fields.option("init", options_.init);
    for (Index i = 0; i < std::ssize(cells_); ++i) {
      const std::string suffix = text("_l", i / directions(), i % directions() == 1 ? "_reverse" : "");
      Cell& cell = cells_[to_size(i)];
      fields.parameter("weight_ih" + suffix, cell.input);
      fields.parameter("weight_hh" + suffix, cell.hidden);
      fields.parameter("bias_ih" + suffix, cell.input_bias);
      fields.parameter("bias_hh" + suffix, cell.hidden_bias);
    }
  }

  void build(const Shape& input, Setup& setup) final {
    require(units_ > 0 && units_ <= Extents::limit, "units: expected 1 to ", Extents::limit, ", found ", units_);
    require(options_.num_layers > 0 && options_.num_layers <= most_layers, "num_layers: expected 1 to ", most_layers,
            ", found ", options_.num_layers);
    require(options_.dropout >= 0 && options_.dropout <= 1, "dropout: expected 0 to 1, found ", options_.dropout);
    channels_ = input.back();
    output_shape(input);

    const double limit = 1 / std::sqrt(static_cast<double>(units_));
    const Init init = options_.init.rule == Init::automatic ? Init::uniform(-limit, limit) : options_.init;
    const auto weights = [&](Index inputs) {
      return Parameter(setup.weights<T>({inputs, gates * units_}, init, inputs, units_), Role::weight, {1, 0});
    };
    const auto biases = [&] {
      return options_.bias ? Parameter(setup.biases<T>({gates * units_}, init), Role::bias) : Parameter<T>();
    };
    cells_.clear();
    for (Index i = 0; i < options_.num_layers * directions(); ++i) {
      cells_.push_back({weights(i < directions() ? channels_ : width()), weights(units_), biases(), biases()});
    }
  }

  Shape output_shape(const Shape& input) const final {
    require(input.rank() == 2 && input[0] > 0, "expected samples of shape [steps, channels], found ", input);
    check_channels(input, channels_);
    return options_.last ? Shape{width()} : Shape{input[0], width()};
  }

  std::optional<Index> stream_state(const Shape& /*input*/) const final {
    require(!options_.bidirectional, "it cannot stream, since a bidirectional layer needs the steps that are to come");
    return options_.num_layers * kernels::recurrent::state_size(Kind, units_);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const final {
    const Index batch = input.shape()[0];
    const Index rows = batch * input.shape()[1];
    const Carried<T>* carried = context.carried(this);
    Call* calls = context.save(context.template keep<Call>(std::ssize(cells_)));
    T* shared_gates = context.keeps() ? nullptr : context.scratch(rows * gates * units_);
    const T* x = input.data();
    for (Index layer = 0, i = 0; layer < options_.num_layers; ++layer) {
      const bool top = layer + 1 == options_.num_layers;
      T* y = top && !options_.last ? output.data() : context.keep(rows * width());
      for (Index direction = 0; direction < directions(); ++direction, ++i) {
        const kernels::recurrent::Sizes all = sizes(input.shape(), i);
        calls[i] = {x,
                    {{context.keeps() ? context.keep(rows * gates * units_) : shared_gates, gates * units_},
                     {context.keeps() ? context.keep(rows * units_) : nullptr, units_},
                     {y + direction * units_, width()}}};
        T* state =
            carried == nullptr ? nullptr : carried->values + i * batch * kernels::recurrent::state_size(Kind, units_);
        kernels::recurrent::forward<Kind, T>(context.workspace(), all, x, weights(i), calls[i].trace, state);
        if (top && options_.last) {
          kernels::copy_rows<T>(context.workspace(), batch, units_, all.at(calls[i].trace.output, 0, all.steps - 1),
                                {output.data() + direction * units_, width()});
        }
      }
      x = !top && drops(context) ? drop(layer, rows, y, context.keep(rows * width()), context) : y;
    }
  }

  void backward(const Backward<T>& pass, Context<T>& context) final {
    const Index rows = pass.input.shape()[0] * pass.input.shape()[1];
    const Call* calls = context.template saved<Call*>();
    const T* dy = pass.output_delta.data();
    for (Index layer = options_.num_layers; layer-- > 0;) {
      const bool wanted = layer > 0 || !pass.input_delta.empty();
      const bool last_only = options_.last && layer + 1 == options_.num_layers;
      T* dx = nullptr;
      for (Index direction = 0; direction < directions(); ++direction) {
        const Index i = layer * directions() + direction;
        const kernels::recurrent::Sizes all = sizes(pass.input.shape(), i);
        const bool final = layer == 0 && direction + 1 == directions();
        const kernels::Epilogue<T> epilogue{.addend = dx, .gate = final && context.gate ? pass.input.data() : nullptr};
        if (wanted) dx = final ? pass.input_delta.data() : context.scratch(rows * all.inputs);
        kernels::recurrent::backward<Kind, T>(context.workspace(), all, calls[i].input, weights(i), calls[i].trace,
                                              {dy + direction * units_, width()}, last_only, gradients(i), dx,
                                              epilogue);
      }
      dy = layer > 0 && drops(context) ? drop(layer - 1, rows, dx, dx, context) : dx;
    }
  }

 private:
  static constexpr Index gates = kernels::recurrent::gates_of(Kind);
  static constexpr Index most_layers = 1024;

  /// One direction of one layer.
  struct Cell {
    Parameter<T> input;
    Parameter<T> hidden;
    Parameter<T> input_bias;
    Parameter<T> hidden_bias;
  };
  /// A cell's part in one pass.
  struct Call {
    const T* input;
    kernels::recurrent::Trace<T> trace;
  };

  Index directions() const { return options_.bidirectional ? 2 : 1; }
  Index width() const { return directions() * units_; }

  kernels::recurrent::Sizes sizes(const Shape& batch, Index cell) const {
    return {batch[0], batch[1], cell < directions() ? channels_ : width(), units_, cell % directions() == 1};
  }
  kernels::recurrent::CellWeights<T> weights(Index index) const {
    const Cell& cell = cells_[to_size(index)];
    return {cell.input.weights(), cell.hidden.weights(), cell.input_bias.data(), cell.hidden_bias.data()};
  }
  kernels::recurrent::CellGradients<T> gradients(Index index) {
    if (this->frozen()) return {};
    Cell& cell = cells_[to_size(index)];
    return {cell.input.gradient_sink(), cell.hidden.gradient_sink(), cell.input_bias.gradient_sink(),
            cell.hidden_bias.gradient_sink()};
  }

  bool drops(const Context<T>& context) const { return context.training() && options_.dropout > 0; }
  /// Applies the mask of this layer's output.
  const T* drop(Index layer, Index rows, const T* from, T* to, Context<T>& context) const {
    const kernels::Drop<T> operation{static_cast<T>(options_.dropout), context.random().fork(layer).bits(), from, to};
    kernels::pointwise<T>(context.workspace(), rows * width(), operation, 12);
    return to;
  }

  Index units_;
  RecurrentOptions options_;
  Index channels_ = 0;
  std::vector<Cell> cells_;  // layer by layer, the forward direction first
};

}  // namespace detail

/// With a = x W_ih + b_ih + h W_hh + b_hh in four parts:  c' = σ(a_f) c + σ(a_i) tanh(a_g),  h' = σ(a_o) tanh(c').
template <Scalar T = float>
class LSTM : public detail::Recurrent<LSTM<T>, kernels::recurrent::Cell::lstm, T> {
 public:
  explicit LSTM(Index units = 0, RecurrentOptions options = {}) : LSTM::Recurrent(units, std::move(options)) {}
  std::string_view type() const override { return "lstm"; }
};

/// With a = x W_ih + b_ih and b = h W_hh + b_hh in three parts:  r = σ(a_r + b_r),  z = σ(a_z + b_z),
/// h' = (1 - z) tanh(a_n + r b_n) + z h.
template <Scalar T = float>
class GRU : public detail::Recurrent<GRU<T>, kernels::recurrent::Cell::gru, T> {
 public:
  explicit GRU(Index units = 0, RecurrentOptions options = {}) : GRU::Recurrent(units, std::move(options)) {}
  std::string_view type() const override { return "gru"; }
};

}  // namespace lamina
