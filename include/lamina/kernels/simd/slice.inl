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

/// The same past the caches, where all cuts lie between vectors.
inline void stream_column_rows(Target /*target*/, Range rows, Index width, Range columns, const Real* from, Real* to) {
  const Flow flow = start_flow(true);
  from += rows.first * columns.size();
  for (Index row = rows.first; row < rows.last; ++row, from += columns.size()) {
    for (Index j = 0; j < width; j += lanes) {
      const bool taken = j >= columns.first && j < columns.last;
      store_flowing(to + row * width + j, taken ? load_flowing(from + (j - columns.first), flow) : Vec{}, flow);
    }
  }
  end_flow(flow);
}
