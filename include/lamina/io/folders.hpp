// Listing images and folders in an order that is the same on every machine.
#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "lamina/core/error.hpp"

namespace lamina {
namespace detail {

/// The UTF-8 bytes of a name with A to Z in lower case, whatever the locale.
inline std::string folded(const std::filesystem::path& name) {
  std::string result;
  for (const char8_t letter : name.u8string()) {
    result += static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
  }
  return result;
}

/// A text whose byte order is the natural order of names: each number is led by its count of digits.
inline std::string natural_key(const std::filesystem::path& name) {
  constexpr std::string_view digits = "0123456789";
  const std::string letters = folded(name);
  std::string key;
  for (std::size_t at = 0; at < letters.size();) {
    const std::size_t end = std::min(letters.find_first_not_of(digits, at), letters.size());
    if (end == at) {
      key += letters[at] == '.' ? '\1' : letters[at];  // "face.jpg" comes before "face (2).jpg"
      ++at;
    } else {
      const std::size_t first = std::min(letters.find_first_not_of('0', at), end);
      key += {'0', static_cast<char>(end - first)};
      key.append(letters, first, end - first);
      at = end;
    }
  }
  return key;
}

/// Hidden files, and what archivers and operating systems leave behind.
inline bool is_clutter(const std::filesystem::path& name) {
  const std::string letters = folded(name);
  return letters.starts_with('.') || letters == "__macosx" || letters == "@eadir" || letters == "$recycle.bin" ||
         letters == "system volume information";
}

inline bool has_image_extension(const std::filesystem::path& name) {
  constexpr auto extensions =
      std::to_array<std::string_view>({".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".pbm", ".pgm", ".ppm",
                                       ".pnm", ".tif", ".tiff", ".webp", ".heic", ".heif", ".avif"});
  return std::find(extensions.begin(), extensions.end(), folded(name.extension())) != extensions.end();
}

/// The entries for which keep(name, is_folder) holds, in natural order.
template <class Keep>
std::vector<std::filesystem::path> list_entries(const std::filesystem::path& folder, const Keep& keep) {
  std::vector<std::pair<std::string, std::u8string>> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::filesystem::path name = entry->path().filename();
    std::error_code broken_link;
    if (!is_clutter(name) && keep(name, entry->is_directory(broken_link))) {
      names.emplace_back(natural_key(name), name.u8string());
    }
  }
  require(!error, folder.string(), ": cannot list the folder: ", error.message());
  std::sort(names.begin(), names.end());
  std::vector<std::filesystem::path> paths;
  paths.reserve(names.size());
  for (const auto& name : names) paths.push_back(folder / name.second);
  return paths;
}

}  // namespace detail

/// The images directly in a folder, chosen by extension in any letter case, in natural order: 2.png before 10.png.
/// Hidden files are passed over. Broken images and formats that read_image() refuses are listed, so that reading them
/// says what is wrong and none goes missing unnoticed.
inline std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder) {
  return detail::list_entries(folder, [](const std::filesystem::path& name, bool is_folder) {
    return !is_folder && detail::has_image_extension(name);
  });
}

/// The folders directly in a folder, in natural order, without hidden ones and the likes of __MACOSX.
inline std::vector<std::filesystem::path> list_folders(const std::filesystem::path& folder) {
  return detail::list_entries(folder, [](const std::filesystem::path& /*name*/, bool is_folder) { return is_folder; });
}

}  // namespace lamina
