// How a convolution is cut into Winograd tiles, and the tiles into blocks that stay in cache.
//
// Height and width are transformed; the taps along depth just lengthen each point's sum. A dilated convolution is a
// plain one on interleaved sub-grids, so its tiles have wider steps.
#pragma once

#include "lamina/kernels/lookahead.hpp"
#include "lamina/kernels/window.hpp"
#include "lamina/kernels/winograd_transform.hpp"

namespace lamina::kernels::winograd {

inline bool fits(const Scheme& scheme, const Convolution& conv) {
  return scheme.down.taps == conv.window[1].kernel && scheme.across.taps == conv.window[2].kernel;
}
inline bool applies(const Convolution& conv) {
  return conv.has_unit_strides() &&
         std::any_of(std::begin(schemes), std::end(schemes), [&](const Scheme& scheme) { return fits(scheme, conv); });
}

/// A stack is the tiles at one place in all planes of one sample. A block is some planes of some stacks.
struct Block {
  Range stacks;
  Range planes;

  Index tiles() const { return stacks.size() * planes.size(); }
};
inline constexpr Index most_stacks = 64;

enum class Side { input, output };

/// One side's tensor may be the input of a strided convolution as it lies in memory, which is then read or written as
/// if each stride-by-stride patch were folded into channels. It must have whole chunks of channels.
struct Fold {
  const Convolution* strided = nullptr;
  Side side = Side::input;
};

/// Some channels of a block's tiles that lie together in their tensor.
struct Section {
  Tiles tiles;
  Index first;  ///< the first channel, in the tensor
  Index count;
  Index at;  ///< the first channel, among those asked for
};

class Tiling {
 public:
  /// Takes the scheme with the fewest products, where a larger tile must earn its larger filters and rounding errors.
  explicit Tiling(const Convolution& conv, Fold fold = {}) : conv_(conv), fold_(fold) {
    Index least = std::numeric_limits<Index>::max();
    for (const Scheme& scheme : schemes) {
      if (!fits(scheme, conv)) continue;
      const Index down = tiles_along(conv.window[1], scheme.down);
      const Index across = tiles_along(conv.window[2], scheme.across);
      const Index cost = (conv.batch * conv.window[0].output * down * across + 12) * scheme.points();
      if (cost + cost / 12 >= least) continue;
      least = cost;
      scheme_ = &scheme;
      down_ = down;
      across_ = across;
    }
  }

  const Convolution& conv() const { return conv_; }
  std::size_t scheme() const { return static_cast<std::size_t>(scheme_ - schemes); }
  template <class T>
  Transforms<T> transforms() const {
    return dispatch<T>([&](auto target) {
      if constexpr (decltype(target)::has_winograd) return winograd_transforms(target, scheme());
      return Transforms<T>{};
    });
  }

  Index points() const { return scheme_->points(); }
  Index stacks() const { return conv_.batch * down_ * across_; }
  Index tiles() const { return stacks() * conv_.window[0].output; }
  /// The point at which a transformed δ is the sum of its tile.
  Index summing_point() const { return scheme_->down.taps == 1 ? 1 : scheme_->across.points() + 1; }

  /// Calls function(section) for these channels of a block in the input or the output: once, or once per folded phase.
  template <class Function>
  void for_each_section(const Block& block, Side side, Range channels, const Function& function) const {
    Tile list[most_stacks];
    const Index together = folds(side) ? fold_.strided->in_channels : channels.last;
    for (Index c = channels.first; c < channels.last;) {
      const Index count = std::min(channels.last - c, together - c % together);
      function(Section{tiles(block, side, c / together, list), c % together, count, c - channels.first});
      c += count;
    }
  }

  /// Queues a section. Input tiles overlap, and each brings only the cells that it meets first.
  template <class T>
  void look_ahead(Lookahead& lookahead, const T* tensor, const Section& section, Side side) const {
    if (tensor == nullptr) return;
    const Tiles& tiles = section.tiles;
    const Lookahead::Pattern whole = Lookahead::pattern<T>(section.count, scheme_->across.outputs, tiles.column_step,
                                                           scheme_->down.outputs, tiles.row_step);
    const int down = side == Side::input ? scheme_->down.taps - 1 : 0;
    const int across = side == Side::input ? scheme_->across.taps / 2 : 0;
    for (Index plane = std::max<Index>(0, tiles.planes.first); plane < std::min(tiles.depth, tiles.planes.last);
         ++plane) {
      for (const Tile& tile : tiles.each) {
        const int first = (tile.rows & 1U) != 0 ? down : std::countr_zero(tile.rows);
        Lookahead::Pattern own = whole;
        own.rows = std::min<Index>(down + whole.rows, 32 - std::countl_zero(tile.rows)) - first;
        if (own.rows <= 0) continue;
        lookahead.add(tensor + section.first,
                      tile.offset + plane * tiles.plane_step + first * tiles.row_step + across * tiles.column_step,
                      own);
      }
    }
  }

