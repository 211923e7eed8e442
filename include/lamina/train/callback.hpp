// Callbacks: code that `fit` runs between steps and epochs.
#pragma once

#include <concepts>
#include <functional>

#include "lamina/train/history.hpp"
#include "lamina/train/optimizer.hpp"

namespace lamina {

/// The state of a fit, as callbacks see it.
template <Scalar T = float>
struct FitEvent {
  Model<T>& model;
  Optimizer<T>& optimizer;
  const History& history;  ///< the epochs that this fit has finished
  Index epochs;            ///< that this fit was asked for
  Index steps_per_epoch;
  Index epochs_done;  ///< by the trainer, in all its fits
  Index steps_done;
  double loss = 0;    ///< of the latest step
  bool stop = false;  ///< set it to end the fit
};

/// Up to four functions. It is made from an object that has members of these names, or from one function, which then
/// runs after each epoch.
template <Scalar T = float>
struct Callback {
  using Function = std::function<void(FitEvent<T>&)>;

  Callback() = default;
  template <class Object>
  requires(!std::same_as<Object, Callback>) Callback(Object object) {
    if constexpr (std::invocable<Object&, FitEvent<T>&>) {
      on_epoch = std::move(object);
    } else {
      // Copies of a Callback share the object, so its state carries over from one fit to the next.
      const auto shared = std::make_shared<Object>(std::move(object));
      constexpr bool starts = requires(FitEvent<T> & event) { object.on_start(event); };
      constexpr bool steps = requires(FitEvent<T> & event) { object.on_step(event); };
      constexpr bool epochs = requires(FitEvent<T> & event) { object.on_epoch(event); };
      constexpr bool ends = requires(FitEvent<T> & event) { object.on_end(event); };
      static_assert(starts || steps || epochs || ends,
                    "lamina: a callback takes a FitEvent&, or has on_start, on_step, on_epoch or on_end");
      if constexpr (starts) on_start = [shared](FitEvent<T>& event) { shared->on_start(event); };
      if constexpr (steps) on_step = [shared](FitEvent<T>& event) { shared->on_step(event); };
      if constexpr (epochs) on_epoch = [shared](FitEvent<T>& event) { shared->on_epoch(event); };
      if constexpr (ends) on_end = [shared](FitEvent<T>& event) { shared->on_end(event); };
    }
  }

  Function on_start;
  Function on_step;   ///< after each update
  Function on_epoch;  ///< after validation; history.back() is the epoch
  Function on_end;    ///< not after an exception
};

}  // namespace lamina
