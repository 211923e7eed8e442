// Small tables of text, as people and spreadsheets save them.
#pragma once

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lamina/core/finite.hpp"
#include "lamina/io/file.hpp"

namespace examples {

struct CsvRow {
  int line = 1;
  std::vector<std::string> cells{};  ///< without outer spaces, and without the empty ones at the row's end
};

namespace csv {

inline std::string trimmed(std::string cell) {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  for (std::size_t at = 0; (at = cell.find(no_break_space, at)) != std::string::npos;) cell.replace(at, 2, " ");
  cell.erase(cell.find_last_not_of(" \t") + 1);
  return cell.erase(0, cell.find_first_not_of(" \t"));
}

/// A tab, semicolon or bar if half of the lines have one, since the commas may then be decimal. Otherwise a comma.
inline char separator_of(std::string_view content) {
  for (const char candidate : {'\t', ';', '|'}) {
    int balance = 0;
    for (std::size_t start = 0; start < content.size();) {
      const std::string_view line = content.substr(start, content.find_first_of("\r\n", start) - start);
      if (line.find(candidate) != std::string_view::npos) {
        ++balance;
      } else if (line.find(',') != std::string_view::npos) {
        --balance;
      }
      start += line.size() + 1;
    }
    if (balance > 0) return candidate;
  }
  return ',';
}

inline std::vector<CsvRow> split(std::string_view content, char separator) {
  std::vector<CsvRow> rows;
  CsvRow row;
  std::string cell;
  int line = 1;
  bool quoted = false;
  for (std::size_t at = 0; at <= content.size(); ++at) {
    if (content.substr(at, 2) == "\r\n") continue;
    const char c = at == content.size() || content[at] == '\r' ? '\n' : content[at];
    line += c == '\n' ? 1 : 0;
    if (quoted && content.substr(at, 2) == "\"\"") {
      cell += content[at++];
    } else if (c == '"' && (quoted || trimmed(cell).empty())) {
      quoted = !quoted;
    } else if (quoted || (c != separator && c != '\n')) {
      cell += c;
    } else {
      row.cells.push_back(trimmed(std::exchange(cell, {})));
      if (c == separator) continue;
      while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
      if (!row.cells.empty()) rows.push_back(row);
      row = {line};
    }
  }
  lamina::require(!quoted, "line ", row.line, ": a quotation mark is never closed");
  return rows;
}

}  // namespace csv

/// As a separator: each line is one cell.
inline constexpr char whole_lines = '\0';

/// The rows that are not empty, of UTF-8 text with commas, semicolons, tabs or bars between the cells.
inline std::vector<CsvRow> parse_csv(std::string_view content, std::optional<char> separator = {}) {
  lamina::require(content.find('\0') == std::string_view::npos,
                  "expected UTF-8 text, found UTF-16 or a binary file; save it as \"CSV UTF-8\"");
  while (content.starts_with("\xef\xbb\xbf")) content.remove_prefix(3);
  return csv::split(content, separator ? *separator : csv::separator_of(content));
}

/// Calls interpret(rows) on a file, and names the file in any error.
template <class Interpret>
auto read_csv(const std::filesystem::path& path, const Interpret& interpret, std::optional<char> separator = {}) {
  return lamina::detail::naming(path.string(), [&] {
    lamina::detail::Source file(path);
    return interpret(parse_csv(file.read(0, file.size()), separator));
  });
}

/// A finite number with a decimal point or comma, and no marks between its thousands.
inline std::optional<double> parse_number(std::string cell) {
  if (cell.starts_with("−")) cell.replace(0, std::string_view("−").size(), "-");
  if (cell.starts_with('+')) cell.erase(0, 1);
  std::replace(cell.begin(), cell.end(), ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error != std::errc() || end != cell.data() + cell.size() || !lamina::is_finite(value)) return std::nullopt;
  return value;
}

/// The number in a column, counted from 0. Throws, naming the place, if there is none.
inline double number_at(const CsvRow& row, std::size_t column) {
  const std::string cell = column < row.cells.size() ? row.cells[column] : "";
  const std::optional<double> value = parse_number(cell);
  if (!value) lamina::fail("line ", row.line, ", column ", column + 1, ": expected a number, found \"", cell, '"');
  return *value;
}

}  // namespace examples
