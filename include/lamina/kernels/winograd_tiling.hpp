// How a convolution is cut into Winograd tiles, and the tiles into blocks that stay in cache.
//
// Height and width are transformed; the taps along depth just lengthen each point's sum. A dilated convolution is a
// plain one on interleaved sub-grids, so its tiles have wider steps.
#pragma once

#include "lamina/kernels/window.hpp"
#include "lamina/kernels/winograd_transform.hpp"

namespace lamina::kernels::winograd {

inline bool applies(const Convolution& conv) {
  const Axis& height = conv.window[1];
  const Axis& width = conv.window[2];
  return height.stride == 1 && width.stride == 1 && (width.kernel == 3 || width.kernel == 5) &&
         (height.kernel == width.kernel || height.kernel == 1);
}

template <class T>
Transforms<T> transforms_for(const Convolution& conv) {
  return dispatch<T>([&](auto target) {
    const bool flat = conv.window[1].kernel == 1;
    if (conv.window[2].kernel == 3) {
      return flat ? winograd_transforms(target, std::integer_sequence<int, 1, 3>())
                  : winograd_transforms(target, std::integer_sequence<int, 3, 3>());
    }
    return flat ? winograd_transforms(target, std::integer_sequence<int, 1, 5>())
                : winograd_transforms(target, std::integer_sequence<int, 5, 5>());
  });
}

/// A stack is the tiles at one place in all planes of one sample. A block is some planes of some stacks.
struct Block {
  Range stacks;
  Range planes;

  Index tiles() const { return stacks.size() * planes.size(); }
};

class Tiling {
 public:
  explicit Tiling(const Convolution& conv)
      : conv_(conv), down_(tiles_along(conv.window[1])), across_(tiles_along(conv.window[2])) {}

  Index points() const { return Index{points_for(conv_.window[1].kernel)} * points_for(conv_.window[2].kernel); }
  Index stacks() const { return conv_.batch * down_ * across_; }
  Index tiles() const { return stacks() * conv_.window[0].output; }
  /// The point at which a transformed δ is the sum of its tile.
  Index summing_point() const { return conv_.window[1].kernel == 1 ? 1 : points_for(conv_.window[2].kernel) + 1; }

  /// Calls function(tile) for these planes of each stack in turn, on the input or the output side. A plane may be
  /// padding.
  template <class Function>
  void for_each(Range stacks, Range planes, bool input, const Function& function) const {
    const Point grid = input ? conv_.input_grid() : conv_.output_grid();
    const Point strides = grid.strides(input ? conv_.in_channels : conv_.out_channels);
    Index sample = stacks.first / (down_ * across_);
    Walk y(conv_.window[1], input, stacks.first / across_ % down_);
    Walk x(conv_.window[2], input, stacks.first % across_);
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

 private:
  /// Tiles along one axis: one for each sub-grid, then the next of each.
  class Walk {
   public:
    Walk(const Axis& axis, bool input, Index tile)
        : axis_(axis), input_(input), phase_(tile % axis.dilation), base_((tile - phase_) * outputs_for(axis.kernel)) {}

    Index start() const { return base_ + phase_ - (input_ ? axis_.before : 0); }
    unsigned present() const {
      const int cells = input_ ? points_for(axis_.kernel) : outputs_for(axis_.kernel);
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
        base_ += axis_.dilation * outputs_for(axis_.kernel);
      }
      if (base_ + phase_ < axis_.output) return true;
      base_ = phase_ = 0;
      return false;
    }

   private:
    const Axis& axis_;
    bool input_;
    Index phase_;
    Index base_;
  };

  static Index tiles_along(const Axis& axis) {
    const Index period = axis.dilation * outputs_for(axis.kernel);
    return axis.output / period * axis.dilation + std::min(axis.output % period, axis.dilation);
  }

  const Convolution& conv_;
  Index down_;
  Index across_;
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
