// Extents and Padding: the options that have a setting per spatial axis.
#pragma once

#include <array>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "lamina/layers/value.hpp"

namespace lamina {

/// One number for every axis, `3`, or a number per axis, `{3, 5}`. Left empty, it stands for the layer's default.
class Extents {
 public:
  Extents() = default;
  Extents(std::integral auto size) : sizes_{static_cast<Index>(size)} {}
  Extents(std::initializer_list<detail::AnyInteger> sizes) {
    for (const auto size : sizes) sizes_.push_back(size.value);
  }

  bool empty() const { return sizes_.empty(); }
  Index operator[](int axis) const { return sizes_[sizes_.size() == 1 ? 0 : static_cast<std::size_t>(axis)]; }

  /// Fails unless there is a size of at least `least` for each of `rank` axes.
  void check(std::string_view option, int rank, Index least = 1) const {
    if (sizes_.size() != 1 && std::ssize(sizes_) != rank) {
      fail(option, ": expected one number or ", rank, " of them, found ", to_value(*this));
    }
    for (const Index size : sizes_) {
      require(size >= least && size <= limit, option, ": expected ", least, " to ", limit, ", found ", size);
    }
  }

  friend Value to_value(const Extents& extents) {
    if (extents.empty()) return {};
    return extents.sizes_.size() == 1 ? lamina::to_value(extents[0]) : lamina::to_value(extents.sizes_);
  }
  friend void from_value(const Value& value, Extents& extents) {
    extents.sizes_.clear();
    if (value.kind == Value::Kind::list) return lamina::from_value(value, extents.sizes_);
    if (value.kind != Value::Kind::none) lamina::from_value(value, extents.sizes_.emplace_back());
  }

  /// Far above real use, and low enough that window arithmetic cannot overflow.
  static constexpr Index limit = Index{1} << 20;

 private:
  std::vector<Index> sizes_;
};

/// Zeros around the input: one number, a number per axis, a before-and-after pair per axis (`{{1, 2}, {0, 1}}`), or
///  - `Padding::same`: the output has ceil(size / stride) positions, and an odd zero goes after;
///  - `Padding::causal`: all zeros go before, so that no output depends on a later input.
class Padding {
 public:
  enum Rule { given, same, causal };

  struct Sides {
    Sides(detail::AnyInteger first, detail::AnyInteger second) : before(first.value), after(second.value) {}
    Sides(std::integral auto both) : Sides(both, both) {}
    Index before;
    Index after;
  };

  Padding() = default;
  Padding(Rule rule) : rule_(rule) {}
  Padding(std::integral auto zeros) : sides_{Sides(zeros)} {}
  Padding(std::initializer_list<Sides> sides) : sides_(sides) {}

  Rule rule() const { return rule_; }

  /// The zeros along an axis of `size` inputs, for a window that spans `span` of them.
  Sides along(int axis, Index size, Index span, Index stride) const {
    if (rule_ == causal) return {span - 1, 0};
    if (rule_ == same) {
      const Index total = std::max<Index>(0, (detail::divide_up(size, stride) - 1) * stride + span - size);
      return {total / 2, total - total / 2};
    }
    return sides_.empty() ? Sides(0) : sides_[sides_.size() == 1 ? 0 : static_cast<std::size_t>(axis)];
  }

  void check(int rank) const {
    bool valid = sides_.size() <= 1 || std::ssize(sides_) == rank;
    for (const Sides& sides : sides_) {
      valid =
          valid && std::min(sides.before, sides.after) >= 0 && std::max(sides.before, sides.after) <= Extents::limit;
    }
    if (!valid)
      fail("padding: expected 0 to ", Extents::limit, " for each of ", rank, " axes, found ", to_value(*this));
  }

  friend Value to_value(const Padding& padding) {
    if (padding.rule_ != given) return lamina::to_value(std::string(padding.rule_ == same ? "same" : "causal"));
    if (padding.sides_.empty()) return lamina::to_value(0);
    Value list{.kind = Value::Kind::list};
    for (const Sides& sides : padding.sides_) {
      list.items.push_back(sides.before == sides.after ? lamina::to_value(sides.before)
                                                       : lamina::to_value(std::vector{sides.before, sides.after}));
    }
    return list.items.size() == 1 && list.items[0].kind == Value::Kind::integer ? list.items[0] : list;
  }

  friend void from_value(const Value& value, Padding& padding) {
    padding = {};
    if (value.kind == Value::Kind::word) {
      require(value.word == "same" || value.word == "causal" || value.word == "valid",
              R"(expected numbers, "same", "causal" or "valid", found )", value);
      if (value.word != "valid") padding.rule_ = value.word == "same" ? same : causal;
      return;
    }
    for (const Value& axis : value.kind == Value::Kind::list ? value.items : std::vector{value}) {
      const bool pair = axis.kind == Value::Kind::list;
      require(!pair || axis.items.size() == 2, "expected a before-and-after pair, found ", axis);
      Sides& sides = padding.sides_.emplace_back(0);
      lamina::from_value(pair ? axis.items[0] : axis, sides.before);
      lamina::from_value(pair ? axis.items[1] : axis, sides.after);
    }
  }

 private:
  Rule rule_ = given;
  std::vector<Sides> sides_;
};

}  // namespace lamina
