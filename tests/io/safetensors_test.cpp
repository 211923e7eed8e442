#include "lamina/io/safetensors.hpp"

#include <cmath>
#include <string>

#include "io/files.hpp"
#include "lamina/core/random.hpp"
#include "support/catch.hpp"

namespace safetensors_test {

using namespace lamina;
using namespace io_files;
using namespace std::string_literals;

std::string entry(const std::string& name, const std::string& dtype, const std::string& shape,
                  const std::string& offsets) {
  return detail::text('"', name, R"(":{"dtype":")", dtype, R"(","shape":)", shape, R"(,"data_offsets":)", offsets, "}");
}

/// A file whose one tensor, x, is a scalar with these bits.
std::string scalar(const std::string& dtype, std::uint64_t bits, int size) {
  return safetensors("{" + entry("x", dtype, "[]", detail::text("[0,", size, "]")) + "}", little_endian(bits, size));
}

TEMPLATE_TEST_CASE("tensors come back as they were written", "[io][safetensors]", float, double, int, std::uint8_t) {
  const Folder folder;
  const std::map<std::string, Tensor<TestType>> tensors{
      {"a \"quoted\" näme", Tensor<TestType>({2, 3}, {1, 2, 3, 4, 5, 6})},
      {"scalar", Tensor<TestType>(Shape{}, TestType{7})},
      {"empty", Tensor<TestType>(Shape{4, 0})}};
  write_tensors(folder / "t", tensors);
  CHECK(read_tensors<TestType>(folder / "t") == tensors);
  CHECK(read_tensors(folder / "t").at("scalar")[0] == 7.0F);
  const std::string shifted = " " + contents(folder / "t");
  CHECK(read_tensors<TestType>(bytes(shifted).subspan(1)) == tensors);
}

TEST_CASE("a long tensor converts piece by piece", "[io][safetensors]") {
  const Folder folder;
  Random random(1);
  Tensor<double> values(Shape{3, 23'456});
  for (double& value : values) value = random.normal();
  write_tensors<double>(folder / "t", {{"x", values}});
  CHECK(read_tensors(folder / "t").at("x") == values.cast<float>());
}

TEST_CASE("every element type converts to float", "[io][safetensors]") {
  const auto read = [](const std::string& dtype, std::uint64_t bits, int size) {
    return read_tensors(bytes(scalar(dtype, bits, size))).at("x")[0];
  };
  CHECK(read("F16", 0xc100, 2) == -2.5F);
  CHECK(read("F16", 0x0001, 2) == 0x1p-24F);
  CHECK(std::isinf(read("F16", 0x7c00, 2)));
  CHECK(read("BF16", 0xc020, 2) == -2.5F);
  CHECK(read("F32", 0xc0200000, 4) == -2.5F);
  CHECK(read("F64", 0xc004000000000000, 8) == -2.5F);
  CHECK(read("BOOL", 1, 1) == 1);
  for (const int size : {1, 2, 4, 8}) {
    CHECK(read(detail::text("I", 8 * size), ~std::uint64_t{2}, size) == -3);
    CHECK(read(detail::text("U", 8 * size), std::uint64_t{1} << (8 * size - 1), size) ==
          std::ldexp(1.0F, 8 * size - 1));
  }
}

TEST_CASE("integer tensors take only values that they hold exactly", "[io][safetensors]") {
  CHECK(read_tensors<int>(bytes(scalar("I64", 16'777'217, 8))).at("x")[0] == 16'777'217);
  CHECK(read_tensors<int>(bytes(scalar("F16", 0xc000, 2))).at("x")[0] == -2);
  CHECK_THROWS_WITH(read_tensors<int>(bytes(scalar("F16", 0xc100, 2))), StartsWith("tensor x") && EndsWith("-2.5"));
  CHECK_THROWS_AS(read_tensors<int>(bytes(scalar("F16", 0x7e00, 2))), Error);
  CHECK_THROWS_AS(read_tensors<int>(bytes(scalar("F32", 0x4f000000, 4))), Error);
  CHECK_THROWS_AS(read_tensors<int>(bytes(scalar("I64", std::uint64_t{1} << 31, 8))), Error);
}

TEST_CASE("tensors may lie unaligned and in any order", "[io][safetensors]") {
  const std::string header = "{" + entry("a", "F32", "[1]", "[1,5]") + "," + entry("b", "U8", "[1]", "[0,1]") + "}";
  const auto tensors = read_tensors(bytes(safetensors(header, "\x09" + little_endian(0xc0200000, 4))));
  CHECK(tensors.at("a")[0] == -2.5F);
  CHECK(tensors.at("b")[0] == 9);
}

TEST_CASE("a header that contradicts itself or its file is refused with the cause", "[io][safetensors]") {
  const std::string good = entry("a", "F32", "[2]", "[0,8]");
  const auto [entries, cause] = GENERATE_COPY(table<std::string, std::string>(
      {{entry("a", "F32", "[3]", "[0,8]"), "tensor a: F32 of shape [3] takes 12 bytes, found 8"},
       {entry("a", "F32", "[2]", "[8,0]"), "found -8"},
       {entry("a", "F32", "[1]", "[4,8]"), "should start at byte 0"},
       {entry("a", "F32", "[1]", "[0,4]"), "4 bytes follow"},
       {good + "," + entry("b", "F32", "[1]", "[4,8]"), "tensor b should start at byte 8"},
       {good + "," + good, "appears twice"},
       {entry("a", "F8_E4M3", "[8]", "[0,8]"), "found \"F8_E4M3\""},
       {entry("a", "F32", "[-2]", "[0,8]"), "none negative"},
       {entry("a", "F32", "[2.0]", "[0,8]"), "whole numbers"},
       {entry("a", "F32", "2", "[0,8]"), "a list"},
       {entry("a", "F32", "[2]", "[0]"), "two data_offsets"},
       {entry("a", "F32", "[2]", "[0,18446744073709551615]"), "data_offsets"},
       {entry("a", "F32", "[4294967296,4294967296,2]", "[0,8]"), "too many elements"},
       {entry("a", "F32", "[1,1,1,1,1,1,1,1,2]", "[0,8]"), "at most 8 axes"},
       {entry("a", "F32", "[1000000000000]", "[0,4000000000000]"), "truncated"},
       {R"("a":[])", "no dtype"},
       {good + R"(,"__metadata__":{"n":1})", "strings"},
       {good + R"(,"__metadata__":"n")", "strings"},
       {good + ",", "not valid JSON"},
       {R"("a":)" + std::string(100'000, '['), "nests deeper"}}));
  CHECK_THROWS_WITH(read_tensors(bytes(safetensors("{" + entries + "}", "12345678"))), ContainsSubstring(cause));
}

TEST_CASE("files of other kinds are told apart", "[io][safetensors]") {
  const auto [file, cause] =
      GENERATE(table<std::string, std::string>({{"PK\3\4\0\0\x08\x08\0\0"s, "torch.save"},
                                                {"version https://git-lfs.github.com/spec/v1", "Git LFS"},
                                                {R"({"input": [2], "layers": []})", "from_description"},
                                                {"<!DOCTYPE html>", "not a safetensors file"},
                                                {std::string(100, '\0'), "not a safetensors file"},
                                                {little_endian(1'000'000'000, 8) + "{}", "the limit is"}}));
  CHECK_THROWS_WITH(read_tensors(bytes(file)), ContainsSubstring(cause));
}

TEST_CASE("names that no file can hold are refused before anything is written", "[io][safetensors]") {
  const Folder folder;
  const auto path = folder.write("t", "old");
  CHECK_THROWS_WITH(write_tensors(path, {{"__metadata__", Tensor<float>()}}), ContainsSubstring("cannot be named"));
  CHECK_THROWS_WITH(write_tensors(path, {{"caf\xe9", Tensor<float>()}}), ContainsSubstring("UTF-8"));
  CHECK(contents(path) == "old");
}

}  // namespace safetensors_test
