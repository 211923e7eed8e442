// The three sources of faces. Each yields people whose photos run from young to old.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/drawn_faces.hpp"
#include "common/landmarks.hpp"
#include "common/text.hpp"
#include "lamina/features/warp.hpp"
#include "lamina/io/folders.hpp"
#include "lamina/io/image.hpp"

namespace examples::cross_age {

using lamina::Index;
using lamina::require;
using lamina::Shape;
using lamina::Tensor;
using Path = std::filesystem::path;

struct Person {
  std::string name;
  Index photos = 0;
  /// Makes or reads a photo, in any size and colour. Only those that the protocol picks are ever asked for.
  std::function<Tensor<float>(Index photo)> photo;
};

/// The length of the paper's series: two ends and 100 morphs between them.
inline constexpr Index paper_photos = 102;

inline double age_of(Index photo) { return static_cast<double>(photo) / (paper_photos - 1); }

/// Drawn faces. Pose, light, smile and noise vary a little from photo to photo.
inline std::vector<Person> drawn_people(Index count, const Shape& size, const lamina::Random& random) {
  std::vector<Person> people;
  for (Index i = 0; i < count; ++i) {
    const DrawnPerson person(random.fork(2 * i));
    people.push_back({text("face ", i + 1), paper_photos, [=, sittings = random.fork(2 * i + 1)](Index photo) {
                        lamina::Random sitting = sittings.fork(photo);
                        return person.draw(age_of(photo), Sitting::random(sitting, 0.15), size[0], size[1]).image;
                      }});
  }
  return people;
}

/// A person's name and files, youngest first.
using Album = std::pair<std::string, std::vector<Path>>;

/// The person and age in a name such as 001A02.JPG or 001A43b.JPG.
inline std::optional<std::pair<int, int>> parse_fgnet_name(const Path& file) {
  const std::string name = lamina::detail::folded(file.stem());
  const auto digits_from = [&](std::size_t at) {
    return std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
  };
  const std::size_t person = digits_from(0);
  if (person == 0 || person > 6 || person == name.size() || name[person] != 'a') return std::nullopt;
  const std::size_t age = digits_from(person + 1);
  const std::string rest = name.substr(person + 1 + age);
  const bool one_letter = rest.size() == 1 && rest[0] >= 'a' && rest[0] <= 'z';
  if (age == 0 || age > 3 || !(rest.empty() || one_letter)) return std::nullopt;
  return std::pair(std::stoi(name), std::stoi(name.substr(person + 1)));
}

inline std::vector<Album> fgnet_albums(const std::vector<Path>& files) {
  std::map<int, std::multimap<int, Path>> by_person;
  for (const Path& file : files) {
    const auto parsed = parse_fgnet_name(file);
    if (!parsed) {
      lamina::fail(file.string(), ": expected a name such as 001A02.JPG (person 1 at age 2), or a folder per person");
    }
    by_person[parsed->first].emplace(parsed->second, file);
  }
  std::vector<Album> albums;
  for (const auto& [person, by_age] : by_person) {
    Album& album = albums.emplace_back(text("person ", person), std::vector<Path>());
    for (const auto& [age, file] : by_age) album.second.push_back(file);
  }
  return albums;
}

/// A folder per person with photos in natural name order, or else one folder of FG-NET names. What is passed over is
/// added to `remarks`, such as people with fewer than `least` photos.
inline std::vector<Album> find_albums(const Path& folder, std::size_t least, std::vector<std::string>& remarks) {
  const std::vector<Path> loose = lamina::list_images(folder);
  std::vector<Album> albums;
  for (const Path& inner : lamina::list_folders(folder)) {
    albums.emplace_back(inner.filename().string(), lamina::list_images(inner));
  }
  const auto filled = std::count_if(albums.begin(), albums.end(), [](const Album& a) { return !a.second.empty(); });
  if (filled < 2 && !loose.empty()) {
    if (filled == 1) remarks.push_back(text("Passed over the folders inside ", folder.string(), '.'));
    albums = fgnet_albums(loose);
  } else if (!loose.empty()) {
    remarks.push_back(text("Passed over ", loose.size(), " picture(s) that are in no person's folder."));
  }
  std::erase_if(albums, [&](const Album& album) {
    if (album.second.size() >= least) return false;
    remarks.push_back(text("Left out ", album.first, ": ", album.second.size(), " photo(s), of ", least, " needed."));
    return true;
  });
  require(albums.size() >= 2, folder.string(), ": expected two or more people with ", least,
          " or more photos, in a folder each or under names such as 001A02.JPG; found ", albums.size());
  return albums;
}

inline std::vector<Person> photographed_people(const std::vector<Album>& albums) {
  std::vector<Person> people;
  people.reserve(albums.size());
  for (const Album& album : albums) {
    people.push_back({album.first, std::ssize(album.second), [files = album.second](Index photo) {
                        return lamina::read_image(files[static_cast<std::size_t>(photo)]);
                      }});
  }
  return people;
}

/// One end of a morph.
struct Face {
  std::string name;
  Portrait portrait;
};

/// The folder's landmarks.csv, in any letter case.
inline std::optional<Path> find_landmarks(const Path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (lamina::detail::folded(entry.path().filename()) == "landmarks.csv") return entry.path();
  }
  return std::nullopt;
}

