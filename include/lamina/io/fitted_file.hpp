// Files of fitted objects: a tensor per field, with the type and a format version as metadata. See docs/formats.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "lamina/core/fitted.hpp"
#include "lamina/io/safetensors.hpp"
#include "lamina/io/version.hpp"

namespace lamina {
namespace detail {

inline constexpr const char* fitted_key = "lamina.fitted";

template <class T>
concept Number = std::is_arithmetic_v<T>;

/// Turns fields into tensors. It borrows the fields that already are tensors.
class FieldWriter {
 public:
  template <class T>
  void operator()(const std::string& name, const Tensor<T>& tensor) {
    outputs_.push_back({prefix_ + name, dtype_of<T>(), tensor.shape(),
                        [&tensor](AtomicFile& file) { file.write(tensor.data(), tensor.size() * Index{sizeof(T)}); }});
  }
  template <Number T>
  void operator()(const std::string& name, T number) {
    keep(name, Tensor<T>(Shape{}, number));
  }
  void operator()(const std::string& name, const Shape& shape) {
    (*this)(name, std::vector<std::int64_t>(shape.begin(), shape.end()));
  }
  template <class Item>
  void operator()(const std::string& name, const std::vector<Item>& items) {
    if constexpr (Number<Item>) {
      keep(name, Tensor<Item>({items.size()}, std::span(items)));
    } else {
      (*this)(name + ".count", static_cast<std::int64_t>(items.size()));
      for (std::size_t i = 0; i < items.size(); ++i) (*this)(text(name, '.', i), items[i]);
    }
  }
  template <Fitted Object>
  void operator()(const std::string& name, const Object& object) {
    const std::string outer = std::exchange(prefix_, prefix_ + name + '.');
    Object::list(object, *this);
    prefix_ = outer;
  }

  const std::vector<TensorOutput>& outputs() const { return outputs_; }

 private:
  template <class T>
  void keep(const std::string& name, const Tensor<T>& tensor) {
    outputs_.push_back({prefix_ + name, dtype_of<T>(), tensor.shape(),
                        [tensor](AtomicFile& file) { file.write(tensor.data(), tensor.size() * Index{sizeof(T)}); }});
  }

  std::string prefix_;
  std::vector<TensorOutput> outputs_;
};

/// Fills fields from a file's tensors, each of which must be used exactly once.
class FieldReader {
 public:
  explicit FieldReader(TensorReader& file) : file_(file) {
    for (const TensorReader::Entry& entry : file.entries()) unread_[entry.name] = &entry;
  }

  template <class T>
  void operator()(const std::string& name, Tensor<T>& tensor) {
    const auto found = unread_.extract(prefix_ + name);
    require(!found.empty(), "the tensor ", prefix_, name, " is missing");
    tensor.resize(found.mapped()->shape);
    naming("tensor " + found.key(), [&] { file_.read(*found.mapped(), 0, tensor.size(), tensor.data()); });
  }
  template <Number T>
  void operator()(const std::string& name, T& number) {
    number = read<T>(name, 0)[0];
  }
  void operator()(const std::string& name, Shape& shape) {
    const Tensor<Index> sizes = read<Index>(name, 1);
    shape = naming("tensor " + prefix_ + name, [&] { return Shape(sizes.begin(), sizes.end()); });
  }
  template <class Item>
  void operator()(const std::string& name, std::vector<Item>& items) {
    if constexpr (Number<Item>) {
      const Tensor<Item> numbers = read<Item>(name, 1);
      items.assign(numbers.begin(), numbers.end());
    } else {
      items.clear();
      // Item by item, so that a false count ends at the first missing tensor and not in a huge allocation.
      const auto count = read<std::uint64_t>(name + ".count", 0)[0];
      while (items.size() < count) {
        const std::string item = text(name, '.', items.size());
        (*this)(item, items.emplace_back());
      }
    }
  }
  template <Fitted Object>
  void operator()(const std::string& name, Object& object) {
    const std::string outer = std::exchange(prefix_, prefix_ + name + '.');
    Object::list(object, *this);
    prefix_ = outer;
    naming(prefix_ + name, [&] { object.check(); });
  }

  void require_all_read() const {
    if (!unread_.empty()) fail("the tensor ", abridged(unread_.begin()->first), " is not expected");
  }

 private:
  template <class T>
  Tensor<T> read(const std::string& name, int rank) {
    Tensor<T> tensor;
    (*this)(name, tensor);
    require(tensor.shape().rank() == rank, "expected ", prefix_, name, " with ", rank, " axes, found ", tensor.shape());
    return tensor;
  }

  TensorReader& file_;
  std::string prefix_;
  std::map<std::string, const TensorReader::Entry*> unread_;
};

template <Fitted Object>
Object load_fitted(TensorReader file) {
  check_version(file);
  const auto type = file.metadata().find(fitted_key);
  require(type != file.metadata().end() && file.metadata().contains(version_key), "expected a fitted ", Object::type,
          ", found a model or plain tensors");
  require(type->second == Object::type, "expected a fitted ", Object::type, ", found a fitted ",
          abridged(type->second));
  Object object;
  naming("the file is damaged", [&] {
    FieldReader reader(file);
    Object::list(object, reader);
    reader.require_all_read();
    object.check();
  });
  return object;
}

}  // namespace detail

/// Writes a fitted object, such as a PCA, replacing the file atomically.
template <Fitted Object>
void save(const Object& object, const std::filesystem::path& path) {
  detail::naming(path.string(), [&] {
    object.check();
    detail::FieldWriter writer;
    Object::list(object, writer);
    detail::write_safetensors(path, writer.outputs(),
                              {{detail::version_key, std::to_string(detail::format_version)},
                               {detail::fitted_key, std::string(Object::type)}});
  });
}

/// Reads a fitted object that save() wrote, in either scalar type: `load<PCA<float>>(path)`.
template <Fitted Object>
Object load(const std::filesystem::path& path) {
  return detail::naming(path.string(),
                        [&] { return detail::load_fitted<Object>(detail::TensorReader(detail::Source(path))); });
}

/// The same for a file's bytes in memory.
template <Fitted Object>
Object load(std::span<const std::byte> bytes) {
  return detail::load_fitted<Object>(detail::TensorReader(detail::Source(bytes)));
}

}  // namespace lamina
