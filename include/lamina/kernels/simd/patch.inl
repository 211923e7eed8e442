// The leaves of conv_direct.hpp: copies between a grid and a box of it that may hang over its edges.

/// The values in a line of a box: zeros before the grid, a count from the grid's column `first` on, and zeros after.
struct PaddedLine {
  PaddedLine(Range columns, Index size, Index channels)
      : width(columns.size() * channels),
        first(std::clamp<Index>(columns.first, 0, size)),
        count((std::clamp<Index>(columns.last, 0, size) - first) * channels),
        before(count == 0 ? 0 : (first - columns.first) * channels) {}

  Index width;
  Index first;
  Index count;
  Index before;
};

/// Writes a box densely to `to`, with zeros where it lies outside the grid.
inline void copy_padded(Target /*target*/, const Real* from, Point grid, Index channels, Box box, Real* to) {
  const Point strides = grid.strides(channels);
  const auto [width, first, count, before] = PaddedLine(box[3], grid[3], channels);
  for (Index n = box[0].first; n < box[0].last; ++n) {
    for (Index z = box[1].first; z < box[1].last; ++z) {
      for (Index y = box[2].first; y < box[2].last; ++y, to += width) {
        if (count == 0 || z < 0 || z >= grid[1] || y < 0 || y >= grid[2]) {
          zero_values(width, to);
          continue;
        }
        zero_values(before, to);
        copy_values(count, from + strides.dot({{n, z, y, first}}), to + before);
        zero_values(width - before - count, to + before + count);
      }
    }
  }
}

/// Writes some channels of a box, through the epilogue, from a dense canvas around it to its place in the grid.
inline void copy_cropped(Target target, const Real* from, Box canvas, Box box, Point grid, Index channels, Range own,
                         Real* to, const Epilogue<Real>& epilogue) {
  const Point from_strides = canvas.sizes().strides(channels);
  const Point to_strides = grid.strides(channels);
  const Index origin = canvas.corner().dot(from_strides);
  const bool flat = own.size() == channels && epilogue.scale == nullptr && epilogue.bias == nullptr;
  for (Index n = box[0].first; n < box[0].last; ++n) {
    for (Index z = box[1].first; z < box[1].last; ++z) {
      for (Index y = box[2].first; y < box[2].last; ++y) {
        const Point line{{n, z, y, box[3].first}};
        const Index position = line.dot(to_strides) + own.first;
        copy_block(target, flat ? 1 : box[3].size(), flat ? box[3].size() * channels : own.size(),
                   {from + (line.dot(from_strides) - origin + own.first), channels}, {to + position, channels},
                   epilogue.from(position, own.first));
      }
    }
  }
}
