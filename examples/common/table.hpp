// A table that prints to the console and goes into a report.
#pragma once

#include <algorithm>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "common/text.hpp"

namespace examples {

/// The first column is set flush left, and the others flush right.
class Table {
 public:
  using Row = std::vector<std::string>;

  explicit Table(Row header) : rows_{std::move(header)} {}

  void add(Row row) {
    lamina::require(row.size() == rows_[0].size(), "a row of ", row.size(), " cells in a table of ", rows_[0].size());
    rows_.push_back(std::move(row));
  }

  std::string html() const {
    std::string html = "<div class=scroll><table>";
    for (const Row& row : rows_) {
      const char* tag = &row == rows_.data() ? "th" : "td";
      html += "<tr>";
      for (const std::string& cell : row) html += text('<', tag, '>', escaped(cell), "</", tag, '>');
      html += "</tr>\n";
    }
    return html + "</table></div>\n";
  }

  friend std::ostream& operator<<(std::ostream& out, const Table& table) {
    std::vector<std::size_t> widths(table.rows_[0].size());
    for (const Row& row : table.rows_) {
      for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
    }
    for (const Row& row : table.rows_) {
      std::string line;
      for (std::size_t i = 0; i < row.size(); ++i) {
        const std::string padding(widths[i] - width_of(row[i]), ' ');
        line += i == 0 ? row[i] + padding : "   " + padding + row[i];
      }
      out << line << '\n';
      if (&row == table.rows_.data()) out << std::string(width_of(line), '-') << '\n';
    }
    return out;
  }

 private:
  std::vector<Row> rows_;
};

}  // namespace examples
