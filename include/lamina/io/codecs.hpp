// Decoding PNG, JPEG, BMP and GIF and encoding PNG through stb, with the checks that stb leaves out.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "lamina/io/raster.hpp"
#include "lamina/io/stb.hpp"

namespace lamina::detail {

struct FreeStbMemory {
  void operator()(void* memory) const { stb::stbi_image_free(memory); }
};

/// Feeds stb and notices when it asks for more than there is: left to itself, it makes up zeros for a truncated file.
struct StbInput {
  std::string_view rest;
  bool ran_out = false;

  static int read(void* self, char* destination, int count) {
    auto& input = *static_cast<StbInput*>(self);
    const std::size_t given = input.rest.copy(destination, to_size(count));
    input.ran_out = input.ran_out || (given == 0 && count > 0);
    input.rest.remove_prefix(given);
    return static_cast<int>(given);
  }
  static void skip(void* self, int count) {
    auto& input = *static_cast<StbInput*>(self);
    input.rest.remove_prefix(std::min(to_size(count), input.rest.size()));
  }
  static int at_end(void* self) { return static_cast<StbInput*>(self)->rest.empty() ? 1 : 0; }
};

template <class Sample, class Load>
Tensor<Sample> stb_samples(std::string_view bytes, const Load& load) {
  const stb::stbi_io_callbacks callbacks{StbInput::read, StbInput::skip, StbInput::at_end};
  StbInput input{bytes};
  int width = 0;
  int height = 0;
  int channels = 0;
  const std::unique_ptr<Sample, FreeStbMemory> samples(load(&callbacks, &input, &width, &height, &channels, 0));
  require(!input.ran_out, "the image is truncated");
  if (!samples) {
    const std::string_view reason = stb::stbi_failure_reason() == nullptr ? "" : stb::stbi_failure_reason();
    require(reason != "outofdata", "the image is truncated");
    require(reason != "outofmem", "out of memory while decoding the image");
    fail("the image is damaged, or a kind that cannot be read (", reason, ")");
  }
  return Tensor<Sample>(TensorView<Sample>(samples.get(), {height, width, channels}));
}

/// `bytes` holds less than 2 GB.
inline Raster decode_with_stb(std::string_view bytes, Index max_pixels) {
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  const int size = static_cast<int>(bytes.size());
  int width = 0;
  int height = 0;
  require(stb::stbi_info_from_memory(data, size, &width, &height, nullptr) != 0 && width != 0 && height != 0,
          "the image's header is truncated or damaged, or of a kind that cannot be read (such as a run-length BMP, or "
          "a 12-bit or arithmetic-coded JPEG)");
  const Index rows = std::abs(Index{height});  // negative in a top-down BMP
  check_image_size(rows, width, max_pixels);
  constexpr Index best_compression = 10'000;  // pixels per byte; a one-bit PNG of one colour nears 8,256
  require(rows * width / best_compression <= size, "the image is truncated: ", size, " bytes cannot hold ", width,
          " by ", rows, " pixels");
  if (stb::stbi_is_16_bit_from_memory(data, size) != 0) {
    return {stb_samples<std::uint16_t>(bytes, stb::stbi_load_16_from_callbacks), 65535};
  }
  return {stb_samples<std::uint8_t>(bytes, stb::stbi_load_from_callbacks), 255};
}

/// `samples` is height x width x channels.
inline std::string encode_with_stb(const Tensor<std::uint8_t>& samples) {
  require(samples.size() < Index{1} << 29, "an image of shape ", samples.shape(), " is too large for a PNG file");
  const auto size = [&](int axis) { return static_cast<int>(samples.shape()[axis]); };
  std::string png;
  const auto append = [](void* out, void* bytes, int count) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(bytes), to_size(count));
  };
  require(stb::stbi_write_png_to_func(append, &png, size(1), size(0), size(2), samples.data(), 0) != 0,
          "out of memory while encoding a PNG image");
  return png;
}

}  // namespace lamina::detail
