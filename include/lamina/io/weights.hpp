// Loading a file's tensors into a model, by PyTorch's names and in its order of axes.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lamina/io/file_order.hpp"
#include "lamina/io/safetensors.hpp"
#include "lamina/io/version.hpp"
#include "lamina/model/model.hpp"

namespace lamina {

/// A name here stands for itself and for all that it begins, up to a dot: "fc" covers "fc.weight", but not
/// "fc2.weight".
struct WeightOptions {
  /// From names in the file to names in the model; the longest match counts. {"module", ""} strips a prefix, and
  /// {"", "body"} adds one.
  std::map<std::string, std::string> rename{};
  /// Names, after renaming, to leave out: the file's tensors are not read, and the model's keep their values.
  std::vector<std::string> ignore{};
};

namespace detail {

inline bool covers(std::string_view prefix, std::string_view name) {
  return name.starts_with(prefix) &&
         (prefix.empty() || prefix.ends_with('.') || name.size() == prefix.size() || name[prefix.size()] == '.');
}

inline std::string renamed(const std::string& name, const WeightOptions& options) {
  // Of two keys that both begin a name, the longer sorts later.
  const auto match = std::find_if(options.rename.rbegin(), options.rename.rend(),
                                  [&](const auto& rule) { return covers(rule.first, name); });
  if (match == options.rename.rend()) return name;
  const std::string& prefix = match->second;
  std::string_view rest = std::string_view(name).substr(match->first.size());
  if (rest.starts_with('.')) rest.remove_prefix(1);
  return text(prefix, prefix.empty() || prefix.ends_with('.') || rest.empty() ? "" : ".", rest);
}

inline bool is_ignored(std::string_view name, const WeightOptions& options) {
  return std::any_of(options.ignore.begin(), options.ignore.end(),
                     [&](const std::string& prefix) { return covers(prefix, name); });
}

template <Scalar T>
std::vector<Named<Stored<T>>> writable_tensors(Model<T>& model) {
  std::vector<Named<Stored<T>>> tensors;
  for (const auto& [name, parameter] : model.parameters()) tensors.push_back({name, parameter});
  for (const auto& [name, buffer] : model.buffers()) tensors.push_back({name, buffer});
  return tensors;
}

/// The file's tensors that are to be loaded, by their names in the model.
inline std::map<std::string, const TensorReader::Entry*> offered_tensors(const TensorReader& file,
                                                                         const WeightOptions& options) {
  std::map<std::string, const TensorReader::Entry*> offered;
  for (const TensorReader::Entry& entry : file.entries()) {
    const std::string name = renamed(entry.name, options);
    if (is_ignored(name, options)) continue;
    const auto [place, is_new] = offered.emplace(name, &entry);
    require(is_new, "both ", place->second->name, " and ", entry.name, " are renamed to ", name);
  }
  return offered;
}

template <Scalar T>
struct TensorMatch {
  Stored<T>* tensor;
  const TensorReader::Entry* entry;
};

/// Pairs the model's tensors with the file's. Otherwise throws `complaint` and all the differences.
template <Scalar T>
std::vector<TensorMatch<T>> match_tensors(Model<T>& model, const TensorReader& file, const WeightOptions& options,
                                          std::string_view complaint) {
  auto offered = offered_tensors(file, options);
  std::vector<TensorMatch<T>> matches;
  std::vector<std::string> missing;
  std::vector<std::string> misshapen;
  std::vector<std::string> extra;
  for (const auto& [name, tensor] : writable_tensors(model)) {
    if (is_ignored(name, options)) continue;
    const auto found = offered.extract(name);
    const Shape expected = FileOrder(*tensor).shape();
    if (found.empty()) {
      missing.push_back(name);
    } else if (found.mapped()->shape != expected) {
      misshapen.push_back(text(name, " (expected ", expected, ", found ", found.mapped()->shape, ")"));
    } else {
      matches.push_back({tensor, found.mapped()});
    }
  }
  for (const auto& [name, entry] : offered) {
    if (name != "num_batches_tracked" && !name.ends_with(".num_batches_tracked")) extra.push_back(name);
  }
  const auto line = [](const char* heading, const std::vector<std::string>& names) {
    return names.empty() ? std::string() : text("\n  ", heading, listed(names, 8));
  };
  const std::string differences =
      line("missing from the file: ", missing) + line("not in the model: ", extra) + line("wrong shape: ", misshapen);
  require(differences.empty(), complaint, differences);
  return matches;
}

template <Scalar T>
void load_weights(Model<T>& model, TensorReader file, const WeightOptions& options) {
  check_version(file);
  const auto matches = match_tensors(model, file, options, "the file is for another model");
  std::vector<Tensor<T>> staged;  // reading can still fail
  staged.reserve(matches.size());
  for (const auto& [tensor, entry] : matches) {
    staged.push_back(Tensor<T>::uninitialized(tensor->shape()));
    FileOrder(*tensor).read(file, *entry, staged.back().data());
  }
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const Tensor<T> values = std::move(staged[i]);
    std::copy(values.begin(), values.end(), matches[i].tensor->edit().data());
  }
}

}  // namespace detail

/// Sets a model's parameters and buffers from a safetensors file, written by save() or from a PyTorch state_dict, of
/// any element type. `num_batches_tracked` is passed over. Any other missing, extra or misshapen tensor is an error
/// that names it, unless `options` renames or ignores it. A failure changes nothing.
template <Scalar T>
void load_weights(Model<T>& model, const std::filesystem::path& path, const WeightOptions& options = {}) {
  detail::naming(path.string(),
                 [&] { detail::load_weights(model, detail::TensorReader(detail::Source(path)), options); });
}

/// The same for a file's bytes in memory.
template <Scalar T>
void load_weights(Model<T>& model, std::span<const std::byte> bytes, const WeightOptions& options = {}) {
  detail::load_weights(model, detail::TensorReader(detail::Source(bytes)), options);
}

}  // namespace lamina
