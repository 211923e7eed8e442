// Descriptions: a model's input shape, layers and notes as JSON text. docs/formats.md specifies them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/io/layer_json.hpp"
#include "lamina/io/notes.hpp"
#include "lamina/model/model.hpp"

namespace lamina {

struct DescriptionOptions {
  std::uint64_t seed = 0;
  /// A model with more values in its parameters and buffers is refused before any of them is written.
  Index max_values = Index{1} << 31;
};

namespace detail {

/// With `blank`, the caller must overwrite every parameter and buffer.
template <Scalar T>
Model<T> read_description(std::string_view description, const Registry<T>& registry, const DescriptionOptions& options,
                          bool blank) {
  if (description.ends_with(".json")) fail("expected the text of a description, not its path: ", description);
  const Json json = parse_json(description);
  if (!json.is_object()) fail(R"(expected an object with "input" and "layers", found )", shown(json));
  for (const char* key : {"input", "layers"}) require(json.contains(key), "the key \"", key, "\" is missing");

  Shape input;
  naming("input", [&] {
    std::vector<Index> sizes;
    from_value(value_from_json(member(json, "input")), sizes);
    input = Shape(sizes.begin(), sizes.end());
    require(input.rank() > 0 && input.elements() > 0, "expected the sizes of a sample, each at least 1, found ", input);
  });
  Model<T> model(input, {.seed = options.seed, .blank = blank},
                 LayerReader<T>(registry, options.max_values).read(member(json, "layers"), input));
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (!is_reserved_key(item.key())) model.notes()[item.key()] = json_text(*item);
  }
  return model;
}

}  // namespace detail

/// Builds the model that a description's text describes, with new random weights. Throws, naming the layer and the
/// option, if anything is unknown, missing or out of range.
template <Scalar T>
Model<T> from_description(std::string_view description, const Registry<T>& registry,
                          const DescriptionOptions& options = {}) {
  return detail::read_description(description, registry, options, false);
}

/// The same with Lamina's own layers alone.
template <Scalar T = float>
Model<T> from_description(std::string_view description, const DescriptionOptions& options = {}) {
  return from_description(description, Registry<T>(), options);
}

/// The model's description, with a line per layer and every option written out.
template <Scalar T>
std::string describe(const Model<T>& model) {
  std::string json = detail::text("{\n  \"input\": ", model.input_shape());
  for (const auto& [key, value] : model.notes()) {
    json += detail::text(",\n  ", detail::json_text(key), ": ", detail::json_text(detail::parse_note(key, value)));
  }
  return json + ",\n  \"layers\": " + detail::layers_to_json(model.layers(), "  ") + "\n}\n";
}

}  // namespace lamina
