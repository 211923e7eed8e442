// Layers to and from the JSON of descriptions. All that it knows of a layer comes from the layer's Fields.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lamina/io/file.hpp"
#include "lamina/io/json.hpp"
#include "lamina/io/registry.hpp"
#include "lamina/layers/sequence.hpp"

namespace lamina::detail {

inline Value value_from_json(const Json& json) {
  if (json.is_object()) fail("an option cannot be an object, found ", shown(json));
  if (json.is_boolean()) return to_value(json.get<bool>());
  if (json.is_string()) return to_value(json.get<std::string>());
  if (json.is_number()) {
    const auto real = json.get<double>();  // as in JSON itself, 3.0 is the same number as 3
    return std::abs(real) <= 0x1p53 && real == std::floor(real) ? to_value(static_cast<std::int64_t>(real))
                                                                : to_value(real);
  }
  Value list{.kind = json.is_array() ? Value::Kind::list : Value::Kind::none};
  for (const Json& item : json) list.items.push_back(value_from_json(item));
  return list;
}

inline std::string value_to_json(const Value& value) {
  if (value.kind == Value::Kind::word) return json_text(value.word);
  if (value.kind == Value::Kind::real) {
    require(is_finite(value.real), "JSON cannot hold the number ", value.real);
    return json_text(value.real);
  }
  if (value.kind != Value::Kind::list) return text(value);
  std::string items;
  for (const Value& item : value.items) items += (items.empty() ? "" : ", ") + value_to_json(item);
  return "[" + items + "]";
}

/// The key under which a layer's children are described; null if it has none.
template <Scalar T>
const char* children_key(const Fields<T>& fields) {
  if (fields.children() == nullptr) return nullptr;
  return fields.layers != nullptr ? "layers" : "branches";
}

/// Listing changes nothing, though the contract cannot say so: the same list serves for writing.
template <Scalar T>
Fields<T> fields_of(const Layer<T>& layer) {
  return const_cast<Layer<T>&>(layer).fields();
}

template <Scalar T>
std::string layer_to_json(const Layer<T>& layer, const std::string& indent);

/// A JSON list with a line for each layer. Of branches, each is itself such a list.
template <Scalar T>
std::string layers_to_json(const std::vector<AnyLayer<T>>& layers, const std::string& indent, bool branches = false) {
  const std::string inner = indent + "  ";
  std::string lines;
  for (const AnyLayer<T>& layer : layers) {
    require(!branches || (layer->type() == "sequence" && layer->name().empty()), "layer ", layer->path(),
            " is a branch, so it must be a Sequence without a name");
    lines += (lines.empty() ? "\n" : ",\n") + inner;
    lines += branches ? layers_to_json(*fields_of(*layer).layers, inner) : layer_to_json(*layer, inner);
  }
  return lines.empty() ? "[]" : text("[", lines, "\n", indent, "]");
}

template <Scalar T>
std::string layer_to_json(const Layer<T>& layer, const std::string& indent) {
  const Fields<T> fields = fields_of(layer);
  std::string json = "{\"type\": " + json_text(std::string(layer.type()));
  for (const Option& option : fields.options) {
    naming(text("layer ", layer.path(), " (", layer.type(), "): ", option.key()), [&] {
      require(option.key() != "type" && option.key() != "name", "descriptions reserve this key");
      const Value value = option.get();
      json += text(", ", json_text(option.key()), ": ", value_to_json(value));
    });
  }
  if (!layer.name().empty()) json += ", \"name\": " + json_text(layer.name());
  if (const char* key = children_key(fields)) {
    json += text(", \"", key, "\": ", layers_to_json(*fields.children(), indent, fields.branches != nullptr));
  }
  return json + "}";
}

/// Makes the layers of a description in two rounds. A layer's class depends on the rank of its input, which only
/// building reveals, so the first round builds blank stand-ins. The second makes unbuilt layers of the ranks found.
template <Scalar T>
class LayerReader {
 public:
  /// Refuses a model of more than `max_values` values before any of them is written.
  LayerReader(const Registry<T>& registry, Index max_values) : registry_(registry), max_values_(max_values) {}

