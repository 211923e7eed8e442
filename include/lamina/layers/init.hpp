// Init: how a layer draws its first weights. Setup: what it is told while it does.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "lamina/core/random.hpp"
#include "lamina/core/tensor.hpp"
#include "lamina/layers/value.hpp"

namespace lamina {

/// By default He's rule where a rectifier follows the layer, and Glorot's elsewhere. Biases start at zero.
struct Init {
  enum Rule {
    automatic,
    he,      ///< U(±sqrt(6 / fan_in))
    glorot,  ///< U(±sqrt(6 / (fan_in + fan_out)))
    range
  };

  Init(Rule chosen = automatic) : rule(chosen) {}

  /// U(low, high), for the biases too.
  static Init uniform(double low, double high) {
    require(low <= high && is_finite(high - low), "init: expected a range from low to high, found ", low, " to ", high);
    Init init(range);
    init.low = low;
    init.high = high;
    return init;
  }

  friend Value to_value(const Init& init) {
    if (init.rule == range) return lamina::to_value(std::vector{init.low, init.high});
    if (init.rule == automatic) return {};
    return lamina::to_value(std::string(init.rule == he ? "he" : "glorot"));
  }
  friend void from_value(const Value& value, Init& init) {
    if (value.kind == Value::Kind::list && value.items.size() == 2) {
      std::vector<double> ends;
      lamina::from_value(value, ends);
      init = uniform(ends[0], ends[1]);
      return;
    }
    require(value.kind == Value::Kind::none || value.word == "he" || value.word == "glorot",
            R"(expected "he", "glorot" or [low, high], found )", value);
    init = value.word.empty() ? automatic : value.word == "he" ? he : glorot;
  }

  Rule rule;
  double low = 0;
  double high = 0;
};

/// Given to Layer::build.
struct Setup {
  Random random{};         ///< this layer's own stream
  std::string path{};      ///< the layer's name, or else its position
  bool rectified = false;  ///< a rectifier comes before any other layer with weights
  bool blank = false;      ///< every value is about to be overwritten, so none need be drawn

  /// The setup of the layer at this position inside the one being built.
  Setup child(Index position) const {
    return {random.fork(position), (path.empty() ? "" : path + ".") + std::to_string(position), rectified, blank};
  }

  /// Weights of a unit that sums `fan_in` inputs, each of which feeds `fan_out` units.
  template <class T>
  [[gnu::cold]] Tensor<T> weights(const Shape& shape, const Init& init, Index fan_in, Index fan_out) {
    if (init.rule == Init::range) return uniform<T>(shape, init.low, init.high);
    const bool he = init.rule == Init::he || (init.rule == Init::automatic && rectified);
    const double limit = std::sqrt(6 / static_cast<double>(he ? fan_in : fan_in + fan_out));
    return uniform<T>(shape, -limit, limit);
  }

  template <class T>
  [[gnu::cold]] Tensor<T> biases(const Shape& shape, const Init& init) {
    return init.rule == Init::range ? uniform<T>(shape, init.low, init.high) : zeros<T>(shape);
  }

  /// Left untouched when blank, so that a file cannot fill memory before its sizes are checked.
  template <class T>
  Tensor<T> zeros(const Shape& shape) const {
    return blank ? Tensor<T>::uninitialized(shape) : Tensor<T>(shape);
  }

  template <class T>
  [[gnu::hot, gnu::noinline]] Tensor<T> uniform(const Shape& shape, double low, double high) {
    auto values = Tensor<T>::uninitialized(shape);
    if (blank) return values;
    for (T& value : values) value = static_cast<T>(random.uniform(low, high));
    return values;
  }
};

}  // namespace lamina
