// Random tensors, comparisons, and a model's tensors in the form that files and PyTorch give them.
#pragma once

#include <cmath>
#include <filesystem>
#include <limits>
#include <map>
#include <string>

#include "lamina/model/model.hpp"
#include "support/catch.hpp"

namespace support {

using namespace lamina;

using Array = Tensor<double>;
using Arrays = std::map<std::string, Array>;

/// Standard normal values that float holds exactly.
template <class T = float>
Tensor<T> random_tensor(const Shape& shape, std::uint64_t seed = 1) {
  Random random(seed);
  Tensor<T> values(shape);
  for (T& value : values) value = static_cast<float>(random.normal());
  return values;
}

/// The largest difference, relative to the largest expected value or to `floor`. Infinite for another shape or a NaN.
template <class T, class U>
double difference(const Tensor<T>& found, const Tensor<U>& expected, double floor = 1e-2) {
  double worst = 0;
  if (found.shape() != expected.shape()) return std::numeric_limits<double>::infinity();
  for (Index i = 0; i < found.size(); ++i) {
    const double error = std::abs(static_cast<double>(found[i]) - static_cast<double>(expected[i]));
    if (std::isnan(error)) return std::numeric_limits<double>::infinity();
    worst = std::max(worst, error);
    floor = std::max(floor, std::abs(static_cast<double>(expected[i])));
  }
  return worst / floor;
}

/// Checks that each expected tensor has been found, and is close.
inline void check_close(const Arrays& found, const Arrays& expected, double tolerance) {
  // A gradient that is zero by symmetry holds only the rounding errors of its neighbours.
  double floor = 1e-2;
  for (const auto& entry : expected) floor = std::max(floor, 0.1 * entry.second.array().abs().maxCoeff());
  for (const auto& entry : expected) {
    INFO(entry.first);
    REQUIRE(found.contains(entry.first));
    REQUIRE(found.at(entry.first).shape() == entry.second.shape());
    CHECK(difference(found.at(entry.first), entry.second, floor) <= tolerance);
  }
}

/// The tensors whose names begin with the prefix, without it.
inline Arrays under(const Arrays& all, const std::string& prefix) {
  Arrays chosen;
  for (const auto& [name, values] : all) {
    if (name.starts_with(prefix)) chosen[name.substr(prefix.size())] = values;
  }
  return chosen;
}

/// For each element of a tensor as files hold it, its position in memory.
template <class T>
Tensor<Index> memory_positions(const Stored<T>& tensor) {
  const Shape& shape = tensor.shape();
  const auto memory_axis = [&](int axis) { return tensor.file_axes().rank() == 0 ? axis : tensor.file_axes()[axis]; };
  Shape file_shape;
  for (int axis = 0; axis < shape.rank(); ++axis) file_shape.push_back(shape[memory_axis(axis)]);
  Tensor<Index> positions(file_shape);
  for (Index i = 0; i < positions.size(); ++i) {
    Index rest = i;
    for (int axis = shape.rank(); axis-- > 0; rest /= file_shape[axis]) {
      positions[i] += rest % file_shape[axis] * Shape(shape.begin() + memory_axis(axis) + 1, shape.end()).elements();
    }
  }
  return positions;
}

/// Values laid out as `tensor` is, in PyTorch's order of axes.
template <class T>
Array in_file_order(const Stored<T>& tensor, const T* values) {
  const Tensor<Index> positions = memory_positions(tensor);
  Array result(positions.shape());
  for (Index i = 0; i < result.size(); ++i) result[i] = values[positions[i]];
  return result;
}

/// Parameters and buffers, as PyTorch's state_dict would hold them.
template <class T>
Arrays state_of(const Model<T>& model) {
  Arrays state;
  for (const auto& [name, tensor] : model.tensors()) state[name] = in_file_order(*tensor, tensor->data());
  return state;
}

template <class T>
Arrays gradients_of(Model<T>& model) {
  Arrays all;
  for (const auto& [name, item] : model.parameters()) all[name] = in_file_order(*item, item->gradient().data());
  return all;
}

template <class T>
void set_state(Model<T>& model, const Arrays& state) {
  const auto set = [&](const std::string& name, Stored<T>& tensor) {
    const Tensor<Index> positions = memory_positions(tensor);
    require(state.contains(name) && state.at(name).shape() == positions.shape(), "no ", name, " of shape ",
            positions.shape());
    const auto values = tensor.edit();
    for (Index i = 0; i < positions.size(); ++i) values[positions[i]] = static_cast<T>(state.at(name)[i]);
  };
  require(state.size() == model.tensors().size(), "expected ", model.tensors().size(), " tensors, found ",
          state.size());
  for (const auto& [name, item] : model.parameters()) set(name, *item);
  for (const auto& [name, item] : model.buffers()) set(name, *item);
}

/// One case of tests/data/<file>.safetensors, without the case's name.
Arrays fixture(const std::string& file, const std::string& name);

/// from_description, save and load, compiled once for all test files.
Model<float> described(const std::string& description, std::uint64_t seed = 0);
Model<double> described_in_double(const std::string& description, std::uint64_t seed = 0);
Model<float> saved_and_loaded(const Model<float>& model);

}  // namespace support
