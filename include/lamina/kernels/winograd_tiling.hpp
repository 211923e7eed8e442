// How a convolution is cut into Winograd tiles, and the tiles into blocks that stay in cache.
//
// Height and width are transformed; the taps along depth just lengthen each point's sum. A dilated convolution is a
// plain one on interleaved sub-grids, so its tiles have wider steps.
#pragma once

#include "lamina/kernels/lookahead.hpp"
#include "lamina/kernels/window.hpp"
#include "lamina/kernels/winograd_transform.hpp"

namespace lamina::kernels::winograd {

inline bool applies(const Convolution& conv) {
  const Axis& height = conv.window[1];
  const Axis& width = conv.window[2];
  return height.stride == 1 && width.stride == 1 && (width.kernel == 3 || width.kernel == 5) &&
         (height.kernel == width.kernel || height.kernel == 1);
}

/// A stack is the tiles at one place in all planes of one sample. A block is some planes of some stacks.
struct Block {
  Range stacks;
  Range planes;

  Index tiles() const { return stacks.size() * planes.size(); }
};

class Tiling {
 public:
  /// Takes the scheme with the fewest products, where a larger tile must earn its larger filters and rounding errors.
  explicit Tiling(const Convolution& conv) : conv_(conv) {
    Index least = std::numeric_limits<Index>::max();
    for (const Scheme& scheme : schemes) {
      if (scheme.down.taps != conv.window[1].kernel || scheme.across.taps != conv.window[2].kernel) continue;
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

  /// Calls function(tile) for these planes of each stack in turn, on the input or the output side. A plane may be
  /// padding.
  template <class Function>
  void for_each(Range stacks, Range planes, bool input, const Function& function) const {
    const Point grid = input ? conv_.input_grid() : conv_.output_grid();
    const Point strides = grid.strides(input ? conv_.in_channels : conv_.out_channels);
    Index sample = stacks.first / (down_ * across_);
    Walk y(conv_.window[1], scheme_->down, input, stacks.first / across_ % down_);
    Walk x(conv_.window[2], scheme_->across, input, stacks.first % across_);
    for (Index stack = stacks.first; stack < stacks.last; ++stack) {
      const unsigned rows = y.present();
      Tile tile{strides.dot({{sample, planes.first, y.start(), x.start()}}), strides[2] * conv_.window[1].dilation,
                strides[3] * conv_.window[2].dilation, 0, x.present()};
      for (Index plane = planes.first; plane < planes.last; ++plane, tile.offset += strides[1]) {
        tile.rows = plane >= 0 && plane < grid[1] ? rows : 0;
        function(tile);
      }
      if (!x.advance() && !y.advance()) ++sample;
    }
  }

  /// Queues the part of a tensor, on the input or the output side, that a block touches.
  template <class T>
  void look_ahead(Lookahead& lookahead, const T* tensor, const Block& block, bool input) const {
    if (tensor == nullptr) return;
    const Point grid = input ? conv_.input_grid() : conv_.output_grid();
    const Point strides = grid.strides(input ? conv_.in_channels : conv_.out_channels);
    const auto reach = [&](int axis, Index first_tile, Index last_tile) {
      const Axis& along = conv_.window[axis];
      const Index size = axis == 0 ? 1 : axis == 1 ? scheme_->down.outputs : scheme_->across.outputs;
      const Index period = axis == 0 ? 1 : along.dilation;
      Range range{first_tile / period * period * size, (last_tile / period + 1) * period * size};
      if (input) range = along.footprint(range);
      return Range{std::max<Index>(0, range.first), std::min(grid[axis + 1], range.last)};
    };
    const Range planes = reach(0, block.planes.first, block.planes.last - 1);
    for (Index first = block.stacks.first; first < block.stacks.last;) {
      const Index sample = first / (down_ * across_);
      const Index last = std::min(block.stacks.last, (sample + 1) * down_ * across_) - 1;
      const Range rows = reach(1, first / across_ % down_, last / across_ % down_);
      const Index start = strides.dot({{sample, planes.first, rows.first, 0}});
      if (first / across_ < last / across_) {
        lookahead.add(tensor, start, rows.size() * strides[2], planes.size(), strides[1]);
      } else {
        const Range columns = reach(2, first % across_, last % across_);
        for (Index row = 0; row < rows.size(); ++row) {
          lookahead.add(tensor, start + row * strides[2] + columns.first * strides[3], columns.size() * strides[3],
                        planes.size(), strides[1]);
        }
      }
      first = last + 1;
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

/// All tiles, in blocks of about `tiles` each and in a number that divides evenly among the workers.
class Blocks {
 public:
  Blocks(const Convolution& conv, Index stacks, Index tiles, Index workers, Index unit)
      : stacks_(stacks),
        unit_(conv.window[0].output == 1 ? unit : 1),
        boxes_({{1, 1, divide_up(stacks, unit_), conv.window[0].output}},
               evenly(divide_up(stacks * conv.window[0].output, tiles), workers)) {}

  Index count() const { return boxes_.count(); }
  Block operator[](Index index) const { return block(boxes_[index]); }
  Block largest() const { return block(boxes_.largest()); }

 private:
  static Index evenly(Index count, Index workers) { return count > 1 ? round_up(count, workers) : 1; }
  Block block(const Box& box) const { return {{box[2].first * unit_, std::min(stacks_, box[2].last * unit_)}, box[3]}; }

  Index stacks_;
  Index unit_;
  Boxes boxes_;
};

}  // namespace lamina::kernels::winograd
