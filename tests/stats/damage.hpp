// Damaging the file of a fitted object, one tensor at a time.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/files.hpp"
#include "lamina/io/fitted_file.hpp"
#include "support/tensors.hpp"

namespace damage {

using namespace lamina;

/// The tensor with another shape, or with a wild first or last value.
inline std::vector<support::Array> variants_of(const support::Array& tensor) {
  std::vector<support::Array> variants{support::Array({0}), support::Array({tensor.size() + 1}, 1)};
  if (tensor.shape().rank() > 1) variants.emplace_back(tensor.shape().with(1, tensor.shape()[1] - 1), 1);
  if (tensor.empty()) return variants;
  for (const double value : {-2.0, 0.0, 1e6}) {
    variants.emplace_back(tensor)[value == 0 ? 0 : tensor.size() - 1] = value;
  }
  return variants;
}

/// Calls use(path) on each damaged copy of a file, and returns how many it refused. What it does not refuse it must
/// survive, which the build with sanitizers checks.
inline int refusals(const std::filesystem::path& path, std::string_view type,
                    const std::function<void(const std::filesystem::path&)>& use) {
  const support::Arrays whole = read_tensors<double>(path);
  int refused = 0;
  for (const auto& [name, tensor] : whole) {
    for (const support::Array& variant : variants_of(tensor)) {
      detail::FieldWriter writer;
      for (const auto& entry : whole) writer(entry.first, entry.first == name ? variant : entry.second);
      detail::write_safetensors(path, writer.outputs(),
                                {{"lamina.version", "1"}, {"lamina.fitted", std::string(type)}});
      try {
        use(path);
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  return refused;
}

}  // namespace damage
