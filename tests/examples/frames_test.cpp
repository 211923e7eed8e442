#include "common/frames.hpp"

#include "io/files.hpp"
#include "support/catch.hpp"

namespace frames_test {

using namespace examples;
using io_files::Folder;
using lamina::Shape;
using lamina::Tensor;

/// Uncompressed video of 6 x 4 pixels at 12.5 frames a second. Frame i has the grey 10 i.
std::string grey_video(int frames) {
  std::string video = "YUV4MPEG2 W6 H4 F25:2 Ip A1:1 Cmono\n";
  for (int i = 0; i < frames; ++i) video += "FRAME\n" + std::string(24, static_cast<char>(10 * i % 250));
  return video;
}

std::vector<long> greys(Frames frames) {
  std::vector<long> found;
  while (const auto frame = frames.next()) found.push_back(std::lround(255 * (*frame)[0]));
  CHECK_FALSE(frames.next());
  return found;
}

TEST_CASE("a folder's frames come in natural order, and a list's as given", "[examples][frames]") {
  const Folder folder;
  for (const int i : {10, 2, 1})
    lamina::write_png(folder / (std::to_string(i) + ".png"), Tensor<float>({4, 6, 3}, static_cast<float>(i) / 255));
  CHECK(greys(Frames(folder.path())) == std::vector<long>{1, 2, 10});
  CHECK(greys(Frames(std::vector{(folder / "10.png").string(), (folder / "1.png").string()})) ==
        std::vector<long>{10, 1});
  CHECK(Frames(folder.path()).rate() == 25);
  CHECK(Frames(folder.path(), {.rate = 8}).rate() == 8);
  lamina::write_png(folder / "11.png", Tensor<float>({5, 6}));
  CHECK_THROWS_WITH(greys(Frames(folder.path())), ContainsSubstring("11.png") && ContainsSubstring("[4, 6]"));
}

TEST_CASE("a video gives its frames and its rate, whatever its name", "[examples][frames]") {
  const Folder folder;
  const std::string name = GENERATE("-i.y4m", "pipe:0", "a b;$(c)'%d\".y4m");
  folder.write(name, grey_video(3));
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  std::optional<Frames> frames;
  CHECK_NOTHROW(frames.emplace(name));
  std::filesystem::current_path(before);
  if (!frames) return;
  CHECK(frames->rate() == 12.5);
  CHECK(greys(std::move(*frames)) == std::vector<long>{0, 10, 20});
}

TEST_CASE("a video's colours keep their order", "[examples][frames]") {
  const Folder folder;
  const auto path = folder.write("orange", "P6\n2 1\n255\n\xff\x80\x01\x02\x03\x04");
  Tensor<float> frame = Frames(path, {.channels = 3}).next().value_or(Tensor<float>());
  frame.array() = (255 * frame.array()).round();
  CHECK(frame == Tensor<float>({1, 2, 3}, {255, 128, 1, 2, 3, 4}));
}

TEST_CASE("a video can be left before its end", "[examples][frames]") {
  const Folder folder;
  Frames frames(folder.write("long.y4m", grey_video(9000)));  // more than a pipe holds
  CHECK(frames.next().value_or(Tensor<float>()).shape() == Shape{4, 6, 1});
}

TEST_CASE("what cannot be read is named, with the cause", "[examples][frames]") {
  const Folder folder;
  CHECK_THROWS_WITH(Frames(folder.path()), ContainsSubstring("no images"));
  CHECK_THROWS_WITH(Frames(folder / "gone.avi"), ContainsSubstring("gone.avi: there is no such"));
  CHECK_THROWS_WITH(Frames(folder.write("bad.avi", "no video")), ContainsSubstring("bad.avi: ffmpeg cannot read"));
  CHECK_THROWS_WITH(Frames(folder / "bad.avi", {.ffmpeg = (folder / "ffmpeg").string()}),
                    ContainsSubstring("was not found") && ContainsSubstring("Install it"));
}

}  // namespace frames_test
