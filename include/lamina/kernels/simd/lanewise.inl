// The leaves of conv_lanewise.hpp.

/// Which input channel each lane of one vector of a patch holds.
class LaneSources {
 public:
  LaneSources(const Convolution& conv, Index first_filter, Index input) {
    Int sources[lanes];
    for (int lane = 0; lane < lanes; ++lane) {
      const Index channel =
          std::min(first_filter + lane, conv.out_channels - 1) / conv.group_outputs() * conv.group_inputs() + input;
      if (lane == 0) channels_.first = channel;
      channels_.last = channel + 1;
      sources[lane] = static_cast<Int>(channel - channels_.first);
    }
    std::memcpy(&sources_, sources, sizeof sources);
  }

  LAMINA_INLINE Vec read(const Real* point) const {
    Vec result = load(point + channels_.first, first_lanes(channels_.size()));

    result = permute(result, sources_);
    for (Int skip = lanes; skip < channels_.size(); skip += lanes) {
      const Vec more = load(point + channels_.first + skip, first_lanes(channels_.size() - skip));
      result = sources_ >= skip ? permute(more, sources_) : result;
    }
    return result;
  }

 private:
  Ints sources_{};
  Range channels_;
};

/// The inputs along one axis that stand inside a range of positions.
inline Range spaced_inputs(Range positions, Index spacing, Index size) {
  return {divide_up(std::max<Index>(0, positions.first), spacing),
          std::min(size, divide_up(std::max<Index>(0, positions.last), spacing))};
}

inline void copy_to_lanes(Target /*target*/, const lanewise::PatchLayout& layout, const Real* x, Real* patch) {
  const Convolution& conv = layout.conv;
  const Point from = conv.input_grid().strides(conv.in_channels);
  const Point strides = layout.box.sizes().strides(conv.group_inputs() * layout.width);
  Box inputs;
  Point to;
  for (int axis = 0; axis < 4; ++axis) {
    inputs[axis] = spaced_inputs(layout.box[axis], layout.spacing[axis], conv.input_grid()[axis]);
    to[axis] = strides[axis] * layout.spacing[axis];
  }
  const Index origin = layout.box.corner().dot(strides);
  if (inputs.points() != layout.box.points()) std::fill_n(patch, layout.box[0].size() * strides[0], Real{0});

  // Depthwise filters read their own channels, so one sweep copies them all. Others take a sweep per vector.
  const bool depthwise = lanewise::is_depthwise(conv);
  for (Index column = 0; column < (depthwise ? 1 : conv.group_inputs() * layout.width); column += lanes) {
    const LaneSources sources(conv, layout.filters.first + column % layout.width, column / layout.width);
    for (Index n = inputs[0].first; n < inputs[0].last; ++n) {
      for (Index z = inputs[1].first; z < inputs[1].last; ++z) {
        for (Index y = inputs[2].first; y < inputs[2].last; ++y) {
          const Point line{{n, z, y, inputs[3].first}};
          const Real* source = x + line.dot(from);
          Real* point = patch + (line.dot(to) - origin + column);
          for (Index i = 0; i < inputs[3].size(); ++i, source += from[3], point += to[3]) {
            if (!depthwise) store(point, sources.read(source));
            for (Index c = layout.filters.first; depthwise && c < layout.filters.last; c += lanes) {
              store(point + (c - layout.filters.first), load(source + c, first_lanes(layout.filters.last - c)));
            }
          }
        }
      }
    }
  }
}

/// C(i, j) = Σ_k a[a_rows[i] + a_depth[k] + j] B(k, j), through the epilogue. Both kinds of offset are listed.
inline void multiply_lanes(Target /*target*/, const Product<Real> product, const Epilogue<Real> epilogue) {
  constexpr int height = 9;  // enough sums to hide the latency, and all of a 3x3 gradient
  for (Index row = 0; row < product.rows; row += height) {
    for (Index j = 0; j < product.columns; j += lanes) {
      const Part part = first_lanes(product.columns - j);
      if (product.lookahead != nullptr) product.lookahead->advance(lanewise::lookahead_weight * height * product.depth);
      const Real* a[height];
      Vec sums[height];
      LAMINA_UNROLL for (int i = 0; i < height; ++i) {
        a[i] = product.a + product.a_rows.table[std::min(row + i, product.rows - 1)] + j;
        sums[i] = Vec{};
      }
      const Real* b = product.b + j;
      for (const Index *offset = product.a_depth.table, *end = offset + product.depth; offset != end; ++offset) {
        const Vec weights = load(b, part);
        b += product.b_depth;
        LAMINA_UNROLL for (int i = 0; i < height; ++i) sums[i] = multiply_add(load(a[i] + *offset), weights, sums[i]);
      }
      const Finish finish(epilogue, j, part);
      LAMINA_UNROLL for (int i = 0; i < height; ++i) {
        const Index position = (row + i) * product.c_rows.stride + j;
        if (LAMINA_LIKELY(row + i < product.rows)) store(product.c + position, finish(sums[i], position), part);
      }
    }
  }
}
