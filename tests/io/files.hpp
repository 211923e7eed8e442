// Scratch files for the tests of io/.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <span>
#include <sstream>
#include <string>
#include <string_view>

namespace io_files {

/// A new folder that is removed with all it holds.
class Folder {
 public:
  Folder() { std::filesystem::create_directory(path_); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
  std::ptrdiff_t entries() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("lamina-test-" + std::to_string(std::random_device()()));
};

inline std::string contents(const std::filesystem::path& path) {
  std::ostringstream out;
  out << std::ifstream(path, std::ios::binary).rdbuf();
  return out.str();
}

inline std::filesystem::path fixture(const std::string& name) {
  return std::filesystem::path(LAMINA_TEST_DATA) / "io" / name;
}

inline std::span<const std::byte> bytes(std::string_view text) { return std::as_bytes(std::span(text)); }

inline std::string little_endian(std::uint64_t value, int count) {
  std::string digits;
  for (int i = 0; i < count; ++i, value >>= 8) digits += static_cast<char>(value & 0xff);
  return digits;
}

/// A safetensors file with any header, however wrong.
inline std::string safetensors(const std::string& header, const std::string& data = {}) {
  return little_endian(header.size(), 8) + header + data;
}

}  // namespace io_files
