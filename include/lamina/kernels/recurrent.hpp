// One direction of one LSTM or GRU layer, through time and back.
//
// The inputs' part of the gates is one product for all steps, and so is each weight gradient. That leaves one product
// per step, by packed recurrent weights, whose sums the gate kernel takes while they are in the first-level cache.
#pragma once

#include <optional>

#include "lamina/kernels/dense.hpp"
#include "lamina/kernels/math.hpp"

namespace lamina::kernels::recurrent {

/// Gates lie in PyTorch's order: i, f, g, o for the LSTM and r, z, n for the GRU.
enum class Cell { lstm, gru };

constexpr int gates_of(Cell cell) { return cell == Cell::lstm ? 4 : 3; }

/// Every operand is [batch, steps, width], and the weights are [inputs or units, gates * units].
struct Sizes {
  Index batch;
  Index steps;
  Index inputs;
  Index units;
  bool reverse;  ///< from the last step to the first

  Index rows() const { return batch * steps; }
  /// The step that is taken in this turn.
  Index step(Index turn) const { return reverse ? steps - 1 - turn : turn; }
  /// One step of the sequences from `first` on, in an operand with a row per sequence and step.
  template <class T>
  Rows<T> at(Rows<T> all, Index first, Index turn) const {
    return {all[first * steps + step(turn)], steps * all.stride};
  }
};

/// What the forward pass leaves for the backward one, with a row per sequence and step.
template <class T>
struct Trace {
  Rows<T> gates;   ///< after their activations
  Rows<T> memory;  ///< the LSTM's c, or the GRU's h W_hn + b_hn. Null if no backward pass follows
  Rows<T> output;  ///< h
};

/// The gate kernel's operands for one step of some sequences. Rows start at unit 0, but for those of `sums`.
template <class T>
struct Step {
  Index rows;
  Index units;
  Range own;
  Rows<const T> sums;    ///< h W_hh, a vector of each gate in turn
  const T* bias;         ///< b_hh
  Rows<T> gates;         ///< x W_ih + b_ih; or b_ih alone, if `sums` hold the rest
  bool keeps;            ///< the activated gates replace those
  Rows<const T> before;  ///< the LSTM's last c, or the GRU's last h
  Rows<T> memory;
  Rows<T> output;
};

/// The same for the way back.
template <class T>
struct StepBack {
  Index rows;
  Index units;
  Range own;
  Rows<const T> sums;  ///< δ at h through the next step's gates
  Rows<const T> output_delta;
  Rows<const T> gates;
  Rows<const T> before;
  Rows<const T> memory;
  Rows<T> carry;        ///< δ at `memory` (LSTM) or h (GRU) that bypasses the gates; becomes that at `before`
  Rows<T> input_part;   ///< δ at x W_ih + b_ih
  Rows<T> hidden_part;  ///< δ at h W_hh + b_hh, which for the LSTM is the same
};

}  // namespace lamina::kernels::recurrent

#define LAMINA_LEAVES "lamina/kernels/simd/recurrent.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels::recurrent {

/// A step's product, by weights packed as panels of [depth, panel_of<T>()].
template <class T>
class StepProduct {
 public:
  StepProduct(Workspace& workspace, const T* panels, Index depth)
      : panels_(panels), depth_(depth), offsets_(workspace.scratch.take<Index>(depth)) {
    for (Index k = 0; k < depth; ++k) offsets_[k] = k;
  }

  /// These packed columns, of which the first starts a panel, for `rows` rows of a.
  Rows<const T> operator()(Index rows, Rows<const T> a, Range columns, Rows<T> to, Lookahead& lookahead,
                           bool accumulate = false) const {
    Product<T> product{.rows = rows,
                       .columns = panel_,
                       .depth = depth_,
                       .a = a.data,
                       .a_rows = strided(a.stride),
                       .a_depth = listed(offsets_),
                       .b = panels_ + columns.first * depth_,
                       .b_depth = panel_,
                       .c = to.data,
                       .c_rows = strided(to.stride),
                       .accumulate = accumulate,
                       .lookahead = lookahead.over(rows * depth_ * divide_up(columns.size(), lanes_))};
    const Index whole = columns.size() / panel_;
    if (whole > 0) multiply(ProductSeries<T>{product, whole, 0, depth_ * panel_, panel_});
    product.columns = columns.size() - whole * panel_;
    product.b += whole * panel_ * depth_;
    product.c += whole * panel_;
    if (product.columns > 0) multiply(ProductSeries<T>{product, 1, 0, 0, 0});
    return to;
  }

