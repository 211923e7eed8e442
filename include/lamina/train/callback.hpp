// Callbacks: code that `fit` runs between steps and epochs.
#pragma once

#include <concepts>
#include <functional>

#include "lamina/train/history.hpp"
#include "lamina/train/optimizer.hpp"

namespace lamina {

template <Scalar T>
class Trainer;
template <Scalar T>
struct Callback;

/// The state of a fit, as callbacks see it.
template <Scalar T = float>
struct FitEvent {
  Trainer<T>& trainer;
  Model<T>& model;
  Optimizer<T>& optimizer;
  std::span<const Callback<T>> callbacks;
  const History& history;  ///< the epochs that this fit has finished
  bool validates;
  Index epochs;  ///< that this fit was asked for
  Index steps_per_epoch;
  Index epochs_done;  ///< by the trainer, in all its fits
  Index steps_done;
  Index steps_in_epoch = 0;  ///< done in the epoch under way
  double loss = 0;           ///< of the latest step
  bool stop = false;         ///< set it to end the fit

  /// The number of the next step, from 0, if all epochs had been as long as this fit's.
  Index scheduled_step() const { return epochs_done * steps_per_epoch + steps_in_epoch; }
  /// The steps of so many epochs; for 0, of all epochs up to the end of this fit.
  Index scheduled_steps(Index length) const {
    return (length > 0 ? length : epochs_done - std::ssize(history) + epochs) * steps_per_epoch;
  }
};

/// Up to six functions. It is made from an object that has members of these names, or from one function, which then
/// runs after each epoch.
template <Scalar T = float>
struct Callback {
  using Function = std::function<void(FitEvent<T>&)>;

  Callback() = default;
  template <class Object>
    requires(!std::same_as<Object, Callback>)
  Callback(Object object) {
    if constexpr (std::invocable<Object&, FitEvent<T>&>) {
      on_epoch = std::move(object);
    } else {
      // Copies of a Callback share the object, so its state carries over from one fit to the next.
      const auto shared = std::make_shared<Object>(std::move(object));
      constexpr bool starts = requires(FitEvent<T>& event) { object.on_start(event); };
      constexpr bool prepares = requires(FitEvent<T>& event) { object.before_step(event); };
      constexpr bool steps = requires(FitEvent<T>& event) { object.on_step(event); };
      constexpr bool epochs = requires(FitEvent<T>& event) { object.on_epoch(event); };
      constexpr bool ends = requires(FitEvent<T>& event) { object.on_end(event); };
      static_assert(starts || prepares || steps || epochs || ends,
                    "lamina: a callback takes a FitEvent&, or has on_start, before_step, on_step, on_epoch or on_end");
      if constexpr (starts) on_start = [shared](FitEvent<T>& event) { shared->on_start(event); };
      if constexpr (prepares) before_step = [shared](FitEvent<T>& event) { shared->before_step(event); };
      if constexpr (steps) on_step = [shared](FitEvent<T>& event) { shared->on_step(event); };
      if constexpr (epochs) on_epoch = [shared](FitEvent<T>& event) { shared->on_epoch(event); };
      if constexpr (ends) on_end = [shared](FitEvent<T>& event) { shared->on_end(event); };
      if constexpr (requires(const StateList<T>& state, Model<T>& model) { object.list(state, model); }) {
        list = [shared](const StateList<T>& state, Model<T>& model) { shared->list(state, model); };
      }
    }
  }

  Function on_start;
  Function before_step;
  Function on_step;                                          ///< after each update
  Function on_epoch;                                         ///< after validation; history.back() is the epoch
  Function on_end;                                           ///< not after an exception
  std::function<void(const StateList<T>&, Model<T>&)> list;  ///< names what a resumed fit must remember
};

}  // namespace lamina
