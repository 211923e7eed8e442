// Convolution passes by Winograd's method: transform a block of tiles, one small matrix product per point, transform
// back.
#pragma once

#include "lamina/kernels/conv_adjoint.hpp"
#include "lamina/kernels/product.hpp"
#include "lamina/kernels/winograd_tiling.hpp"

namespace lamina::kernels::winograd {

/// A block's transformed tiles should fill a third or so of a second-level cache.
inline constexpr Index cached_values = 96 << 10;

/// A distance between points' matrices, of at least this many values, that spreads them over all cache sets.
inline Index point_stride(Index values) { return round_up(values, 32) + 16; }

/// Vector operations in one pass, with those of the filters' transform unless that is kept from call to call.
template <class T>
Index operations(const Tiling& tiling, bool with_filters) {
  constexpr Index per_transformed_vector = 4;
  const Convolution& conv = tiling.conv();
  const Index in = divide_up(conv.group_inputs(), lanes_of<T>());
  const Index out = divide_up(conv.group_outputs(), lanes_of<T>());
  const Index filter_vectors = conv.window[0].kernel * conv.group_inputs() * out;
  // However few the tiles, the filters must stream in from memory.
  const Index products = std::max<Index>(tiling.tiles() + 1, filter_vectors > 256 ? 8 : 2) * filter_vectors / 2;
  const Index transforms = tiling.tiles() * (in + out) + (with_filters ? 2 * filter_vectors : 0);
  return conv.groups * tiling.points() * (products + per_transformed_vector * transforms);
}

/// Some input channels of a block, transformed, with the offsets that make it the left operand of each point's product.
template <class T>
class Inputs {
 public:
  Inputs(Workspace& workspace, int workers, const Tiling& tiling, const Block& largest, Index channels)
      : tiling_(tiling),
        depth_(tiling.conv().window[0]),
        width_(round_up(channels, lanes_of<T>()) + (channels % 128 == 0 ? 16 : 0)),
        stride_(point_stride(largest.stacks.size() * depth_.footprint(largest.planes).size() * width_)),
        values_(workspace, workers, tiling.points() * stride_),
        tiles_(workspace, workers, largest.tiles()),
        taps_(workspace, workers, depth_.kernel * channels) {}

  void transform(const Transforms<T>& transforms, const T* x, const Block& block, Index channels, int worker) const {
    const Range planes = depth_.footprint(block.planes);
    T* to = values_[worker];
    tiling_.for_each(block.stacks, planes, true, [&](const Tile& tile) {
      transforms.input(x, tile, channels, {to, stride_});
      to += width_;
    });
    list_offsets({{1, 1, block.stacks.size(), block.planes.size()}},
                 {{0, 0, planes.size() * width_, depth_.stride * width_}}, tiles_[worker]);
    list_offsets({{1, 1, depth_.kernel, channels}}, {{0, 0, depth_.dilation * width_, 1}}, taps_[worker]);
  }

  const T* values(int worker) const { return values_[worker]; }
  Index stride() const { return stride_; }
  Offsets tiles(int worker) const { return listed(tiles_[worker]); }
  Offsets taps(int worker) const { return listed(taps_[worker]); }

 private:
  const Tiling& tiling_;
  const Axis& depth_;
  Index width_;
  Index stride_;
  PerWorker<T> values_;
  PerWorker<Index> tiles_;
  PerWorker<Index> taps_;
};

/// The height and width taps of one depth tap, input channel and first output channel, in the weights.
inline Tile filter_tile(const Convolution& conv, Index depth_tap, Index input, Index output) {
  const Point strides = conv.kernel_grid().strides(conv.out_channels);
  return {depth_tap * strides[0] + input * strides[3] + output, strides[1], strides[2], ~0U, ~0U};
}

/// Each group's output channels, cut into panels.
template <class T>
class Panels {
 public:
  explicit Panels(const Convolution& conv)
      : channels_(conv.group_outputs()),
        width_(std::min(panel_of<T>(), round_up(channels_, lanes_of<T>()))),
        per_group_(divide_up(channels_, width_)) {}

  Index width() const { return width_; }
  Index per_group() const { return per_group_; }
  Range channels(Index group, Index panel) const {
    return {group * channels_ + panel * width_, group * channels_ + std::min(channels_, (panel + 1) * width_)};
  }

 private:
  Index channels_;
  Index width_;
  Index per_group_;
};

/// Transformed filters: for each panel and point, a matrix with a row per depth tap and input channel.
template <class T>
class Filters {
 public:
  explicit Filters(const Tiling& tiling)
      : tiling_(tiling),
        conv_(tiling.conv()),
        panels_(conv_),
        rows_(conv_.window[0].kernel * conv_.group_inputs()),
        stride_(point_stride(rows_ * panels_.width())) {}

  Index rows() const { return rows_; }
  Index stride() const { return stride_; }
  Index offset(Index group, Index panel) const {
    return (group * panels_.per_group() + panel) * tiling_.points() * stride_;
  }
  Index size() const { return offset(conv_.groups, 0); }

  void transform(const Workspace& workspace, const T* weights, T* to) const {
    const Transforms<T> transforms = tiling_.transforms<T>();
    const Index panels = conv_.groups * panels_.per_group();
    run_ranges(workspace, panels * rows_, 1, size() / 4, [&](Range own) {
      for (Index panel = own.first / rows_; panel * rows_ < own.last; ++panel) {
        const Range channels = panels_.channels(panel / panels_.per_group(), panel % panels_.per_group());
        const Index start = offset(0, panel);
        for (Index row = std::max<Index>(0, own.first - panel * rows_); row < std::min(rows_, own.last - panel * rows_);
             ++row) {
          const Tile tile = filter_tile(conv_, row / conv_.group_inputs(), row % conv_.group_inputs(), channels.first);
          transforms.filter(weights, tile, channels.size(), {to + start + row * panels_.width(), stride_});
        }
      }
    });
  }