 private:
  const T* panels_;
  Index depth_;
  Index* offsets_;
  Index panel_ = panel_of<T>();
  Index lanes_ = lanes_of<T>();
};

/// Shares out the steps' work as blocks of sequences and units. Threads that take whole sequences never wait for each
/// other. Where the weights far outgrow one core's cache, or sequences are few, they take units and meet after each
/// step.
template <class T>
class Schedule {
 public:
  static constexpr Index most_rows = 48;

  Schedule(const Workspace& workspace, const Sizes& sizes, int gates) : sizes_(sizes) {
    constexpr Index cached_bytes = 1 << 20;
    constexpr Index rows_worth_streaming = 16;  // that many sequences hide weights that are only partly in cache
    const Index per_step = (sizes.batch + 1) * gates * divide_up(sizes.units, lanes_of<T>()) * (sizes.units / 2 + 16);
    workers_ = workspace.threads_for(per_step * sizes.steps);
    const Index bytes = gates * sizes.units * sizes.units * Index{sizeof(T)};
    if (bytes > 2 * cached_bytes || sizes.batch < (bytes < cached_bytes ? 1 : rows_worth_streaming) * workers_) {
      unit_parts_ = std::min<Index>(workspace.threads_for(per_step), divide_up(sizes.units, panel_));
    }
    row_parts_ = std::clamp<Index>(workers_ / unit_parts_, 1, sizes.batch);
  }

  int workers() const { return workers_; }

  /// Calls function(turn, sequences, units, worker), for at most most_rows sequences and a panel's worth of units.
  /// All of a sequence's units finish one turn before any starts the next.
  template <class Function>
  void run(const Function& function) const {
    const Index turns_at_once = unit_parts_ == 1 ? sizes_.steps : 1;
    for (Index start = 0; start < sizes_.steps; start += turns_at_once) {
      run_tasks(row_parts_ * unit_parts_, workers_, [&](Index task, int worker) {
        const Range rows = share(sizes_.batch, row_parts_, task / unit_parts_);
        const Range units = share(sizes_.units, unit_parts_, task % unit_parts_, panel_);
        const Index panels = divide_up(units.size(), panel_);
        for (Index turn = start; turn < start + turns_at_once; ++turn) {
          for (Index i = 0; i < panels; ++i) {
            // Going to and fro starts each turn with the weights that are still in cache.
            const Index unit = units.first + (turn % 2 == 0 ? i : panels - 1 - i) * panel_;
            for (Index row = rows.first; row < rows.last; row += most_rows) {
              function(turn, Range{row, std::min(row + most_rows, rows.last)},
                       Range{unit, std::min(unit + panel_, units.last)}, worker);
            }
          }
        }
      });
    }
  }

 private:
  Sizes sizes_;
  Index panel_ = panel_of<T>();
  int workers_;
  Index unit_parts_ = 1;
  Index row_parts_;
};

/// Scratch for `count` zeros.
template <class T>
T* zeros(Workspace& workspace, Index count) {
  T* values = workspace.scratch.take<T>(count);
  std::fill_n(values, count, T{0});
  return values;
}

/// W_ih or W_hh as panels whose columns are a vector of each gate in turn.
template <class T>
const T* packed(const Workspace& workspace, const Weights<T>& weights, Index depth, Index gates, Index units) {
  const Index panel = panel_of<T>();
  const Index lanes = lanes_of<T>();
  const Index vectors = gates * divide_up(units, lanes);
  const auto pack = [&](T* panels) {
    run_ranges(workspace, vectors, panel / lanes, vectors * depth * 2, [&](Range own) {
      for (Index i = own.first; i < own.last; ++i) {
        const Index unit = i / gates * lanes;
        const Rows<const T> from{weights.values + i % gates * units + unit, gates * units};
        const Rows<T> to{panels + i * lanes / panel * panel * depth + i * lanes % panel, panel};
        dispatch<T>([&](auto target) { pack_vectors(target, depth, units - unit, from, to); });
      }
    });
  };
  return weights.cache->get(static_cast<int>(isa()), weights.version, round_up(vectors * lanes, panel) * depth, pack);
}

