// Tensor and TensorView: dense row-major arrays, owned and borrowed. Batches come first and channels last.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <concepts>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>

#include "lamina/core/memory.hpp"
#include "lamina/core/shape.hpp"

namespace lamina {

/// The scalar types that layers compute in.
template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
class Tensor;

/// A shape over memory that someone else owns. Like std::span, it is read-only when T is const.
template <class T>
class TensorView {
 public:
  using value_type = std::remove_const_t<T>;

  /// A view of nothing.
  TensorView() = default;
  /// `data` holds shape.elements() values in row-major order, at any alignment.
  TensorView(T* data, const Shape& shape) : data_(data), shape_(shape) {}
  template <class Mutable>
    requires std::same_as<const Mutable, T>
  TensorView(const TensorView<Mutable>& other) : data_(other.data()), shape_(other.shape()) {}

  const Shape& shape() const { return shape_; }
  Index size() const { return data_ == nullptr ? 0 : shape_.elements(); }
  bool empty() const { return size() == 0; }
  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size(); }

  /// The element at a flat position. Unchecked.
  T& operator[](Index position) const { return data_[position]; }

  /// The element at one index per axis. Throws if one is out of range.
  template <std::integral... Indices>
  T& operator()(Indices... indices) const {
    require(int{sizeof...(Indices)} == shape_.rank(), sizeof...(Indices), " indices into a tensor of shape ", shape_);
    Index position = 0;
    const Index* size = shape_.begin();
    for (const Index index : std::initializer_list<Index>{static_cast<Index>(indices)...}) {
      require(index >= 0 && index < *size, "index ", index, " is outside axis ", size - shape_.begin(), " of ", shape_);
      position = position * *size++ + index;
    }
    return data_[position];
  }

  /// The same elements under another shape.
  TensorView reshaped(const Shape& shape) const {
    require(shape.elements() == size(), "cannot reshape ", shape_, " to ", shape);
    return {data_, shape};
  }
  /// `count` entries of the first axis, from `first` on.
  TensorView slice(Index first, Index count) const {
    require(first >= 0 && count >= 0 && count <= shape_[0] - first, "no ", count, " entries from ", first, " in ",
            shape_);
    return {data_ + first * shape_.sample().elements(), shape_.with(0, count)};
  }
  /// One entry of the first axis, without that axis.
  TensorView sample(Index index) const { return {slice(index, 1).data(), shape_.sample()}; }

  /// An Eigen map with a row per entry of the first axis.
  auto matrix() const {
    using Matrix = Eigen::Matrix<value_type, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    using Map = Eigen::Map<std::conditional_t<std::is_const_v<T>, const Matrix, Matrix>>;
    return shape_.rank() == 0 ? Map(data_, 1, 1) : Map(data_, shape_[0], shape_.sample().elements());
  }
  /// An Eigen map of all elements, for arithmetic element by element.
  auto array() const {
    using Array = Eigen::Array<value_type, Eigen::Dynamic, 1>;
    return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Array, Array>>(data_, size());
  }

  /// A copy with each element converted.
  template <class U>
  Tensor<U> cast() const {
    if (data_ == nullptr) return {};
    auto result = Tensor<U>::uninitialized(shape_);
    std::transform(begin(), end(), result.begin(), [](value_type value) { return static_cast<U>(value); });
    return result;
  }

 private:
  T* data_ = nullptr;
  Shape shape_{0};
};

/// An array that owns its 64-byte aligned elements. It is a value: copies are deep. See TensorView for the accessors.
template <class T = float>
class Tensor {
  static_assert(std::is_arithmetic_v<T> && !std::is_const_v<T>, "a Tensor holds plain numbers");

 public:
  using value_type = T;

  Tensor() = default;
  explicit Tensor(const Shape& shape, T value = T{}) : Tensor(uninitialized(shape)) { fill(value); }
  /// Copies values given in row-major order.
  Tensor(const Shape& shape, std::span<const T> values) : Tensor(uninitialized(shape)) {
    require(std::ssize(values) == size(), "shape ", shape, " needs ", size(), " values, found ", values.size());
    std::copy(values.begin(), values.end(), begin());
  }
  Tensor(const Shape& shape, std::initializer_list<T> values)
      : Tensor(shape, std::span(values.begin(), values.size())) {}
  /// Copies what a view shows.
  template <class U>
    requires std::same_as<const U, const T>
  explicit Tensor(const TensorView<U>& view) : Tensor(view.template cast<T>()) {}
  /// Copies an Eigen matrix or expression of any storage order. A vector type gives one axis, any other two.
  template <class Derived>
    requires std::same_as<typename Derived::Scalar, T>
  Tensor(const Eigen::DenseBase<Derived>& values) : Tensor(uninitialized({values.rows(), values.cols()})) {
    matrix() = values.derived().matrix();
    if constexpr (Derived::IsVectorAtCompileTime) view_ = view_.reshaped({size()});
  }

