// The rows of an SVM's kernel matrix, computed on demand and cached.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "lamina/core/tensor.hpp"
#include "lamina/kernels/product.hpp"
#include "lamina/kernels/svm.hpp"

namespace lamina::detail {

/// Samples less their mean, which changes neither kernel's solution and keeps products small.
template <Scalar T>
struct CentredSamples {
  Tensor<T> values;
  Tensor<T> norms;  ///< squared
  T gamma = 0;      ///< 0 for the linear kernel

  Index features() const { return values.shape()[1]; }
};

/// The kernel among some of the samples. When the cache is full, the row that was used longest ago makes room.
template <Scalar T>
class KernelRows {
 public:
  /// `samples` and `members` must outlive it.
  KernelRows(const CentredSamples<T>& samples, std::span<const int> members, double bytes)
      : samples_(&samples), members_(members) {
    const Index features = samples.features();
    // One row costs a pass over all samples, in which time the processor can compute several.
    batch_ = features < 48 ? 1 : features < 256 ? 12 : 24;
    const double room = std::min(bytes / static_cast<double>(stride() * Index{sizeof(T)}), static_cast<double>(size()));
    reserve(std::min(size(), std::max(static_cast<Index>(room), batch_ + 1)));
    norms_ = Tensor<T>({stride()});
    for (Index i = 0; i < size(); ++i) {
      norms_[i] = samples.norms[members[to_size(i)]];
      diagonal_[i] = samples.gamma > 0 ? 1 : norms_[i];
    }
    pack();
  }

  /// The part of a complete matrix that lies among these of its samples.
  KernelRows(const KernelRows& whole, std::span<const int> members) : members_(members) {
    reserve(size());
    values_.fill(0);
    for (int i = 0; i < size(); ++i) {
      const T* from = whole.values_.data() + whole.slots_[members[to_size(i)]] * whole.stride();
      std::transform(members.begin(), members.end(), values_.data() + i * stride(), [&](int j) { return from[j]; });
      diagonal_[i] = whole.diagonal_[members[to_size(i)]];
      slots_[i] = i;
    }
  }

  Index size() const { return std::ssize(members_); }
  /// The length of a row, with its finite padding.
  Index stride() const { return round_up(size(), panel_); }
  const T* diagonal() const { return diagonal_.data(); }
  /// How many rows are best computed together.
  Index batch() const { return batch_; }
  bool holds(Index sample) const { return slots_[sample] >= 0; }

  /// A row that it holds. The row stays in place through one further batch.
  const T* row(Index sample) {
    used_[slots_[sample]] = ++clock_;
    return values_.data() + slots_[sample] * stride();
  }

  /// Computes rows that it does not hold: a batch at most, unless there is room for all.
  void compute(std::span<const int> wanted) {
    const Index features = samples_->features();
    const Index count = std::ssize(wanted);
    offsets_.resize({2, count});
    for (Index i = 0; i < count; ++i) {
      offsets_[i] = members_[to_size(wanted[to_size(i)])] * features;
      offsets_[count + i] = claim_slot(wanted[to_size(i)]) * stride();
    }
    const Index operations = (count + 4) * stride() * (features + 16) / 32;
    kernels::run_ranges(workspace_, stride(), panel_, operations, [&](kernels::Range own) {
      for (Index first = own.first; first < own.last; first += panel_) {
        kernels::multiply(kernels::Product<T>{.rows = count,
                                              .columns = panel_,
                                              .depth = features,
                                              .a = samples_->values.data(),
                                              .a_rows = kernels::listed(offsets_.data()),
                                              .a_depth = kernels::strided(1),
                                              .b = panels_.data() + first * features,
                                              .b_depth = panel_,
                                              .c = values_.data() + first,
                                              .c_rows = kernels::listed(offsets_.data() + count),
                                              .bias = samples_->gamma > 0 ? norms_.data() + first : nullptr});
      }
      for (Index i = 0; i < count && samples_->gamma > 0; ++i) {
        T* part = values_.data() + offsets_[count + i] + own.first;
        kernels::radial_basis<T>(own.size(), part, norms_[wanted[to_size(i)]], samples_->gamma);
      }
    });
    for (const int sample : wanted) values_[slots_[sample] * stride() + sample] = diagonal_[sample];
  }

 private:
  void reserve(Index rows) {
    values_.resize({rows, stride()});
    diagonal_ = Tensor<T>({stride()});
    slots_ = Tensor<int>({size()}, -1);
    owners_.resize({rows});
    used_ = Tensor<Index>({rows});
  }

  /// Transposes the samples into the panels that the product reads in place; for the RBF kernel, times -2.
  void pack() {
    const Index features = samples_->features();
    panels_.resize({stride() / panel_, features, panel_});
    auto rows = Tensor<T>::uninitialized({panel_, features});
    for (Index first = 0; first < size(); first += panel_) {
      for (Index i = 0; i < panel_; ++i) {
        const int member = members_[to_size(std::min(first + i, size() - 1))];
        rows.matrix().row(i) = samples_->values.matrix().row(member) * static_cast<T>(samples_->gamma > 0 ? -2 : 1);
      }
      kernels::transpose(workspace_, 1, panel_, features, rows.data(), panels_.data() + first * features);
    }
  }

  Index claim_slot(int sample) {
    Index slot = filled_;
    if (filled_ < used_.size()) {
      ++filled_;
    } else {
      slot = std::min_element(used_.begin(), used_.end()) - used_.begin();
      slots_[owners_[slot]] = -1;
    }
    owners_[slot] = sample;
    slots_[sample] = static_cast<int>(slot);
    used_[slot] = ++clock_;
    return slot;
  }

  const CentredSamples<T>* samples_ = nullptr;
  std::span<const int> members_;
  Index panel_ = kernels::panel_of<T>();
  Index batch_ = 1;
  kernels::Workspace workspace_;
  Tensor<T> panels_;
  Tensor<T> norms_;
  Tensor<T> diagonal_;
  Tensor<T> values_;       // a row per slot
  Tensor<int> slots_;      // each sample's, or -1
  Tensor<int> owners_;     // each slot's sample
  Tensor<Index> used_;     // when each slot was last used
  Tensor<Index> offsets_;  // of the rows under way: in the samples, and in the cache
  Index filled_ = 0;
  Index clock_ = 0;
};

}  // namespace lamina::detail
