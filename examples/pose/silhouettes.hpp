// Labelled silhouettes from folders or from the synthetic figure, cropped to the figure and split for the test.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "common/csv.hpp"
#include "common/figure_camera.hpp"
#include "common/figure_motion.hpp"
#include "common/report.hpp"
#include "common/silhouette.hpp"
#include "lamina/io.hpp"

namespace examples::pose {

using namespace lamina;
using Path = std::filesystem::path;

/// What the net sees of any picture of a silhouette. It is blank if the picture is.
inline Tensor<float> prepare(TensorView<const float> image, const Shape& input) {
  return crop_to_figure(without_specks(foreground(image)), input[0], input[1], 0.1);
}

inline bool is_blank(TensorView<const float> crop) { return crop.array().maxCoeff() == 0; }

/// Prepared crops, with a label each.
struct Crops {
  Crops() = default;
  Crops(Index count, const Shape& shape) : images(shape.batched(count)), labels({count}) {}

  Index size() const { return labels.size(); }

  Tensor<float> images;
  Tensor<int> labels;
};

/// Those that are not marked, and those that are.
inline std::pair<Crops, Crops> divide(const Crops& all, const std::vector<bool>& marked) {
  const auto part = [&](bool side) {
    Crops crops(std::ranges::count(marked, side), all.images.shape().sample());
    for (Index from = 0, to = 0; from < all.size(); ++from) {
      if (marked[detail::to_size(from)] != side) continue;
      crops.images.sample(to).array() = all.images.sample(from).array();
      crops.labels[to++] = all.labels[from];
    }
    return crops;
  };
  return {part(false), part(true)};
}

/// A group number for each crop. Collections gathered from the web repeat photos, scaled or mirrored: two crops of one
/// posture are taken for copies if, at 24 x 24, they differ by under 7% of their area.
inline std::vector<Index> near_duplicates(const Crops& crops) {
  constexpr Index side = 24;
  Tensor<float> small({crops.size(), side, side, 1});
  for (Index i = 0; i < crops.size(); ++i) small.sample(i).array() = resize(crops.images.sample(i), side, side).array();
  const Eigen::VectorXf areas = small.matrix().rowwise().sum();
  std::vector<Index> groups(detail::to_size(crops.size()));
  std::ranges::iota(groups, 0);
  for (Index i = 0; i < crops.size(); ++i) {
    const Tensor<float> mirrored = small.sample(i).matrix().rowwise().reverse();
    const float limit = 0.07F * areas[i];
    for (Index j = 0; j < i; ++j) {
      const Index own = groups[detail::to_size(i)];
      const Index other = groups[detail::to_size(j)];
      if (crops.labels[j] != crops.labels[i] || own == other || std::abs(areas[i] - areas[j]) >= limit) continue;
      const auto matches = [&](TensorView<const float> crop) {
        return (crop.array() - small.sample(j).array()).abs().sum() < limit;
      };
      if (matches(small.sample(i)) || matches(mirrored)) std::ranges::replace(groups, own, other);
    }
  }
  return groups;
}

/// The rest, and about a fifth of each posture. Near-duplicates stay on one side, and each posture keeps most of its
/// crops.
inline std::pair<Crops, Crops> hold_out(const Crops& all, Random random) {
  const std::vector<Index> groups = near_duplicates(all);
  std::map<Index, Index> sizes;
  std::map<int, Index> totals;
  for (const Index group : groups) ++sizes[group];
  for (const int label : all.labels) ++totals[label];
  std::vector<std::pair<Index, Index>> order(sizes.begin(), sizes.end());
  random.shuffle(order);
  std::map<int, Index> taken;
  std::vector<bool> chosen(groups.size());
  for (const auto& [group, size] : order) {
    const int label = all.labels[group];
    if (5 * taken[label] >= totals[label] || 2 * (taken[label] + size) > totals[label]) continue;
    taken[label] += size;
    chosen[detail::to_size(group)] = true;
  }
  require(std::ranges::contains(chosen, true), "the silhouettes are too few, or too much alike, to hold some out");
  std::vector<bool> held(groups.size());
  for (std::size_t i = 0; i < held.size(); ++i) held[i] = chosen[detail::to_size(groups[i])];
  return divide(all, held);
}

struct Silhouettes {
  std::string source;
  std::vector<std::string> classes{};
  Crops train{};
  Crops test{};
};

/// Each is another person, seen from anywhere. A quarter as many again are for the test.
inline Silhouettes drawn_silhouettes(Index count, const Shape& shape, Random seed) {
  Silhouettes found{"Built-in synthetic silhouettes, drawn by this program"};
  for (const figure::Posture posture : figure::postures) found.classes.push_back(name(posture));
  const auto draw = [&](Index size, Random stream) {
    Crops crops(size, shape);
    parallel_for(size, [&](Index i) {
      Random random = stream.fork(i);
      crops.labels[i] = static_cast<int>(i % std::ssize(figure::postures));
      const figure::Build build = figure::Build::random(random);
      const figure::Pose pose = random_pose(static_cast<figure::Posture>(crops.labels[i]), random);
      const figure::Body body(build, pose, {random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(0, 360)});
      const figure::Rendering seen(body, figure::Camera::random(random));
      crops.images.sample(i).array() = prepare(seen.silhouette(0.1, random), shape).array();
    });
    return crops;
  };
  found.train = draw(count, seed.fork(0));
  found.test = draw(count / 4, seed.fork(1));
  return found;
}

/// Which of the files a list names, by paths from the list's own folder.
inline std::vector<bool> listed_files(const Path& list, const std::vector<Path>& files) {
  std::map<Path, std::size_t> positions;
  for (std::size_t i = 0; i < files.size(); ++i) positions[absolute(files[i]).lexically_normal()] = i;
  const auto mark = [&](const std::vector<CsvRow>& rows) {
    require(!rows.empty(), "expected the names of the test files, found none");
    std::vector<bool> listed(files.size());
    for (const CsvRow& row : rows) {
      std::string name = row.cells.front();
      std::ranges::replace(name, '\\', '/');
      const auto found = positions.find(absolute(list.parent_path() / name).lexically_normal());
      require(found != positions.end(), "line ", row.line, ": expected an image such as ",
              files[0].lexically_relative(list.parent_path()).string(), ", found \"", name, "\", which is not there");
      listed[found->second] = true;
    }
    return listed;
  };
  return read_csv(list, mark, whole_lines);
}

/// A folder per posture. The test files are those in test.txt, or else a fifth of each posture.
inline Silhouettes read_silhouettes(const Path& folder, const Shape& shape, Random random) {
  require(is_directory(folder), folder.string(),
          ": expected a folder, found a file; a table of joints goes to --joints");
  Silhouettes found{"The silhouettes in " + folder.string()};
  std::vector<Path> files;
  std::vector<int> labels;
  for (const Path& posture : list_folders(folder)) {
    const std::vector<Path> images = list_images(posture);
    require(!images.empty(), posture.string(), ": expected the images of one posture, found none");
    files.append_range(images);
    labels.resize(files.size(), static_cast<int>(found.classes.size()));
    found.classes.push_back(as_utf8(posture.filename().string()));
  }
  require(found.classes.size() >= 2, folder.string(), ": expected a folder for each of at least 2 postures, found ",
          found.classes.size());
  const Path list = folder / "test.txt";
  const std::vector<bool> listed = exists(list) ? listed_files(list, files) : std::vector<bool>();

  Crops all(std::ssize(files), shape);
  std::ranges::copy(labels, all.labels.begin());
  parallel_for(all.size(), [&](Index i) {
    all.images.sample(i).array() = prepare(read_image(files[detail::to_size(i)]), shape).array();
  });
  std::tie(found.train, found.test) = listed.empty() ? hold_out(all, random) : divide(all, listed);
  for (const auto& [label, posture] : std::views::enumerate(found.classes)) {
    require(std::ranges::contains(found.train.labels, label), list.string(), ": it leaves no image of \"", posture,
            "\" to train on");
  }
  return found;
}

}  // namespace examples::pose
