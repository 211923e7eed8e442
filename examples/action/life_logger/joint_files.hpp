// Kinect skeletons and their labels, in the text files of the UTKinect-Action set.
#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <ranges>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "action/names.hpp"
#include "common/csv.hpp"
#include "common/figure.hpp"
#include "lamina/core/tensor.hpp"
#include "lamina/io/folders.hpp"

namespace examples::action {

using namespace lamina;

/// 20 x 3 in the Kinect's order, with y up; or empty while nobody is tracked.
using Skeleton = Tensor<float>;

constexpr double skeletons_per_second = 15;
/// The Kinect's frame numbers rise by 2 with each of its 30 pictures a second.
constexpr double frame_numbers_per_second = 60;

/// The skeletons from `first` up to but without `end`.
struct Episode {
  int action;
  Index first;
  Index end;

  friend bool operator==(const Episode&, const Episode&) = default;
};

struct JointRecording {
  std::string name;
  int person = 0;
  std::vector<Skeleton> skeletons{};  ///< at `skeletons_per_second`
  std::vector<Episode> episodes{};    ///< they may overlap, and need not cover the recording

  std::vector<int> actions_at(Index frame) const {
    std::vector<int> actions;
    for (const Episode& episode : episodes) {
      if (episode.first <= frame && frame < episode.end) actions.push_back(episode.action);
    }
    return actions;
  }
};

struct JointCollection {
  std::string summary{};
  std::vector<std::string> actions{};
  std::vector<std::string> people{};
  std::vector<JointRecording> recordings{};
};

namespace joint_files {

constexpr double numbers_per_skeleton = frame_numbers_per_second / skeletons_per_second;

/// Turns skeletons whose frame numbers skip and repeat into skeletons at an even rate, by linear interpolation.
class Resampler {
 public:
  explicit Resampler(std::function<void(const Skeleton&)> visit) : visit_(std::move(visit)) {}

  void add(double number, Skeleton skeleton) {
    constexpr double longest_bridged = frame_numbers_per_second / 2;
    constexpr double day = 24 * 3600 * frame_numbers_per_second;
    if (!origin_) origin_ = number_ = number;
    const double gap = number - number_;
    require(gap >= 0, "frame ", number, " follows frame ", number_, "; the rows must be in order of time");
    require(gap <= day, "frame ", number, " follows frame ", number_, ", which is more than a day earlier");
    for (; next_ <= number - *origin_; next_ += numbers_per_skeleton) {
      const double early = number - *origin_ - next_;
      if (early == 0) {
        visit_(skeleton);
      } else if (gap > longest_bridged || skeleton.empty() || last_.empty()) {
        visit_({});
      } else {
        visit_(Skeleton(skeleton.matrix() + static_cast<float>(early / gap) * (last_.matrix() - skeleton.matrix())));
      }
    }
    number_ = number;
    last_ = std::move(skeleton);
  }

  /// The first frame's number, once there is one.
  std::optional<double> origin() const { return origin_; }

 private:
  std::function<void(const Skeleton&)> visit_;
  std::optional<double> origin_;
  double next_ = 0;  // from the origin
  double number_ = 0;
  Skeleton last_;
};

/// Spaces separate cells too.
inline CsvRow split_at_spaces(const CsvRow& row) {
  CsvRow words{row.line};
  for (const std::string& cell : row.cells) {
    std::istringstream in(cell);
    for (std::string word; in >> word;) words.cells.push_back(word);
  }
  return words;
}

/// A tracker that has lost the person puts all joints in one place.
inline Skeleton skeleton_of(const CsvRow& row) {
  Skeleton skeleton({figure::joint_count + 0, 3});
  require(std::ssize(row.cells) == 1 + skeleton.size(), "line ", row.line,
          ": expected 61 numbers (the frame's, then x y z of 20 joints), found ", row.cells.size(), " values");
  for (Index i = 0; i < skeleton.size(); ++i) skeleton[i] = static_cast<float>(number_at(row, detail::to_size(i) + 1));
  require(skeleton.array().abs().maxCoeff() < 1e9F, "line ", row.line, ": a coordinate is too large to be a position");
  return (skeleton.matrix().rowwise() - skeleton.matrix().row(0)).isZero(0) ? Skeleton() : skeleton;
}

}  // namespace joint_files

/// Visits a file's skeletons at `skeletons_per_second`, in constant memory, and returns its first frame number. A line
/// holds a frame number and x y z of 20 joints. Gaps of over half a second come as empty skeletons.
inline double read_skeletons(const std::filesystem::path& path, std::function<void(const Skeleton&)> visit) {
  return detail::naming(path.string(), [&] {
    const detail::Source readable(path);  // it says why a file cannot be read
    std::ifstream file(path, std::ios::binary);
    joint_files::Resampler resampler(std::move(visit));
    int lines = 0;
    for (std::string line; std::getline(file, line); ++lines) {
      for (CsvRow& row : parse_csv(line)) {
        row.line += lines;
        row = joint_files::split_at_spaces(row);
        Skeleton skeleton = joint_files::skeleton_of(row);
        const double number = number_at(row, 0);
        detail::naming("line " + std::to_string(row.line), [&] { resampler.add(number, std::move(skeleton)); });
      }
    }
    require(!file.bad(), "cannot read beyond line ", lines);
    const std::optional<double> origin = resampler.origin();
    if (!origin) fail("expected skeletons, found an empty file");
    return *origin;
  });
}

namespace joint_files {

/// Follows the label file line by line, and reads each recording that it names.
class LabelReader {
 public:
  explicit LabelReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void read(const CsvRow& row) {
    const auto line = row.cells | std::views::join_with(' ') | std::ranges::to<std::string>();
    const std::size_t colon = line.find(':');
    if (colon == std::string::npos) {
      open(csv::trimmed(line));
    } else {
      label(csv::trimmed(line.substr(0, colon)), split_at_spaces({row.line, {line.substr(colon + 1)}}).cells);
    }
  }