/// The transpose of W_hh as panels.
template <class T>
const T* packed_transpose(Workspace& workspace, const T* weights, Index width, Index units) {
  const Index panel = panel_of<T>();
  T* panels = workspace.scratch.take<T>(round_up(units, panel) * width);
  run_ranges(workspace, units, panel, units * width / 2, [&](Range own) {
    for (Index unit = own.first; unit < own.last; unit += panel) {
      const Index count = std::min(panel, units - unit);
      if (count < panel) std::fill_n(panels + unit * width, panel * width, T{0});
      dispatch<T>([&](auto target) {
        transpose_block(target, count, width, {weights + unit * width, width}, {panels + unit * width, panel});
      });
    }
  });
  return panels;
}

/// W_ih, W_hh, b_ih and b_hh. The biases may be null.
template <class T>
struct CellWeights {
  Weights<T> input;
  Weights<T> hidden;
  const T* input_bias;
  const T* hidden_bias;
};

/// The values per sequence that one call hands to the next: h, and the LSTM's c.
constexpr Index state_size(Cell cell, Index units) { return cell == Cell::lstm ? 2 * units : units; }

/// Whether to multiply the inputs step by step too. Where the weights stay in cache, and the inputs' part of the
/// gates would not and is never needed again, that spares its trip to memory and back. The GRU cannot add the two parts
/// before its gates.
inline bool joins_products(Cell cell, const Sizes& sizes, bool keeps) {
  const bool pays = sizes.batch >= 24 && (sizes.inputs + sizes.units) * sizes.units <= 1 << 17 &&
                    sizes.rows() * sizes.units >= 1 << 16;
  return cell == Cell::lstm && !keeps && pays;
}

/// Runs all steps. `state` is null to start from zeros, or else [batch, state_size], and is then brought up to date.
template <Cell Kind, class T>
void forward(Workspace& workspace, const Sizes& sizes, const T* x, const CellWeights<T>& weights, const Trace<T>& trace,
             T* state) {
  constexpr Index gates = gates_of(Kind);
  const Index units = sizes.units;
  const Index panel = panel_of<T>();
  const Index lanes = lanes_of<T>();
  const Arena::Scope scope(workspace.scratch);
  const bool keeps = trace.memory.data != nullptr;
  std::optional<StepProduct<T>> input_product;
  Rows<T> input_part = trace.gates;
  if (joins_products(Kind, sizes, keeps)) {
    input_product.emplace(workspace, packed(workspace, weights.input, sizes.inputs, gates, units), sizes.inputs);
    input_part = {zeros<T>(workspace, gates * units), 0};
    if (weights.input_bias != nullptr) std::copy_n(weights.input_bias, gates * units, input_part.data);
  } else {
    dense_output<T>(workspace, {sizes.rows(), sizes.inputs, gates * units}, x, weights.input.values, input_part.data,
                    {.bias = weights.input_bias});
  }

  const Rows<const T> nothing{zeros<T>(workspace, gates * round_up(units, lanes)), 0};
  const Index stride = state_size(Kind, units);
  const Rows<T> start{state != nullptr ? state : zeros<T>(workspace, sizes.batch * stride), stride};
  const StepProduct<T> product(workspace, packed(workspace, weights.hidden, units, gates, units), units);
  const Schedule<T> schedule(workspace, sizes, gates);
  const PerWorker<T> sums(workspace, schedule.workers(), schedule.most_rows * gates * panel);

  schedule.run([&](Index turn, Range rows, Range own, int worker) {
    const Rows<T> hidden = turn == 0 ? start.from(rows.first, 0) : sizes.at(trace.output, rows.first, turn - 1);
    Step<T> step{.rows = rows.size(),
                 .units = units,
                 .own = own,
                 .sums = nothing,
                 .bias = weights.hidden_bias != nullptr ? weights.hidden_bias : nothing.data,
                 .gates = sizes.at(input_part, rows.first, turn),
                 .keeps = keeps,
                 .before = hidden,
                 .memory = keeps ? sizes.at(trace.memory, rows.first, turn) : Rows<T>{},
                 .output = sizes.at(trace.output, rows.first, turn)};
    if constexpr (Kind == Cell::lstm) {
      step.before = keeps && turn > 0 ? sizes.at(trace.memory, rows.first, turn - 1) : start.from(rows.first, units);
      if (!keeps) step.memory = start.from(rows.first, units);
    }
    const Range columns{gates * own.first, gates * round_up(own.last, lanes)};
    const Rows<T> to{sums[worker], gates * panel};
    Lookahead lookahead;
    if (input_product) {
      step.sums = (*input_product)(step.rows, sizes.at(Rows<const T>{x, sizes.inputs}, rows.first, turn), columns, to,
                                   lookahead);
    } else {
      for (Index first = own.first; first < gates * units; first += units) {
        lookahead.add(step.gates.data, first, own.size(), step.rows, step.gates.stride);
      }
    }
    if (turn > 0 || state != nullptr)
      step.sums = product(step.rows, hidden, columns, to, lookahead, input_product.has_value());
    dispatch<T>([&](auto target) { take_step<Kind>(target, step); });
  });
  if (state != nullptr) copy_rows<T>(workspace, sizes.batch, units, sizes.at(trace.output, 0, sizes.steps - 1), start);
}

