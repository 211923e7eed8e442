// The tensors that a layer holds: parameters, which an optimizer learns, and buffers, which it does not.
#pragma once

#include <cstdint>
#include <utility>

#include "lamina/core/tensor.hpp"
#include "lamina/kernels/dense.hpp"

namespace lamina {

template <Scalar T>
class AnyLayer;

/// A tensor that is saved with its model. It is read through value() and written through edit().
template <class T>
class Stored {
 public:
  /// Write access for as long as it lives. The model must not run meanwhile.
  class Edit : public TensorView<T> {
   public:
    explicit Edit(Stored& stored) : TensorView<T>(stored.values_.view()), stored_(stored) {}
    Edit(const Edit&) = delete;
    Edit& operator=(const Edit&) = delete;
    ~Edit() { ++stored_.version_; }

   private:
    Stored& stored_;
  };

  /// Replaces each value by its square for as long as it lives.
  class Squared {
   public:
    explicit Squared(Stored& stored) : stored_(stored), original_(stored.values_) {
      std::transform(original_.begin(), original_.end(), stored.edit().data(), [](T x) { return x * x; });
    }
    Squared(const Squared&) = delete;
    Squared& operator=(const Squared&) = delete;
    ~Squared() { std::copy(original_.begin(), original_.end(), stored_.edit().data()); }

   private:
    Stored& stored_;
    Tensor<T> original_;
  };

  /// Absent, as the bias of a layer without one is.
  Stored() = default;
  /// Files keep PyTorch's axis order: their axis i is axis file_axes[i] of `values`. Without axes the two agree.
  explicit Stored(Tensor<T> values, const Shape& file_axes = {}) : values_(std::move(values)), file_axes_(file_axes) {}

  TensorView<const T> value() const { return values_; }
  Edit edit() { return Edit(*this); }

  const T* data() const { return values_.data(); }
  const Shape& shape() const { return values_.shape(); }
  Index size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  const Shape& file_axes() const { return file_axes_; }
  /// Changes with every edit.
  std::uint64_t version() const { return version_; }
  /// Whether its layer is frozen, so that training leaves it alone.
  bool frozen() const { return frozen_; }

 private:
  template <Scalar U>
  friend class AnyLayer;

  Tensor<T> values_;
  Shape file_axes_;
  std::uint64_t version_ = 0;
  bool frozen_ = false;
};

/// What a parameter is to the regularisers.
enum class Role {
  weight,  ///< takes weight decay and penalties
  bias,    ///< a bias or a gain: takes weight decay, as in PyTorch, but no penalty
  slope    ///< takes neither
};

/// A learned tensor and its gradient.
template <class T>
class Parameter : public Stored<T> {
 public:
  Parameter() = default;
  explicit Parameter(Tensor<T> values, Role role = Role::weight, const Shape& file_axes = {})
      : Stored<T>(std::move(values), file_axes), role_(role) {}

  Role role() const { return role_; }

  /// Whether any backward pass has reached this parameter since the last update. Never, while it is frozen.
  bool has_gradient() const { return has_gradient_ && !this->frozen(); }
  /// ∂E/∂value, summed over those passes; zeros if there were none.
  TensorView<const T> gradient() {
    multiply_out();
    if (!has_gradient() && !this->empty()) {
      gradient_.resize(this->shape());
      gradient_.fill(0);
    }
    return gradient_;
  }
  /// The same for a backward pass to add to. The parameter now counts as reached.
  TensorView<T> edit_gradient() {
    if (!has_gradient_ || !this->frozen()) gradient();
    has_gradient_ = !this->empty();
    return gradient_;
  }
  void clear_gradient() {
    has_gradient_ = false;
    factors_ = {};
  }

  /// Gives a first gradient as two factors. An optimizer then forms it a block at a time, in cache, and it never
  /// travels to memory and back. Whoever asks for the whole gradient still gets it.
  void defer_gradient(const kernels::GradientFactors<T>& factors) {
    factors_ = factors;
    has_gradient_ = true;
  }
  /// Null unless the gradient is deferred.
  const kernels::GradientFactors<T>* gradient_factors() const { return factors_.x != nullptr ? &factors_ : nullptr; }

  /// The gradient for a kernel, which must then write all of it. Unlike edit_gradient(), it spares a pass of zeros.
  kernels::Sink<T> gradient_sink() {
    if (this->empty()) return {};
    multiply_out();
    gradient_.resize(this->shape());
    return {gradient_.data(), std::exchange(has_gradient_, true)};
  }
  /// The values for a kernel.
  kernels::Weights<T> weights() const { return {this->data(), &packed_, this->version()}; }
  /// The same, without the cache if an update may follow.
  kernels::Weights<T> weights(bool may_change) const { return may_change ? this->data() : weights(); }

 private:
  void multiply_out() {
    if (factors_.x == nullptr) return;
    const kernels::GradientFactors<T> factors = std::exchange(factors_, {});
    gradient_.resize(this->shape());
    kernels::dense_gradient<T>(*factors.workspace, factors.sizes, factors.x, factors.dy, {gradient_.data(), false});
  }

  Role role_ = Role::weight;
  kernels::GradientFactors<T> factors_;
  Tensor<T> gradient_;
  bool has_gradient_ = false;
  mutable kernels::PackedCache<T> packed_;
};

/// State that training changes without a gradient, such as running statistics.
template <class T>
class Buffer : public Stored<T> {
 public:
  using Stored<T>::Stored;

  /// A copy for a backward pass to change. It becomes the value only when the step commits.
  TensorView<T> stage() {
    if (!std::exchange(is_staged_, true)) {
      staged_.resize(this->shape());
      std::copy_n(this->data(), this->size(), staged_.data());
    }
    return staged_;
  }
  void commit() {
    if (std::exchange(is_staged_, false) && !this->frozen())
      std::copy(staged_.begin(), staged_.end(), this->edit().data());
  }
  void discard() { is_staged_ = false; }

 private:
  Tensor<T> staged_;
  bool is_staged_ = false;
};

}  // namespace lamina