  JointCollection finish() && {
    require(episodes_ > 0, R"(expected lines such as "s01_e01" and then "walk: 252 390", found no labels)");
    data_.summary =
        detail::text(data_.recordings.size(), " Kinect recordings of ", data_.people.size(), " people, with ",
                     episodes_, " labelled episodes of ", data_.actions.size(), " activities.");
    if (missing_ > 0) data_.summary += detail::text(" Labels without frames (NaN), left out: ", missing_, '.');
    return std::move(data_);
  }

 private:
  void open(const std::string& name) {
    const std::string file = "joints_" + name + ".txt";
    const std::filesystem::path path = exists(folder_ / "joints" / file) ? folder_ / "joints" / file : folder_ / file;
    require(exists(path), R"(expected "activity: first last" or a recording's name, found ")", name,
            "\", and there is no joints/", file);
    const auto same = [&](const JointRecording& other) { return other.name == name; };
    require(std::ranges::none_of(data_.recordings, same), name, " is listed twice");
    JointRecording recording{name, enrol(data_.people, name.substr(0, name.find('_')))};
    origin_ = read_skeletons(path, [&](const Skeleton& skeleton) { recording.skeletons.push_back(skeleton); });
    data_.recordings.push_back(std::move(recording));
  }

  void label(const std::string& action, const std::vector<std::string>& numbers) {
    require(!data_.recordings.empty(), "expected a recording's name before its labels");
    require(!action.empty() && numbers.size() == 2, "expected an activity, a colon, and its first and last frame");
    if (detail::folded(numbers[0]) == "nan" && detail::folded(numbers[1]) == "nan") {
      ++missing_;
      return;
    }
    JointRecording& recording = data_.recordings.back();
    const auto position = [&](const std::string& number) {
      const std::optional<double> value = parse_number(number);
      if (!value) fail("expected a frame number, found \"", number, '"');
      return std::round((*value - origin_) / numbers_per_skeleton);
    };
    const double first = std::max(position(numbers[0]), 0.0);
    const double end = std::min(position(numbers[1]) + 1, static_cast<double>(recording.skeletons.size()));
    const auto at = [&](double place) { return recording.skeletons.begin() + std::lround(place); };
    require(first < end && !std::all_of(at(first), at(end), std::mem_fn(&Skeleton::empty)), recording.name,
            " has no skeleton from frame ", numbers[0], " to ", numbers[1]);
    recording.episodes.push_back({enrol(data_.actions, action), std::lround(first), std::lround(end)});
    ++episodes_;
  }

  std::filesystem::path folder_;
  JointCollection data_;
  double origin_ = 0;
  int episodes_ = 0;
  int missing_ = 0;
};

}  // namespace joint_files

/// A folder with actionLabel.txt, and joints_<recording>.txt there or in joints/. A recording's name up to its first
/// underscore is the person's.
inline JointCollection read_joint_folder(const std::filesystem::path& folder) {
  const std::filesystem::path labels = folder / "actionLabel.txt";
  require(exists(labels), folder.string(), ": expected a folder with actionLabel.txt and joints/");
  return read_csv(labels, [&](const std::vector<CsvRow>& rows) {
    joint_files::LabelReader reader(folder);
    for (const CsvRow& row : rows) detail::naming(detail::text("line ", row.line), [&] { reader.read(row); });
    return std::move(reader).finish();
  });
}

}  // namespace examples::action