 private:
  /// Along one axis of a tensor of this size, cell i lies at origin + i * step.
  struct Cells {
    Index size;
    Index origin = 0;
    Index step = 1;
  };

  /// Tiles along one axis: one for each sub-grid, then the next of each.
  class Walk {
   public:
    Walk(const Axis& axis, Filtering filtering, Side side, Cells cells, Index tile)
        : axis_(axis),
          filtering_(filtering),
          cells_(cells),
          count_(side == Side::input ? filtering.points() : filtering.outputs),
          phase_(tile % axis.dilation),
          base_((tile - phase_) * filtering.outputs) {}

    Index start() const { return cells_.origin + (base_ + phase_) * cells_.step; }
    Index step() const { return axis_.dilation * cells_.step; }
    unsigned present() const {
      if (start() >= 0 && start() + (count_ - 1) * step() < cells_.size) return ~0U;
      unsigned bits = 0;
      for (int i = 0; i < count_; ++i) {
        const Index position = start() + i * step();
        bits |= (position >= 0 && position < cells_.size ? 1U : 0U) << i;
      }
      return bits;
    }
    /// False when it starts over.
    bool advance() {
      if (++phase_ == axis_.dilation) {
        phase_ = 0;
        base_ += axis_.dilation * filtering_.outputs;
      }
      if (base_ + phase_ < axis_.output) return true;
      base_ = phase_ = 0;
      return false;
    }

   private:
    const Axis& axis_;
    Filtering filtering_;
    Cells cells_;
    int count_;
    Index phase_;
    Index base_;
  };

  bool folds(Side side) const { return fold_.strided != nullptr && fold_.side == side; }

  Cells cells(Side side, int axis, Index phase) const {
    if (!folds(side)) {
      const Axis& along = conv_.window[axis];
      return side == Side::input ? Cells{along.input, -along.before} : Cells{along.output};
    }
    const Axis& along = fold_.strided->window[axis];
    const Index across = fold_.strided->window[2].stride;
    return {along.input, (axis == 1 ? phase / across : phase % across) - along.before, along.stride};
  }

  /// A block's tiles in one phase of a side's tensor, listed in `list`.
  Tiles tiles(const Block& block, Side side, Index phase, Tile (&list)[most_stacks]) const {
    const Convolution& stored = folds(side) ? *fold_.strided : conv_;
    const bool input = folds(side) || side == Side::input;
    const Point grid = input ? stored.input_grid() : stored.output_grid();
    const Point strides = grid.strides(input ? stored.in_channels : stored.out_channels);
    const Index first = block.stacks.first;
    Index sample = first / (down_ * across_);
    Walk y(conv_.window[1], scheme_->down, side, cells(side, 1, phase), first / across_ % down_);
    Walk x(conv_.window[2], scheme_->across, side, cells(side, 2, phase), first % across_);
    const std::span<Tile> each(list, detail::to_size(block.stacks.size()));
    for (Tile& tile : each) {
      tile = {strides.dot({{sample, 0, y.start(), x.start()}}), y.present(), x.present()};
      if (!x.advance() && !y.advance()) ++sample;
    }
    const Range planes = side == Side::input ? conv_.window[0].footprint(block.planes) : block.planes;
    return {each, planes, grid[1], strides[1], strides[2] * y.step(), strides[3] * x.step()};
  }

  static Index tiles_along(const Axis& axis, Filtering filtering) {
    const Index period = axis.dilation * filtering.outputs;
    return axis.output / period * axis.dilation + std::min(axis.output % period, axis.dilation);
  }

  const Convolution& conv_;
  Fold fold_;
  const Scheme* scheme_ = schemes;
  Index down_ = 0;
  Index across_ = 0;
};

/// All tiles, in blocks of about `tiles` each, where possible in a multiple of `unit`.
class Blocks {
 public:
  Blocks(const Tiling& tiling, Index tiles, Index unit)
      : stacks_(tiling.stacks()), planes_(tiling.conv().window[0].output), layers_(divide_up(planes_, 32)) {
    const Index planes = divide_up(planes_, layers_);
    per_block_ = std::clamp<Index>(tiles / planes, 1, most_stacks);
    const auto waste = [&](Index stacks) { return round_up(stacks * planes, unit) * 64 / (stacks * planes); };
    for (Index stacks = per_block_ + 1; stacks * planes <= 2 * tiles && stacks <= most_stacks; ++stacks) {
      if (waste(stacks) + 4 < waste(per_block_)) per_block_ = stacks;
    }
    per_block_ = std::min(per_block_, stacks_);
  }

  Index count() const { return divide_up(stacks_, per_block_) * layers_; }
  Block operator[](Index index) const {
    const Index first = index / layers_ * per_block_;
    return {{first, std::min(stacks_, first + per_block_)}, share(planes_, layers_, index % layers_)};
  }
  Block largest() const { return {{0, per_block_}, {0, divide_up(planes_, layers_)}}; }

 private:
  Index stacks_;
  Index planes_;
  Index layers_;
  Index per_block_;
};

}  // namespace lamina::kernels::winograd
