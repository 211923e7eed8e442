// Dataset: samples with their targets, read a batch at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "lamina/train/augment.hpp"
#include "lamina/train/batch_reader.hpp"

namespace lamina {
namespace detail {

inline std::vector<Index> all_samples(Index count) {
  std::vector<Index> samples(to_size(count));
  std::iota(samples.begin(), samples.end(), 0);
  return samples;
}

inline std::vector<Index> shuffled_samples(Index count, Random random) {
  std::vector<Index> samples = all_samples(count);
  random.shuffle(samples);
  return samples;
}

}  // namespace detail

struct SplitOptions {
  bool shuffle = true;  ///< if false, the first part is the first samples
  std::uint64_t seed = 0;
};

/// A handle: copies share the samples, which never change. The data sets that it gives share them too.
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
  /// Lazy: load(index) is called each time that a sample is read. Inputs may differ in size. See prefetch().
  Dataset(Index size, std::function<Example<T>(Index)> load)
      : source_(std::make_shared<detail::LazySource<T>>(size, std::move(load))) {}

  Index size() const { return source_ ? source_->size() : 0; }
  bool empty() const { return size() == 0; }

  /// These samples, in this order. They may repeat.
  [[nodiscard]] Dataset subset(std::vector<Index> samples) const {
    check(samples);
    return over(std::make_shared<detail::SubsetSource<T>>(source_, std::move(samples)));
  }

  /// That fraction of the samples, and the others. Each part keeps the samples' order. Throws if one would be empty.
  [[nodiscard]] std::pair<Dataset, Dataset> split(double fraction, const SplitOptions& options = {}) const {
    detail::check_probability("split: fraction", fraction);
    const auto count = static_cast<Index>(std::llround(fraction * static_cast<double>(size())));
    require(count > 0 && count < size(), "split: a fraction ", fraction, " of ", size(),
            " samples leaves a part empty");
    const std::vector<Index> ranks =
        options.shuffle ? detail::shuffled_samples(size(), Random(options.seed)) : detail::all_samples(size());
    std::vector<Index> first;
    std::vector<Index> second;
    for (Index sample = 0; sample < std::ssize(ranks); ++sample)
      (ranks[detail::to_size(sample)] < count ? first : second).push_back(sample);
    return {subset(std::move(first)), subset(std::move(second))};
  }

  /// Each batch, when it is read, is changed by function(Batch<T>&) or function(Batch<T>&, Random). The generator
  /// follows from the trainer's seed, the epoch and the batch.
  template <class Function>
    requires std::invocable<const Function&, Batch<T>&, Random> || std::invocable<const Function&, Batch<T>&>
  [[nodiscard]] Dataset map(Function function) const {
    return over(std::make_shared<detail::MappedSource<T, Function>>(source_, std::move(function)));
  }

  /// Each sample is changed anew in each epoch. Targets with an entry per position move with it; 0 moves in there too.
  [[nodiscard]] Dataset augment(const AugmentOptions& options) const { return map(detail::Augment<T>(options)); }

  /// The same batches, read ahead on other threads. That includes all loading and mapping, also what is added later, so
  /// with several threads those functions must be safe to call at once. It pays for samples that are slow to load.
  [[nodiscard]] Dataset prefetch(const PrefetchOptions& options = {}) const {
    require(options.batches > 0 && options.threads > 0 && options.threads <= detail::max_threads,
            "prefetch: expected at least 1 batch and 1 to ", detail::max_threads, " threads, found ", options.batches,
            " and ", options.threads);
    Dataset result = *this;
    result.prefetch_ = options;
    result.open_ = open<detail::PrefetchReader<T>>;
    return result;
  }

  /// Fills the batch with these samples, which have one size, reusing its memory.
  void read(std::span<const Index> samples, Batch<T>& batch, Random random = Random()) const {
    require(!samples.empty(), "Dataset: expected at least one sample to read");
    check(samples);
    BatchParts<T> parts(1);
    parts[0] = std::move(batch);
    source_->read(samples, random, parts);
    require(parts.size() == 1, "Dataset: expected samples of one size to read, found ",
            parts[0].inputs.shape().sample(), " and ", parts[parts.size() > 1 ? 1 : 0].inputs.shape().sample());
    batch = std::move(parts[0]);
  }

  /// Calls function(parts) for these samples, `batch_size` at a time, until it returns false.
  template <class Function>
  void for_each_in_parts(std::span<const Index> samples, Index batch_size, Random random,
                         const Function& function) const {
    require(batch_size > 0, "batch: expected at least 1, found ", batch_size);
    check(samples);
    const auto reader = open_({source_.get(), samples, batch_size, random}, prefetch_);
    while (const BatchParts<T>* parts = reader->next()) {
      if (!function(*parts)) return;
    }
  }

  /// Calls function(batch) for these samples, `batch_size` at a time, or fewer where their size changes. A function
  /// that returns false ends the loop.
  template <class Function>
  void for_each_batch(std::span<const Index> samples, Index batch_size, Random random, const Function& function) const {
    for_each_in_parts(samples, batch_size, random, [&](const BatchParts<T>& parts) {
      if constexpr (std::same_as<decltype(function(*parts.begin())), bool>) {
        return std::ranges::all_of(parts, std::cref(function));
      } else {
        for (const Batch<T>& batch : parts) function(batch);
        return true;
      }
    });
  }
  /// The same for all samples, in order.
  template <class Function>
  void for_each_batch(Index batch_size, const Function& function) const {
    for_each_batch(detail::all_samples(size()), batch_size, Random(), function);
  }

 private:
  using Reader = std::unique_ptr<detail::BatchReader<T>>;

  template <class Kind>
  static Reader open(const detail::ReadingPlan<T>& plan, const PrefetchOptions& options) {
    return Reader(new Kind(plan, options));
  }

  void check(std::span<const Index> samples) const {
    const Index count = size();
    for (const Index sample : samples)
      require(sample >= 0 && sample < count, "Dataset: no sample ", sample, " among ", count);
  }

  Dataset over(std::shared_ptr<const Source<T>> source) const {
    Dataset result = *this;
    result.source_ = std::move(source);
    return result;
  }

  std::shared_ptr<const Source<T>> source_;
  PrefetchOptions prefetch_;
  // A pointer rather than a flag, so that only programs that prefetch compile the threads.
  Reader (*open_)(const detail::ReadingPlan<T>&, const PrefetchOptions&) = open<detail::DirectReader<T>>;
};

template <class Load>
Dataset(Index, Load) -> Dataset<typename decltype(std::declval<Load&>()(Index{}).input)::value_type>;

}  // namespace lamina