 private:
  const Tiling& tiling_;
  const Convolution& conv_;
  Panels<T> panels_;
  Index rows_;
  Index stride_;
};

/// The output pass, from transformed filters.
template <class T>
void convolve(Workspace& workspace, const Tiling& tiling, const T* x, const T* transformed, T* y,
              const Epilogue<T>& epilogue) {
  const Convolution& conv = tiling.conv();
  const Panels<T> panels(conv);
  const Filters<T> filters(tiling);
  const Transforms<T> transforms = tiling.transforms<T>();
  const int workers = workspace.threads_for(operations<T>(tiling, false));

  constexpr Index least = 36;  // tiles, or the filters cannot stream in as fast as they are used
  const Index for_cache = std::max(least, cached_values / (tiling.points() * (conv.group_inputs() + panels.width())));
  const Index for_threads =
      std::max<Index>(panels.per_group() > 1 ? 48 : 6, divide_up(tiling.tiles() * conv.groups, workers));
  const Blocks blocks(conv, tiling.stacks(), std::min(for_cache, for_threads), workers,
                      panels.width() == panel_of<T>() ? 2 : 8);
  const Index slices = std::min(divide_up(workers, blocks.count() * conv.groups), panels.per_group());
  const Inputs<T> inputs(workspace, workers, tiling, blocks.largest(), conv.group_inputs());
  const Index stride = point_stride(blocks.largest().tiles() * panels.width());
  const PerWorker<T> products(workspace, workers, tiling.points() * stride);

  run_tasks(blocks.count() * conv.groups * slices, workers, [&](Index task, int worker) {
    const Block block = blocks[task / slices / conv.groups];
    const Index group = task / slices % conv.groups;
    inputs.transform(transforms, x + group * conv.group_inputs(), block, conv.group_inputs(), worker);
    const Range own = share(panels.per_group(), slices, task % slices);
    Lookahead lookahead;
    if (conv.groups * slices == 1) {
      for (const T* tensor : {static_cast<const T*>(y), epilogue.gate, epilogue.addend})
        tiling.look_ahead(lookahead, tensor, block, false);
      if (task + 1 < blocks.count()) tiling.look_ahead(lookahead, x, blocks[task + 1], true);
    }
    Lookahead* ahead =
        lookahead.over(tiling.points() * block.tiles() * filters.rows() * divide_up(conv.out_channels, lanes_of<T>()));
    for (Index panel = own.first; panel < own.last; ++panel) {
      const Range channels = panels.channels(group, panel);
      multiply(ProductSeries<T>{{.rows = block.tiles(),
                                 .columns = round_up(channels.size(), lanes_of<T>()),
                                 .depth = filters.rows(),
                                 .a = inputs.values(worker),
                                 .a_rows = inputs.tiles(worker),
                                 .a_depth = inputs.taps(worker),
                                 .b = transformed + filters.offset(group, panel),
                                 .b_depth = panels.width(),
                                 .c = products[worker],
                                 .c_rows = strided(panels.width()),
                                 .lookahead = ahead},
                                tiling.points(),
                                inputs.stride(),
                                filters.stride(),
                                stride});
      const Epilogue<T> steps = epilogue.from(channels.first, channels.first);
      const T* from = products[worker];
      tiling.for_each(block.stacks, block.planes, false, [&](const Tile& tile) {
        transforms.output({from, stride}, tile, channels.size(), y + channels.first, steps);
        from += panels.width();
      });
    }
  });
}

/// Convolves with the filters that source() returns, whose transform is kept in the cache if the weights are steady.
template <class T, class Source>
void convolve(Workspace& workspace, const Convolution& conv, const T* x, const Weights<T>& weights, int layout,
              const Source& source, T* y, const Epilogue<T>& epilogue) {
  const Arena::Scope scope(workspace.scratch);
  const Tiling tiling(conv);
  const Filters<T> filters(tiling);
  const auto transform = [&](T* to) {
    const Arena::Scope inner(workspace.scratch);
    filters.transform(workspace, source(), to);
    return to;
  };
  const T* transformed =
      workspace.steady_weights && weights.cache != nullptr
          ? weights.cache->get(tiling.scheme() == 1 ? 2 + layout : layout,
                               4 * weights.version + static_cast<std::uint64_t>(isa()), filters.size(), transform)
          : transform(workspace.scratch.take<T>(filters.size()));
  convolve(workspace, tiling, x, transformed, y, epilogue);
}

template <class T>
void output(Workspace& workspace, const Convolution& conv, const T* x, const Weights<T>& weights, T* y,
            const Epilogue<T>& epilogue) {
  convolve(
      workspace, conv, x, weights, 0, [&] { return weights.values; }, y, epilogue);
}

/// The stride along depth must be 1 too.
template <class T>
void input_delta(Workspace& workspace, const Convolution& conv, const T* dy, const Weights<T>& weights, T* dx,
                 const Epilogue<T>& epilogue) {
  convolve(
      workspace, adjoint(conv), dy, weights, 1, [&] { return adjoint_weights(workspace, conv, weights.values); }, dx,
      epilogue);
}

}  // namespace lamina::kernels::winograd
