#include "lamina/io/idx.hpp"

#include "io/files.hpp"
#include "support/catch.hpp"

namespace idx_test {

using namespace lamina;
using namespace std::string_literals;
using io_files::bytes;

std::string idx(char type, std::initializer_list<std::uint32_t> sizes, const std::string& elements) {
  std::string file{0, 0, type, static_cast<char>(sizes.size())};
  for (const std::uint32_t size : sizes) {
    const std::string digits = io_files::little_endian(size, 4);
    file.append(digits.rbegin(), digits.rend());
  }
  return file + elements;
}

std::string gzipped() { return io_files::contents(io_files::fixture("squares-idx3-ubyte.gz")); }

TEST_CASE("IDX elements of every type are read big-endian", "[io][idx]") {
  CHECK(read_idx(bytes(idx(8, {1, 2}, "\x01\xff"))) == Tensor<float>({1, 2}, {1, 255}));
  CHECK(read_idx<int>(bytes(idx(9, {2}, "\x01\xff"))) == Tensor<int>({2}, {1, -1}));
  CHECK(read_idx<int>(bytes(idx(11, {2}, "\x01\x02\xff\xfe"))) == Tensor<int>({2}, {258, -2}));
  CHECK(read_idx<int>(bytes(idx(12, {1}, "\x00\x01\x00\x02"s)))[0] == 65538);
  CHECK(read_idx(bytes(idx(13, {1}, "\xbf\xc0\x00\x00"s)))[0] == -1.5F);
  CHECK(read_idx<double>(bytes(idx(14, {1}, "\x40\x04\0\0\0\0\0\0"s)))[0] == 2.5);
  CHECK(read_idx(bytes(idx(8, {0, 3}, ""))).shape() == Shape{0, 3});
  CHECK(read_idx(bytes(idx(8, {70'001}, std::string(70'000, 'a') + 'b')))[70'000] == 'b');
}

TEST_CASE("a gzipped IDX file is read whatever its name and optional header fields", "[io][idx]") {
  const io_files::Folder folder;
  const Tensor<int> squares = read_idx<int>(folder.write("plain-name", gzipped()));
  REQUIRE(squares.shape() == Shape{5, 7, 9});
  for (Index i = 0; i < squares.size(); ++i) REQUIRE(squares[i] == i * i % 23 * 11);

  const std::string start = gzipped().substr(0, 10);
  const std::string stream = gzipped().substr(gzipped().find('\0', 10) + 1);
  std::string bare = start + stream;
  bare[3] = 0;
  std::string full = start + "\x03\0abcname\0comment\0??"s + stream;
  full[3] = 2 + 4 + 8 + 16;
  CHECK(read_idx<int>(bytes(bare)) == squares);
  CHECK(read_idx<int>(bytes(full)) == squares);
}

TEST_CASE("an IDX file cut anywhere is reported as truncated", "[io][idx]") {
  const std::string whole = GENERATE(gzipped(), idx(11, {2, 3}, std::string(12, 'x')));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CAPTURE(size);
    REQUIRE_THROWS_WITH(read_idx(bytes(whole.substr(0, size))), ContainsSubstring("truncated"));
  }
}

TEST_CASE("damaged IDX files are refused before memory is taken for them", "[io][idx]") {
  CHECK_THROWS_WITH(read_idx(bytes(idx(8, {1U << 31, 1000}, "x"))), ContainsSubstring("expected 2147483648012 bytes"));
  CHECK_THROWS_WITH(read_idx(bytes(idx(8, {~0U, ~0U, ~0U}, "x"))), ContainsSubstring("too many elements"));
  CHECK_THROWS_WITH(read_idx(bytes(idx(8, {1, 1, 1, 1, 1, 1, 1, 1, 1}, "x"))), ContainsSubstring("at most 8 axes"));
  CHECK_THROWS_WITH(read_idx(bytes(idx(8, {1}, "xyz"))), ContainsSubstring("2 bytes follow"));
  CHECK_THROWS_WITH(read_idx(bytes(idx(7, {1}, "x"))), ContainsSubstring("7 is no element type"));
  CHECK_THROWS_WITH(read_idx<std::uint8_t>(bytes(idx(9, {1}, "\xff"))), ContainsSubstring("found -1"));
  CHECK_THROWS_WITH(read_idx(io_files::fixture("depth.png")), ContainsSubstring("depth.png: not an IDX file"));

  std::string file = gzipped();
  file[file.size() - 8] ^= 1;
  CHECK_THROWS_WITH(read_idx(bytes(file)), ContainsSubstring("checksum"));
  file.back() = 0x70;
  CHECK_THROWS_WITH(read_idx(bytes(file)), ContainsSubstring("cannot hold"));
}

}  // namespace idx_test
