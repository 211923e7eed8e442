// Registry: the layer classes that a description may name.
#pragma once

#include <concepts>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/io/json.hpp"
#include "lamina/layers/any_layer.hpp"
#include "lamina/layers/catalogue.hpp"

namespace lamina {

/// Starts with all of Lamina's layers. A class is known by its type(), and replaces any earlier one of that type.
///
///     Model<float> model = load("model.safetensors", Registry<float>().add<MyLayer>());
template <Scalar T = float>
class Registry {
 public:
  Registry();

  /// A layer class that computes in T.
  template <LayerType Class>
  Registry& add() {
    static_assert(std::same_as<typename Class::scalar_type, T>,
                  "lamina: the layer's scalar type is not the registry's");
    static_assert(std::default_initializable<Class>, "lamina: a layer that is loaded needs a default constructor");
    return insert(made<Class>()->type(), [](int /*axes*/) { return made<Class>(); });
  }

  /// A template on the scalar type.
  template <template <class> class Template>
  Registry& add() {
    return add<Template<T>>();
  }

  /// A template on the spatial rank, which follows from the input, and the scalar type.
  template <template <int, class> class Template>
  Registry& add() {
    return insert(made<Template<1, T>>()->type(), [](int axes) -> AnyLayer<T> {
      require(axes >= 2 && axes <= 4, "expected samples with 1 to 3 spatial axes and then channels, found ", axes,
              axes == 1 ? " axis" : " axes", " in all");
      if (axes == 2) return made<Template<1, T>>();
      if (axes == 3) return made<Template<2, T>>();
      return made<Template<3, T>>();
    });
  }

  /// An unbuilt layer with default options, for input samples with this many axes.
  AnyLayer<T> make(const std::string& type, int axes) const {
    const auto found = makers_.find(type);
    if (found == makers_.end()) {
      fail("unknown layer type; the known ones are ", detail::listed(types()),
           ". A program adds its own to a Registry");
    }
    return found->second(axes);
  }

  /// In alphabetical order.
  std::vector<std::string> types() const {
    std::vector<std::string> names;
    names.reserve(makers_.size());
    for (const auto& maker : makers_) names.push_back(maker.first);
    return names;
  }

 private:
  using Maker = AnyLayer<T> (*)(int axes);

  template <class Class>
  static AnyLayer<T> made() {
    constexpr int place = detail::place_in<Class>(detail::OwnClasses<T>());
    if constexpr (place == 0) {
      return AnyLayer<T>(Class());
    } else {
      return AnyLayer<T>(detail::own_layer<T>(place));
    }
  }

  [[gnu::noinline]] Registry& insert(std::string_view type, Maker maker) {
    makers_[std::string(type)] = maker;
    return *this;
  }

  std::map<std::string, Maker> makers_;
};

template <Scalar T>
Registry<T>::Registry() {
#define LAMINA_ADD(Name) add<Name>();
  LAMINA_LAYER_CLASSES(LAMINA_ADD, LAMINA_ADD)
#undef LAMINA_ADD
}

}  // namespace lamina
