// Finds the EXIF orientation of a JPEG or PNG file. As in photo viewers, damaged EXIF data counts as none.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace lamina::detail {

inline constexpr std::string_view jpeg_signature = "\xff\xd8";
inline constexpr std::string_view png_signature = "\x89PNG";

/// As substr(), but empty beyond the end.
inline std::string_view bytes_at(std::string_view bytes, std::size_t at, std::size_t count = std::string_view::npos) {
  return bytes.substr(std::min(at, bytes.size()), count);
}

/// The unsigned integer in `count` bytes, or 0 if they are not all there.
inline std::size_t integer_at(std::string_view bytes, std::size_t at, std::size_t count, bool big_endian = true) {
  const std::string_view digits = bytes_at(bytes, at, count);
  if (digits.size() < count) return 0;
  std::size_t value = 0;
  for (std::size_t i = 0; i < count; ++i) {
    value = value * 256 + static_cast<unsigned char>(digits[big_endian ? i : count - 1 - i]);
  }
  return value;
}

inline std::string_view exif_of_jpeg(std::string_view file) {
  constexpr std::string_view label("Exif\0\0", 6);
  constexpr std::size_t fill = 0xff;
  constexpr std::size_t application_1 = 0xe1;
  constexpr std::size_t start_of_scan = 0xda;
  for (std::size_t at = jpeg_signature.size(); integer_at(file, at, 1) == fill;) {
    const std::size_t marker = integer_at(file, at + 1, 1);
    if (marker == start_of_scan) break;
    const std::size_t length = integer_at(file, at + 2, 2);  // counts its own two bytes
    const std::string_view content = bytes_at(bytes_at(file, at + 2, length), 2);
    if (marker == application_1 && content.starts_with(label)) return content.substr(label.size());
    at += marker == fill ? 1 : 2 + length;
  }
  return {};
}

inline std::string_view exif_of_png(std::string_view file) {
  // A chunk is its length, type, content and checksum.
  for (std::string_view rest = bytes_at(file, 8); !rest.empty();) {
    const std::string_view content = bytes_at(rest, 8, integer_at(rest, 0, 4));
    if (bytes_at(rest, 4, 4) == "eXIf") return content;
    rest = bytes_at(rest, 12 + content.size());
  }
  return {};
}

/// From 1 (upright, or not stated) to 8.
inline int exif_orientation(std::string_view file) {
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::size_t long_type = 4;
  constexpr std::size_t entry_size = 12;
  std::string_view exif;
  if (file.starts_with(jpeg_signature)) exif = exif_of_jpeg(file);
  if (file.starts_with(png_signature)) exif = exif_of_png(file);
  const bool big_endian = exif.starts_with("MM");
  if (!big_endian && !exif.starts_with("II")) return 1;

  const std::string_view directory = bytes_at(exif, integer_at(exif, 4, 4, big_endian));
  for (std::size_t i = 0; i < integer_at(directory, 0, 2, big_endian); ++i) {
    const std::string_view entry = bytes_at(directory, 2 + i * entry_size, entry_size);  // tag, type, count, value
    if (integer_at(entry, 0, 2, big_endian) != orientation_tag) continue;
    const std::size_t value =
        integer_at(entry, 8, integer_at(entry, 2, 2, big_endian) == long_type ? 4 : 2, big_endian);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

}  // namespace lamina::detail
