#include <sstream>

#include "common/figure_recording.hpp"
#include "io/files.hpp"
#include "pose/leave_one_out.hpp"
#include "pose/watch.hpp"
#include "support/catch.hpp"

namespace pose_test {

using namespace examples;
using namespace examples::pose;
using io_files::Folder;

/// So many frames of each posture, at 10 a second.
std::vector<Span> timeline(std::initializer_list<std::pair<const char*, std::size_t>> script) {
  std::vector<Sighting> frames;
  for (const auto& [posture, count] : script) frames.insert(frames.end(), count, {posture});
  return timeline_of(frames, 10);
}

TEST_CASE("a stray frame splits no span", "[examples][pose]") {
  const auto spans = timeline({{"standing", 10}, {"lying", 1}, {"standing", 9}, {"sitting", 10}});
  REQUIRE(spans.size() == 2);
  CHECK(spans[0].end == Approx(2));
  CHECK(spans[1].label == "sitting");
}

TEST_CASE("a fall is quick, starts upright and stays down", "[examples][pose]") {
  const auto falls =
      find_falls(timeline({{"Standing", 20}, {"bending", 7}, {"lying", 4}, {"sitting", 3}, {"lying", 30}}));
  REQUIRE(falls.size() == 1);
  CHECK(falls[0].start == Approx(2));
  CHECK(falls[0].landing == Approx(2.7));
  CHECK(falls[0].confirmed);
  CHECK(find_falls(timeline({{"standing", 20}, {"sitting", 15}, {"lying", 30}})).empty());
  CHECK(find_falls(timeline({{"standing", 20}, {"lying", 10}, {"standing", 30}})).empty());
  CHECK(find_falls(timeline({{"nobody", 20}, {"lying", 30}})).empty());
  CHECK(find_falls(timeline({{"standing", 9}, {"lying", 30}, {"standing", 9}, {"lying", 30}})).size() == 2);
}

TEST_CASE("the verdict says when it cannot tell", "[examples][pose]") {
  const auto cut_short = timeline({{"standing", 20}, {"lying", 10}});
  CHECK_THAT(verdicts(cut_short, {"lying", "standing"}, {}), StartsWith("Possible fall at 2.00 s"));
  CHECK_THAT(verdicts(cut_short, {"liegen", "stehen"}, {}), ContainsSubstring("--upright"));
}

/// An L on white, whose arms have these lengths.
Tensor<float> corner(Index down, Index across) {
  Tensor<float> picture({16, 18, 1}, 1);
  picture.matrix().block(1, 1, down, 2).setZero();
  picture.matrix().block(1, 1, 2, across).setZero();
  return picture;
}

TEST_CASE("test.txt names the test files, as any editor saves it", "[examples][pose]") {
  const Folder folder;
  for (const char* posture : {"lying", "standing"}) {
    create_directory(folder / posture);
    for (const char* file : {"1.png", "a, b.png"}) write_png(folder / posture / file, corner(9, 5));
  }
  const auto read = [&](std::string_view list) {
    folder.write("test.txt", list);
    return read_silhouettes(folder.path(), {8, 8, 1}, Random());
  };
  const Silhouettes found = read("\xef\xbb\xbf./standing\\a, b.png \r\n\r\n");
  CHECK(found.train.labels == Tensor<int>({3}, {0, 0, 1}));
  CHECK(found.test.labels == Tensor<int>({1}, 1));
  CHECK_THROWS_WITH(read("lying/1.png\nlying/2.png"), ContainsSubstring("test.txt: line 2"));
  CHECK_THROWS_WITH(read("lying/1.png\nlying/a, b.png"), ContainsSubstring("no image of \"lying\""));
}

TEST_CASE("a silhouette and its mirrored copy are held out together", "[examples][pose]") {
  Crops crops(10, {24, 24, 1});
  for (Index i = 0; i < 5; ++i) {
    const Tensor<float> crop = prepare(corner(14, 3 + 3 * i).view(), {24, 24, 1});
    crops.images.sample(i).matrix() = crop.matrix();
    crops.images.sample(5 + i).matrix() = crop.matrix().rowwise().reverse();
  }
  const Crops held = hold_out(crops, Random(3)).second;
  REQUIRE(held.size() == 2);
  CHECK(held.images.sample(0).matrix() == held.images.sample(1).matrix().rowwise().reverse());
}

std::string cells(const std::string& separator, const std::function<std::string(Index)>& cell) {
  std::string row = cell(0);
  for (Index i = 1; i < coordinates; ++i) row += separator + cell(i);
  return row;
}

TEST_CASE("a table of joints is read by its header, or else by position", "[examples][pose]") {
  const Folder folder;
  const std::string values = cells(",", [](Index i) { return text(i, ".5"); });
  const Skeletons plain =
      read_skeletons(folder.write("a.csv", text("10,sit,", values, "\n2,lie,", values, "\n1,Sit,", values)));
  CHECK(plain.people == std::vector<std::string>{"1", "2", "10"});
  CHECK(plain.labels == std::vector{1, 0, 1});
  CHECK(plain.joints(2, 19, 1) == 58.5F);
  CHECK(lone_postures(plain) == std::vector<std::string>{"lie"});

  const std::string header = cells(";", [](Index i) { return text("ZYX"[i % 3], 20 - i / 3); });
  const std::string backwards = cells(";", [](Index i) { return text(59 - i, ",5"); });
  const Skeletons named =
      read_skeletons(folder.write("b.csv", text("Title\r\n", header, ";Posture;Person\r\n", backwards, ";sit;10\r\n",
                                                backwards, ";lie;2\r\n", backwards, ";sit;1\r\n")));
  CHECK(named.joints == plain.joints);
  CHECK(named.person == plain.person);

  CHECK_THROWS_WITH(read_skeletons(folder.write("c.csv", text("1,sit,", values, "\n2,lie,3"))),
                    ContainsSubstring("c.csv: line 2"));
  CHECK_THROWS_WITH(read_skeletons(folder.write("d.csv", values)), ContainsSubstring("person and posture"));
}

TEST_CASE("no other column of a table is taken for the person or the posture", "[examples][pose]") {
  const Folder folder;
  const auto read = [&](const std::string& header, const std::string& before, const std::string& after) {
    std::string table = header + '\n';
    for (const int i : {1, 2, 3}) table += text(before, cells(",", [&](Index) { return text(i, ".5"); }), after, '\n');
    return read_skeletons(folder.write("a.csv", table));
  };
  const std::string names = cells(",", [](Index i) { return text("xyz"[i % 3], i / 3 + 1); });
  CHECK_THROWS_WITH(read(names + ",subject,label", "", ",ann,sit"), ContainsSubstring("a column named person"));
  CHECK_THROWS_WITH(read("posture,subject," + names, "sit,ann,", ""), ContainsSubstring("a column named person"));
  CHECK_THROWS_WITH(read("", "", ",1,2"), ContainsSubstring("a column named person"));
}

TEST_CASE("the body description ignores where a person is, and half of it which way they face", "[examples][pose]") {
  const auto seen = [](const figure::Place& place) -> Eigen::MatrixXf {
    const figure::Body body({}, figure::pose_at(figure::Action::sit_down, 9), place);
    const Tensor<float> joints(kinect_joints(body, {.elevation = 0}).reshaped({1, joint_count, 3}));
    const Tensor<float> features = described(joints, Description::body);
    return features.reshaped({joint_count, 6}).matrix();
  };
  CHECK((seen({}) - seen({1, -0.5})).cwiseAbs().maxCoeff() < 1e-5F);
  const Eigen::MatrixXf turned = (seen({}) - seen({1, -0.5, 70})).cwiseAbs();
  CHECK(turned.leftCols(3).maxCoeff() > 0.1F);
  CHECK(turned.rightCols(3).maxCoeff() < 1e-5F);
}

TEST_CASE("whoever is left out has no say in the settings", "[examples][pose]") {
  // It answers with its setting. Person 0 has the most frames, and they alone are of posture 1.
  const Method constant{"", "", "", {0, 1}, [](const Batch<float>&, double setting, const Tensor<float>& test) {
                          return Tensor<int>({test.shape()[0]}, static_cast<int>(setting));
                        }};
  Skeletons data{"", {"0", "1", "2"}, {"a", "b", "c"}, Tensor<float>({9, joint_count, 3})};
  data.person = {0, 0, 0, 0, 0, 1, 1, 2, 2};
  data.labels = {1, 1, 1, 1, 1, 0, 2, 0, 2};
  CHECK(choose(data, constant, everyone(data)).setting == 1);
  const Turn turn = leave_one_out(data, constant)[0];
  CHECK(turn.choice.setting == 0);
  CHECK(turn.trial.right() == 0);
}

TEST_CASE("a net trained on joints flags a stranger's fall in a table of frames", "[examples][pose]") {
  const Skeletons data = drawn_skeletons(4, 15, Random(1));
  Net net = train_joint_net(frames_of(data, everyone(data), Description::body), 3, 0.2, 1);
  set_note(net, "classes", data.classes);
  set_note(net, "description", "body");
  set_note(net, "extent", extent_of(data.joints));
  const figure::Recording film({}, {.camera = {.height = 4, .width = 4}, .rate = 10},
                               {{figure::Action::stand, 1}, {figure::Action::fall, 3}});
  std::string table;
  for (Index frame = 0; frame < film.frames(); ++frame) {
    const Tensor<float> joints = film.joints(frame);
    table += cells(",", [&](Index i) { return text(joints[i]); }) + '\n';
  }
  const Folder folder;
  std::ostringstream out;
  watch(Watcher(net), {folder.write("fall.csv", table).string()}, 10, {}, out);
  CHECK_THAT(out.str(), ContainsSubstring("40 frames") && ContainsSubstring("FALL at 1."));
  CHECK_THROWS_WITH(watch(Watcher(net), {"frame.png"}, 10, {}, out), ContainsSubstring("takes a table of joints"));
  Tensor<float> millimetres = data.joints;
  millimetres.array() *= 1000;
  CHECK_THROWS_WITH(Watcher(net).see_joints(millimetres), ContainsSubstring("another unit"));
}

}  // namespace pose_test
