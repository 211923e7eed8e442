// IDX, the format of MNIST: two zero bytes, a type, a rank, the sizes, then the elements, all big-endian.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "lamina/core/tensor.hpp"
#include "lamina/io/dtype.hpp"
#include "lamina/io/file.hpp"
#include "lamina/io/gzip.hpp"

namespace lamina {
namespace detail {

/// The safetensors name of an IDX element type.
inline std::string_view idx_dtype(char code) {
  switch (code) {
    case 0x08:
      return "U8";
    case 0x09:
      return "I8";
    case 0x0b:
      return "I16";
    case 0x0c:
      return "I32";
    case 0x0d:
      return "F32";
    case 0x0e:
      return "F64";
    default:
      fail("not an IDX file: ", +static_cast<unsigned char>(code), " is no element type");
  }
}

/// Reverses the bytes of each element.
inline void swap_byte_order(std::string& bytes, Index element_size) {
  if (element_size == 1) return;
  for (auto element = bytes.begin(); element != bytes.end(); element += element_size) {
    std::reverse(element, element + element_size);
  }
}

template <class T>
Tensor<T> read_plain_idx(Source& source) {
  const auto require_size = [&](Index size) {
    require(source.size() >= size, "the file is truncated: expected ", size, " bytes, found ", source.size());
  };
  constexpr Index word = 4;
  require_size(word);
  const std::string magic = source.read(0, word);
  require(magic[0] == 0 && magic[1] == 0, "not an IDX file: it does not begin with two zero bytes");
  const std::string_view dtype = idx_dtype(magic[2]);
  const Index rank = static_cast<unsigned char>(magic[3]);
  const Index start = word * (1 + rank);
  require_size(start);
  std::string header = source.read(word, word * rank);
  swap_byte_order(header, word);
  auto sizes = Tensor<Index>::uninitialized({rank});
  convert_elements("U32", header.data(), rank, sizes.data());
  const Shape shape = naming("the header is damaged", [&] { return Shape(sizes.begin(), sizes.end()); });

  const Index element_size = dtype_size(dtype);
  const Index end = start + shape.elements() * element_size;
  require_size(end);
  require(source.size() == end, "the file is damaged: ", source.size() - end, " bytes follow its ", shape, " elements");
  auto tensor = Tensor<T>::uninitialized(shape);
  constexpr Index piece = Index{1} << 16;
  for (Index done = 0; done < tensor.size(); done += piece) {
    const Index count = std::min(piece, tensor.size() - done);
    std::string bytes = source.read(start + done * element_size, count * element_size);
    swap_byte_order(bytes, element_size);
    convert_elements(dtype, bytes.data(), count, tensor.data() + done);
  }
  return tensor;
}

template <class T>
Tensor<T> read_idx(Source source) {
  if (source.read(0, std::min<Index>(source.size(), 2)) != gzip_signature) return read_plain_idx<T>(source);
  const std::string content = gunzip(source.read(0, source.size()));
  Source unpacked(std::as_bytes(std::span(content)));
  return read_plain_idx<T>(unpacked);
}

}  // namespace detail

/// Reads an IDX file, gzipped or not whatever its name, with its shape and values as stored: MNIST's images are
/// count x 28 x 28, from 0 to 255. For an integer T, each value must be a whole number that fits. Throws, naming the
/// file, if it is truncated or damaged.
template <class T = float>
Tensor<T> read_idx(const std::filesystem::path& path) {
  return detail::naming(path.string(), [&] { return detail::read_idx<T>(detail::Source(path)); });
}

/// The same for a file's bytes in memory.
template <class T = float>
Tensor<T> read_idx(std::span<const std::byte> bytes) {
  return detail::read_idx<T>(detail::Source(bytes));
}

}  // namespace lamina
