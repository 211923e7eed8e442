// landmarks.csv: a row per photo, with its path and then x0, y0, x1, y1 and so on, in pixels.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "common/csv.hpp"
#include "common/text.hpp"
#include "lamina/features/resize.hpp"
#include "lamina/io/folders.hpp"

namespace examples {

/// Photos are told apart by their folder and name alone (`s1/3.pgm`), in any letter case and with either slash, so
/// the file may come from another machine. With a header, columns may be in any order and others are passed over.
class Landmarks {
 public:
  explicit Landmarks(const std::vector<CsvRow>& rows) {
    const auto header = std::find_if(rows.begin(), rows.end(), [](const CsvRow& row) { return !named(row).empty(); });
    std::vector<std::size_t> columns = header == rows.end() ? std::vector<std::size_t>() : named(*header);
    for (auto row = header == rows.end() ? rows.begin() : header; row != rows.end(); ++row) {
      const auto photo = std::find_if(row->cells.begin(), row->cells.end(), [](const std::string& cell) {
        return lamina::detail::has_image_extension(cell);
      });
      if (photo == row->cells.end()) {
        const auto numbers = std::count_if(row->cells.begin(), row->cells.end(), parse_number);
        lamina::require(numbers < 6 || !named(*row).empty(), "line ", row->line,
                        ": expected the path of a photo, such as anna/1.jpg, beside the numbers");
        continue;  // a title, a header or a remark
      }
      if (header == rows.end()) {
        columns = all_after(static_cast<std::size_t>(photo - row->cells.begin()), *row);
      } else {
        lamina::require(row->cells.size() <= header->cells.size(), "line ", row->line, " has ", row->cells.size(),
                        " cells and the header ", header->cells.size(), "; decimal commas need quotes or semicolons");
      }
      add(*photo, *row, columns);
    }
    lamina::require(!points_.empty(), "found no landmarks; expected rows such as anna/1.jpg,x0,y0,x1,y1,...");
  }

  static Landmarks read(const std::filesystem::path& path) {
    return read_csv(path, [](const std::vector<CsvRow>& rows) { return Landmarks(rows); });
  }

  /// Empty if the photo has no row, or a row with no numbers.
  std::vector<lamina::Point> of(const std::filesystem::path& photo) const {
    const auto found = points_.find(key(photo.string()));
    return found == points_.end() ? std::vector<lamina::Point>() : found->second;
  }

 private:
  static std::string key(std::string photo) {
    std::replace(photo.begin(), photo.end(), '\\', '/');
    const std::filesystem::path path = std::filesystem::path(photo).lexically_normal();
    return lamina::detail::folded(path.parent_path().filename() / path.filename());
  }

  /// The columns of x and y for each point in turn, if this row is a header. Points count from 0 or from 1.
  static std::vector<std::size_t> named(const CsvRow& row) {
    std::multimap<std::string, std::size_t> names;
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      std::string name = lamina::detail::folded(row.cells[i]);
      std::erase_if(name, [](char c) { return c == '_' || c == ' ' || c == '-'; });
      if (name.size() > 1 && name.find_first_of("xy") == 0 && name.find_first_not_of("0123456789", 1) > name.size()) {
        names.emplace(name, i);
      }
    }
    std::vector<std::size_t> columns;
    for (int point = names.contains("x0") ? 0 : 1; columns.size() < names.size() && names.size() > 1; ++point) {
      for (const char axis : {'x', 'y'}) {
        const std::string name = text(axis, point);
        lamina::require(names.count(name) == 1, "line ", row.line, ": expected one column ", name, ", found ",
                        names.count(name));
        columns.push_back(names.find(name)->second);
      }
    }
    return columns;
  }

  static std::vector<std::size_t> all_after(std::size_t column, const CsvRow& row) {
    std::vector<std::size_t> columns;
    while (++column < row.cells.size()) columns.push_back(column);
    lamina::require(columns.size() % 2 == 0, "line ", row.line, ": expected x and y for each point, found ",
                    columns.size(), " values");
    return columns;
  }

  void add(const std::string& photo, const CsvRow& row, const std::vector<std::size_t>& columns) {
    const auto blank = [&](std::size_t column) { return column >= row.cells.size() || row.cells[column].empty(); };
    if (std::all_of(columns.begin(), columns.end(), blank)) return;
    std::vector<lamina::Point> points;
    for (std::size_t i = 0; i < columns.size(); i += 2) {
      points.push_back({number_at(row, columns[i]), number_at(row, columns[i + 1])});
    }
    const std::size_t expected = points_.empty() ? points.size() : points_.begin()->second.size();
    lamina::require(points.size() == expected, "line ", row.line, " has ", points.size(), " points and earlier lines ",
                    expected);
    lamina::require(points_.emplace(key(photo), points).first->second == points, "line ", row.line, ": ", photo,
                    " already has other landmarks");
  }

  std::map<std::string, std::vector<lamina::Point>> points_;
};

}  // namespace examples