  std::vector<AnyLayer<T>> read(const Json& list, const Shape& input) {
    probing_ = true;
    AnyLayer<T>(Sequence<T>(layers(list))).build(input, {.blank = true});
    probing_ = false;
    return layers(list);
  }

 private:
  class StandIn : public LayerOf<StandIn, T> {
   public:
    StandIn(LayerReader& reader, const Json& json) : reader_(&reader), json_(&json) {
      const Json& type = member(json, "type");
      type_ = type.is_string() ? abridged(type.get<std::string>()) : "no type";
      if (member(json, "name").is_string()) this->set_name(member(json, "name").template get<std::string>());
    }

    std::string_view type() const override { return type_; }
    void list(Fields<T>& /*fields*/) override {}
    void build(const Shape& input, Setup& setup) override {
      AnyLayer<T> layer = reader_->make(*json_, reader_->axes_[json_] = input.rank());
      output_ = layer.build(input, setup);
      reader_->count_values(*layer);
    }
    Shape output_shape(const Shape& /*input*/) const override { return output_; }
    void forward(TensorView<const T>, TensorView<T>, Context<T>&) const override { fail("a stand-in cannot run"); }
    void backward(const Backward<T>&, Context<T>&) override { fail("a stand-in cannot run"); }

   private:
    LayerReader* reader_;
    const Json* json_;
    std::string type_;
    Shape output_;
  };

  void count_values(Layer<T>& layer) {
    const Fields<T> fields = layer.fields();
    for (const auto& parameter : fields.parameters) values_ += parameter.item->size();
    for (const auto& buffer : fields.buffers) values_ += buffer.item->size();
    require(values_ <= max_values_, "the model holds ", values_, " values up to here, and the limit is ", max_values_);
  }

  std::vector<AnyLayer<T>> layers(const Json& list) {
    if (!list.is_array()) fail("layers: expected a list of layers, found ", shown(list));
    std::vector<AnyLayer<T>> result;
    for (const Json& json : list) result.push_back(probing_ ? StandIn(*this, json) : make(json, axes_[&json]));
    return result;
  }

  std::vector<AnyLayer<T>> branches(const Json& list) {
    if (!list.is_array()) fail("branches: expected a list of lists of layers, found ", shown(list));
    std::vector<AnyLayer<T>> result;
    for (const Json& json : list) {
      if (!json.is_array()) fail("branches: expected each to be a list of layers, found ", shown(json));
      result.emplace_back(Sequence<T>(layers(json)));
    }
    return result;
  }

  static void check_keys(const Json& json, const Fields<T>& fields) {
    std::vector<std::string> known;
    known.reserve(fields.options.size() + 2);
    for (const Option& option : fields.options) known.push_back(option.key());
    if (const char* key = children_key(fields)) known.emplace_back(key);
    known.emplace_back("name");
    for (auto item = json.begin(); item != json.end(); ++item) {
      if (item.key() != "type" && std::find(known.begin(), known.end(), item.key()) == known.end()) {
        fail("unknown option \"", abridged(item.key()), "\"; the known ones are ", listed(known));
      }
    }
  }

  AnyLayer<T> make(const Json& json, int axes) {
    const Json& type = member(json, "type");
    if (!type.is_string()) fail(R"(expected an object such as {"type": "relu"}, found )", shown(json));
    AnyLayer<T> layer = registry_.make(type.get<std::string>(), axes);
    const Fields<T> fields = layer->fields();
    check_keys(json, fields);
    for (const Option& option : fields.options) {
      const bool given = json.contains(option.key());
      require(given || !option.required(), "the option \"", option.key(), "\" is missing");
      if (given) naming(option.key(), [&] { option.set(value_from_json(member(json, option.key()))); });
    }
    const Json& name = member(json, "name");
    if (!name.is_null() && !name.is_string()) fail("name: expected a string, found ", shown(name));
    layer->set_name(name.is_string() ? name.get<std::string>() : "");
    if (fields.layers != nullptr) *fields.layers = layers(member(json, "layers"));
    if (fields.branches != nullptr) *fields.branches = branches(member(json, "branches"));
    return layer;
  }

  const Registry<T>& registry_;
  Index max_values_;
  Index values_ = 0;
  bool probing_ = true;
  std::map<const Json*, int> axes_;  // of each layer's input samples
};

}  // namespace lamina::detail
