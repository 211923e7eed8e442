// The leaves of slice.hpp.

/// Whole rows are zeroed a few at a time, which fills vectors, and are still in cache for the copy.
inline void embed_column_rows(Target /*target*/, Range rows, Index width, Range columns, const Real* from, Real* to) {
  const Index band = divide_up(1024, width);
  for (Index first = rows.first; first < rows.last; first += band) {
    const Index last = std::min(rows.last, first + band);
    zero_values((last - first) * width, to + first * width);
    for (Index row = first; row < last; ++row) {
      copy_values(columns.size(), from + row * columns.size(), to + row * width + columns.first);
    }
  }
}
