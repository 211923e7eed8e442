// Random changes to each sample of a batch: crop, shift, flip and noise, in that order.
#pragma once

#include "lamina/kernels/augment.hpp"
#include "lamina/train/checks.hpp"
#include "lamina/train/source.hpp"

namespace lamina {

/// A sample's last axis is its channels, the one before its width, and the one before that its height.
struct AugmentOptions {
  bool flip = false;           ///< mirrors the width of half the samples
  bool flip_vertical = false;  ///< likewise the height
  Index shift = 0;             ///< moves by up to this many positions each way along height and width. Zeros move in
  Shape crop{};                ///< a size for each axis but the channels, cut out anywhere
  bool center = false;         ///< crops the middle instead, as suits validation
  double noise = 0;            ///< the deviation of normal noise on each input
};

namespace detail {

template <Scalar T>
class Augment {
 public:
  explicit Augment(const AugmentOptions& options) : options_(options) {
    require(options.shift >= 0, "shift: expected at least 0, found ", options.shift);
    require(options.crop.elements() > 0, "crop: expected sizes of at least 1, found ", options.crop);
    check_not_negative("noise", options.noise);
  }

  void operator()(Batch<T>& batch, Random random) const {
    if (options_.flip || options_.flip_vertical || options_.shift > 0 || options_.crop.rank() > 0) move(batch, random);
    if (options_.noise == 0) return;
    const std::uint64_t key = random.bits();
    const Index size = batch.inputs.size() / batch.size();
    for_samples(batch.inputs.shape(), [&](kernels::Range own) {
      kernels::dispatch<T>([&](auto target) {
        add_noise(target, static_cast<T>(options_.noise), key, batch.inputs.data(),
                  {own.first * size, own.last * size});
      });
    });
  }

 private:
  /// Targets that have an entry per position move with the inputs.
  void move(Batch<T>& batch, Random random) const {
    const Shape shape = batch.inputs.shape();
    const Shape grid(shape.begin() + 1, shape.end() - 1);
    check_fit(grid, shape.sample());
    const auto per_position = [&](const Shape& targets) {
      return (targets.rank() == shape.rank() || targets.rank() == shape.rank() - 1) &&
             std::equal(grid.begin(), grid.end(), targets.begin() + 1);
    };
    move(batch.inputs, grid, random);
    if (per_position(batch.values.shape())) move(batch.values, grid, random);
    if (per_position(batch.labels.shape())) {
      Tensor<T> labels = batch.labels.template cast<T>();
      move(labels, grid, random);
      batch.labels = labels.template cast<int>();
    }
  }

  void check_fit(const Shape& grid, const Shape& sample) const {
    const int least = options_.flip_vertical ? 2 : 1;
    require(grid.rank() >= least && grid.rank() <= 3, "augment: expected samples with ", least,
            " to 3 axes and then channels, found shape ", sample);
    const Shape& crop = options_.crop;
    require(crop.rank() == 0 || std::equal(crop.begin(), crop.end(), grid.begin(), grid.end(), std::less_equal()),
            "crop: expected sizes within ", grid, ", found ", crop);
    const Index narrowest = std::min(grid.back(), grid[std::max(grid.rank() - 2, 0)]);
    require(options_.shift < narrowest, "shift: expected less than ", narrowest, " for samples of shape ", sample,
            ", found ", options_.shift);
  }

  void move(Tensor<T>& values, const Shape& grid, Random random) const {
    static thread_local Tensor<T> spare;  // changes places with the batch's tensor, so neither is allocated again
    std::swap(values, spare);
    const TensorView<const T> from = spare;
    const Shape& window = options_.crop.rank() > 0 ? options_.crop : grid;
    Shape shape = window.batched(from.shape()[0]);
    const Index channels = from.size() / (shape[0] * grid.elements());
    if (from.shape().rank() > shape.rank()) shape.push_back(channels);
    values.resize(shape);
    for_samples(from.shape(), [&](kernels::Range own) {
      for (Index i = own.first; i < own.last; ++i) {
        const kernels::Cuts cuts = draw(grid, window, random.fork(i));
        kernels::dispatch<T>([&](auto target) {
          cut_sample(target, cuts, channels, from.data() + i * grid.elements() * channels,
                     values.data() + i * window.elements() * channels);
        });
      }
    });
  }

  kernels::Cuts draw(const Shape& grid, const Shape& window, Random random) const {
    kernels::Cuts cuts;
    for (int back = 1; back <= grid.rank(); ++back) {
      kernels::Cut& cut = cuts[to_size(3 - back)];
      cut = {grid[-back], window[-back]};
      if (cut.to < cut.from)
        cut.start = options_.center ? (cut.from - cut.to) / 2 : random.below(cut.from - cut.to + 1);
      if (back < 3 && options_.shift > 0) cut.start += random.below(2 * options_.shift + 1) - options_.shift;
      cut.mirrored = (back == 1 ? options_.flip : back == 2 && options_.flip_vertical) && random.bits() % 2 == 1;
    }
    return cuts;
  }

  AugmentOptions options_;
};

}  // namespace detail
}  // namespace lamina
