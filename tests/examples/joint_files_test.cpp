#include "action/life_logger/joint_files.hpp"

#include "io/files.hpp"
#include "support/catch.hpp"

namespace joint_files_test {

using namespace examples::action;
using io_files::Folder;

/// A line whose first coordinate is `x`, and all others 0.
std::string line(int number, const std::string& x, const std::string& gap = "  ", const std::string& end = "\n") {
  std::string text = std::to_string(number) + gap + x;
  for (int i = 1; i < 60; ++i) text += gap + "0";
  return text + end;
}

/// Each skeleton's first coordinate, or -1 if it is empty.
std::vector<float> read(const std::string& content) {
  const Folder folder;
  std::vector<float> found;
  read_skeletons(folder.write("joints.txt", content),
                 [&](const Skeleton& skeleton) { found.push_back(skeleton.empty() ? -1 : skeleton[0]); });
  return found;
}

TEST_CASE("skipped frame numbers are interpolated, and of repeated ones the last leads on", "[examples][joints]") {
  CHECK(read(line(190, "1") + line(192, "9") + line(192, "2") + line(200, "10") + line(202, "3")) ==
        std::vector<float>{1, 4, 8, 3});
}

TEST_CASE("long gaps and collapsed skeletons mean that nobody is tracked", "[examples][joints]") {
  CHECK(read(line(0, "1") + line(32, "2")) == std::vector<float>{1, -1, -1, -1, -1, -1, -1, -1, 2});
  CHECK(read(line(0, "1") + line(6, "0") + line(12, "2")) == std::vector<float>{1, -1, -1, 2});
}

TEST_CASE("joints are read as editors and spreadsheets save them", "[examples][joints]") {
  const std::vector<float> expected{1.5F, 2};
  CHECK(read("\xef\xbb\xbf" + line(0, "1.5", " ", " \r\n\r\n") + line(4, "2", " ", "")) == expected);
  CHECK(read(line(0, "1.5", ",", "\r") + line(4, "2", ",", "\r")) == expected);
  CHECK(read(line(0, "1,5", ";") + line(4, "2", "\t")) == expected);
}

TEST_CASE("a wrong file of joints is refused with its line", "[examples][joints]") {
  CHECK_THROWS_WITH(read(line(0, "1") + "4 1 2\n"), ContainsSubstring("joints.txt: line 2: expected 61 numbers"));
  CHECK_THROWS_WITH(read(line(0, "x")), ContainsSubstring("line 1, column 2: expected a number"));
  CHECK_THROWS_WITH(read(line(8, "1") + line(4, "1")), ContainsSubstring("line 2: frame 4 follows frame 8"));
  CHECK_THROWS_WITH(read(line(0, "1") + line(1 << 30, "1")), ContainsSubstring("more than a day"));
  CHECK_THROWS_WITH(read("\n"), ContainsSubstring("empty file"));
}

JointCollection labelled(const std::string& labels) {
  const Folder folder;
  std::filesystem::create_directory(folder / "joints");
  for (const char* name : {"s01_e01", "s01_e02", "s02_e01"}) {
    folder.write(detail::text("joints/joints_", name, ".txt"), line(100, "1") + line(120, "2") + line(140, "3"));
  }
  folder.write("actionLabel.txt", labels);
  return read_joint_folder(folder.path());
}

TEST_CASE("labels become episodes, and one without frames is counted and left out", "[examples][joints]") {
  const JointCollection data =
      labelled("s01_e01\nwalk: 104 112 \ncarry:  NaN NaN\ns01_e02\nsit down: 90 200\ns02_e01\nwalk: 120 120\n\n");
  CHECK(data.people == std::vector<std::string>{"s01", "s02"});
  CHECK(data.actions == std::vector<std::string>{"walk", "sit down"});
  CHECK_THAT(data.summary, ContainsSubstring("3 labelled episodes") && ContainsSubstring("left out: 1"));
  REQUIRE(data.recordings.size() == 3);
  CHECK(data.recordings[2].person == 1);
  CHECK(data.recordings[0].episodes == std::vector<Episode>{{0, 1, 4}});
  CHECK(data.recordings[1].episodes == std::vector<Episode>{{1, 0, 11}});
}

TEST_CASE("wrong labels are refused with their line", "[examples][joints]") {
  CHECK_THROWS_WITH(labelled("walk: 1 2"), ContainsSubstring("line 1: expected a recording's name"));
  CHECK_THROWS_WITH(labelled("s09_e01"), ContainsSubstring("no joints/joints_s09_e01.txt"));
  CHECK_THROWS_WITH(labelled("s01_e01\ns01_e01"), ContainsSubstring("line 2: s01_e01 is listed twice"));
  CHECK_THROWS_WITH(labelled("s01_e01\nwalk: 120 NaN"), ContainsSubstring("line 2: expected a frame number"));
  CHECK_THROWS_WITH(labelled("s01_e01\nwalk: 300 400"), ContainsSubstring("no skeleton from frame 300 to 400"));
  CHECK_THROWS_WITH(labelled("s01_e01"), ContainsSubstring("found no labels"));
  CHECK_THROWS_WITH(read_joint_folder(Folder().path()), ContainsSubstring("actionLabel.txt"));
}

}  // namespace joint_files_test
