// Reading and writing images as tensors of height x width x channels, with values from 0 to 1.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "lamina/core/finite.hpp"
#include "lamina/core/tensor.hpp"
#include "lamina/io/codecs.hpp"
#include "lamina/io/exif.hpp"
#include "lamina/io/file.hpp"
#include "lamina/io/pnm.hpp"

namespace lamina {

struct ImageOptions {
  /// 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA, or 0 for what the file has. Colour turns grey as 0.299 R + 0.587 G +
  /// 0.114 B. Alpha that is not asked for is dropped, and alpha that the file lacks is 1.
  int channels = 0;
  /// Larger images are refused before any memory is taken for them.
  Index max_pixels = Index{1} << 27;
};

namespace detail {

inline Raster decode_image(std::string_view bytes, Index max_pixels) {
  require(!bytes.empty(), "the file is empty");
  if (PnmDecoder::recognizes(bytes)) return PnmDecoder(bytes).decode(max_pixels);
  if (bytes.starts_with(png_signature) || bytes.starts_with(jpeg_signature) || bytes.starts_with("BM") ||
      bytes.starts_with("GIF8")) {
    return decode_with_stb(bytes, max_pixels);
  }
  const char* found = "something else";
  if (bytes.starts_with("II*") || bytes.starts_with(std::string_view("MM\0*", 4))) found = "TIFF; convert it first";
  if (bytes_at(bytes, 8, 4) == "WEBP") found = "WebP; convert it first";
  if (bytes_at(bytes, 4, 4) == "ftyp") found = "HEIC, AVIF or a video; convert it first";
  fail("expected a PNG, JPEG, BMP, GIF or PNM image, found ", found);
}

/// Where the pixels of the upright image lie among the stored samples.
struct UprightLayout {
  UprightLayout(const Shape& stored, int orientation)
      : height(stored[0]), width(stored[1]), row_step(stored[1] * stored[2]), column_step(stored[2]) {
    if (orientation >= 5) {
      std::swap(height, width);
      std::swap(row_step, column_step);
    }
    if (orientation == 3 || orientation == 4 || orientation >= 7) {
      origin += (height - 1) * row_step;
      row_step = -row_step;
    }
    if (orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7) {
      origin += (width - 1) * column_step;
      column_step = -column_step;
    }
  }

  Index height, width, row_step, column_step;
  Index origin = 0;
};

template <class Sample>
void convert_pixel(const Sample* in, Index in_channels, float white, float* out, Index out_channels) {
  const auto value = [&](Index channel) { return static_cast<float>(in[channel]) / white; };
  const bool colour = in_channels >= 3;
  if (out_channels >= 3) {
    for (Index channel = 0; channel < 3; ++channel) out[channel] = value(colour ? channel : 0);
  } else if (colour) {
    // Whole weights, so that a grey pixel stored as colour keeps its value exactly.
    out[0] = static_cast<float>((299 * in[0] + 587 * in[1] + 114 * in[2]) / 1000.0) / white;
  } else {
    out[0] = value(0);
  }
  if (out_channels % 2 == 0) out[out_channels - 1] = in_channels % 2 == 0 ? value(in_channels - 1) : 1;
}

template <class Sample>
Tensor<float> upright_image(const Tensor<Sample>& samples, Index white, int orientation, Index channels) {
  const UprightLayout layout(samples.shape(), orientation);
  const Index stored_channels = samples.shape()[2];
  if (channels == 0) channels = stored_channels;
  auto image = Tensor<float>::uninitialized({layout.height, layout.width, channels});
  float* out = image.data();
  for (Index y = 0; y < layout.height; ++y) {
    for (Index x = 0; x < layout.width; ++x, out += channels) {
      const Sample* in = samples.data() + (layout.origin + y * layout.row_step + x * layout.column_step);
      convert_pixel(in, stored_channels, static_cast<float>(white), out, channels);
    }
  }
  return image;
}

inline Tensor<float> read_image(Source source, const ImageOptions& options) {
  require(options.channels >= 0 && options.channels <= 4, "channels must be from 0 to 4, found ", options.channels);
  require(source.size() <= INT32_MAX, "the file has ", source.size(), " bytes, and the limit for an image is 2 GB");
  const std::string bytes = source.read(0, source.size());
  const Raster raster = decode_image(bytes, options.max_pixels);
  return std::visit(
      [&](const auto& samples) {
        return upright_image(samples, raster.white, exif_orientation(bytes), options.channels);
      },
      raster.samples);
}

}  // namespace detail

/// Reads a PNG, JPEG, BMP, GIF (its first frame) or PNM file, whatever its extension, as height x width x channels from
/// 0 to 1, turned upright by its EXIF orientation. 16-bit files keep their precision. Throws, naming the file, if it
/// is truncated, damaged or too large. Safe to call from several threads.
inline Tensor<float> read_image(const std::filesystem::path& path, const ImageOptions& options = {}) {
  return detail::naming(path.string(), [&] { return detail::read_image(detail::Source(path), options); });
}

/// The same for a file's bytes in memory.
inline Tensor<float> read_image(std::span<const std::byte> bytes, const ImageOptions& options = {}) {
  return detail::read_image(detail::Source(bytes), options);
}

/// The bytes of an 8-bit PNG file. `image` is height x width, or height x width x 1 to 4 channels. Values are clamped
/// to 0 to 1, and must be finite.
inline std::string encode_png(const TensorArgument<float>& image) {
  Shape shape = image.shape();
  if (shape.rank() == 2) shape.push_back(1);
  require(shape.rank() == 3 && shape[2] <= 4 && !image.empty(),
          "an image is height x width, or height x width x 1 to 4 channels, found ", image.shape());
  auto samples = Tensor<std::uint8_t>::uninitialized(shape);
  for (Index at = 0; at < image.size(); ++at) {
    require(is_finite(image[at]), "an image's values must be finite, found ", image[at]);
    samples[at] = static_cast<std::uint8_t>(std::lround(255 * std::clamp(image[at], 0.0F, 1.0F)));
  }
  return detail::encode_with_stb(samples);
}

/// Writes encode_png(image), replacing the file atomically.
inline void write_png(const std::filesystem::path& path, const TensorArgument<float>& image) {
  detail::naming(path.string(), [&] {
    const std::string png = encode_png(image);
    detail::AtomicFile file(path);
    file.write(png.data(), std::ssize(png));
    file.commit();
  });
}

}  // namespace lamina
