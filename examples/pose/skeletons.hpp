// Frames of 20 Kinect joints, from a table or from the synthetic figure, and two ways to describe them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "common/csv.hpp"
#include "common/figure_camera.hpp"
#include "common/figure_motion.hpp"
#include "common/report.hpp"
#include "lamina/io/folders.hpp"

namespace examples::pose {

using namespace lamina;

inline constexpr Index joint_count = figure::joint_count;
inline constexpr Index coordinates = 3 * joint_count;

struct Skeletons {
  std::string source;
  std::vector<std::string> people{};
  std::vector<std::string> classes{};
  Tensor<float> joints{};     ///< frames x 20 x 3, with y up
  std::vector<int> person{};  ///< of each frame
  std::vector<int> labels{};
};

/// The paper's three postures, 2 to 3 m from the camera. Each person has a build and a camera of their own.
inline Skeletons drawn_skeletons(int people, int frames_each, Random random) {
  using namespace figure;
  constexpr std::array shown{Posture::lying, Posture::sitting, Posture::standing};
  Skeletons found{.source = "Built-in synthetic joints, made by this program",
                  .joints = Tensor<float>({people * frames_each, pose::joint_count, 3})};
  for (const Posture posture : shown) found.classes.push_back(name(posture));
  for (int person = 0; person < people; ++person) {
    found.people.push_back(text(person + 1));
    const Build build = Build::random(random);
    const Camera camera{.distance = random.uniform(2, 3), .elevation = random.uniform(-5, 25)};
    for (int frame = 0; frame < frames_each; ++frame) {
      const Pose pose = random_pose(shown[detail::to_size(frame % 3)], random);
      const Body body(build, pose, {random.uniform(-0.8, 0.8), random.uniform(-0.3, 0.3), random.uniform(-110, 110)});
      found.joints.sample(std::ssize(found.labels)).array() =
          kinect_joints(body, camera, 0.08, Random(random.bits())).array();
      found.person.push_back(person);
      found.labels.push_back(frame % 3);
    }
  }
  return found;
}

/// The rows of a table of joints, and which columns hold what. A header may name person, posture and x1 to z20 in any
/// order. Otherwise the coordinates are the last 60 columns, and person and posture the first two.
class JointTable {
 public:
  explicit JointTable(std::vector<CsvRow> rows) : rows_(std::move(rows)) {
    const auto is_full = [](const CsvRow& row) { return std::ssize(row.cells) >= coordinates; };
    const auto first = std::ranges::find_if(rows_, is_full);
    require(first != rows_.end(), "expected rows that hold x, y and z of 20 joints, found none with 60 columns");
    rows_.erase(rows_.begin(), std::find_if(rows_.begin(), first, has_numbers));  // titles
    const auto header = has_numbers(rows_.front()) ? CsvRow() : rows_.front();
    width_ = std::ranges::find_if(rows_, is_full)->cells.size();
    for (const std::string& cell : header.cells) names_.push_back(detail::folded(cell));
    if (!names_.empty()) rows_.erase(rows_.begin());
    require(!rows_.empty(), "expected frames below the header, found none");
    for (const CsvRow& row : rows_) {
      require(row.cells.size() == width_, "line ", row.line, ": expected ", width_, " columns, found ",
              row.cells.size());
    }
  }

  /// frames x 20 x 3.
  Tensor<float> joints() const {
    const std::vector<std::size_t> columns = coordinate_columns();
    Tensor<float> joints({rows_.size(), joint_count, 3});
    float* next = joints.data();
    for (const CsvRow& row : rows_) {
      for (const std::size_t column : columns) {
        const double value = number_at(row, column);
        require(std::abs(value) < 1e9, "line ", row.line, ", column ", column + 1, ": ", value,
                " is too large for a coordinate");
        *next++ = static_cast<float>(value);
      }
    }
    return joints;
  }

  /// Fills `names` with the column's values, in lower case and natural order, and returns each row's place among them.
  std::vector<int> categories(const std::string& heading, std::size_t usual, std::vector<std::string>& names) const {
    require(width_ >= coordinates + 2, "expected the columns person and posture beside the 60 coordinates, found ",
            width_, " columns");
    const std::size_t column = named(heading).value_or(usual);
    require(named(heading) || (width_ == coordinates + 2 && could_hold_names(column)), "expected a column named ",
            heading, " among the ", width_, ", or else person, posture and the 60 coordinates in that order");
    std::map<std::string, std::string> sorted;
    for (const CsvRow& row : rows_) {
      require(!row.cells[column].empty(), "line ", row.line, ": the ", heading, " is missing");
      sorted[detail::natural_key(row.cells[column])] = as_utf8(detail::folded(row.cells[column]));
    }
    for (const auto& entry : sorted) names.push_back(entry.second);
    std::vector<int> places;
    places.reserve(rows_.size());
    for (const CsvRow& row : rows_) {
      places.push_back(
          static_cast<int>(std::distance(sorted.begin(), sorted.find(detail::natural_key(row.cells[column])))));
    }
    return places;
  }

