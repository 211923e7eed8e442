// Model files: safetensors files with a description and a format version in their metadata. See docs/formats.md.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "lamina/io/description.hpp"
#include "lamina/io/weights.hpp"

namespace lamina {
namespace detail {

inline constexpr const char* description_key = "lamina.description";

template <Scalar T>
Model<T> load_model(TensorReader file, const Registry<T>& registry) {
  check_version(file);
  require(file.metadata().contains(version_key) && file.metadata().contains(description_key),
          "not a Lamina model file: it holds tensors but no description; build the model and call load_weights");
  // A small file cannot demand a huge model. The margin lets a mere mismatch be reported by the tensor's name.
  Index max_values = Index{1} << 24;
  for (const TensorReader::Entry& entry : file.entries()) max_values += entry.shape.elements();
  Model<T> model =
      read_description(file.metadata().at(description_key), registry, {.max_values = max_values}, /*blank=*/true);
  for (const auto& [tensor, entry] : match_tensors(model, file, {}, "the file's tensors do not fit its description")) {
    FileOrder(*tensor).read(file, *entry, tensor->edit().data());
  }
  return model;
}

}  // namespace detail

/// Writes the model's architecture, weights and notes, replacing the file atomically: a failure leaves any earlier
/// file whole. PyTorch reads the file as a state_dict.
template <Scalar T>
void save(const Model<T>& model, const std::filesystem::path& path) {
  detail::naming(path.string(), [&] {
    std::vector<detail::TensorOutput> outputs;
    for (const auto& [name, tensor] : model.tensors()) {
      const detail::FileOrder order(*tensor);
      const auto write = [order, values = tensor->data()](detail::AtomicFile& file) { order.write(values, file); };
      outputs.push_back({name, detail::dtype_of<T>(), order.shape(), write});
    }
    const std::string description = describe(model);
    detail::naming("the file could not be read again", [&] { detail::parse_json(description); });
    detail::write_safetensors(
        path, outputs,
        {{detail::version_key, std::to_string(detail::format_version)}, {detail::description_key, description}});
  });
}

/// Reads a file that save() wrote, in either scalar type. The registry supplies a program's own layers.
template <Scalar T = float>
Model<T> load(const std::filesystem::path& path, const Registry<T>& registry = {}) {
  return detail::naming(path.string(),
                        [&] { return detail::load_model(detail::TensorReader(detail::Source(path)), registry); });
}

/// The same for a file's bytes in memory, at any alignment. The model keeps no reference to them.
template <Scalar T = float>
Model<T> load(std::span<const std::byte> bytes, const Registry<T>& registry = {}) {
  return detail::load_model(detail::TensorReader(detail::Source(bytes)), registry);
}

}  // namespace lamina
