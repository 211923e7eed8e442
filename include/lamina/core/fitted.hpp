// What an object fitted to data (a PCA, a codebook, a classifier) provides so that io/ can save and load it.
#pragma once

#include <algorithm>
#include <concepts>
#include <string_view>

#include "lamina/core/finite.hpp"
#include "lamina/core/tensor.hpp"

namespace lamina {

/// A fitted class is default-constructible, and has
///
///     static constexpr std::string_view type = "pca";   // its name in files
///     static void list(auto& self, auto& field) { field("mean", self.mean_); ... }
///     void check() const;                               // throws unless the fields are fitted and agree
///
/// `list` names each field once, for saving and loading alike. A field is a Tensor, a number, a Shape, another fitted
/// object, or a std::vector of any of these. `check` runs before saving and after loading, so that no file can make an
/// object read out of bounds.
template <class Object>
concept Fitted = std::default_initializable<Object> && requires(const Object& object) {
  { Object::type } -> std::convertible_to<std::string_view>;
  object.check();
};

namespace detail {

template <class Values>
bool all_finite(const Values& values) {
  return std::all_of(values.begin(), values.end(), [](auto value) { return is_finite(value); });
}

/// For check(): the field has this shape and holds no infinity or NaN.
template <class T>
void require_field(std::string_view name, const Tensor<T>& field, const Shape& shape) {
  require(field.shape() == shape, "expected ", name, " of shape ", shape, ", found ", field.shape());
  require(all_finite(field), name, " holds an infinity or a NaN");
}

}  // namespace detail
}  // namespace lamina
