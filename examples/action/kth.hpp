// The KTH action set's file names, and 00sequences.txt, which says in which frames of each video the action happens.
#pragma once

#include <algorithm>
#include <istream>
#include <map>
#include <optional>
#include <ranges>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

#include "common/csv.hpp"

namespace examples::action {

struct KthName {
  std::string video;  ///< person01_boxing_d1
  std::string person;
  std::string action;
};

/// Reads names such as person01_boxing_d1_uncomp.avi.
inline std::optional<KthName> kth_name(const std::string& name) {
  static const std::regex pattern("^(person[0-9]{1,4})_([a-z]{1,40})_d[0-9]");
  std::smatch parts;
  if (!std::regex_search(name, parts, pattern)) return std::nullopt;
  return KthName{parts[0], parts[1], parts[2]};
}

/// Counted from 1, and both included.
struct FrameRange {
  lamina::Index first;
  lamina::Index last;

  friend bool operator==(const FrameRange&, const FrameRange&) = default;
};

/// By video. One that is marked *missing* has no ranges.
using Sequences = std::map<std::string, std::vector<FrameRange>>;

namespace kth {

inline std::vector<FrameRange> ranges_in(std::istream& words) {
  static const std::regex pattern("([0-9]{1,9})-([0-9]{1,9})");
  std::vector<FrameRange> ranges;
  for (std::string word; words >> word;) {
    if (word == "*missing*" && ranges.empty()) return {};
    if (word == "frames") continue;
    std::smatch ends;
    lamina::require(word.size() < 20 && std::regex_match(word, ends, pattern), "expected frames such as 1-95, found \"",
                    word, '"');
    const FrameRange& range = ranges.emplace_back(FrameRange{std::stol(ends[1]), std::stol(ends[2])});
    lamina::require(range.first >= 1 && range.first <= range.last, "expected frames that rise from 1 on, found ", word);
  }
  lamina::require(!ranges.empty(), "expected frames such as 1-95, or *missing*");
  return ranges;
}

}  // namespace kth

/// Rows such as "person01_boxing_d1  frames  1-95, 96-185". Lines that start otherwise are prose, and passed over.
inline Sequences sequences_in(const std::vector<CsvRow>& rows) {
  Sequences sequences;
  for (const CsvRow& row : rows) {
    auto line = row.cells | std::views::join_with(' ') | std::ranges::to<std::string>();
    std::ranges::replace(line, ',', ' ');
    std::istringstream words(line);
    std::string video;
    words >> video;
    if (const auto name = kth_name(video); !name || name->video != video) continue;
    lamina::detail::naming(lamina::detail::text("line ", row.line), [&] {
      lamina::require(sequences.emplace(video, kth::ranges_in(words)).second, video, " is listed twice");
    });
  }
  lamina::require(!sequences.empty(), "expected lines such as \"person01_boxing_d1 frames 1-95, 96-185\", found none");
  return sequences;
}

}  // namespace examples::action
