// All that training remembers besides the model, as named tensors and numbers.
#pragma once

#include <map>
#include <string>

#include "lamina/core/tensor.hpp"

namespace lamina {

template <Scalar T = float>
struct TrainingState {
  std::map<std::string, Tensor<T>> tensors{};  ///< in the order of axes that they have in memory
  std::map<std::string, double> numbers{};

  friend bool operator==(const TrainingState&, const TrainingState&) = default;
};

/// An object names its state to a StateList once. The list then either takes the values down or puts them back.
template <Scalar T = float>
class StateList {
 public:
  static StateList saving(TrainingState<T>& to) { return {&to, nullptr}; }
  static StateList restoring(const TrainingState<T>& from) { return {nullptr, &from}; }

  /// The same list, with "<name>." before all names.
  StateList under(const std::string& name) const {
    StateList inner = *this;
    inner.prefix_ += name + '.';
    return inner;
  }

  /// Whole numbers must be below 2^53 and not negative.
  template <class Number>
  void number(const std::string& name, Number& value) const {
    if (to_ != nullptr) return void(to_->numbers[prefix_ + name] = static_cast<double>(value));
    const double found = find(from_->numbers, name);
    require(std::floating_point<Number> || (found >= 0 && found < 0x1p53), "training state: ", prefix_, name,
            ": expected a count, found ", found);
    value = static_cast<Number>(found);
  }

  /// Restoring gives the tensor this shape, and throws if the saved one has another.
  void tensor(const std::string& name, Tensor<T>& values, const Shape& shape) const {
    if (to_ != nullptr) return void(to_->tensors[prefix_ + name] = values);
    const Tensor<T>& found = find(from_->tensors, name);
    require(found.shape() == shape, "training state: ", prefix_, name, ": expected shape ", shape, ", found ",
            found.shape());
    values = found;
  }

 private:
  StateList(TrainingState<T>* to, const TrainingState<T>* from) : to_(to), from_(from) {}

  const auto& find(const auto& items, const std::string& name) const {
    const auto found = items.find(prefix_ + name);
    require(found != items.end(), "training state: ", prefix_, name,
            " is missing; expected the model, optimizer and callbacks that it was taken with");
    return found->second;
  }

  TrainingState<T>* to_;
  const TrainingState<T>* from_;
  std::string prefix_;
};

}  // namespace lamina