 private:
  static bool has_numbers(const CsvRow& row) {
    const auto is_number = [](const std::string& cell) { return parse_number(cell).has_value(); };
    return std::ranges::count_if(row.cells, is_number) > 3;
  }

  std::optional<std::size_t> named(const std::string& heading) const {
    const auto found = std::ranges::find(names_, heading);
    return found == names_.end() ? std::nullopt : std::optional(detail::to_size(found - names_.begin()));
  }

  /// Not if the header gives the column another use, or if it holds fractions, as coordinates do.
  bool could_hold_names(std::size_t column) const {
    const auto has_fraction = [&](const CsvRow& row) {
      const double value = parse_number(row.cells[column]).value_or(0);
      return value != std::floor(value);
    };
    return column != named("person") && column != named("posture") &&
           !std::ranges::contains(coordinate_columns(), column) && std::ranges::none_of(rows_, has_fraction);
  }

  std::vector<std::size_t> coordinate_columns() const {
    std::vector<std::size_t> columns;
    for (Index i = 0; i < coordinates; ++i) {
      if (const auto column = named(text("xyz"[i % 3], i / 3 + 1))) columns.push_back(*column);
    }
    if (std::ssize(columns) == coordinates) return columns;
    columns.clear();
    for (std::size_t column = 0; column < width_; ++column) {
      if (column != named("person") && column != named("posture")) columns.push_back(column);
    }
    require(std::ssize(columns) >= coordinates, "expected 60 columns of coordinates, found ", columns.size());
    return {columns.end() - coordinates, columns.end()};
  }

  std::vector<CsvRow> rows_;
  std::vector<std::string> names_;
  std::size_t width_ = 0;
};

inline Skeletons read_skeletons(const std::filesystem::path& path) {
  return read_csv(path, [&](std::vector<CsvRow> rows) {
    const JointTable table(std::move(rows));
    Skeletons found{.source = "The joints in " + path.string(), .joints = table.joints()};
    found.person = table.categories("person", 0, found.people);
    found.labels = table.categories("posture", 1, found.classes);
    require(found.classes.size() >= 2, "expected at least 2 postures, found only \"", found.classes[0], '"');
    require(found.people.size() >= 3,
            "expected at least 3 people, to train on, to choose settings on and to test on; found ",
            found.people.size());
    return found;
  });
}

/// The postures that only one person shows. No method can learn one while that person is left out, and it is often
/// another posture, misspelt.
inline std::vector<std::string> lone_postures(const Skeletons& data) {
  std::vector<std::set<int>> shown_by(data.classes.size());
  for (const auto [label, person] : std::views::zip(data.labels, data.person))
    shown_by[detail::to_size(label)].insert(person);
  std::vector<std::string> lone;
  for (const auto [posture, people] : std::views::zip(data.classes, shown_by)) {
    if (people.size() == 1) lone.push_back(posture);
  }
  return lone;
}

/// The median over the tracked frames of a skeleton's longest side, which tells the unit. 0 if no frame is tracked.
inline double extent_of(const Tensor<float>& joints) {
  std::vector<float> extents;
  for (Index i = 0; i < joints.shape()[0]; ++i) {
    const auto frame = joints.sample(i).matrix();
    const float extent = (frame.colwise().maxCoeff() - frame.colwise().minCoeff()).maxCoeff();
    if (extent > 0) extents.push_back(extent);
  }
  std::ranges::sort(extents);
  return extents.empty() ? 0 : extents[extents.size() / 2];
}

enum class Description : std::uint8_t {
  /// Six numbers per joint, wherever the person is: x, y and z from the centre of the hips; and, whichever way they
  /// face, the height over the lowest joint, the level distance from the hips and the sine of the bone's slope.
  body,
  /// x, y and z as they are, as in the paper.
  camera,
};
inline constexpr std::array descriptions{Description::body, Description::camera};

inline std::string name(Description description) { return description == Description::body ? "body" : "camera"; }

inline Index feature_count(Description description) {
  return description == Description::body ? 2 * coordinates : coordinates;
}

/// frames x features, from frames x 20 x 3.
inline Tensor<float> described(const Tensor<float>& joints, Description description) {
  const Shape shape{joints.shape()[0], feature_count(description)};
  if (description == Description::camera) return Tensor<float>(joints.reshaped(shape));
  Tensor<float> features(shape);
  for (Index frame = 0; frame < shape[0]; ++frame) {
    const auto from = joints.sample(frame).matrix();
    auto to = features.sample(frame).reshaped({joint_count, 6}).matrix();
    const float lowest = from.col(1).minCoeff();
    for (const auto [joint, parent] : std::views::enumerate(figure::parents)) {
      const Eigen::RowVector3f place = from.row(joint) - from.row(figure::hip_centre);
      const Eigen::RowVector3f bone = from.row(joint) - from.row(static_cast<Index>(parent));
      to.row(joint) << place, from(joint, 1) - lowest, std::hypot(place.x(), place.z()), bone.normalized().y();
    }
  }
  return features;
}

}  // namespace examples::pose
