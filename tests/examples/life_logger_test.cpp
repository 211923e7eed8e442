#include "action/life_logger/joint_study.hpp"
#include "action/life_logger/joint_synthetic.hpp"
#include "action/life_logger/silhouette_study.hpp"
#include "io/files.hpp"
#include "support/tensors.hpp"

namespace life_logger_test {

using namespace examples;
using namespace examples::action;
using io_files::Folder;
using support::difference;

/// Frames whose feature `from` is high for the first half, and feature `to` for the second.
Tensor<float> gesture(Index from, Index to, Index length, std::uint64_t seed) {
  Tensor<float> frames = support::random_tensor({length, 5}, seed);
  for (Index t = 0; t < length; ++t) frames(t, 2 * t < length ? from : to) += 12;
  return frames;
}

/// "up" and "down" hold the same frames in opposite orders, and "unseen" has no showing.
const LifeLogger& gesture_logger() {
  static const LifeLogger logger = [] {
    std::vector<Tensor<float>> takes;
    std::vector<Showing> showings;
    for (std::uint64_t i = 0; i < 9; i += 3) {
      showings.push_back({takes.emplace_back(gesture(0, 1, 20, i)), 0});
      showings.push_back({takes.emplace_back(gesture(1, 0, 24, i + 1)), 2});
      showings.push_back({takes.emplace_back(gesture(2, 2, 16, i + 2)), 3});
    }
    return LifeLogger(LoggerInput::joints, {"up", "unseen", "döwn"}, showings,
                      {.phases = 2, .symbols = 3, .hmm = {.states = 2}, .other_states = 2}, 1);
  }();
  return logger;
}

TEST_CASE("the life logger tells activities apart by the order of their frames", "[examples][life_logger]") {
  CHECK(gesture_logger().classify(gesture(0, 1, 9, 20)) == 0);
  CHECK(gesture_logger().classify(gesture(1, 0, 40, 21)) == 2);
  CHECK(gesture_logger().classify(gesture(2, 2, 9, 22)) != gesture_logger().other());
  CHECK_THROWS_WITH(LifeLogger(LoggerInput::joints, {"up"}, {}, {}, 1), ContainsSubstring("at least 2 activities"));
}

TEST_CASE("a diary cuts a recording into its activities, pauses and absences", "[examples][life_logger]") {
  std::vector<Activity> log;
  Diary diary(gesture_logger(), 10, [&](const Activity& entry) { log.push_back(entry); });
  const auto show = [&](const Tensor<float>& frames) {
    for (Index t = 0; t < frames.shape()[0]; ++t) diary.add(Tensor<float>(frames.sample(t)));
  };
  show(gesture(0, 1, 26, 30));
  show(gesture(2, 2, 51, 31));
  show(gesture(1, 0, 18, 32));
  CHECK(log.size() == 1);  // entries come while the recording goes on
  for (int t = 0; t < 7; ++t) diary.add({});
  show(gesture(0, 1, 14, 33));
  show(gesture(2, 2, 20, 34));  // without it, "up" could be the end of one "down" and the start of another
  diary.finish();

  const std::vector<std::pair<std::string, double>> expected{{"up", 2.6},      {"other", 7.7}, {"döwn", 9.5},
                                                             {"nobody", 10.2}, {"up", 11.6},   {"other", 13.6}};
  REQUIRE(log.size() == expected.size());
  for (std::size_t i = 0; i < log.size(); ++i) {
    CHECK(gesture_logger().labels()[log[i].action] == expected[i].first);
    CHECK(log[i].end == Approx(expected[i].second));
    CHECK(log[i].confidence > 0.9);
  }
}

TEST_CASE("a life logger is saved, recognised and loaded", "[examples][life_logger]") {
  const Folder folder;
  save(gesture_logger(), folder / "logger");
  save(KMeans<float>(gesture(0, 1, 9, 1)), folder / "codebook");
  CHECK(is_life_logger(folder / "logger"));
  CHECK(!is_life_logger(folder / "codebook"));
  const auto again = load<LifeLogger>(folder / "logger");
  CHECK(again.labels() == gesture_logger().labels());
  CHECK(again.symbols(gesture(0, 1, 9, 1)) == gesture_logger().symbols(gesture(0, 1, 9, 1)));
  CHECK(again.connected().hmm.transitions() == gesture_logger().connected().hmm.transitions());
  CHECK_THROWS_WITH(SilhouetteDiary(again, {}), ContainsSubstring("reads files of joints"));
}

/// An L of this many pixels, each drawn `scale` times as large.
Sighting corner(Index height, Index width, Index scale = 1) {
  Tensor<std::uint8_t> pixels({height * scale, width * scale, 1});
  pixels.matrix().leftCols(2 * scale).setConstant(255);
  pixels.matrix().bottomRows(2 * scale).setConstant(255);
  return {pixels};
}

TEST_CASE("mirrored features are those of the mirrored silhouette", "[examples][life_logger]") {
  const LoggerInput input = GENERATE(LoggerInput::pixels, LoggerInput::r_transform);
  Sighting sighting = corner(20, 8);
  const Tensor<float> plain = stacked({{silhouette_features(input, sighting), silhouette_features(input, {})}});
  sighting.pixels.matrix().rowwise().reverseInPlace();
  const Tensor<float> turned = stacked({{silhouette_features(input, sighting)}});
  CHECK(difference(mirrored_features(input, plain), turned) < 1e-4);
  CHECK(difference(plain, turned) > 0.05);
}

TEST_CASE("a silhouette logger names the clips of an unseen person", "[examples][life_logger]") {
  Collection data{"", {"tall", "wide"}, {"small", "large"}};
  for (const int person : {0, 1}) {
    data.clips.push_back({"", 0, person, {corner(20, 8, person + 1), {}, corner(20, 10, person + 1)}});
    data.clips.push_back({"", 1, person, {corner(8, 20, person + 1), corner(10, 20, person + 1)}});
  }
  const SilhouetteStudy study(data, LoggerInput::pixels);
  CHECK(study.test(leave_one_person_out(data), 1, {.components = 2, .symbols = 2}).predicted ==
        std::vector{0, 1, 0, 1});
}

TEST_CASE("joint features ignore a person's place, heading and size", "[examples][life_logger]") {
  const std::vector<Skeleton> skeletons = synthetic_joints(1, 1).recordings[0].skeletons;
  const Eigen::Matrix3f change = 1.3F * Eigen::AngleAxisf(2, Eigen::Vector3f::UnitY()).toRotationMatrix();
  JointFeatures plain;
  JointFeatures moved;
  for (const Skeleton& skeleton : std::span(skeletons).first(4)) {
    const Skeleton elsewhere((skeleton.matrix() * change).rowwise() + Eigen::RowVector3f(1, -2, 3));
    CHECK(difference(moved.add(elsewhere), plain.add(skeleton)) < 1e-4);
  }
  CHECK(plain.add({}).empty());
  CHECK(plain.add(skeletons[20]) == JointFeatures().add(skeletons[20]));  // no motion is measured across a gap
  CHECK(mirrored_skeleton(skeletons[0])(figure::left_hand + 0, 0) == -skeletons[0](figure::right_hand + 0, 0));
}

TEST_CASE("a log is scored by frames, and by entries that share over half of an episode", "[examples][life_logger]") {
  JointRecording recording{"", 0, std::vector(60, Skeleton({20, 3})), {{0, 0, 15}, {1, 30, 60}}};
  recording.skeletons[59] = {};
  JointScores scores;
  scores.add_log(recording, {{0, 1.2, 0, 1}, {1.2, 3, 2, 1}, {3, 4, 1, 1}}, 2);
  CHECK(scores.frames.counts() == "41 of 59");
  CHECK(scores.found.counts() == "1 of 2");
  CHECK(scores.entries.counts() == "1 of 2");
}

TEST_CASE("the joint logger names and finds a synthetic stranger's activities", "[examples][life_logger]") {
  const JointCollection data = synthetic_joints(1, 3);
  const JointStudy study(data);
  JointScores scores;
  scores.logs.resize(3);
  study.test_on(
      2, study.fit(2, 1, {.components = 20, .phases = 3, .symbols = 24, .hmm = {.restarts = 1}, .other_states = 4}),
      scores);
  CHECK(scores.episodes.right().counts() == "6 of 6");
  CHECK(scores.found.hits >= 5);
  CHECK(scores.frames.percent() > 80);
}

}  // namespace life_logger_test
