// The sources that a Dataset reads batches from.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "lamina/core/random.hpp"
#include "lamina/kernels/augment.hpp"
#include "lamina/train/batch.hpp"

namespace lamina {

/// One sample of a lazy data set, without the batch axis.
template <Scalar T = float>
struct Example {
  Tensor<T> input{};
  std::optional<int> label{};
  Tensor<int> labels{};  ///< in place of `label`: one per position
  Tensor<T> values{};
  std::optional<int> group{};
};

/// Where a Dataset's samples come from.
template <Scalar T = float>
class Source {
 public:
  virtual ~Source() = default;
  virtual Index size() const = 0;
  /// Fills the parts with these samples, reusing their memory. `random` differs from one epoch to the next. Calls may
  /// overlap.
  virtual void read(std::span<const Index> samples, Random random, BatchParts<T>& parts) const = 0;
  /// A hint that these samples will be read next.
  virtual void expect(std::span<const Index> /*samples*/) const {}
};

namespace detail {

template <Scalar T>
void check_batch(const Batch<T>& batch) {
  require(batch.inputs.shape().rank() > 1,
          "Dataset: expected inputs with a sample per entry of the first axis, found shape ", batch.inputs.shape());
  const auto check = [&](const char* what, Index count) {
    require(count == batch.size(), "Dataset: expected ", what, " for each of ", batch.size(), " samples, found ",
            count);
  };
  if (batch.labels.data() != nullptr) check("a target", batch.labels.shape()[0]);
  if (batch.values.data() != nullptr) check("a target", batch.values.shape()[0]);
  if (!batch.groups.empty()) check("a group", std::ssize(batch.groups));
}

/// Calls function(range) on stretches of a batch's samples. All such loops cut a batch alike, so that a sample stays in
/// the cache of one core.
template <class Function>
void for_samples(const Shape& batch, const Function& function) {
  kernels::run_ranges(kernels::Workspace(), batch[0], 1, batch.elements() / 2, function);
}

template <Scalar T>
class MemorySource : public lamina::Source<T> {
 public:
  explicit MemorySource(Batch<T> all) : all_(std::move(all)) { check_batch(all_); }

  Index size() const override { return all_.size(); }

  void read(std::span<const Index> samples, Random /*random*/, BatchParts<T>& parts) const override {
    parts.resize(1);
    Batch<T>& batch = parts[0];
    gather(all_.inputs, samples, batch.inputs);
    gather(all_.labels, samples, batch.labels);
    gather(all_.values, samples, batch.values);
    batch.groups.clear();
    if (all_.groups.empty()) return;
    for (const Index sample : samples) batch.groups.push_back(all_.groups[to_size(sample)]);
  }

  /// Small samples in a random order each miss the cache, which a small net notices.
  void expect(std::span<const Index> samples) const override {
    const Index size = all_.inputs.size() / all_.size();
    if (size * std::ssize(samples) > 8192) return;
    const Index bytes = size * Index{sizeof(T)};
    for (const Index sample : samples) {
      const Index first = sample * bytes / cache_line * cache_line;
      for (Index line = first; line < (sample + 1) * bytes; line += cache_line)
        kernels::prefetch(all_.inputs.data(), line);
    }
  }

 private:
  template <class Item>
  static void gather(const Tensor<Item>& from, std::span<const Index> samples, Tensor<Item>& to) {
    if (from.empty()) return void(to = {});
    to.resize(from.shape().with(0, std::ssize(samples)));
    const Index size = from.size() / from.shape()[0];
    if (size == 1) {
      std::transform(samples.begin(), samples.end(), to.data(),
                     [all = from.data()](Index sample) { return all[sample]; });
      return;
    }
    for_samples(to.shape(), [&](kernels::Range own) {
      const auto chosen = samples.subspan(to_size(own.first), to_size(own.size()));
      Item* next = to.data() + own.first * size;
      if constexpr (std::same_as<Item, T>) {
        kernels::dispatch<T>([&](auto target) { gather_samples(target, chosen, size, from.data(), next); });
      } else {
        for (const Index sample : chosen) next = std::copy_n(from.data() + sample * size, size, next);
      }
    });
  }

  Batch<T> all_;
};

template <Scalar T>
class LazySource : public lamina::Source<T> {
 public:
  LazySource(Index size, std::function<Example<T>(Index)> load) : size_(size), load_(std::move(load)) {
    require(size >= 0 && load_, "Dataset: expected a number of samples and a function that loads one");
  }

