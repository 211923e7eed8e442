#include "lamina/io/image.hpp"

#include <array>
#include <limits>
#include <string>

#include "io/files.hpp"
#include "support/catch.hpp"

namespace image_test {

using namespace lamina;
using namespace io_files;
using namespace std::string_literals;

/// Each pixel and channel has a value of its own, which 8 bits hold exactly.
Tensor<float> numbered(Index height, Index width, Index channels) {
  Tensor<float> image({height, width, channels});
  for (Index i = 0; i < image.size(); ++i) image[i] = static_cast<float>(i + 1) / 255;
  return image;
}

Tensor<float> scaled(const Shape& shape, std::initializer_list<float> values, float white) {
  Tensor<float> image(shape, values);
  for (float& value : image) value /= white;
  return image;
}

/// The colours in the corners, in reading order, each as r, g, b or w.
std::string corners(const Tensor<float>& image) {
  std::string colours;
  for (const Index y : {Index{1}, image.shape()[0] - 2}) {
    for (const Index x : {Index{1}, image.shape()[1] - 2}) {
      int bits = 0;
      for (int channel = 0; channel < 3; ++channel) bits |= image(y, x, channel) > 0.9F ? 1 << channel : 0;
      colours += "?rg?b??w"[bits];
    }
  }
  return colours;
}

std::string exif(int orientation, bool big_endian) {
  const std::string value(1, static_cast<char>(orientation));
  return big_endian ? "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + value + "\0\0\0\0\0\0"s
                    : "II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0"s + value + "\0\0\0\0\0\0\0"s;
}

std::string jpeg_with(const std::string& exif_data) {
  const std::string segment = "\xff\xe1\0"s + static_cast<char>(exif_data.size() + 8) + "Exif\0\0"s + exif_data;
  return contents(fixture("corners.jpg")).insert(2, segment);
}

TEST_CASE("an image is height x width x channels, from 0 to 1", "[io][image]") {
  const Tensor<float> image = read_image(bytes("P6 3 2 255 \1\2\3\4\5\6\7\10\11\12\13\14\15\16\17\20\21\377"));
  REQUIRE(image.shape() == Shape{2, 3, 3});
  CHECK(image(0, 1, 2) == 6.0F / 255);
  CHECK(image(1, 0, 1) == 11.0F / 255);
  CHECK(image(1, 2, 2) == 1);
}

TEST_CASE("a PNG file comes back with every pixel and channel in its place", "[io][image]") {
  const Folder folder;
  const Tensor<float> image = numbered(5, 7, GENERATE(1, 2, 3, 4));
  write_png(folder / u8"Zoë 1.PNG", image);
  CHECK(read_image(folder / u8"Zoë 1.PNG") == image);
  CHECK(contents(folder / u8"Zoë 1.PNG") == encode_png(image));
}

TEST_CASE("encoding clamps values, takes a matrix as grey, and refuses what is no image", "[io][image]") {
  CHECK(read_image(bytes(encode_png(Tensor<float>({1, 3}, {-2, 0.5F, 7})))) == scaled({1, 3, 1}, {0, 128, 255}, 255));
  CHECK_THROWS_WITH(encode_png(Tensor<float>({2, 3, 5})), ContainsSubstring("found [2, 3, 5]"));
  CHECK_THROWS_WITH(encode_png(Tensor<float>({0, 3})), ContainsSubstring("found [0, 3]"));
  CHECK_THROWS_WITH(encode_png(Tensor<float>({2, 3}, std::numeric_limits<float>::quiet_NaN())),
                    ContainsSubstring("finite"));
}

TEST_CASE("images convert to the channels asked for", "[io][image]") {
  const auto convert = [](std::initializer_list<float> pixel, int channels) {
    return read_image(bytes(encode_png(scaled({1, 1, pixel.size()}, pixel, 255))), {.channels = channels});
  };
  CHECK(convert({9}, 3) == scaled({1, 1, 3}, {9, 9, 9}, 255));
  CHECK(convert({9}, 2) == scaled({1, 1, 2}, {9, 255}, 255));
  CHECK(convert({9, 40}, 4) == scaled({1, 1, 4}, {9, 9, 9, 40}, 255));
  CHECK(convert({9, 40}, 1) == scaled({1, 1, 1}, {9}, 255));
  CHECK(convert({1, 2, 3, 4}, 3) == scaled({1, 1, 3}, {1, 2, 3}, 255));
  CHECK(convert({77, 77, 77, 4}, 2) == scaled({1, 1, 2}, {77, 4}, 255));
  CHECK(convert({200, 100, 50}, 1)[0] == Approx((0.299 * 200 + 0.587 * 100 + 0.114 * 50) / 255));
  CHECK_THROWS_WITH(convert({9}, 5), ContainsSubstring("from 0 to 4, found 5"));
}

TEST_CASE("each format gives the same picture, and is refused when cut at any byte", "[io][image]") {
  const std::string name = GENERATE("corners.jpg", "corners_progressive.jpg", "corners_cmyk.jpg", "corners.bmp",
                                    "corners.gif", "corners_palette.png", "corners_white_is_clear.png");
  CAPTURE(name);
  const Tensor<float> image = read_image(fixture(name), {.channels = 3});
  REQUIRE(image.shape() == Shape{16, 24, 3});
  CHECK(corners(image) == "rgbw");

  const std::string file = contents(fixture(name));
  const std::size_t trailer = name.ends_with("gif") ? 1 : 0;  // it follows the first frame, which is all that is read
  for (std::size_t size = 6; size < file.size() - trailer; ++size) {
    CAPTURE(size);
    REQUIRE_THROWS_WITH(read_image(bytes(file).first(size)), ContainsSubstring("truncated"));
  }
}

TEST_CASE("a transparent colour becomes an alpha channel", "[io][image]") {
  const Tensor<float> image = read_image(fixture("corners_white_is_clear.png"));
  REQUIRE(image.shape() == Shape{16, 24, 4});
  CHECK(image(0, 0, 3) == 1);
  CHECK(image(15, 23, 3) == 0);
}

TEST_CASE("16-bit images keep their precision", "[io][image]") {
  const Tensor<float> depth = scaled({2, 3, 1}, {0, 1, 1000, 1001, 65534, 65535}, 65535);
  const std::string pgm = "P5\n3 2\n65535\n\0\0\0\1\x03\xe8\x03\xe9\xff\xfe\xff\xff"s;
  CHECK(read_image(fixture("depth.png")) == depth);
  CHECK(read_image(bytes(pgm)) == depth);
  CHECK(read_image(bytes(pgm), {.channels = 3})(0, 2, 2) == depth(0, 2, 0));
}

TEST_CASE("PNM files are read as text or binary, with comments and any maximum value", "[io][image]") {
  const std::string file =
      GENERATE("P2\n3 2\n15\n10 1 2\n3 4 15"s, "P5 3 2 15\n\12\1\2\3\4\17"s,
               "P2\r\n# by hand\r\n3 # wide\r\n2\r\n15\r\n10 1 2 # top\r\n3\t4  15\r\n"s,
               "P5\r\n3 2\r\n15\r\n\12\1\2\3\4\17"s, "P5\r3 2\r15\r\12\1\2\3\4\17"s, "P5#a\n3 2 15#b\n\12\1\2\3\4\17"s);
  CHECK(read_image(bytes(file)) == scaled({2, 3, 1}, {10, 1, 2, 3, 4, 15}, 15));
}

TEST_CASE("in a bitmap 1 is black, and binary rows are padded to bytes", "[io][image]") {
  const Tensor<float> expected({2, 3, 1}, {0, 1, 0, 1, 1, 0});
  CHECK(read_image(bytes("P1 3 2 101\n0 0 1")) == expected);
  CHECK(read_image(bytes("P4 3 2 \xa0\x20")) == expected);
}

TEST_CASE("a broken PNM file is refused with the cause", "[io][image]") {
  const auto [file, cause] = GENERATE(table<std::string, std::string>({{"P5 3 2 255 abcde", "truncated"},
                                                                       {"P2 3 2 255 1 2 3 4 5", "truncated"},
                                                                       {"P5 3 2 255", "truncated"},
                                                                       {"P5 9000 9000 255 a", "truncated"},
                                                                       {"P5 3 -2 255 ", "the height"},
                                                                       {"P5 99999999999 2 255 ", "the width"},
                                                                       {"P5 0 2 255 ", "no pixels"},
                                                                       {"P2 1 1 0 0", "maximum value"},
                                                                       {"P2 1 1 65536 0", "maximum value"},
                                                                       {"P2 1 1 15 16", "value 16"}}));
  CHECK_THROWS_WITH(read_image(bytes(file)), ContainsSubstring(cause));
}

TEST_CASE("EXIF orientation turns a photo upright", "[io][image]") {
  const std::array<std::string, 8> expected{"rgbw", "grwb", "wbgr", "bwrg", "rbgw", "brwg", "wgbr", "gwrb"};
  const int orientation = GENERATE(range(1, 9));
  const std::string data = exif(orientation, GENERATE(false, true));
  const std::string chunk = "\0\0\0"s + static_cast<char>(data.size()) + "eXIf" + data + "\0\0\0\0"s;
  for (const std::string& file : {jpeg_with(data), contents(fixture("corners_palette.png")).insert(33, chunk)}) {
    const Tensor<float> image = read_image(bytes(file));
    CHECK(image.shape() == (orientation < 5 ? Shape{16, 24, 3} : Shape{24, 16, 3}));
    CHECK(corners(image) == expected.at(static_cast<std::size_t>(orientation - 1)));
  }
}

TEST_CASE("damaged EXIF data leaves a photo as it is stored", "[io][image]") {
  CHECK(corners(read_image(bytes(jpeg_with(exif(9, true))))) == "rgbw");
  CHECK(corners(read_image(bytes(jpeg_with("MM\0*\xff\xff\xff\xff"s)))) == "rgbw");
  for (std::size_t size = 0; size < 20; ++size) {
    CHECK(corners(read_image(bytes(jpeg_with(exif(6, true).substr(0, size))))) == "rgbw");
  }
}

TEST_CASE("oversized images are refused before they are decoded", "[io][image]") {
  CHECK_NOTHROW(read_image(fixture("corners.jpg"), {.max_pixels = 384}));
  CHECK_THROWS_WITH(read_image(fixture("corners.jpg"), {.max_pixels = 383}), ContainsSubstring("24 by 16 pixels"));
  CHECK_THROWS_WITH(read_image(bytes("P5 2000000000 2000000000 255 ")), ContainsSubstring("limit"));
  const std::string bmp =
      contents(fixture("corners.bmp")).replace(18, 8, little_endian(9000, 4) + little_endian(8000, 4));
  CHECK_THROWS_WITH(read_image(bytes(bmp)), ContainsSubstring("cannot hold 9000 by 8000"));
}

TEST_CASE("an image that cannot be read is named", "[io][image]") {
  const Folder folder;
  CHECK_THROWS_WITH(read_image(folder / "gone.png"), ContainsSubstring("gone.png: cannot open"));
  CHECK_THROWS_WITH(read_image(folder.path()), ContainsSubstring("found a folder"));
  CHECK_THROWS_WITH(read_image(folder.write("a.png", "")), ContainsSubstring("a.png: the file is empty"));
  CHECK_THROWS_WITH(read_image(folder.write("b.png", "<html>")), ContainsSubstring("b.png: expected a PNG"));
  CHECK_THROWS_WITH(read_image(folder.write("c.jpg", "RIFF1234WEBP")), ContainsSubstring("found WebP"));
  CHECK_THROWS_WITH(read_image(folder.write("d.pgm", "P5 2 2 255 a")), ContainsSubstring("d.pgm: the image is trunc"));
}

}  // namespace image_test