/// Writes xᵀ dy. Where x has too many rows for the cache, they are taken a band at a time while the next is fetched.
template <class T>
void long_gradient(Workspace& workspace, const DenseSizes& sizes, const T* x, const T* dy, T* to) {
  if (sizes.rows < 1024 || sizes.inputs * sizes.outputs <= 1 << 16) {
    return dense_gradient<T>(workspace, sizes, x, dy, {to, false});
  }
  constexpr Index band = 64;
  const Index across = divide_up(sizes.outputs, 256);
  const Index down = divide_up(round_up(across * divide_up(sizes.inputs, 216), workspace.threads), across);
  run_tasks(across * down, workspace.threads, [&](Index task, int /*worker*/) {
    const Range inputs = share(sizes.inputs, down, task / across, 6);
    const Range outputs = share(sizes.outputs, across, task % across, panel_of<T>());
    if (inputs.size() == 0) return;
    const Rows<T> block = Rows<T>{to, sizes.outputs}.from(inputs.first, outputs.first);
    for (Index first = 0; first < sizes.rows; first += band) {
      const Index last = std::min(sizes.rows, first + band);
      Product<T> product = GradientFactors<T>{sizes, x, dy}.block(inputs, outputs, {first, last}, block);
      Lookahead lookahead;
      const Index next = std::min(band, sizes.rows - last);
      lookahead.add(product.a, band * sizes.inputs, inputs.size(), next, sizes.inputs);
      lookahead.add(product.b, band * sizes.outputs, outputs.size(), next, sizes.outputs);
      product.lookahead = lookahead.over(band * inputs.size() * divide_up(outputs.size(), lanes_of<T>()));
      product.accumulate = first > 0;
      multiply(product);
    }
  });
}

/// The gradients of CellWeights.
template <class T>
struct CellGradients {
  Sink<T> input;
  Sink<T> hidden;
  Sink<T> input_bias;
  Sink<T> hidden_bias;
};

