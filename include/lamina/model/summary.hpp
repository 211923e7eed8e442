// The table that printing a model shows.
#pragma once

#include <algorithm>
#include <array>
#include <ostream>
#include <string>
#include <vector>

#include "lamina/model/network.hpp"

namespace lamina::detail {

/// Layer, type with its main options, output shape, parameters.
using SummaryRow = std::array<std::string, 4>;

/// 1234567 as 1,234,567.
inline std::string grouped_digits(Index number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3;) digits.insert(end -= 3, 1, ',');
  return digits;
}

template <Scalar T>
std::string options_that_differ(Layer<T>& layer) {
  const auto plain = layer.with_defaults();
  const std::vector<Option> options = layer.fields().options;
  const std::vector<Option> defaults = plain ? plain->fields().options : std::vector<Option>();
  std::string result;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string value = text(options[i].get());
    if (options[i].required() || !plain || value != text(defaults[i].get()))
      result += text(' ', options[i].key(), '=', value);
  }
  return result;
}

/// A Sequence or a layer with branches is followed by the layers inside it.
template <Scalar T>
Shape add_summary_rows(AnyLayer<T>& layer, const Shape& input, const std::string& indent,
                       std::vector<SummaryRow>& rows) {
  const Fields<T> fields = layer->fields();
  Index count = 0;
  for (const auto& parameter : fields.parameters) count += parameter.item->size();
  const Shape output = layer.output_shape(input);
  rows.push_back({indent + layer->path(),
                  text(layer->type(), options_that_differ(*layer), layer->frozen() ? " (frozen)" : ""), text(output),
                  count == 0 ? "" : grouped_digits(count)});
  if (auto* children = fields.children()) {
    Shape shape = layer->inner_input_shape(input);
    for (AnyLayer<T>& child : *children) {
      const Shape next = add_summary_rows(child, shape, indent + "  ", rows);
      if (fields.layers != nullptr) shape = next;
    }
  }
  return output;
}

template <Scalar T>
void print_summary(std::ostream& out, Network<T>& network, Index parameter_count) {
  std::vector<SummaryRow> rows{{"layer", "type", "output", "parameters"}, {"", "input", text(network.input), ""}};
  Shape shape = network.input;
  for (AnyLayer<T>& layer : network.root.layers()) shape = add_summary_rows(layer, shape, "", rows);
  rows.push_back({"total", "", "", grouped_digits(parameter_count)});

  std::array<std::size_t, 4> widths{};
  for (const SummaryRow& row : rows) {
    for (std::size_t i = 0; i < 4; ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const SummaryRow& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < 3; ++i) line += row[i] + std::string(widths[i] - row[i].size() + 2, ' ');
    line += std::string(widths[3] - row[3].size(), ' ') + row[3];
    out << line.erase(line.find_last_not_of(' ') + 1) << '\n';
  }
}

}  // namespace lamina::detail
