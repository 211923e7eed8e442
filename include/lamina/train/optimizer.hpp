// Optimizer: what all update rules share. A rule only says how one stretch of weights changes.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "lamina/kernels/dispatch.hpp"
#include "lamina/model/model.hpp"

namespace lamina {

/// A stretch of one parameter, for Optimizer::apply.
template <Scalar T>
struct Update {
  Index count;
  T* weights;
  const T* gradient;
  std::array<T*, 3> state;  ///< one per name in Optimizer::state_names, zeros at first
  Role role;
  Index step;  ///< how often this parameter has been updated, this time included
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

  double rate() const { return rate_; }
  void set_rate(double rate) {
    require(rate >= 0 && is_finite(rate), "rate: expected a number of at least 0, found ", rate);
    rate_ = rate;
  }

  /// Applies the model's gradients, commits its buffers, and clears the gradients. A parameter that no backward pass
  /// has reached stays as it is.
  void update(Model<T>& model) {
    const auto parameters = model.parameters();
    match_state(parameters);
    stretches_.clear();
    Index total = 0;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      Parameter<T>& parameter = *parameters[i].item;
      if (!parameter.has_gradient()) continue;
      Update<T> whole = begin_update(parameter, state_[i]);
      if (const auto* factors = parameter.gradient_factors()) {
        apply_factored(whole, *factors);
        continue;
      }
      whole.gradient = parameter.gradient().data();
      for (Index first = 0; first < whole.count; first += stretch) {
        stretches_.push_back(part(whole, first, std::min(stretch, whole.count - first), whole.gradient + first));
      }
      total += whole.count;
    }
    const auto workers = static_cast<int>(std::clamp<Index>(total / stretch, 1, threads()));
    kernels::run_tasks(std::ssize(stretches_), workers,
                       [&](Index task, int /*worker*/) { apply(stretches_[detail::to_size(task)]); });
    for (const auto& buffer : model.buffers()) buffer.item->commit();
    model.clear_gradients();
  }

  /// Momentum and the like, per parameter. Giving it to another optimizer of the same kind resumes training there.
  std::vector<ParameterState<T>>& state() { return state_; }
  const std::vector<ParameterState<T>>& state() const { return state_; }

  /// The names of the tensors that the rule keeps for each parameter: at most three.
  virtual std::span<const std::string_view> state_names() const = 0;

 protected:
  explicit Optimizer(double rate) { set_rate(rate); }
  Optimizer(const Optimizer&) = default;
  Optimizer(Optimizer&&) noexcept = default;
  Optimizer& operator=(const Optimizer&) = default;
  Optimizer& operator=(Optimizer&&) noexcept = default;

  /// Changes one stretch of weights. It is called on several threads at once.
  virtual void apply(const Update<T>& update) const = 0;

 private:
  static constexpr Index stretch = 1 << 14;

  /// A parameter that is new, or has changed its name or shape, starts afresh.
  void match_state(std::span<const Named<Parameter<T>>> parameters) {
    state_.resize(parameters.size());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const auto& [name, parameter] = parameters[i];
      if (state_[i].name != name || state_[i].shape != parameter->shape()) state_[i] = {name, parameter->shape()};
      if (!parameter->has_gradient()) continue;
      while (state_[i].tensors.size() < state_names().size()) state_[i].tensors.emplace_back(parameter->shape());
    }
  }

  static Update<T> begin_update(Parameter<T>& parameter, ParameterState<T>& state) {
    // Nothing reads the new version before the update is complete.
    Update<T> whole{parameter.size(), parameter.edit().data(), nullptr, {}, parameter.role(), ++state.steps};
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
  std::vector<ParameterState<T>> state_;
  std::vector<Update<T>> stretches_;
};

}  // namespace lamina
