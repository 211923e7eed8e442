// Fields: the one list of what a layer holds. Saving, loading, copying, printing and training all read it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "lamina/layers/parameter.hpp"
#include "lamina/layers/value.hpp"

namespace lamina {

/// One option of a live layer, readable and writable as a Value.
class Option {
 public:
  template <class Setting>
  Option(std::string key, Setting& setting, bool required)
      : key_(std::move(key)),
        required_(required),
        setting_(&setting),
        get_([](const void* erased) { return to_value(*static_cast<const Setting*>(erased)); }),
        set_([](void* erased, const Value& value) { from_value(value, *static_cast<Setting*>(erased)); }) {}

  const std::string& key() const { return key_; }
  /// Whether a description must give it.
  bool required() const { return required_; }
  /// Of kind `none` when the option is left to a default that depends on other things.
  Value get() const { return get_(setting_); }
  /// Throws if the value has the wrong form. For layers that are not yet built.
  void set(const Value& value) const { set_(setting_, value); }

 private:
  std::string key_;
  bool required_;
  void* setting_;
  Value (*get_)(const void*);
  void (*set_)(void*, const Value&);
};

template <class Item>
struct Named {
  std::string name;
  Item* item;
};

/// Filled by Layer::list, with pointers into the layer.
template <Scalar T>
struct Fields {
  template <class Setting>
  [[gnu::cold]] void option(std::string key, Setting& setting) {
    options.emplace_back(std::move(key), setting, false);
  }
  template <class Setting>
  [[gnu::cold]] void required(std::string key, Setting& setting) {
    options.emplace_back(std::move(key), setting, true);
  }
  /// An absent parameter or buffer is left out.
  [[gnu::cold]] void parameter(std::string name, Parameter<T>& tensor) {
    if (!tensor.empty()) parameters.push_back({std::move(name), &tensor});
  }
  [[gnu::cold]] void buffer(std::string name, Buffer<T>& tensor) {
    if (!tensor.empty()) buffers.push_back({std::move(name), &tensor});
  }

  std::vector<Option> options;
  std::vector<Named<Parameter<T>>> parameters;
  std::vector<Named<Buffer<T>>> buffers;
  /// Set by a container of layers that run one after another. Described under the key "layers".
  std::vector<AnyLayer<T>>* layers = nullptr;
  /// Set by a container of parallel branches. Each is a Sequence, described as a list under the key "branches".
  std::vector<AnyLayer<T>>* branches = nullptr;

  /// The layers or the branches; null for a layer that has neither.
  std::vector<AnyLayer<T>>* children() const { return layers != nullptr ? layers : branches; }
};

}  // namespace lamina