/// Backpropagation through time, for a forward pass that started from zeros. `dy` has a row per sequence and step, or
/// if `last_only` a row per sequence for its last turn. Gradients without values, and a null `dx`, are not computed.
template <Cell Kind, class T>
void backward(Workspace& workspace, const Sizes& sizes, const T* x, const CellWeights<T>& weights,
              const Trace<T>& trace, Rows<const T> dy, bool last_only, const CellGradients<T>& gradients, T* dx,
              const Epilogue<T>& epilogue) {
  const Index units = sizes.units;
  const Index width = gates_of(Kind) * units;
  const Index panel = panel_of<T>();
  const Arena::Scope scope(workspace.scratch);
  const auto per_step = [&](Index count) { return Rows<T>{workspace.scratch.take<T>(sizes.rows() * count), count}; };
  const Rows<T> input_part = per_step(width);
  const Rows<T> hidden_part = Kind == Cell::lstm ? input_part : per_step(width);
  const Rows<T> carry{zeros<T>(workspace, sizes.batch * units), units};
  const Rows<const T> nothing{zeros<T>(workspace, units), 0};
  const Rows<const T> before = Kind == Cell::lstm ? trace.memory : trace.output;
  const StepProduct<T> product(workspace, packed_transpose(workspace, weights.hidden.values, width, units), width);
  const Schedule<T> schedule(workspace, sizes, gates_of(Kind));
  const PerWorker<T> sums(workspace, schedule.workers(), schedule.most_rows * panel);

  schedule.run([&](Index done, Range rows, Range own, int worker) {
    const Index turn = sizes.steps - 1 - done;
    StepBack<T> step{.rows = rows.size(),
                     .units = units,
                     .own = own,
                     .sums = nothing,
                     .output_delta = !last_only  ? sizes.at(dy, rows.first, turn)
                                     : done == 0 ? dy.from(rows.first, 0)
                                                 : nothing,
                     .gates = sizes.at(trace.gates, rows.first, turn),
                     .before = turn == 0 ? nothing : sizes.at(before, rows.first, turn - 1),
                     .memory = sizes.at(trace.memory, rows.first, turn),
                     .carry = carry.from(rows.first, 0),
                     .input_part = sizes.at(input_part, rows.first, turn),
                     .hidden_part = sizes.at(hidden_part, rows.first, turn)};
    if (done > 0) {
      Lookahead lookahead;
      for (Index first = own.first; first < width; first += units) {
        lookahead.add(step.gates.data, first, own.size(), step.rows, step.gates.stride);
        lookahead.add(step.input_part.data, first, own.size(), step.rows, step.input_part.stride);
      }
      for (const Rows<const T>& operand : {step.output_delta, step.before, step.memory}) {
        lookahead.add(operand.data, own.first, own.size(), step.rows, operand.stride);
      }
      step.sums =
          product(step.rows, sizes.at(hidden_part, rows.first, turn + 1), own, {sums[worker], panel}, lookahead);
    }
    dispatch<T>([&](auto target) { take_step_back<Kind>(target, step); });
  });

  const DenseSizes inputs{sizes.rows(), sizes.inputs, width};
  if (dx != nullptr) dense_input_delta<T>(workspace, inputs, input_part.data, weights.input.values, dx, epilogue);
  if (gradients.input.values == nullptr) return;
  if constexpr (Kind == Cell::gru) {
    dense_gradient<T>(workspace, inputs, x, input_part.data, gradients.input, gradients.input_bias);
  }

  // All that met the hidden part's δ goes into one product: h from the turn before, the LSTM's x, and the biases' 1.
  const Index shared = Kind == Cell::lstm ? sizes.inputs : 0;
  const Index depth = units + shared + 1;
  const Rows<T> met = per_step(depth);
  const T one = 1;
  copy_rows<T>(workspace, sizes.rows() - 1, units, trace.output.from(sizes.reverse ? 1 : 0, 0),
               met.from(sizes.reverse ? 0 : 1, 0));
  copy_rows<T>(workspace, sizes.batch, units, nothing, sizes.at(met, 0, 0));
  if (shared > 0) copy_rows<T>(workspace, sizes.rows(), shared, {x, shared}, met.from(0, units));
  copy_rows<T>(workspace, sizes.rows(), 1, {&one, 0}, met.from(0, depth - 1));
  const Rows<T> all{workspace.scratch.take<T>(depth * width), width};
  long_gradient<T>(workspace, {sizes.rows(), depth, width}, met.data, hidden_part.data, all.data);
  const auto deliver = [&](Sink<T> sink, Index first, Index rows) {
    if (sink.values == nullptr) return;
    copy<T>(workspace, rows * width, all[first], sink.values, {.addend = sink.accumulate ? sink.values : nullptr});
  };
  deliver(gradients.hidden, 0, units);
  deliver(gradients.hidden_bias, depth - 1, 1);
  if constexpr (Kind == Cell::lstm) {
    deliver(gradients.input, units, shared);
    deliver(gradients.input_bias, depth - 1, 1);
  }
}

}  // namespace lamina::kernels::recurrent
