// The weights' gradient by Winograd's method: Gᵀ Σ (Bᵀ d) ⊙ (A δ), summed over all tiles before it is transformed back.
#pragma once

#include <numeric>

#include "lamina/kernels/winograd.hpp"

namespace lamina::kernels::winograd {

/// A task owns a slab of the weights, small enough for its sums to stay in cache, and a part of the tiles.
template <class T>
class Gradient {
 public:
  Gradient(Workspace& workspace, const Convolution& conv, const T* x, const T* dy)
      : conv_(conv),
        x_(x),
        dy_(dy),
        tiling_(conv),
        panels_(conv),
        transforms_(tiling_.transforms<T>()),
        workers_(workspace.threads_for(operations<T>(tiling_, true))),
        input_slabs_(divide_up(conv.group_inputs(), slab_inputs)),
        output_slabs_(divide_up(conv.group_outputs(), slab_outputs)),
        blocks_(conv, tiling_.stacks(), block_tiles(), workers_, 1),
        parts_(std::min<Index>(blocks_.count(),
                               slabs() >= Index{4} * workers_ ? 1 : workers_ / std::gcd<Index>(workers_, slabs()))),
        inputs_(workspace, workers_, tiling_, blocks_.largest(), most_inputs()),
        delta_stride_(point_stride(blocks_.largest().tiles() * panels_.width())),
        sum_stride_(point_stride(conv.window[0].kernel * most_inputs() * panels_.width())),
        deltas_(workspace, workers_, tiling_.points() * delta_stride_),
        sums_(workspace, workers_, divide_up(panels_.per_group(), output_slabs_) * tiling_.points() * sum_stride_) {}

  void run(Workspace& workspace, Sink<T> weights, Sink<T> bias) const {
    const PartialSums<T> partial_weights(workspace, parts_, conv_.fan_in() * conv_.out_channels, weights);
    const PartialSums<T> partial_bias(workspace, parts_, conv_.out_channels, bias);
    run_tasks(parts_ * slabs(), workers_, [&](Index task, int worker) {
      const Index part = task / slabs();
      const Slab slab{task % slabs() / input_slabs_ / output_slabs_,
                      share(conv_.group_inputs(), input_slabs_, task % input_slabs_, lanes_of<T>()),
                      share(panels_.per_group(), output_slabs_, task / input_slabs_ % output_slabs_)};
      const Range own = share(blocks_.count(), parts_, part);
      for (Index index = own.first; index < own.last; ++index) {
        Lookahead lookahead;
        if (index + 1 < own.last && slabs() <= 4) {
          tiling_.look_ahead(lookahead, x_, blocks_[index + 1], true);
          tiling_.look_ahead(lookahead, dy_, blocks_[index + 1], false);
        }
        add_block(slab, blocks_[index], index > own.first, slab.inputs.first == 0 ? partial_bias[part] : Sink<T>{},
                  lookahead, worker);
      }
      transform_back(slab, partial_weights[part], worker);
    });
    partial_weights.finish(workspace);
    partial_bias.finish(workspace);
  }

 private:
  struct Slab {
    Index group;
    Range inputs;
    Range panels;
  };
  static constexpr Index slab_inputs = 192;
  static constexpr Index slab_outputs = 256;

  Index slabs() const { return conv_.groups * input_slabs_ * output_slabs_; }
  Index most_inputs() const { return round_up(divide_up(conv_.group_inputs(), input_slabs_), lanes_of<T>()); }
  Index block_tiles() const {
    const Index least = std::clamp<Index>(most_inputs(), 48, 128);  // tiles, to repay reading and writing the sums
    const Index for_cache = std::max(least, cached_values / (tiling_.points() * (most_inputs() + panels_.width())));
    return std::min(for_cache, std::max<Index>(16, divide_up(tiling_.tiles() * slabs(), workers_)));
  }
  T* sums(const Slab& slab, Index panel, int worker) const {
    return sums_[worker] + (panel - slab.panels.first) * tiling_.points() * sum_stride_;
  }

  void add_block(const Slab& slab, const Block& block, bool accumulate, Sink<T> bias, Lookahead& lookahead,
                 int worker) const {
    const Index rows = conv_.window[0].kernel * slab.inputs.size();
    Lookahead* ahead =
        lookahead.over(tiling_.points() * block.tiles() * rows * slab.panels.size() * panels_.width() / lanes_of<T>());
    inputs_.transform(transforms_, x_ + slab.group * conv_.group_inputs() + slab.inputs.first, block,
                      slab.inputs.size(), worker);
    for (Index panel = slab.panels.first; panel < slab.panels.last; ++panel) {
      const Range channels = panels_.channels(slab.group, panel);
      T* to = deltas_[worker];
      tiling_.for_each(block.stacks, block.planes, false, [&](const Tile& tile) {
        transforms_.delta(dy_ + channels.first, tile, channels.size(), {to, delta_stride_});
        to += panels_.width();
      });
      multiply(ProductSeries<T>{{.rows = rows,
                                 .columns = round_up(channels.size(), lanes_of<T>()),
                                 .depth = block.tiles(),
                                 .a = inputs_.values(worker),
                                 .a_rows = inputs_.taps(worker),
                                 .a_depth = inputs_.tiles(worker),
                                 .b = deltas_[worker],
                                 .b_depth = panels_.width(),
                                 .c = sums(slab, panel, worker),
                                 .c_rows = strided(panels_.width()),
                                 .accumulate = accumulate,
                                 .lookahead = ahead},
                                tiling_.points(),
                                inputs_.stride(),
                                delta_stride_,
                                sum_stride_});
      if (bias.values == nullptr) continue;
      dispatch<T>([&](auto target) {
        sum_block(target, block.tiles(), channels.size(),
                  {deltas_[worker] + tiling_.summing_point() * delta_stride_, panels_.width()},
                  {bias.values + channels.first, bias.accumulate || accumulate});
      });
    }
  }

  void transform_back(const Slab& slab, Sink<T> sink, int worker) const {
    const Epilogue<T> epilogue{.addend = sink.accumulate ? sink.values : nullptr};
    for (Index panel = slab.panels.first; panel < slab.panels.last; ++panel) {
      const Range channels = panels_.channels(slab.group, panel);
      const T* from = sums(slab, panel, worker);
      for (Index tap = 0; tap < conv_.window[0].kernel; ++tap) {
        for (Index input = slab.inputs.first; input < slab.inputs.last; ++input, from += panels_.width()) {
          transforms_.gradient({from, sum_stride_}, filter_tile(conv_, tap, input, channels.first), channels.size(),
                               sink.values, epilogue);
        }
      }
    }
  }

  const Convolution& conv_;
  const T* x_;
  const T* dy_;
  Tiling tiling_;
  Panels<T> panels_;
  Transforms<T> transforms_;
  int workers_;
  Index input_slabs_;
  Index output_slabs_;
  Blocks blocks_;
  Index parts_;
  Inputs<T> inputs_;
  Index delta_stride_;
  Index sum_stride_;
  PerWorker<T> deltas_;
  PerWorker<T> sums_;
};

template <class T>
void gradient(Workspace& workspace, const Convolution& conv, const T* x, const T* dy, Sink<T> weights, Sink<T> bias) {
  const Arena::Scope scope(workspace.scratch);
  Gradient<T>(workspace, conv, x, dy).run(workspace, weights, bias);
}

}  // namespace lamina::kernels::winograd
