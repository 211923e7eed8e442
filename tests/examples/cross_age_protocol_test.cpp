#include "cross_age/protocol.hpp"
#include "io/files.hpp"
#include "support/catch.hpp"

namespace cross_age_protocol_test {

using namespace examples::cross_age;
using io_files::Folder;
using Picks = std::vector<Index>;

void add_photos(const Folder& folder, std::initializer_list<const char*> names, const Shape& shape = {6, 5, 1}) {
  for (const char* name : names) {
    std::filesystem::create_directories((folder / name).parent_path());
    lamina::write_png(folder / name, Tensor<float>(shape, 0.5F));
  }
}

std::string names_in(const Album& album) {
  std::string names = album.first + ':';
  for (const Path& file : album.second) names += ' ' + file.stem().string();
  return names;
}

TEST_CASE("102 photos are split as in the paper", "[examples][cross_age]") {
  const auto stages = pick_photos(102, 10, 2);
  REQUIRE(stages.size() == 12);
  CHECK(stages[0] == Picks{0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  for (Index step = 1; step <= 10; ++step) {
    CHECK(stages[static_cast<std::size_t>(step)] == Picks{9 * step + 5, 9 * step + 6});
  }
  CHECK(stages[11] == Picks{100, 101});
}

TEST_CASE("for any length, photos are used once and in order, and the last is a target", "[examples][cross_age]") {
  for (Index photos = 2; photos <= 40; ++photos) {
    for (const int steps : {1, 3, 10}) {
      const auto stages = pick_photos(photos, steps, 2);
      Picks all;
      for (const Picks& stage : stages) all.insert(all.end(), stage.begin(), stage.end());
      REQUIRE(std::adjacent_find(all.begin(), all.end(), std::greater_equal<>()) == all.end());
      REQUIRE(stages.front().at(0) == 0);
      REQUIRE(stages.back().at(stages.back().size() - 1) == photos - 1);
    }
  }
}

TEST_CASE("a person with few photos trains in every step, but is never tested on a repeat", "[examples][cross_age]") {
  auto people = drawn_people(3, {8, 6, 3}, lamina::Random(1));
  people[0].photos = 3;
  people[1].photos = people[2].photos = 10;
  const Series series(people, {4, 3, 1}, 2);
  REQUIRE(series.steps() == 3);
  CHECK(series.photos(1).labels == Tensor<int>({5}, {1, 1, 2, 2, 0}));
  CHECK(series.fresh(1) == 4);
  CHECK(series.photos(3).labels == Tensor<int>({5}, {0, 1, 1, 2, 2}));
  CHECK(series.fresh(3) == 5);
  CHECK(series.last_step_ahead() == 1);
  CHECK(series.stage_ahead(1) == series.target());
}

TEST_CASE("folders give people in natural order, whatever the photos' size and colour", "[examples][cross_age]") {
  const Folder folder;
  add_photos(folder, {"p10/2.png", "p10/10.png", "p10/1.png", "solo/1.png", "stray.png"});
  add_photos(folder, {"p9/a.png", "p9/b.png", "p9/c.png"}, {7, 11, 4});
  std::vector<std::string> remarks;
  const auto albums = find_albums(folder.path(), 2, remarks);
  REQUIRE(albums.size() == 2);
  CHECK(names_in(albums[0]) == "p9: a b c");
  CHECK(names_in(albums[1]) == "p10: 1 2 10");
  REQUIRE(remarks.size() == 2);
  CHECK_THAT(remarks[1], ContainsSubstring("solo"));
  CHECK(Series(photographed_people(albums), {4, 3, 1}, 2).photos(0).images.shape() == Shape{2, 4, 3, 1});
}

TEST_CASE("FG-NET names give the person and the age", "[examples][cross_age]") {
  const Folder folder;
  add_photos(folder, {"001A43b.JPG", "001A43a.JPG", "001a02.jpg", "1A9.png", "012A30.JPG", "012A04.JPG"});
  std::vector<std::string> remarks;
  const auto albums = find_albums(folder.path(), 2, remarks);
  REQUIRE(albums.size() == 2);
  CHECK(names_in(albums[0]) == "person 1: 001a02 1A9 001A43a 001A43b");
  CHECK(names_in(albums[1]) == "person 12: 012A04 012A30");
  add_photos(folder, {"001A02 copy.JPG"});
  CHECK_THROWS_WITH(find_albums(folder.path(), 2, remarks), ContainsSubstring("001A02 copy.JPG: expected a name"));
}

TEST_CASE("morphs use landmarks.csv when there is one, and refuse one that does not fit", "[examples][cross_age]") {
  const Folder folder;
  std::vector<std::string> remarks;
  const auto read = [&] { return read_faces(folder.path(), {12, 10, 1}, remarks); };
  CHECK_THROWS_WITH(read(), ContainsSubstring("two or more people"));
  add_photos(folder, {"a/1.png", "a/2.png", "b/1.png", "c/1.png", "d/1.png"});
  CHECK(morphed_people(read(), lamina::Random(1)).size() == 2);
  CHECK_THAT(remarks.back(), ContainsSubstring("cross-fades"));

  const std::string rows = "a/2.png,2,3\nb/1.png,2,3\nc/1.png,2,3\n";
  folder.write("Landmarks.CSV", rows + "d/1.png,2,3");
  CHECK(read()[0].portrait.landmarks == std::vector<lamina::Point>{{4.5, 6.5}});
  folder.write("Landmarks.CSV", rows);
  CHECK_THROWS_WITH(read(), ContainsSubstring("no row for any photo of d"));
  folder.write("Landmarks.CSV", rows + "d/1.png,0.4,0.5");
  CHECK_THROWS_WITH(read(), ContainsSubstring("do not fit"));
}

}  // namespace cross_age_protocol_test
