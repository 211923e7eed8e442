// Unpacking a gzip file (RFC 1952) through stb's inflater.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "lamina/core/memory.hpp"
#include "lamina/io/stb.hpp"

namespace lamina::detail {

inline constexpr std::string_view gzip_signature = "\x1f\x8b";

/// What follows the header: the deflate stream and the trailer.
inline std::string_view after_gzip_header(std::string_view file) {
  const auto take = [&](std::size_t count) {
    require(count <= file.size(), "the file is truncated: it ends inside its gzip header");
    const std::string_view taken = file.substr(0, count);
    file.remove_prefix(count);
    return taken;
  };
  const std::string_view fixed = take(10);
  require(fixed[2] == 8, "the file is damaged: its gzip header names an unknown method");
  const auto has = [&](int flag) { return (fixed[3] & flag) != 0; };
  constexpr int checksum = 2;
  constexpr int extra = 4;
  constexpr int name = 8;
  constexpr int comment = 16;
  if (has(extra)) {
    std::uint16_t length = 0;
    std::memcpy(&length, take(2).data(), 2);
    take(length);
  }
  for (const int field : {name, comment}) {
    if (has(field)) take(std::min(file.find('\0'), file.size()) + 1);
  }
  if (has(checksum)) take(2);
  return file;
}

/// The content of a gzip file of one member, checked against its length and CRC. Both are under 2 GiB.
inline std::string gunzip(std::string_view file) {
  require(file.size() <= INT32_MAX, "the file has ", file.size(), " bytes, and the limit for gzip is 2 GiB; unpack it");
  const std::string_view stream = after_gzip_header(file);
  struct {
    std::uint32_t crc;
    std::uint32_t size;
  } trailer{};
  require(stream.size() > sizeof trailer, "the file is truncated: it ends after its gzip header");
  std::memcpy(&trailer, stream.data() + stream.size() - sizeof trailer, sizeof trailer);
  constexpr std::size_t best_compression = 1032;  // of deflate
  require(trailer.size / best_compression <= stream.size(), "the file is truncated or damaged: ", stream.size(),
          " compressed bytes cannot hold the ", trailer.size, " that its end announces");
  require(trailer.size <= INT32_MAX, "the file is truncated, or holds more than the 2 GiB that is the limit for gzip");

  // The announced size is arbitrary in a truncated file, so this memory stays untouched until the stream fills it.
  const Block memory = allocate(trailer.size);
  auto* content = reinterpret_cast<char*>(memory.get());
  const auto size = static_cast<int>(trailer.size);
  // stb reads ahead, and so is given the trailer too.
  const int found =
      stb::stbi_zlib_decode_noheader_buffer(content, size, stream.data(), static_cast<int>(stream.size()));
  require(found == size, "the file is truncated or damaged: it does not unpack to the size that its end announces");
  require(stb::stbiw__crc32(reinterpret_cast<unsigned char*>(content), size) == trailer.crc,
          "the file is damaged: its gzip checksum is wrong");
  return {content, trailer.size};
}

}  // namespace lamina::detail
