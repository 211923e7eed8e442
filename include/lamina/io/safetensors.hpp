// The safetensors format: the length of a header in 8 bytes, the header in JSON, then all tensors' bytes with no gaps.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lamina/core/tensor.hpp"
#include "lamina/io/dtype.hpp"
#include "lamina/io/file.hpp"
#include "lamina/io/json.hpp"

namespace lamina {
namespace detail {

using Metadata = std::map<std::string, std::string>;
inline constexpr const char* metadata_key = "__metadata__";

/// A file whose header has been checked against its length, so that no tensor can ask for more than is there.
class TensorReader {
 public:
  struct Entry {
    std::string name;
    std::string dtype;
    Shape shape;
    Index begin;  // in bytes, from the end of the header
    Index end;
  };

  explicit TensorReader(Source source) : source_(std::move(source)) {
    const Index length = header_length();
    data_start_ = length_size + length;
    require_size(data_start_);
    const std::string header = source_.read(length_size, length);
    naming("the header is damaged or unsupported", [&] { parse(parse_json(header)); });
    const Index size = data_start_ + (entries_.empty() ? 0 : entries_.back().end);
    require_size(size);
    require(source_.size() == size, "the file is damaged: ", source_.size() - size, " bytes follow its last tensor");
  }

  const Metadata& metadata() const { return metadata_; }
  /// In the order of their bytes.
  const std::vector<Entry>& entries() const { return entries_; }

  /// Reads `count` of a tensor's elements, from `first` on, converted to T.
  template <class T>
  void read(const Entry& entry, Index first, Index count, T* out) {
    const Index size = dtype_size(entry.dtype);
    const Index start = data_start_ + entry.begin + first * size;
    if (entry.dtype == dtype_of<T>() && !std::same_as<T, bool>) return source_.read(start, count * size, out);
    constexpr Index piece = Index{1} << 15;
    for (Index done = 0; done < count; done += piece) {
      const Index now = std::min(piece, count - done);
      convert_elements(entry.dtype, source_.read(start + done * size, now * size).data(), now, out + done);
    }
  }

 private:
  static constexpr Index length_size = sizeof(std::uint64_t);

  static const char* other_format(std::string_view start) {
    if (start.starts_with("PK\3\4") || start.starts_with("\x80\2")) {
      return "a zip archive or a pickle, as torch.save writes; write it with safetensors.torch.save_file";
    }
    if (start.starts_with("version h")) return "a Git LFS pointer; fetch the file with git lfs pull";
    if (start.starts_with('{') || start.starts_with("\xef\xbb\xbf{")) return "JSON text, as from_description takes";
    return "something else";
  }

  Index header_length() {
    const std::string start = source_.read(0, std::min(source_.size(), length_size + 1));
    require(!start.empty(), "the file is truncated: it is empty");
    std::uint64_t length = 0;
    std::memcpy(&length, start.data(), std::min(start.size(), sizeof(length)));
    const bool has_header = std::ssize(start) > length_size;
    require(length <= UINT32_MAX && (!has_header || start.back() == '{'), "not a safetensors file: found ",
            other_format(start));
    require(has_header, "the file is truncated: it has only ", start.size(), " bytes");
    require(length <= max_json_bytes, "the header has ", length, " bytes, and the limit is ", max_json_bytes);
    return static_cast<Index>(length);
  }

  void require_size(Index size) const {
    require(source_.size() >= size, "the file is truncated: expected at least ", size, " bytes, found ",
            source_.size());
  }

  static Entry parse_entry(const std::string& name, const Json& json) {
    const Json& dtype = member(json, "dtype");
    require(dtype.is_string(), "it has no dtype");
    const std::vector<Index> offsets = sizes_from_json(member(json, "data_offsets"), "data_offsets");
    require(offsets.size() == 2, "expected two data_offsets, found ", offsets.size());
    const std::vector<Index> sizes = sizes_from_json(member(json, "shape"), "shape");
    Entry entry{name, dtype.get<std::string>(), {sizes.begin(), sizes.end()}, offsets[0], offsets[1]};
    const Index bytes = entry.shape.elements() * dtype_size(entry.dtype);  // a Shape leaves room for this product
    require(entry.end - entry.begin == bytes, entry.dtype, " of shape ", entry.shape, " takes ", bytes,
            " bytes, found ", entry.end - entry.begin);
    require(entry.end <= std::numeric_limits<Index>::max() / 2, "its data_offsets are too large");
    return entry;
  }

