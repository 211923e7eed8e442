// Value: an option's setting in a form that needs no JSON library, and its conversions to and from C++ types.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "lamina/core/finite.hpp"
#include "lamina/core/shape.hpp"

namespace lamina {

/// Nothing, a flag, a number, a word or a list. An option of a new type needs its own to_value and from_value.
struct Value {
  enum class Kind { none, flag, integer, real, word, list };

  Kind kind = Kind::none;
  std::int64_t integer = 0;  ///< for an integer, and 0 or 1 for a flag
  double real = 0;
  std::string word{};
  std::vector<Value> items{};

  friend std::ostream& operator<<(std::ostream& out, const Value& value) {
    switch (value.kind) {
      case Kind::none:
        return out << "null";
      case Kind::flag:
        return out << (value.integer != 0 ? "true" : "false");
      case Kind::integer:
        return out << value.integer;
      case Kind::real:
        return out << value.real;
      case Kind::word:
        return out << '"' << value.word << '"';
      case Kind::list:
        break;
    }
    out << '[';
    for (const Value& item : value.items) out << (&item == value.items.data() ? "" : ", ") << item;
    return out << ']';
  }
};

template <std::integral Integer>
Value to_value(Integer integer) {
  return {.kind = std::same_as<Integer, bool> ? Value::Kind::flag : Value::Kind::integer, .integer = integer};
}
template <std::integral Integer>
void from_value(const Value& value, Integer& integer) {
  if constexpr (std::same_as<Integer, bool>) {
    require(value.kind == Value::Kind::flag, "expected true or false, found ", value);
  } else {
    require(value.kind == Value::Kind::integer, "expected a whole number, found ", value);
    require(std::in_range<int>(value.integer) && std::in_range<Integer>(value.integer), value, " is out of range");
  }
  integer = static_cast<Integer>(value.integer);
}

inline Value to_value(double real) { return {.kind = Value::Kind::real, .real = real}; }
inline void from_value(const Value& value, double& real) {
  require(value.kind == Value::Kind::integer || (value.kind == Value::Kind::real && is_finite(value.real)),
          "expected a number, found ", value);
  real = value.kind == Value::Kind::real ? value.real : static_cast<double>(value.integer);
}

inline Value to_value(const std::string& word) { return {.kind = Value::Kind::word, .word = word}; }
inline void from_value(const Value& value, std::string& word) {
  require(value.kind == Value::Kind::word, "expected a string, found ", value);
  word = value.word;
}

/// An enumeration is an option once `option_words(Enum)`, beside it, returns its enumerators' names in order.
template <class Enum>
  requires std::is_enum_v<Enum>
Value to_value(Enum choice) {
  return to_value(std::string(option_words(choice).at(static_cast<std::size_t>(choice))));
}
template <class Enum>
  requires std::is_enum_v<Enum>
void from_value(const Value& value, Enum& choice) {
  Value known{.kind = Value::Kind::list};
  for (const auto& word : option_words(choice)) {
    if (value.kind == Value::Kind::word && value.word == word) {
      choice = static_cast<Enum>(known.items.size());
      return;
    }
    known.items.push_back(to_value(std::string(word)));
  }
  fail("expected one of ", known, ", found ", value);
}

template <class Item>
Value to_value(const std::vector<Item>& items) {
  Value list{.kind = Value::Kind::list};
  for (const Item& item : items) list.items.push_back(to_value(item));
  return list;
}
template <class Item>
void from_value(const Value& value, std::vector<Item>& items) {
  require(value.kind == Value::Kind::list, "expected a list, found ", value);
  items.assign(value.items.size(), Item{});
  for (std::size_t i = 0; i < items.size(); ++i) from_value(value.items[i], items[i]);
}

template <class Item>
Value to_value(const std::optional<Item>& item) {
  return item ? to_value(*item) : Value{};
}
template <class Item>
void from_value(const Value& value, std::optional<Item>& item) {
  item.reset();
  if (value.kind != Value::Kind::none) from_value(value, item.emplace());
}

}  // namespace lamina
