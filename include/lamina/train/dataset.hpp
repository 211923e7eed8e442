// Dataset: samples with their targets, read a batch at a time.
#pragma once

#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include "lamina/core/random.hpp"
#include "lamina/train/targets.hpp"

namespace lamina {

/// Samples along the first axis. At most one of `labels` and `values` is filled; `groups` is empty or an id per sample.
template <Scalar T = float>
struct Batch {
  Tensor<T> inputs{};
  Tensor<int> labels{};
  Tensor<T> values{};
  std::vector<int> groups{};

  Index size() const { return inputs.shape()[0]; }
  Targets<T> targets() const { return labels.empty() ? Targets<T>(values) : Targets<T>(labels); }
};

/// Where a Dataset's samples come from.
template <Scalar T = float>
class Source {
 public:
  virtual ~Source() = default;
  virtual Index size() const = 0;
  /// Fills the batch with these samples, reusing its memory. `random` differs from one epoch to the next.
  virtual void read(std::span<const Index> samples, Random random, Batch<T>& batch) const = 0;
};

namespace detail {

template <Scalar T>
class MemorySource : public lamina::Source<T> {
 public:
  explicit MemorySource(Batch<T> all) : all_(std::move(all)) {
    require(all_.inputs.shape().rank() > 1,
            "Dataset: expected inputs with a sample per entry of the first axis, found shape ", all_.inputs.shape());
    const auto check = [&](const char* what, Index count) {
      require(count == all_.size(), "Dataset: expected ", what, " for each of ", all_.size(), " samples, found ",
              count);
    };
    if (all_.labels.data() != nullptr) check("a target", all_.labels.shape()[0]);
    if (all_.values.data() != nullptr) check("a target", all_.values.shape()[0]);
    if (!all_.groups.empty()) check("a group", std::ssize(all_.groups));
  }

  Index size() const override { return all_.size(); }

  void read(std::span<const Index> samples, Random /*random*/, Batch<T>& batch) const override {
    gather(all_.inputs, samples, batch.inputs);
    gather(all_.labels, samples, batch.labels);
    gather(all_.values, samples, batch.values);
    batch.groups.clear();
    if (all_.groups.empty()) return;
    for (const Index sample : samples) batch.groups.push_back(all_.groups[to_size(sample)]);
  }

 private:
  template <class Item>
  static void gather(const Tensor<Item>& from, std::span<const Index> samples, Tensor<Item>& to) {
    if (from.empty()) return void(to = {});
    to.resize(from.shape().with(0, std::ssize(samples)));
    const Index size = from.shape().sample().elements();
    for (std::size_t i = 0; i < samples.size(); ++i) {
      std::copy_n(from.data() + samples[i] * size, size, to.data() + static_cast<Index>(i) * size);
    }
  }

  Batch<T> all_;
};

}  // namespace detail

/// A handle: copies share the samples, which never change.
template <Scalar T = float>
class Dataset {
 public:
  /// No samples.
  Dataset() = default;
  explicit Dataset(std::shared_ptr<const Source<T>> source) : source_(std::move(source)) {}
  explicit Dataset(Batch<T> all) : source_(std::make_shared<detail::MemorySource<T>>(std::move(all))) {}
  /// Samples along the first axis, with class indices, real values or no targets. `groups` is empty or an id per
  /// sample.
  Dataset(Tensor<T> inputs, Tensor<int> labels, std::vector<int> groups = {})
      : Dataset(Batch<T>{.inputs = std::move(inputs), .labels = std::move(labels), .groups = std::move(groups)}) {}
  Dataset(Tensor<T> inputs, Tensor<T> values, std::vector<int> groups = {})
      : Dataset(Batch<T>{.inputs = std::move(inputs), .values = std::move(values), .groups = std::move(groups)}) {}
  explicit Dataset(Tensor<T> inputs) : Dataset(Batch<T>{.inputs = std::move(inputs)}) {}

  Index size() const { return source_ ? source_->size() : 0; }
  bool empty() const { return size() == 0; }

  /// Fills the batch with these samples, reusing its memory.
  void read(std::span<const Index> samples, Batch<T>& batch, Random random = Random()) const {
    require(!samples.empty(), "Dataset: expected at least one sample to read");
    const Index count = size();
    for (const Index sample : samples)
      require(sample >= 0 && sample < count, "Dataset: no sample ", sample, " among ", count);
    source_->read(samples, random, batch);
  }

  /// Calls function(batch) for all samples, in order, `batch_size` at a time.
  template <class Function>
  void for_each_batch(Index batch_size, const Function& function) const {
    require(batch_size > 0, "batch: expected at least 1, found ", batch_size);
    Batch<T> batch;
    std::vector<Index> samples;
    for (Index first = 0; first < size(); first += batch_size) {
      samples.resize(detail::to_size(std::min(batch_size, size() - first)));
      std::iota(samples.begin(), samples.end(), first);
      read(samples, batch);
      function(std::as_const(batch));
    }
  }

 private:
  std::shared_ptr<const Source<T>> source_;
};

}  // namespace lamina
