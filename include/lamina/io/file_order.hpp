// Moves a layer's tensor between its own order of axes and a file's, a slab at a time so that no whole copy is made.
#pragma once

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "lamina/io/safetensors.hpp"
#include "lamina/layers/parameter.hpp"

namespace lamina::detail {

/// Sees a tensor as the file does: rows along the file's first axis.
class FileOrder {
 public:
  /// The file's axis i is axis file_axes[i] in memory. Without axes the two agree.
  FileOrder(const Shape& in_memory, const Shape& file_axes) : shape_(in_memory) {
    if (file_axes.rank() == 0) return;
    std::vector<Index> sorted(file_axes.begin(), file_axes.end());
    permuted_ = !std::is_sorted(sorted.begin(), sorted.end());
    std::sort(sorted.begin(), sorted.end());
    require(file_axes.rank() == in_memory.rank() && sorted.back() < in_memory.rank() &&
                std::adjacent_find(sorted.begin(), sorted.end()) == sorted.end(),
            "the file axes ", file_axes, " are no order of the axes of ", in_memory);
    shape_ = {};
    for (const Index axis : file_axes) {
      shape_.push_back(in_memory[axis]);
      strides_.push_back(Shape(in_memory.begin() + axis + 1, in_memory.end()).elements());
    }
  }
  template <class T>
  explicit FileOrder(const Stored<T>& tensor) : FileOrder(tensor.shape(), tensor.file_axes()) {}

  /// The shape in the file.
  const Shape& shape() const { return shape_; }

  /// `entry` has shape(), and `memory` room for it.
  template <class T>
  void read(TensorReader& file, const TensorReader::Entry& entry, T* memory) const {
    if (!permuted_) return file.read(entry, 0, shape_.elements(), memory);
    Tensor<T> slab;
    for (Index row = 0; row < shape_[0]; row += slab.shape()[0]) {
      slab.resize(slab_from(row));
      file.read(entry, row * slab.shape()[1], slab.size(), slab.data());
      copy(std::as_const(slab).view(), memory + row * strides_[0]);
    }
  }

  template <class T>
  void write(const T* memory, AtomicFile& file) const {
    if (!permuted_) return file.write(memory, shape_.elements() * Index{sizeof(T)});
    Tensor<T> slab;
    for (Index row = 0; row < shape_[0]; row += slab.shape()[0]) {
      slab.resize(slab_from(row));
      copy(slab.view(), memory + row * strides_[0]);
      file.write(slab.data(), slab.size() * Index{sizeof(T)});
    }
  }

 private:
  static constexpr Index slab_rows = 128;  // enough to use whole cache lines when the file's rows are memory's columns
  static constexpr Index tile_columns = 16;

  Shape slab_from(Index row) const { return {std::min(slab_rows, shape_[0] - row), shape_.sample().elements()}; }

  /// Where in memory an element of the file's first row lies.
  Index offset_of(Index column) const {
    Index offset = 0;
    for (int axis = shape_.rank() - 1; axis > 1; column /= shape_[axis--]) {
      offset += column % shape_[axis] * strides_[to_size(axis)];
    }
    return offset + column * strides_[1];
  }

  /// Copies between a slab and memory; the const side is the source. Both are often a power of two apart from row to
  /// row, which defeats the cache, so the elements pass through a small tile.
  template <class InSlab, class InMemory>
  void copy(TensorView<InSlab> slab, InMemory* memory) const {
    constexpr bool reading = std::is_const_v<InSlab>;
    const Index rows = slab.shape()[0];
    const Index columns = slab.shape()[1];
    const Index row_stride = strides_[0];
    std::remove_const_t<InSlab> tile[slab_rows][tile_columns];
    for (Index first = 0; first < columns; first += tile_columns) {
      const Index count = std::min(tile_columns, columns - first);
      if constexpr (reading) {
        for (Index row = 0; row < rows; ++row) copy_row(&slab[row * columns + first], count, tile[row]);
      }
      for (Index i = 0; i < count; ++i) {
        InMemory* column = memory + offset_of(first + i);
#pragma GCC unroll 8
        for (Index row = 0; row < rows; ++row) {
          if constexpr (reading) {
            column[row * row_stride] = tile[row][i];
          } else {
            tile[row][i] = column[row * row_stride];
          }
        }
      }
      if constexpr (!reading) {
        for (Index row = 0; row < rows; ++row) copy_row(tile[row], count, &slab[row * columns + first]);
      }
    }
  }

  /// A copy of known length is a few moves rather than a call.
  template <class T>
  static void copy_row(const T* from, Index count, T* to) {
    if (count == tile_columns) {
      std::memcpy(to, from, tile_columns * sizeof(T));
    } else {
      std::copy_n(from, count, to);
    }
  }

  Shape shape_;
  std::vector<Index> strides_;  // in memory, of each of the file's axes
  bool permuted_ = false;
};

}  // namespace lamina::detail