/// The person's first photo that has landmarks, brought to `size`.
inline Face marked_face(const Album& album, const Landmarks& landmarks, const Shape& size) {
  const auto file = std::ranges::find_if(album.second, [&](const Path& photo) { return !landmarks.of(photo).empty(); });
  require(file != album.second.end(), "landmarks.csv has no row for any photo of ", album.first, ", such as ",
          album.second[0].parent_path().filename().string(), '/', album.second[0].filename().string());
  const Tensor<float> image = lamina::read_image(*file);
  const std::vector<lamina::Point> points = landmarks.of(*file);
  const auto in_pixels = [&](lamina::Point p) {
    return std::max(p.x, p.y) > 1.5 && p.x < static_cast<double>(image.shape()[1]) &&
           p.y < static_cast<double>(image.shape()[0]);
  };
  require(2 * std::count_if(points.begin(), points.end(), in_pixels) >= std::ssize(points), file->string(),
          ": its landmarks do not fit its ", image.shape()[1], " x ", image.shape()[0],
          " pixels; expected pixels of this very picture, not fractions");
  return {album.first, {lamina::fit_image(image, size), lamina::fit_points(points, image.shape(), size)}};
}

/// A face per person, at `size`, with landmarks if the folder has a landmarks.csv.
inline std::vector<Face> read_faces(const Path& folder, const Shape& size, std::vector<std::string>& remarks) {
  const std::vector<Album> albums = find_albums(folder, 1, remarks);
  require(albums.size() >= 4, folder.string(), ": two morphs take four people, found ", albums.size());
  if (albums.size() % 2 == 1) remarks.emplace_back("The number of people is odd, so each pairing leaves one out.");
  std::vector<Face> faces;
  if (const auto file = find_landmarks(folder)) {
    const Landmarks landmarks = Landmarks::read(*file);
    for (const Album& album : albums) faces.push_back(marked_face(album, landmarks, size));
  } else {
    remarks.emplace_back("There is no landmarks.csv, so the morphs are cross-fades.");
    for (const auto& [name, files] : albums) {
      faces.push_back({name, {lamina::fit_image(lamina::read_image(files[0]), size), {}}});
    }
  }
  return faces;
}

/// Pairs the faces at random. Each pair is one identity, which "ages" from one face into the other.
inline std::vector<Person> morphed_people(std::vector<Face> faces, lamina::Random random) {
  random.shuffle(faces);
  std::vector<Person> people;
  for (std::size_t i = 0; i + 1 < faces.size(); i += 2) {
    const Portrait& young = faces[i].portrait;
    const Portrait& old = faces[i + 1].portrait;
    const auto morph = std::make_shared<const lamina::Morph>(young.image, young.landmarks, old.image, old.landmarks);
    people.push_back({text(faces[i].name, '>', faces[i + 1].name), paper_photos,
                      [morph](Index photo) { return morph->at(age_of(photo)); }});
  }
  return people;
}

}  // namespace examples::cross_age
