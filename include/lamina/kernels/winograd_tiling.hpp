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

class Tiling {
 public:
  /// Takes the scheme with the fewest products, where a larger tile must earn its larger filters and rounding errors.
  explicit Tiling(const Convolution& conv) : conv_(conv) {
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

  /// A block's tiles in the input or the output, listed in `list`.
  Tiles tiles(const Block& block, Side side, Tile (&list)[most_stacks]) const {
    const bool input = side == Side::input;
    const Point grid = input ? conv_.input_grid() : conv_.output_grid();
    const Point strides = grid.strides(input ? conv_.in_channels : conv_.out_channels);
    const Index first = block.stacks.first;
    Index sample = first / (down_ * across_);
    Walk y(conv_.window[1], scheme_->down, input, first / across_ % down_);
    Walk x(conv_.window[2], scheme_->across, input, first % across_);
    const std::span<Tile> each(list, detail::to_size(block.stacks.size()));
    for (Tile& tile : each) {
      tile = {strides.dot({{sample, 0, y.start(), x.start()}}), y.present(), x.present()};
      if (!x.advance() && !y.advance()) ++sample;
    }
    return {each,
            input ? conv_.window[0].footprint(block.planes) : block.planes,
            grid[1],
            strides[1],
            strides[2] * conv_.window[1].dilation,
            strides[3] * conv_.window[2].dilation};
  }

  /// Queues some channels of the tiles. Input tiles overlap, and each brings only the cells that it meets first.
  template <class T>
  void look_ahead(Lookahead& lookahead, const T* tensor, const Tiles& tiles, Index channels, Side side) const {
    if (tensor == nullptr) return;
    const Lookahead::Pattern whole = Lookahead::pattern<T>(channels, scheme_->across.outputs, tiles.column_step,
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
        lookahead.add(
            tensor, tile.offset + plane * tiles.plane_step + first * tiles.row_step + across * tiles.column_step, own);
      }
    }
  }

 private:
  /// Tiles along one axis: one for each sub-grid, then the next of each.
  class Walk {
   public:
    Walk(const Axis& axis, Filtering filtering, bool input, Index tile)
        : axis_(axis),
          filtering_(filtering),
          input_(input),
          phase_(tile % axis.dilation),
          base_((tile - phase_) * filtering.outputs) {}

    Index start() const { return base_ + phase_ - (input_ ? axis_.before : 0); }
    unsigned present() const {
      const int cells = input_ ? filtering_.points() : filtering_.outputs;
      const Index size = input_ ? axis_.input : axis_.output;
      if (start() >= 0 && start() + (cells - 1) * axis_.dilation < size) return ~0U;
      unsigned bits = 0;
      for (int i = 0; i < cells; ++i) {
        const Index position = start() + i * axis_.dilation;
        bits |= (position >= 0 && position < size ? 1U : 0U) << i;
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
    bool input_;
    Index phase_;
    Index base_;
  };

  static Index tiles_along(const Axis& axis, Filtering filtering) {
    const Index period = axis.dilation * filtering.outputs;
    return axis.output / period * axis.dilation + std::min(axis.output % period, axis.dilation);
  }

  const Convolution& conv_;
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
