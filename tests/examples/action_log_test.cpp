#include <sstream>

#include "action/diary.hpp"
#include "action/experiment.hpp"
#include "action/logbook.hpp"
#include "io/files.hpp"
#include "support/catch.hpp"

namespace action_log_test {

using namespace examples;
using namespace examples::action;
using io_files::Folder;

/// A bar of 50 rows.
Sighting bar(Index left, Index width = 10) { return {Tensor<std::uint8_t>({50, width, 1}, 255), 20, left}; }

Clip sliding(Index speed, Index frames = 13) {
  Clip clip{"bar"};
  for (Index i = 0; i < frames; ++i) clip.frames.push_back(bar(100 + speed * i));
  return clip;
}

TEST_CASE("all frames of a cube are cut with one box, and the hardwired layer shows their motion") {
  const Clip clip = sliding(1);
  const Geometry size = geometry_for(7);
  CHECK(middles_of(clip, size.reach()) == std::vector<Index>{6});
  CHECK(middles_of(sliding(1, 3), size.reach()) == std::vector<Index>{0, 1, 2});
  for (const bool mirrored : {false, true}) {
    Tensor<float> maps(size.input());
    Window(clip.frames, {.middle = 6, .mirrored = mirrored}, size).hardwire(maps);
    // The box is 60 pixels wide, so a column is 1.5 of them, and the bar moves by 4/3 columns from frame to frame.
    CHECK_THAT(maps(3, 30, 20, 0), WithinAbs(1, 1e-5));
    CHECK(maps(0, 30, mirrored ? 17 : 22, 0) == 0);
    CHECK(maps(3, 30, 16, 1) > 0.3F);
    CHECK(maps(3, 5, 20, 2) > 0.3F);
    CHECK_THAT(maps(3, 30, 16, 3), WithinAbs(mirrored ? -4.0 / 3 : 4.0 / 3, 0.15));
    CHECK_THAT(maps(3, 30, 16, 4), WithinAbs(0, 0.15));
  }
}

TEST_CASE("auxiliary targets are standardised, and tell of frames that the net does not see") {
  std::vector<Clip> clips(4, sliding(0, 25));
  for (const int i : {0, 24}) clips[1].frames[detail::to_size(i)] = bar(85, 40);
  clips[2] = sliding(1, 25);
  std::vector<Window> windows;
  windows.reserve(clips.size());
  for (const Clip& clip : clips) windows.emplace_back(clip.frames, Shot{.middle = 12}, geometry_for(7));
  const Tensor<float> targets = auxiliary_targets(windows, 6, 1);
  REQUIRE(targets.shape() == Shape{4, 4});
  for (Index i = 0; i < 4; ++i) {
    const auto column = targets.matrix().col(i).eval();
    CHECK_THAT(column.mean(), WithinAbs(0, 1e-3));
    CHECK_THAT(column.squaredNorm() / 3, WithinAbs(1, 1e-3));
  }
  CHECK((targets.matrix().row(0) - targets.matrix().row(3)).norm() < 1e-3F);
  CHECK((targets.matrix().row(0) - targets.matrix().row(1)).norm() > 1);
}

TEST_CASE("a clip's action is that of most cubes, and probabilities settle a tie") {
  Votes votes(3);
  votes.add(Tensor<float>({2, 3}, {0.5F, 0.4F, 0.1F, 0, 1, 0}));
  CHECK(votes.answer().label == 1);
  votes.add(Tensor<float>({1, 3}, {0.5F, 0.4F, 0.1F}));
  CHECK(votes.answer().label == 0);
  CHECK(votes.cubes() == 3);
  CHECK(votes.cubes_for(0) == 2);
}

TEST_CASE("nets learn from some people's clips, and are tested on the others") {
  Collection data{.actions = {"thin", "wide"}, .people = {"a", "b"}};
  for (int i = 0; i < 4; ++i) data.clips.push_back({"", i % 2, i / 2, {bar(0, (i % 2 == 0 ? 8 : 30) + i)}});
  const Experiment experiment{data,
                              {leave_one_person_out(data)[1]},
                              {{.net = "2d", .auxiliary = 0}, {.net = "2d", .sgd = true, .auxiliary = 0}},
                              {.cubes = 1, .epochs = 2}};
  std::ostringstream progress;
  const Outcome outcome = experiment.run(progress);
  REQUIRE(outcome.verdicts.size() == 2);
  for (const Verdict& verdict : outcome.verdicts) {
    CHECK(data.clips[verdict.clip].person == 1);
    for (const Votes& votes : verdict.votes) CHECK(votes.answer().label == data.clips[verdict.clip].action);
  }
  CHECK_THAT(progress.str(), ContainsSubstring("b: 2 of 2 clips right"));
}

TEST_CASE("the activity log passes over flicker, and dates a change from its beginning") {
  std::vector<Activity> entries;
  ActivityLog log(2, [&](const Activity& entry) { entries.push_back(entry); });
  const auto add = [&](int tenths, float first) {
    for (int i = 0; i < tenths; ++i) log.add(0.1, std::array{first, 1 - first});
  };
  add(10, 0.9F);
  add(2, 0);
  add(8, 0.9F);
  add(30, 0.3F);
  CHECK(entries.size() == 1);
  log.finish();
  REQUIRE(entries.size() == 2);
  CHECK((entries[0].action == 0 && entries[1].action == 1));
  CHECK((entries[0].start == 0 && entries[0].end == entries[1].start));
  CHECK_THAT(entries[1].start, WithinAbs(2, 1e-6));
  CHECK_THAT(entries[1].end, WithinAbs(5, 1e-6));
  CHECK_THAT(entries[0].confidence, WithinAbs(0.81, 1e-6));
  CHECK_THAT(entries[1].confidence, WithinAbs(0.7, 1e-6));
  CHECK_THROWS_WITH(log.add(0.1, std::array{1.0F}), ContainsSubstring("expected 2 probabilities"));
}

/// Calls a person wide if they cover the point a quarter across the middle frame's box.
Recogniser ruler() {
  Net net(geometry_for(7).input(), Slice(3, 1, {.axis = 0}), Slice(30, 1, {.axis = 1}), Slice(10, 1, {.axis = 2}),
          Slice(0, 1), Flatten(), Dense(2, {.name = "output"}));
  net.parameter("output.weight").edit().array() << 0, 20;
  net.parameter("output.bias").edit().array() << 10, 0;
  return {{net}, {"thin", "wide"}, true};
}

TEST_CASE("the diary tells when each action began, and when nobody was there") {
  const Recogniser recogniser = ruler();
  std::vector<Activity> entries;
  CubeDiary diary(recogniser, [&](const Activity& entry) { entries.push_back(entry); });
  Sighting dark = bar(0, 40);
  dark.pixels.fill(100);
  for (int i = 0; i < 56; ++i) diary.add({});
  for (int i = 0; i < 16; ++i) diary.add(bar(15));
  for (int i = 0; i < 15; ++i) diary.add(dark);
  diary.finish();
  REQUIRE(entries.size() == 3);
  CHECK(std::array{entries[0].action, entries[1].action, entries[2].action} == std::array<std::size_t, 3>{2, 0, 1});
  CHECK_THAT(entries[1].start, WithinAbs(56.0 / 25, 1e-6));
  CHECK_THAT(entries[2].start, WithinAbs(72.0 / 25, 1e-6));
  CHECK_THAT(entries[2].end, WithinAbs(87.0 / 25, 1e-6));
}

TEST_CASE("combined action nets are saved and loaded together") {
  const Folder folder;
  Recogniser recogniser = ruler();
  recogniser.nets.push_back(recogniser.nets[0]);
  recogniser.nets[1].parameter("output.bias").edit().array() << 0, 10;
  save_recogniser(recogniser, folder.path());
  const Recogniser again = load_recogniser(folder / "model.safetensors");
  CHECK((again.actions == recogniser.actions && again.silhouettes));
  CHECK_THAT(again.probabilities(Tensor<float>(again.size().input().batched(1)))[0], WithinAbs(0.5, 1e-5));
  CHECK_THROWS_WITH(load_recogniser(folder / "model_2.safetensors"), ContainsSubstring("without actions"));
}

TEST_CASE("the logbook writes every entry, and keeps a bounded number for the timeline") {
  const Folder folder;
  std::ostringstream console;
  Logbook logbook(folder / "log.csv", {"walk", "sit, \"rest\""}, console);
  for (std::size_t i = 0; i < 2000; ++i) logbook.add({static_cast<double>(i), static_cast<double>(i + 1), i % 2, 0.75});
  const std::string csv = io_files::contents(folder / "log.csv");
  CHECK_THAT(csv, StartsWith("start,end,activity,confidence\n0.00,1.00,walk,0.750\n"));
  CHECK_THAT(csv, EndsWith("\n1999.00,2000.00,\"sit, \"\"rest\"\"\",0.750\n"));
  CHECK(std::ranges::count(csv, '\n') == 2001);
  CHECK(logbook.spans().size() <= 1600);
  CHECK(logbook.spans().back().end == 2000);
  const Logbook unused(folder / "log.csv", {}, console);
  CHECK(io_files::contents(folder / "log.csv") == csv);
  CHECK_THROWS_WITH(Logbook(folder / "no/log.csv", {"walk"}, console).add({0, 1, 0, 1}),
                    ContainsSubstring("cannot write"));
}

}  // namespace action_log_test
