// Notes: what a program keeps with a model, such as the names of its classes. They survive saving and loading.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/io/file.hpp"
#include "lamina/io/json.hpp"
#include "lamina/model/model.hpp"

namespace lamina {
namespace detail {

inline bool is_reserved_key(std::string_view key) { return key == "input" || key == "layers"; }

/// JSON has no infinity or NaN, and the library would write them as null.
inline void require_finite(const Json& json) {
  if (json.is_number_float()) require(is_finite(json.get<double>()), "numbers must be finite");
  if (json.is_structured()) std::for_each(json.begin(), json.end(), require_finite);
}

/// Runs `work` on the note of this key, and names the note in any failure.
template <class Work>
auto with_note(const std::string& key, const Work& work) {
  return naming("note \"" + key + "\"", [&] {
    require(!is_reserved_key(key), "descriptions reserve this key");
    try {
      return work();
    } catch (const Json::exception& error) {
      fail(without_id(error));
    }
  });
}

/// A model holds each note as JSON text.
inline Json parse_note(const std::string& key, const std::string& json) {
  return with_note(key, [&] { return parse_json(json); });
}

}  // namespace detail

/// Keeps anything that nlohmann/json converts: numbers, UTF-8 strings, and vectors and maps of them.
template <Scalar T, class Note>
void set_note(Model<T>& model, const std::string& key, const Note& value) {
  detail::with_note(key, [&] {
    const detail::Json json = value;
    detail::require_finite(json);
    model.notes().insert_or_assign(key, detail::json_text(json));
  });
}

template <Scalar T>
bool has_note(const Model<T>& model, const std::string& key) {
  return model.notes().contains(key);
}

/// A note as a C++ value: `note<std::vector<std::string>>(model, "classes")`. Throws if it is absent or of another
/// type.
template <class Note, Scalar T>
Note note(const Model<T>& model, const std::string& key) {
  return detail::with_note(key, [&] {
    if (!has_note(model, key)) {
      std::vector<std::string> keys;
      for (const auto& other : model.notes()) keys.push_back(other.first);
      fail("the model has no such note; it has ", keys.empty() ? "none" : detail::listed(keys));
    }
    return detail::parse_json(model.notes().at(key)).template get<Note>();
  });
}

}  // namespace lamina
