// Optimizer: what all update rules share. A rule only says how one stretch of weights changes.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "lamina/kernels/updates.hpp"
#include "lamina/model/model.hpp"
#include "lamina/train/checks.hpp"
#include "lamina/train/state.hpp"

namespace lamina {

/// A stretch of one parameter, for Optimizer::apply.
template <Scalar T>
struct Update {
  Index count;
  T* weights;
  const T* gradient;
  std::array<T*, 3> state;  ///< one per name in Optimizer::state_names, zeros at first
  Role role;
  Index step;                         ///< how often this parameter has been updated, this time included
  std::array<double, 2> corrections;  ///< what Optimizer::corrections gave for that step

  /// Runs an operation, such as those of kernels/updates.hpp, over the stretch.
  template <class Operation>
  void run(const Operation& operation) const {
    kernels::dispatch<T>([&](auto target) { each_vector(target, operation, {0, count}); });
  }
};

/// What a schedule asks of an optimizer at one step.
struct Pace {
  double factor = 1;                 ///< multiplies the rate
  std::optional<double> momentum{};  ///< replaces the momentum of a rule that has one; for Adam that is β1
};

/// What an optimizer remembers of one parameter.
template <Scalar T>
struct ParameterState {
  std::string name;
  Shape shape;
  Index steps = 0;
  std::vector<Tensor<T>> tensors{};
};

template <Scalar T = float>
class Optimizer {
 public:
  using scalar_type = T;

  virtual ~Optimizer() = default;

  /// The rate before any schedule.
  double rate() const { return rate_; }
  void set_rate(double rate) {
    detail::check_not_negative("rate", rate);
    rate_ = rate;
  }
  void set_pace(const Pace& pace) {
    detail::check_not_negative("the schedule's factor", pace.factor);
    detail::check_fraction("the schedule's momentum", pace.momentum.value_or(0));
    pace_ = pace;
  }
  /// The rate that an update would use now.
  double current_rate() const { return rate_ * pace_.factor; }

  /// Applies the model's gradients, commits its buffers, and clears the gradients. A parameter that no backward pass
  /// has reached stays as it is. If a gradient has overflowed, it throws and only clears them.
  void update(Model<T>& model) {
    const auto parameters = model.parameters();
    int workers = 1;
    try {
      match_state(model);
      workers = prepare(parameters);
    } catch (...) {
      model.clear_gradients();
      throw;
    }
    wholes_.resize(parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      Parameter<T>& parameter = *parameters[i].item;
      if (!parameter.has_gradient()) continue;
      wholes_[i] = begin_update(parameter, state_[i]);
      if (const auto* factors = parameter.gradient_factors()) apply_factored(wholes_[i], *factors);
    }
    kernels::run_tasks(std::ssize(stretches_), workers, [&](Index task, int /*worker*/) {
      const Stretch& own = stretches_[detail::to_size(task)];
      apply(part(wholes_[own.parameter], own.first, own.count, own.gradient));
    });
    for (const auto& buffer : model.buffers()) buffer.item->commit();
    model.clear_gradients();
  }

  /// Lists the rate, and for each parameter "<parameter>.steps" and "<parameter>.<state name>".
  void list(const StateList<T>& list, Model<T>& model) {
    list.number("rate", rate_);
    set_rate(rate_);
    match_state(model);
    for (ParameterState<T>& state : state_) {
      const StateList<T> own = list.under(state.name);
      own.number("steps", state.steps);
      bool started = !state.tensors.empty();
      own.number("started", started);
      state.tensors.resize(started ? state_names().size() : 0);
      for (std::size_t i = 0; i < state.tensors.size(); ++i)
        own.tensor(std::string(state_names()[i]), state.tensors[i], state.shape);
    }
  }

  /// Momentum and the like, per parameter. Giving it to another optimizer of the same kind resumes training there.
  std::vector<ParameterState<T>>& state() { return state_; }
  const std::vector<ParameterState<T>>& state() const { return state_; }

  /// The names of the tensors that the rule keeps for each parameter: at most three.
  virtual std::span<const std::string_view> state_names() const = 0;

 protected:
  explicit Optimizer(double rate, double weight_decay = 0) : weight_decay_(weight_decay) {
    set_rate(rate);
    detail::check_not_negative("weight_decay", weight_decay);
  }
  Optimizer(const Optimizer&) = default;
  Optimizer(Optimizer&&) noexcept = default;
  Optimizer& operator=(const Optimizer&) = default;
  Optimizer& operator=(Optimizer&&) noexcept = default;

  /// Changes one stretch of weights. It is called on several threads at once.
  virtual void apply(const Update<T>& update) const = 0;

  /// Two numbers that depend on the step alone, worked out once per parameter rather than once per stretch.
  virtual std::array<double, 2> corrections(Index /*step*/) const { return {1, 1}; }
  /// Makes the tensors of a parameter before its first update.
  virtual void start(ParameterState<T>& state) const {
    state.tensors.resize(state_names().size(), Tensor<T>(state.shape));
  }

  /// The operands that all rules share, with the rate times a factor.
  kernels::Descent<T> descent(const Update<T>& update, double factor = 1) const {
    return {static_cast<T>(current_rate() * factor), static_cast<T>(update.role == Role::slope ? 0 : weight_decay_),
            update.gradient, update.weights};
  }
  /// The schedule's momentum, or else the rule's own.
  double momentum(double own) const { return pace_.momentum.value_or(own); }

