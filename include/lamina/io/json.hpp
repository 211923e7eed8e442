// Parsing JSON within limits, and printing pieces of it in messages.
#pragma once

#include <cstddef>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/core/shape.hpp"

namespace lamina::detail {

using Json = nlohmann::json;

inline constexpr Index max_json_bytes = Index{64} << 20;
inline constexpr Index max_json_values = 2'000'000;
inline constexpr std::size_t max_json_depth = 200;

/// The start of a text that may be long, for a message.
inline std::string abridged(std::string_view whole, std::size_t length = 60) {
  if (whole.size() <= length) return std::string(whole);
  while (length > 0 && (whole[length] & 0xc0) == 0x80) --length;  // not inside a UTF-8 character
  return std::string(whole.substr(0, length)) + "...";
}

/// The names with commas between them, up to `limit` of them.
template <class Names>
std::string listed(const Names& names, std::size_t limit = 200) {
  std::string list;
  std::size_t count = 0;
  for (const auto& name : names) {
    if (count++ == limit) return text(list, " and ", names.size() - limit, " more");
    list += (count == 1 ? "" : ", ") + abridged(name, 200);
  }
  return list;
}

/// The message of one of the library's exceptions, without the id in front of it.
inline std::string without_id(const std::exception& error) {
  const std::string_view message = error.what();
  return abridged(message.substr(message.find(' ') + 1), 300);
}

/// Listens to a first pass over the text, which builds nothing. It refuses what would exhaust memory or the stack, and
/// a repeated key, of which the parser would silently keep the last.
class JsonGuard {
 public:
  bool null() { return count(); }
  bool boolean(bool) { return count(); }
  bool number_integer(Json::number_integer_t) { return count(); }
  bool number_unsigned(Json::number_unsigned_t) { return count(); }
  bool number_float(double, const std::string&) { return count(); }
  bool string(const std::string&) { return count(); }
  bool binary(const Json::binary_t&) { return count(); }
  bool start_object(std::size_t) { return enter(); }
  bool start_array(std::size_t) { return enter(); }
  bool end_object() { return leave(); }
  bool end_array() { return leave(); }
  bool key(const std::string& name) {
    if (!keys_.back().insert(name).second) fail("the key \"", abridged(name), "\" appears twice in one object");
    return true;
  }
  bool parse_error(std::size_t, const std::string&, const std::exception& error) {
    fail("not valid JSON: ", without_id(error));
  }

 private:
  bool count() {
    require(++values_ <= max_json_values, "the JSON holds more than the limit of ", max_json_values, " values");
    return true;
  }
  bool enter() {
    require(keys_.size() < max_json_depth, "the JSON nests deeper than the limit of ", max_json_depth, " levels");
    keys_.emplace_back();
    return count();
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;
  Index values_ = 0;
};

/// Passes over a UTF-8 byte-order mark and comments.
inline Json parse_json(std::string_view json) {
  require(std::ssize(json) <= max_json_bytes, "the JSON has ", json.size(), " bytes, and the limit is ",
          max_json_bytes);
  require(json.find('\0') == std::string_view::npos,
          "not valid JSON: it holds zero bytes, as UTF-16 or binary data does; save it as UTF-8");
  constexpr bool ignore_comments = true;
  const char* const end = json.data() + json.size();
  JsonGuard guard;
  Json::sax_parse(json.data(), end, &guard, Json::input_format_t::json, true, ignore_comments);
  return Json::parse(json.data(), end, nullptr, true, ignore_comments);
}

/// JSON text on one line. Throws if a string in it is not UTF-8.
inline std::string json_text(const Json& json) {
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    fail("text must be UTF-8, found ", abridged(json.dump(-1, ' ', false, Json::error_handler_t::replace)));
  }
}

/// A value as a message shows it.
inline std::string shown(const Json& json) { return abridged(json_text(json)); }

/// The value under a key; null if there is none, or if `object` is no object.
inline const Json& member(const Json& object, std::string_view key) {
  static const Json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

/// A list of whole numbers, none negative. `meaning` names it in messages.
inline std::vector<Index> sizes_from_json(const Json& list, std::string_view meaning) {
  std::vector<Index> sizes;
  for (const Json& size : list) {
    if (size.is_number_unsigned() && size.get<Index>() >= 0) sizes.push_back(size.get<Index>());
  }
  if (!list.is_array() || sizes.size() != list.size()) {
    fail(meaning, ": expected a list of whole numbers, none negative, found ", shown(list));
  }
  return sizes;
}

}  // namespace lamina::detail
