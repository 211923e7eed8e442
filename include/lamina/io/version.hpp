// The format version that each of Lamina's files states.
#pragma once

#include <charconv>
#include <string>

#include "lamina/io/safetensors.hpp"

namespace lamina::detail {

inline constexpr int format_version = 1;
inline constexpr const char* version_key = "lamina.version";

/// Passes a file that states no version, such as one from PyTorch.
inline void check_version(const TensorReader& file) {
  const auto found = file.metadata().find(version_key);
  if (found == file.metadata().end()) return;
  const std::string& digits = found->second;
  int version = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), version);
  require(parsed.ptr == digits.data() + digits.size() && version >= 1, "the file is damaged: its format version is \"",
          abridged(digits), "\"");
  require(version <= format_version, "the file is too new: it has format version ", version,
          ", and this Lamina reads up to ", format_version, "; upgrade Lamina");
}

}  // namespace lamina::detail