  /// Gives state() an entry per parameter. One that is new, or has changed its name or shape, starts afresh.
  void match_state(Model<T>& model) {
    const auto parameters = model.parameters();
    state_.resize(parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const auto& [name, parameter] = parameters[i];
      if (state_[i].name != name || state_[i].shape != parameter->shape()) state_[i] = {name, parameter->shape()};
    }
  }

 private:
  /// A part of a gradient that is in memory.
  struct Stretch {
    std::size_t parameter;
    Index first;
    Index count;
    const T* gradient;
  };
  static constexpr Index stretch = 1 << 14;
  /// Beyond this a gradient counts as overflowed, since rules square it.
  static constexpr T largest_gradient = static_cast<T>(std::same_as<T, float> ? 1e19 : 1e154);

  /// Does all that can fail: makes the state, and cuts up and checks the gradients. Returns the threads worth using.
  int prepare(std::span<const Named<Parameter<T>>> parameters) {
    stretches_.clear();
    Index total = 0;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      Parameter<T>& parameter = *parameters[i].item;
      if (!parameter.has_gradient()) continue;
      if (state_[i].tensors.size() < state_names().size()) start(state_[i]);
      if (parameter.gradient_factors() != nullptr && cannot_overflow(*parameter.gradient_factors())) continue;
      const T* gradient = parameter.gradient().data();
      for (Index first = 0; first < parameter.size(); first += stretch) {
        stretches_.push_back({i, first, std::min(stretch, parameter.size() - first), gradient + first});
      }
      total += parameter.size();
    }
    const auto workers = static_cast<int>(std::clamp<Index>(total / stretch, 1, threads()));
    kernels::run_tasks(std::ssize(stretches_), workers, [&](Index task, int /*worker*/) {
      const Stretch& own = stretches_[detail::to_size(task)];
      require(kernels::dispatch<T>(
                  [&](auto target) { return finite_block(target, own.count, own.gradient, largest_gradient); }),
              "the gradient of ", parameters[own.parameter].name,
              " has overflowed. The weights are unchanged. Scale the inputs, clip the gradients, or lower the rate");
    });
    return workers;
  }

  static bool cannot_overflow(const kernels::GradientFactors<T>& factors) {
    const auto [rows, inputs, outputs] = factors.sizes;
    const T limit = std::sqrt(largest_gradient / static_cast<T>(rows));
    return kernels::all_finite(*factors.workspace, rows * inputs, factors.x, limit) &&
           kernels::all_finite(*factors.workspace, rows * outputs, factors.dy, limit);
  }

  Update<T> begin_update(Parameter<T>& parameter, ParameterState<T>& state) const {
    ++state.steps;
    // Nothing reads the new version before the update is complete.
    Update<T> whole{parameter.size(), parameter.edit().data(), nullptr, {}, parameter.role(),
                    state.steps,      corrections(state.steps)};
    for (std::size_t i = 0; i < state.tensors.size(); ++i) whole.state.at(i) = state.tensors[i].data();
    return whole;
  }

  static Update<T> part(Update<T> update, Index first, Index count, const T* gradient) {
    update.count = count;
    update.weights += first;
    update.gradient = gradient;
    for (T*& state : update.state) state = state == nullptr ? nullptr : state + first;
    return update;
  }

  /// Forms each block of the gradient while its weights and state are fetched, then applies it.
  void apply_factored(const Update<T>& whole, const kernels::GradientFactors<T>& factors) const {
    constexpr Index height = 48;
    constexpr Index width = 512;
    const kernels::DenseSizes sizes = factors.sizes;
    kernels::Workspace& workspace = *factors.workspace;
    const Arena::Scope scope(workspace.scratch);
    const kernels::PerWorker<T> blocks(workspace, workspace.threads, height * width);
    const Index down = detail::divide_up(sizes.inputs, height);
    const Index across = detail::divide_up(sizes.outputs, width);
    kernels::run_tasks(down * across, workspace.threads, [&](Index task, int worker) {
      const kernels::Range rows = kernels::share(sizes.inputs, down, task / across, 6);
      const kernels::Range columns = kernels::share(sizes.outputs, across, task % across, 64);
      const kernels::Rows<T> block{blocks[worker], width};
      const Index start = rows.first * sizes.outputs + columns.first;
      kernels::Lookahead lookahead;
      for (const T* values : {whole.weights, whole.state[0], whole.state[1], whole.state[2]}) {
        lookahead.add(values, start, columns.size(), rows.size(), sizes.outputs);
      }
      kernels::Product<T> product = factors.block(rows, columns, {0, sizes.rows}, block);
      product.lookahead =
          lookahead.over(sizes.rows * rows.size() * detail::divide_up(columns.size(), kernels::lanes_of<T>()));
      kernels::multiply(product);
      for (Index row = 0; row < rows.size(); ++row)
        apply(part(whole, start + row * sizes.outputs, columns.size(), block[row]));
    });
  }

  double rate_ = 0;
  double weight_decay_;
  Pace pace_;
  std::vector<ParameterState<T>> state_;
  std::vector<Stretch> stretches_;
  std::vector<Update<T>> wholes_;
};

}  // namespace lamina
