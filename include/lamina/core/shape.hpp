// Shape: the sizes of a tensor's axes, held inline so that passing one around never allocates.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <limits>
#include <ostream>

#include "lamina/core/error.hpp"

namespace lamina {

/// Sizes, positions and strides. Signed, as in Eigen.
using Index = std::ptrdiff_t;

namespace detail {

/// Lets a braced list mix int, std::size_t and Index without narrowing errors.
struct AnyInteger {
  template <std::integral Integer>
  constexpr AnyInteger(Integer integer) : value(static_cast<Index>(integer)) {}
  Index value;
};

constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index multiple) { return divide_up(a, multiple) * multiple; }
constexpr std::size_t to_size(Index index) { return static_cast<std::size_t>(index); }

}  // namespace detail

/// Up to eight sizes, outermost first. No size is negative, and their product always fits an Index.
class Shape {
 public:
  static constexpr int max_rank = 8;

  /// The shape of a scalar: no axes, one element.
  Shape() = default;
  Shape(std::initializer_list<detail::AnyInteger> sizes) {
    for (const auto size : sizes) push_back(size.value);
  }
  template <class Iterator>
    requires(!std::integral<Iterator>)
  Shape(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(static_cast<Index>(*first));
  }

  int rank() const { return rank_; }
  /// The product of the sizes.
  Index elements() const { return elements_; }

  /// The size of an axis. Negative axes count from the end: -1 is the last.
  Index operator[](Index axis) const { return sizes_[checked(axis)]; }
  Index front() const { return (*this)[0]; }
  Index back() const { return (*this)[-1]; }

  const Index* begin() const { return sizes_.data(); }
  const Index* end() const { return sizes_.data() + rank_; }
  /// The rank, as for any container.
  std::size_t size() const { return static_cast<std::size_t>(rank_); }

  /// This shape with one axis resized.
  Shape with(Index axis, Index size) const {
    auto sizes = sizes_;
    sizes[checked(axis)] = size;
    return {sizes.begin(), sizes.begin() + rank_};
  }
  /// The shape of `count` samples of this shape.
  Shape batched(Index count) const {
    Shape result{count};
    for (const Index size : *this) result.push_back(size);
    return result;
  }
  /// The shape of one sample of this batch: all axes but the first.
  Shape sample() const { return {begin() + checked(0) + 1, end()}; }

  void push_back(Index size) {
    if (rank_ == max_rank || size < 0 || size >= small || span_ >= small) check_growth(size);
    sizes_[static_cast<std::size_t>(rank_++)] = size;
    elements_ *= size;
    span_ *= std::max<Index>(size, 1);
  }

  friend bool operator==(const Shape&, const Shape&) = default;

  friend std::ostream& operator<<(std::ostream& out, const Shape& shape) {
    out << '[';
    for (const Index& size : shape) out << (&size == shape.begin() ? "" : ", ") << std::to_string(size);
    return out << ']';
  }

 private:
  static constexpr Index small = Index{1} << (std::numeric_limits<Index>::digits / 2 - 4);

  // The rare paths stay out of line, since shapes are handled everywhere.
  [[gnu::noinline]] void check_growth(Index size) const {
    constexpr Index limit = small * small;  // leaves room to count bytes, and for products with small factors
    require(rank_ < max_rank, "a shape has at most ", max_rank, " axes");
    require(size >= 0, "a size cannot be negative, found ", size);
    require(size <= limit / span_, "too many elements: ", *this, " times ", size);
  }
  [[noreturn, gnu::noinline]] void lacks(Index axis) const { fail("shape ", *this, " has no axis ", axis); }

  std::size_t checked(Index axis) const {
    if (axis < -rank_ || axis >= rank_) lacks(axis);
    return static_cast<std::size_t>(axis < 0 ? axis + rank_ : axis);
  }

  std::array<Index, max_rank> sizes_{};
  Index elements_ = 1;
  Index span_ = 1;  // the product without zeros, so that an empty axis cannot hide an overflow
  int rank_ = 0;
};

}  // namespace lamina
