#include <set>

#include "action/collections.hpp"
#include "io/files.hpp"
#include "support/catch.hpp"

namespace action_clips_test {

using namespace examples;
using namespace examples::action;
using io_files::Folder;

Tensor<float> with_block(Tensor<float> picture, const Box& box, float tone) {
  picture.matrix().block(box.top, box.left, box.height, box.width).setConstant(tone);
  return picture;
}
Tensor<float> blank(float tone = 0) { return Tensor<float>({36, 50, 1}, tone); }
Box box_of(const Sighting& seen) {
  return seen.empty() ? Box{} : Box{seen.top, seen.left, seen.pixels.shape()[0], seen.pixels.shape()[1]};
}

/// A wall above a floor, with noise.
Tensor<float> room(Random& random) {
  Tensor<float> picture = with_block(blank(0.8F), {24, 0, 12, 50}, 0.6F);
  for (float& value : picture) value += static_cast<float>(random.uniform(-0.02, 0.02));
  return picture;
}

/// Smoothing widens what is found by a pixel.
bool is_about(const Sighting& seen, const Box& box) {
  return box_of(seen) == Box{box.top - 1, box.left - 1, box.height + 2, box.width + 2};
}

/// A block that moves a column to the right in each frame.
void write_frames(const Path& folder, int frames) {
  create_directories(folder);
  for (int i = 0; i < frames; ++i) write_png(folder / text(i, ".png"), with_block(blank(), {5, i, 20, 6}, 1));
}

TEST_CASE("the tracker finds a silhouette of either polarity, with its loose parts and without specks") {
  const Tensor<float> legs = with_block(blank(), {20, 10, 12, 6}, 1);
  Tensor<float> frame = with_block(with_block(legs, {8, 11, 9, 5}, 1), {2, 40, 2, 2}, 1);
  const Sighting seen = Tracker().find(frame);
  CHECK(box_of(seen) == Box{8, 10, 24, 6});
  CHECK(seen.silhouette().array().sum() == 12 * 6 + 9 * 5);
  frame.array() = 1 - frame.array();
  CHECK(Tracker().find(frame).pixels == seen.pixels);
  CHECK(Tracker().find(blank()).empty());
}

TEST_CASE("the tracker stays with its person when a larger one appears") {
  Tracker tracker;
  tracker.find(with_block(blank(), {10, 5, 15, 5}, 1));
  const Tensor<float> both = with_block(with_block(blank(), {10, 7, 15, 5}, 1), {5, 30, 25, 8}, 1);
  CHECK(box_of(tracker.find(both)) == Box{10, 7, 15, 5});
  CHECK(box_of(Tracker().find(both)) == Box{5, 30, 25, 8});
}

TEST_CASE("the tracker finds a person in grey video") {
  Random random(1);
  std::vector<Tensor<float>> frames;
  SECTION("who walks through the room, however the light changes") {
    for (Index i = 0; i < 9; ++i) frames.push_back(with_block(room(random), {8, 2 + 5 * i, 22, 5}, 0.1F));
    CHECK_FALSE(is_silhouette(frames[0]));
    Tracker tracker{Background(frames)};
    CHECK(is_about(tracker.find(frames[4]), {8, 22, 22, 5}));
    frames[5].array() += 0.15F;
    CHECK(is_about(tracker.find(frames[5]), {8, 27, 22, 5}));
    CHECK(tracker.find(room(random)).empty());
    CHECK(tracker.find(with_block(room(random), {30, 5, 3, 30}, 0.3F)).empty());  // a shadow alone
  }
  SECTION("who stays on one spot and moves only an arm") {
    for (Index i = 0; i < 9; ++i)
      frames.push_back(with_block(with_block(room(random), {6, 20, 26, 4}, 0.1F), {6 + 2 * i, 24, 2, 7}, 0.1F));
    CHECK(is_about(Tracker(Background(frames)).find(frames[3]), {6, 20, 26, 11}));
  }
}

TEST_CASE("neither a title nor black frames spoil the grey video after them") {
  const Folder folder;
  Random random(1);
  write_png(folder / "0.png", with_block(blank(), {2, 2, 3, 20}, 1));
  for (Index i = 0; i < 9; ++i)
    write_png(folder / text(i + 1, ".png"), with_block(room(random), {8, 2 + 5 * i, 22, 5}, 0.1F));
  Watcher watcher({folder.path().string()}, 0);
  for (int i = 0; i < 5; ++i) watcher.next();
  CHECK(is_about(watcher.next().value_or(Sighting()), {8, 22, 22, 5}));

  Tracker tracker{Background({room(random)})};
  for (int i = 0; i < 50; ++i) CHECK(tracker.find(blank()).empty());
  CHECK(tracker.find(room(random)).empty());
}

TEST_CASE("a recording is watched at 25 frames a second, whatever its own rate") {
  const Folder folder;
  write_frames(folder.path(), 4);
  const auto columns_at = [&](double rate) {
    Watcher watcher({folder.path().string()}, rate);
    std::vector<Index> columns;
    while (const auto seen = watcher.next()) columns.push_back(seen->left);
    return columns;
  };
  CHECK(columns_at(0) == std::vector<Index>{0, 1, 2, 3});
  CHECK(columns_at(50) == std::vector<Index>{1, 3});
  CHECK(columns_at(12.5) == std::vector<Index>{0, 0, 1, 1, 2, 2, 3, 3});
}

TEST_CASE("clips are read from a folder per action, and named after their person") {
  const Folder folder;
  write_frames(folder / "run/lena_1", 2);
  write_frames(folder / "run/Lena_2", 3);
  write_frames(folder / "walk/ido", 2);
  create_directories(folder / "walk/eli");
  write_png(folder / "walk/eli/1.png", blank());
  folder.write("README.txt", "not a video");
  const Collection data = read_collection(find_takes(folder.path()), "here");
  CHECK(data.actions == std::vector<std::string>{"run", "walk"});
  CHECK(data.people == std::vector<std::string>{"lena", "ido"});
  REQUIRE(data.clips.size() == 3);
  CHECK(data.clips[1].frames.size() == 3);
  CHECK_THAT(data.summary, EndsWith("nobody was found in them: walk/eli"));
  CHECK(only_silhouettes(data));
  CHECK(leave_one_person_out(data)[0].test == std::vector<std::size_t>{0, 1});
  CHECK(leave_one_person_out(data)[0].train == std::vector<std::size_t>{2});
  CHECK_THROWS_WITH(find_takes(folder / "run"), ContainsSubstring("expected videos or folders of frames"));
}

TEST_CASE("00sequences.txt is read past its prose and its missing row") {
  const Sequences sequences = sequences_in(
      parse_csv("Six actions, each by 25 people (d1-d4).\r\nTraining:   person11, 12, 13\r\n"
                "person15_walking_d1_uncomp.avi is an example.\r\n\r\n"
                "person13_handclapping_d2    \tframes\t1-100, 91-275\r\nperson13_handclapping_d3\t*missing*\r\n"));
  CHECK(sequences == Sequences{{"person13_handclapping_d2", {{1, 100}, {91, 275}}}, {"person13_handclapping_d3", {}}});

  const auto read = [](const char* lines) { return sequences_in(parse_csv(lines)); };
  CHECK_THROWS_WITH(read("\nperson01_boxing_d1 frames 1-95, 96"), StartsWith("line 2: expected frames such as"));
  CHECK_THROWS_WITH(read("person01_boxing_d1 frames 95-1"), ContainsSubstring("95-1"));
  CHECK_THROWS_WITH(read("person01_boxing_d1 frames 1-2\nperson01_boxing_d1 frames 1-3"), ContainsSubstring("twice"));
  CHECK_THROWS_WITH(read("only prose"), ContainsSubstring("found none"));
}

TEST_CASE("KTH's recordings are cut into their sequences") {
  const Folder folder;
  write_frames(folder / "a/person01_boxing_d1_uncomp", 6);
  write_frames(folder / "a/person02_running_d1_uncomp", 2);
  write_frames(folder / "a/person02_running_d2_uncomp", 1);
  const std::string lines = "person01_boxing_d1\tframes\t1-3, 3-9\nperson02_running_d2\t*missing*\n";
  folder.write("00sequences.txt", lines);
  CHECK_THROWS_WITH(find_takes(folder.path()), ContainsSubstring("there is no line for"));

  folder.write("00sequences.txt", lines + "person02_running_d1\tframes\t1-2\n");
  const Collection data = read_collection(find_takes(folder.path()), "here");
  CHECK(data.actions == std::vector<std::string>{"boxing", "running"});
  CHECK(data.people == std::vector<std::string>{"person01", "person02"});
  REQUIRE(data.clips.size() == 3);
  CHECK(data.clips[0].frames.size() == 3);
  CHECK(data.clips[1].frames.size() == 4);
  CHECK(data.clips[1].frames[0].left == 2);
}

TEST_CASE("each trial of KTH's protocol trains on 16 people and tests on the other 9") {
  Collection data{.people = std::vector<std::string>(25)};
  for (int i = 0; i < 50; ++i) data.clips.push_back({.name = "", .person = i % 25});
  std::set<std::vector<std::size_t>> different;
  for (const Fold& fold : random_trials(data, 5, Random(1))) {
    std::set<int> trained;
    for (const std::size_t clip : fold.train) trained.insert(data.clips[clip].person);
    CHECK(trained.size() == 16);
    CHECK(fold.test.size() == 18);
    for (const std::size_t clip : fold.test) CHECK_FALSE(trained.contains(data.clips[clip].person));
    different.insert(fold.test);
  }
  CHECK(different.size() == 5);
  CHECK_THROWS_WITH(leave_one_person_out({.people = {"alone"}}),
                    ContainsSubstring("at least 2 people, found only \"alone\""));
}

TEST_CASE("an action that only one person does is found before any training") {
  Collection data{.actions = {"walk", "run"}, .people = {"a", "b"}, .clips = {{"", 0, 0}, {"", 0, 1}, {"", 1, 1}}};
  CHECK_THAT(untaught_warning(data, leave_one_person_out(data)), ContainsSubstring("clips of run cannot be right"));
  data.clips.push_back({"", 1, 0});
  CHECK(untaught_warning(data, leave_one_person_out(data)).empty());
}

}  // namespace action_clips_test