  Index size() const override { return size_; }

  void read(std::span<const Index> samples, Random /*random*/, BatchParts<T>& parts) const override {
    std::vector<Example<T>> examples;
    examples.reserve(samples.size());
    for (const Index sample : samples) examples.push_back(load(sample));
    std::size_t count = 0;
    for (std::size_t first = 0, last = 0; first < samples.size(); first = last, ++count) {
      while (last < samples.size() && !resized(examples[first].input.shape(), examples[last].input.shape())) ++last;
      if (count == parts.size()) parts.emplace_back();
      stack(&examples[first], samples.subspan(first, last - first), parts[count]);
    }
    parts.resize(count);
  }

 private:
  Example<T> load(Index sample) const {
    Example<T> example = load_(sample);
    require(!example.input.empty(), "Dataset: sample ", sample, " has no input");
    require(!example.label || example.labels.empty(), "Dataset: sample ", sample, " has both label and labels");
    if (example.label) example.labels = Tensor<int>(Shape(), *example.label);
    return example;
  }

  /// Inputs may differ in size, but not in rank or channels.
  static bool resized(const Shape& a, const Shape& b) { return a != b && a.rank() == b.rank() && a.back() == b.back(); }

  static void stack(const Example<T>* examples, std::span<const Index> samples, Batch<T>& batch) {
    batch.groups.clear();
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const Example<T>& example = examples[i];
      place("an input", example.input, samples, i, batch.inputs);
      place("labels", example.labels, samples, i, batch.labels);
      place("values", example.values, samples, i, batch.values);
      if (example.group) batch.groups.push_back(*example.group);
    }
    check_batch(batch);
  }

  template <class Item>
  static void place(const char* what, const Tensor<Item>& from, std::span<const Index> samples, std::size_t i,
                    Tensor<Item>& to) {
    if (i == 0) from.empty() ? void(to = {}) : to.resize(from.shape().batched(std::ssize(samples)));
    const Shape expected = to.empty() ? Shape{0} : to.shape().sample();
    require(from.shape() == expected, "Dataset: sample ", samples[i], ": expected ", what, " of shape ", expected,
            " as in sample ", samples[0], ", found ", from.shape());
    std::copy(from.begin(), from.end(), to.data() + static_cast<Index>(i) * from.size());
  }

  Index size_;
  std::function<Example<T>(Index)> load_;
};

template <Scalar T>
class SubsetSource : public lamina::Source<T> {
 public:
  SubsetSource(std::shared_ptr<const lamina::Source<T>> whole, std::vector<Index> chosen)
      : whole_(std::move(whole)), chosen_(std::move(chosen)) {}

  Index size() const override { return std::ssize(chosen_); }

  void read(std::span<const Index> samples, Random random, BatchParts<T>& parts) const override {
    whole_->read(in_whole(samples), random, parts);
  }
  void expect(std::span<const Index> samples) const override { whole_->expect(in_whole(samples)); }

 private:
  std::vector<Index> in_whole(std::span<const Index> samples) const {
    std::vector<Index> result(samples.begin(), samples.end());
    for (Index& sample : result) sample = chosen_[to_size(sample)];
    return result;
  }

  std::shared_ptr<const lamina::Source<T>> whole_;
  std::vector<Index> chosen_;
};

template <Scalar T, class Function>
class MappedSource : public lamina::Source<T> {
 public:
  MappedSource(std::shared_ptr<const lamina::Source<T>> plain, Function function)
      : plain_(std::move(plain)), function_(std::move(function)) {}

  Index size() const override { return plain_ ? plain_->size() : 0; }

  void read(std::span<const Index> samples, Random random, BatchParts<T>& parts) const override {
    plain_->read(samples, random.fork(-1), parts);
    for (Batch<T>& batch : parts) {
      const Index size = batch.size();
      if constexpr (std::invocable<const Function&, Batch<T>&, Random>) {
        function_(batch, random.fork(samples.front()));
      } else {
        function_(batch);
      }
      check_batch(batch);
      require(batch.size() == size, "map: expected the batch to keep its ", size, " samples, found ", batch.size());
      samples = samples.subspan(to_size(size));
    }
    if (parts.size() > 1) join_neighbours(parts);
  }

  void expect(std::span<const Index> samples) const override { plain_->expect(samples); }

 private:
  std::shared_ptr<const lamina::Source<T>> plain_;
  Function function_;
};

}  // namespace detail
}  // namespace lamina