  void parse(const Json& header) {
    for (auto item = header.begin(); item != header.end(); ++item) {
      if (item.key() == metadata_key) continue;
      entries_.push_back(naming("tensor " + abridged(item.key()), [&] { return parse_entry(item.key(), *item); }));
    }
    std::sort(entries_.begin(), entries_.end(),
              [](const Entry& a, const Entry& b) { return std::pair(a.begin, a.end) < std::pair(b.begin, b.end); });
    Index end = 0;
    for (const Entry& entry : entries_) {
      require(entry.begin == end, "tensor ", entry.name, " should start at byte ", end, ", found ", entry.begin);
      end = entry.end;
    }
    const Json& metadata = member(header, metadata_key);
    for (auto item = metadata.begin(); item != metadata.end(); ++item) {
      require(metadata.is_object() && item->is_string(), "the metadata must map strings to strings");
      metadata_[item.key()] = item->get<std::string>();
    }
  }

  Source source_;
  Index data_start_ = 0;
  Metadata metadata_;
  std::vector<Entry> entries_;
};

/// A tensor on its way into a file. `write` appends all of its bytes.
struct TensorOutput {
  std::string name;
  std::string dtype;
  Shape shape;
  std::function<void(AtomicFile&)> write;
};

inline void write_safetensors(const std::filesystem::path& path, const std::vector<TensorOutput>& tensors,
                              const Metadata& metadata) {
  Json header = Json::object();
  Index offset = 0;
  for (const TensorOutput& tensor : tensors) {
    require(tensor.name != metadata_key, "a tensor cannot be named ", metadata_key);
    require(!header.contains(tensor.name), "two tensors are named ", tensor.name);
    const Index end = offset + tensor.shape.elements() * dtype_size(tensor.dtype);
    Json& entry = header[tensor.name];
    entry["dtype"] = tensor.dtype;
    entry["shape"] = std::vector<Index>(tensor.shape.begin(), tensor.shape.end());
    entry["data_offsets"] = std::vector<Index>{offset, end};
    offset = end;
  }
  for (const auto& [key, value] : metadata) header[metadata_key][key] = value;
  std::string json = json_text(header);
  json.resize(to_size(round_up(std::ssize(json), 8)), ' ');  // aligns the tensors for readers that map the file
  naming("the file could not be read again", [&] { parse_json(json); });

  AtomicFile file(path);
  const std::uint64_t length = json.size();
  file.write(&length, sizeof(length));
  file.write(json.data(), std::ssize(json));
  for (const TensorOutput& tensor : tensors) tensor.write(file);
  file.commit();
}

template <class T>
std::map<std::string, Tensor<T>> read_all(TensorReader file) {
  std::map<std::string, Tensor<T>> tensors;
  for (const TensorReader::Entry& entry : file.entries()) {
    Tensor<T>& tensor = tensors[entry.name] = Tensor<T>::uninitialized(entry.shape);
    naming("tensor " + entry.name, [&] { file.read(entry, 0, tensor.size(), tensor.data()); });
  }
  return tensors;
}

}  // namespace detail

/// Every tensor of a safetensors file, with its axes as stored, converted to T. For an integer T, each value must be a
/// whole number that fits.
template <class T = float>
std::map<std::string, Tensor<T>> read_tensors(const std::filesystem::path& path) {
  return detail::naming(path.string(), [&] { return detail::read_all<T>(detail::TensorReader(detail::Source(path))); });
}

/// The same for a file's bytes in memory, at any alignment.
template <class T = float>
std::map<std::string, Tensor<T>> read_tensors(std::span<const std::byte> bytes) {
  return detail::read_all<T>(detail::TensorReader(detail::Source(bytes)));
}

/// Writes a safetensors file whose elements have type T. A failure leaves any earlier file whole.
template <class T = float>
void write_tensors(const std::filesystem::path& path, const std::map<std::string, Tensor<T>>& tensors) {
  std::vector<detail::TensorOutput> outputs;
  outputs.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) {
    outputs.push_back({name, detail::dtype_of<T>(), tensor.shape(), [view = tensor.view()](detail::AtomicFile& file) {
                         file.write(view.data(), view.size() * Index{sizeof(T)});
                       }});
  }
  detail::naming(path.string(), [&] { detail::write_safetensors(path, outputs, {}); });
}

}  // namespace lamina