  /// A tensor whose elements the caller will write.
  static Tensor uninitialized(const Shape& shape) {
    Tensor result;
    result.resize(shape);
    return result;
  }

  Tensor(const Tensor& other) { *this = other; }
  Tensor(Tensor&& other) noexcept { *this = std::move(other); }
  /// Does not allocate when this tensor has held as many elements before.
  Tensor& operator=(const Tensor& other) {
    if (this == &other) return *this;
    if (other.data() == nullptr) {
      view_ = {};
    } else {
      resize(other.shape());
      std::copy(other.begin(), other.end(), begin());
    }
    return *this;
  }
  Tensor& operator=(Tensor&& other) noexcept {
    memory_ = std::move(other.memory_);
    capacity_ = std::exchange(other.capacity_, 0);
    view_ = std::exchange(other.view_, {});
    return *this;
  }
  ~Tensor() = default;

  /// Takes a new shape, allocating only to grow beyond any earlier size. The elements are then unspecified.
  void resize(const Shape& shape) {
    if (!memory_ || shape.elements() > capacity_) {
      memory_ = detail::allocate(shape.elements() * Index{sizeof(T)});
      capacity_ = shape.elements();
    }
    view_ = {reinterpret_cast<T*>(memory_.get()), shape};
  }
  void fill(T value) { std::fill(begin(), end(), value); }

  TensorView<T> view() { return view_; }
  TensorView<const T> view() const { return view_; }
  operator TensorView<T>() & { return view_; }
  operator TensorView<const T>() const& { return view_; }

  const Shape& shape() const { return view_.shape(); }
  Index size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }
  T* data() { return view_.data(); }
  const T* data() const { return view_.data(); }
  T* begin() { return view_.begin(); }
  const T* begin() const { return view_.begin(); }
  T* end() { return view_.end(); }
  const T* end() const { return view_.end(); }
  T& operator[](Index position) { return view_[position]; }
  const T& operator[](Index position) const { return view_[position]; }
  T& operator()(std::integral auto... indices) { return view_(indices...); }
  const T& operator()(std::integral auto... indices) const { return view_(indices...); }
  TensorView<T> reshaped(const Shape& shape) { return view_.reshaped(shape); }
  TensorView<const T> reshaped(const Shape& shape) const { return view_.reshaped(shape); }
  TensorView<T> slice(Index first, Index count) { return view_.slice(first, count); }
  TensorView<const T> slice(Index first, Index count) const { return view_.slice(first, count); }
  TensorView<T> sample(Index index) { return view_.sample(index); }
  TensorView<const T> sample(Index index) const { return view_.sample(index); }
  auto matrix() { return view_.matrix(); }
  auto matrix() const { return view().matrix(); }
  auto array() { return view_.array(); }
  auto array() const { return view().array(); }
  template <class U>
  Tensor<U> cast() const {
    return view_.template cast<U>();
  }

  friend bool operator==(const Tensor& a, const Tensor& b) {
    return a.shape() == b.shape() && std::equal(a.begin(), a.end(), b.begin());
  }

 private:
  detail::Block memory_;
  Index capacity_ = 0;
  TensorView<T> view_;
};

/// A read-only argument: it borrows a Tensor or a view, and copies an Eigen matrix or expression (a row per sample).
template <class T>
class TensorArgument : public TensorView<const T> {
 public:
  TensorArgument() = default;
  TensorArgument(const Tensor<T>& tensor) : TensorView<const T>(tensor.view()) {}
  TensorArgument(const TensorView<const T>& view) : TensorView<const T>(view) {}
  TensorArgument(const TensorView<T>& view) : TensorView<const T>(view) {}
  template <class Derived>
    requires std::same_as<typename Derived::Scalar, T>
  TensorArgument(const Eigen::DenseBase<Derived>& values) : copy_(values) {
    TensorView<const T>::operator=(copy_.view());
  }
  TensorArgument(const TensorArgument&) = delete;
  TensorArgument& operator=(const TensorArgument&) = delete;
  ~TensorArgument() = default;

 private:
  Tensor<T> copy_;
};

}  // namespace lamina
