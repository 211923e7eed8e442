// Sliding windows spelled out as lists, for references. It shares no arithmetic with the library.
#pragma once

#include "support/layer_table.hpp"

namespace support {

struct Windows {
  static constexpr Index padding = -1;
  static constexpr Index overhang = -2;  ///< past the padding, which ceil mode allows

  /// For each output position, in row-major order, the input position under each tap, also in row-major order.
  std::vector<std::vector<Index>> taps{{0}};
  Shape sizes;  ///< of the output's spatial axes

  /// From the options stride, padding, dilation and ceil_mode, and `size_key`, which is "kernel" or "window".
  Windows(const LayerCall& call, const std::string& size_key) {
    for (int axis = 0; axis < call.rank(); ++axis) append(along(call, size_key, axis), call.input.shape()[axis + 1]);
  }

  Index count() const { return std::ssize(taps); }
  const std::vector<Index>& operator[](Index position) const { return taps[detail::to_size(position)]; }

  /// Zeros of the output's shape.
  Array output(Index batch, Index channels) const {
    Shape shape = sizes.batched(batch);
    shape.push_back(channels);
    return Array(shape);
  }

 private:
  using Lists = std::vector<std::vector<Index>>;

  static std::pair<Index, Index> zeros(const LayerCall& call, int axis, Index span, Index stride) {
    nlohmann::json rule = call.options.value("padding", nlohmann::json(0));
    if (rule == "valid") return {0, 0};
    if (rule == "causal") return {span - 1, 0};
    if (rule == "same") {
      const Index size = call.input.shape()[axis + 1];
      const Index total = std::max<Index>(0, (size - 1) / stride * stride + span - size);
      return {total / 2, (total + 1) / 2};
    }
    if (rule.is_array()) rule = nlohmann::json(rule.at(detail::to_size(axis)));
    if (rule.is_array()) return {rule[0].get<Index>(), rule[1].get<Index>()};
    return {rule.get<Index>(), rule.get<Index>()};
  }

  static Lists along(const LayerCall& call, const std::string& size_key, int axis) {
    const Index size = call.input.shape()[axis + 1];
    const Index kernel = call.along(size_key, axis, 3);
    const Index stride = call.along("stride", axis, size_key == "window" ? kernel : 1);
    const Index dilation = call.along("dilation", axis, 1);
    const Index span = (kernel - 1) * dilation + 1;
    const auto [before, after] = zeros(call, axis, span, stride);
    Lists lists;
    for (Index start = -before;; start += stride) {
      const Index excess = start + span - size - after;
      if (call.flag("ceil_mode", false) ? excess >= stride || start >= size : excess > 0) return lists;
      std::vector<Index>& list = lists.emplace_back();
      for (Index at = start; at < start + span; at += dilation) {
        list.push_back(at >= size + after ? overhang : at < 0 || at >= size ? padding : at);
      }
    }
  }

  void append(const Lists& axis, Index size) {
    Lists product;
    for (const auto& outer : taps) {
      for (const auto& inner : axis) {
        std::vector<Index>& list = product.emplace_back();
        for (const Index a : outer) {
          for (const Index b : inner) list.push_back(a < 0 || b < 0 ? std::min(a, b) : a * size + b);
        }
      }
    }
    taps = std::move(product);
    sizes.push_back(std::ssize(axis));
  }
};

/// An element of a batch by its sample, its position among all spatial axes, and its channel.
template <class Batch>
auto& at(Batch& batch, Index sample, Index position, Index channel) {
  return batch[sample * (batch.size() / batch.shape()[0]) + position * batch.shape().back() + channel];
}

/// The reference of a pooling layer. `reduce` gets the inputs in a window, and how many zeros of padding are there too.
template <class Reduce>
Array each_window(const LayerCall& call, const Reduce& reduce) {
  const Windows windows(call, "window");
  Array output = windows.output(call.batch(), call.channels());
  for (Index n = 0; n < call.batch(); ++n) {
    for (Index o = 0; o < windows.count(); ++o) {
      for (Index c = 0; c < call.channels(); ++c) {
        std::vector<double> values;
        for (const Index tap : windows[o]) {
          if (tap >= 0) values.push_back(at(call.input, n, tap, c));
        }
        at(output, n, o, c) = reduce(values, std::count(windows[o].begin(), windows[o].end(), Windows::padding));
      }
    }
  }
  return output;
}

}  // namespace support
