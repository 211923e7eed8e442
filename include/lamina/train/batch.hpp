// Batch: samples of one size with their targets. Samples of several sizes make a batch in parts.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "lamina/train/targets.hpp"

namespace lamina {

/// Samples along the first axis. `labels`, `values` and `groups` are each empty or have an entry per sample.
template <Scalar T = float>
struct Batch {
  Tensor<T> inputs{};
  Tensor<int> labels{};
  Tensor<T> values{};
  std::vector<int> groups{};

  Index size() const { return inputs.shape()[0]; }
  Targets<T> targets() const { return {labels, values}; }
};

/// A batch as stretches of samples of one size, in the samples' order. Mostly there is one.
template <Scalar T = float>
using BatchParts = std::vector<Batch<T>>;

namespace detail {

template <Scalar T>
bool alike(const Batch<T>& a, const Batch<T>& b) {
  const auto same = [](const auto& x, const auto& y) {
    return x.empty() == y.empty() && x.shape().sample() == y.shape().sample();
  };
  return same(a.inputs, b.inputs) && same(a.labels, b.labels) && same(a.values, b.values) &&
         a.groups.empty() == b.groups.empty();
}

/// One batch of parts that are alike.
template <Scalar T>
Batch<T> joined(std::span<const Batch<T>> parts) {
  Index count = 0;
  for (const Batch<T>& part : parts) count += part.size();
  Batch<T> whole;
  const auto join = [&](auto field) {
    if ((parts[0].*field).empty()) return;
    (whole.*field).resize((parts[0].*field).shape().with(0, count));
    auto* to = (whole.*field).data();
    for (const Batch<T>& part : parts) to = std::copy((part.*field).begin(), (part.*field).end(), to);
  };
  join(&Batch<T>::inputs);
  join(&Batch<T>::labels);
  join(&Batch<T>::values);
  for (const Batch<T>& part : parts) {
    for (const int group : part.groups) whole.groups.push_back(group);
  }
  return whole;
}

/// Joins the parts that are alike and next to each other.
template <Scalar T>
void join_neighbours(BatchParts<T>& parts) {
  std::size_t kept = 0;
  for (std::size_t first = 0, last = 0; first < parts.size(); first = last, ++kept) {
    last = first + 1;
    while (last < parts.size() && alike(parts[first], parts[last])) ++last;
    parts[kept] = last - first > 1 ? joined<T>({&parts[first], last - first}) : std::move(parts[first]);
  }
  parts.resize(kept);
}

/// The same samples, with one part for each size.
template <Scalar T>
BatchParts<T> by_size(BatchParts<T> parts) {
  for (std::size_t next = 1; next < parts.size(); ++next) {
    std::size_t match = next;
    while (match < parts.size() && !alike(parts[next - 1], parts[match])) ++match;
    if (match < parts.size()) std::swap(parts[next], parts[match]);
  }
  join_neighbours(parts);
  return parts;
}

}  // namespace detail
}  // namespace lamina
