// The table of layer cases. A family of layers has four files:
//
//   tests/data/layers/<family>.json          its rows
//   tests/data/layers/make_<family>.py       each type in PyTorch; it writes the next file
//   tests/data/layers/<family>.safetensors   PyTorch's outputs and gradients for the rows
//   a test file in tests/layers              a Reference for each type, and a call of check_family
//
// A row is a model description, and is keyed by its name. It may also say
//
//   "batch": 5          the number of samples, by default 3
//   "values": "ties"    inputs of -1, 0 and 1 alone; or "negative"; or "large", with a deviation of 100
//   "random": true      training draws noise, so only prediction is compared with the reference and with PyTorch
//   "torch": false      PyTorch has no such layer
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/tensors.hpp"

namespace support {

/// One layer of a description, as its reference sees it.
struct LayerCall {
  const nlohmann::json& options;
  const Array& input;  ///< the batch, channels last
  bool training;
  std::string path;  ///< the prefix of the layer's tensors
  const Arrays& state;

  /// Of the spatial axes.
  int rank() const { return input.shape().rank() - 2; }
  Index batch() const { return input.shape()[0]; }
  Index channels() const { return input.shape().back(); }

  double number(const std::string& key, double fallback) const { return options.value(key, fallback); }
  Index integer(const std::string& key, Index fallback) const { return options.value(key, fallback); }
  bool flag(const std::string& key, bool fallback) const { return options.value(key, fallback); }
  /// An option that is one number or a number per axis.
  Index along(const std::string& key, int axis, Index fallback) const {
    if (!options.contains(key)) return fallback;
    return (options[key].is_array() ? options[key].at(detail::to_size(axis)) : options[key]).get<Index>();
  }

  /// A parameter or buffer, such as "weight", in PyTorch's order of axes.
  const Array& tensor(const std::string& name) const { return state.at(path + "." + name); }
  /// The reference of a list of layers inside this one. In a branch, `branch` is its number.
  Array run(const nlohmann::json& layers, const Array& batch, int branch = -1) const;
};

/// Defining one gives a type of layer its forward pass in plain loops, for the rows of all families.
struct Reference {
  Reference(const std::string& type, std::function<Array(const LayerCall&)> forward);
};

/// The reference of a layer that applies a function to each element.
template <class Function>
Array each_element(const Array& input, const Function& function) {
  Array output = input;
  for (double& value : output) value = function(value);
  return output;
}

/// Puts each row of the family through every check.
void check_family(const std::string& family);

}  // namespace support
