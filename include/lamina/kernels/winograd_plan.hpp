// How a Winograd pass is cut up. Transformed filters are several times the size of the weights, so a task works on one
// slab of them, which it transforms itself, while small blocks of tiles stream past.
#pragma once

#include <numeric>

#include "lamina/kernels/winograd_product.hpp"
#include "lamina/kernels/winograd_tiling.hpp"

namespace lamina::kernels::winograd {

/// Some input and output channels of one group, counted within the group.
struct Slab {
  Index group;
  Range inputs;
  Range outputs;

  friend bool operator==(const Slab&, const Slab&) = default;
};

inline constexpr Index cached_slab = 152 << 10;

/// Whether to work on slabs that fit the second-level cache. Many of those cost more transforms of tiles than large
/// slabs cost in traffic, unless tiles are few.
inline bool filters_stay_cached(const Tiling& tiling) {
  return tiling.tiles() < 200 || tiling.points() * tiling.conv().window[0].kernel * tiling.conv().group_inputs() *
                                         tiling.conv().group_outputs() <=
                                     cached_slab;
}

class Plan {
 public:
  /// A slab takes at most `slab_values`, and a block has about `block_tiles`.
  Plan(const Tiling& tiling, Index lanes, Index slab_values, Index block_tiles)
      : tiling_(tiling), conv_(tiling.conv()), lanes_(lanes), blocks_(tiling, block_tiles, 8) {
    // Each slab transforms its own inputs and outputs, so the squarest that fits is the cheapest.
    const Index area = slab_values / (tiling.points() * conv_.window[0].kernel);
    while (most_inputs() * width() > area) {
      const bool can_cut_inputs = most_inputs() > chunk;
      if (!can_cut_inputs && width() == lanes) break;
      can_cut_inputs && (most_inputs() > width() || width() == lanes) ? ++input_slabs_ : ++output_slabs_;
    }
  }

  const Tiling& tiling() const { return tiling_; }
  const Blocks& blocks() const { return blocks_; }
  Index input_slabs() const { return input_slabs_; }
  /// Over all groups.
  Index output_slabs() const { return conv_.groups * output_slabs_; }
  Index most_inputs() const { return round_up(divide_up(conv_.group_inputs(), input_slabs_), chunk); }
  Index width() const { return round_up(divide_up(conv_.group_outputs(), output_slabs_), lanes_); }

  Slab slab(Index input_slab, Index output_slab) const {
    return {output_slab / output_slabs_, share(conv_.group_inputs(), input_slabs_, input_slab, chunk),
            share(conv_.group_outputs(), output_slabs_, output_slab % output_slabs_, lanes_)};
  }

  /// Into how many parts to cut the blocks, so that tasks divide evenly among the workers. Each output slab already
  /// makes `tasks_per_slab`. Every part transforms the filters again, so with few tiles the slabs are cut instead.
  /// With many, parts are smaller, so that a slow worker holds nobody up for long.
  Index share_among(Index workers, Index tasks_per_slab, Index tiles_per_task) {
    const auto tasks = [&] { return output_slabs() * tasks_per_slab; };
    const auto parts = [&] { return tasks() >= 8 * workers ? 1 : workers / std::gcd(workers, tasks()); };
    while (parts() > 1 && width() > lanes_ && (tiling_.tiles() < width() * parts() / 2 || blocks_.count() < parts()))
      ++output_slabs_;
    const Index finer = workers == 1 ? 1
                                     : std::clamp<Index>(tiling_.tiles() / (parts() * tiles_per_task), 1,
                                                         divide_up(8 * workers, parts() * tasks()));
    return std::min(parts() * finer, blocks_.count());
  }

  /// Cycles, roughly, counted like the vector operations of the other algorithms.
  Index operations(bool filters_are_kept = false) const {
    const Index in = divide_up(conv_.group_inputs(), lanes_);
    const Index out = divide_up(conv_.group_outputs(), lanes_);
    const Index filters = conv_.window[0].kernel * conv_.group_inputs() * out;
    const Index transforms = tiling_.tiles() * (in * output_slabs_ + out * input_slabs_);
    return conv_.groups * tiling_.points() *
           (round_up(tiling_.tiles(), 4) * filters * 11 / 20 + 5 * transforms + (filters_are_kept ? 3 : 10) * filters);
  }

 private:
  const Tiling& tiling_;
  const Convolution& conv_;
  Index lanes_;
  Blocks blocks_;
  Index input_slabs_ = 1;
  Index output_slabs_ = 1;
};

/// What each worker holds: a slab's transformed filters, and one block's transformed inputs and outputs.
template <class T>
class Stage {
 public:
  Stage(Workspace& workspace, int workers, const Plan& plan)
      : tiling_(plan.tiling()),
        conv_(tiling_.conv()),
        depth_(conv_.window[0]),
        transforms_(tiling_.transforms<T>()),
        input_step_(point_step(slots(plan.blocks().largest()) * plan.most_inputs())),
        filter_step_(point_step(depth_.kernel * plan.most_inputs() * plan.width())),
        output_step_(point_step(round_up(plan.blocks().largest().tiles(), 4) * plan.width())),
        inputs_(workspace, workers, tiling_.points() * input_step_ + 4 * chunk),
        filters_(workspace, workers, tiling_.points() * filter_step_),
        outputs_(workspace, workers, tiling_.points() * output_step_),
        runs_(workspace, workers, depth_.kernel * plan.most_inputs() / chunk) {}

  const Transforms<T>& transforms() const { return transforms_; }
  Index first_input(const Slab& slab) const { return slab.group * conv_.group_inputs() + slab.inputs.first; }
  Index first_output(const Slab& slab) const { return slab.group * conv_.group_outputs() + slab.outputs.first; }

  /// Calls function(section) for a slab's channels of a block.
  template <class Function>
  void for_each_section(const Slab& slab, const Block& block, Side side, const Function& function) const {
    const Index first = side == Side::input ? first_input(slab) : first_output(slab);
    const Index count = (side == Side::input ? slab.inputs : slab.outputs).size();
    tiling_.for_each_section(block, side, {first, first + count}, function);
  }
  /// Queues those channels of some tensors, of which the null ones are passed over.
  void look_ahead(Lookahead& lookahead, const Slab& slab, const Block& block, Side side,
                  std::initializer_list<const T*> tensors) const {
    for_each_section(slab, block, side, [&](const Section& section) {
      for (const T* tensor : tensors) tiling_.look_ahead(lookahead, tensor, section, side);
    });
  }

  /// A worker's own room for a slab's transformed filters.
  T* own_filters(int worker) const { return filters_[worker]; }
  Index filters_size() const { return filters_.stride(); }
  /// The rows of the transformed filters from this tap along depth and this input of the slab on.
  Transformed<T> filters(const Slab& slab, Index tap, Index input, T* filters) const {
    const Index width = width_of(slab);
    return {filters + (tap * round_up(slab.inputs.size(), chunk) + input) * width, filter_step_, width};
  }
  Transformed<T> outputs(const Slab& slab, int worker) const {
    return {outputs_[worker], output_step_, width_of(slab)};
  }

  /// A slab's filters under one tap along depth, in the weights, from first_output() on. A plane is an input channel.
  Tiles filter_tiles(const Slab& slab, Index tap, Tile& tile) const {
    const Point strides = conv_.kernel_grid().strides(conv_.out_channels);
    tile = {tap * strides[0], ~0U, ~0U};
    return {{&tile, 1}, slab.inputs, slab.inputs.last, strides[3], strides[1], strides[2]};
  }

  /// Transforms a block's inputs, and returns its products, among which the lookahead is paced.
  PointProducts<T> read(const T* x, const Slab& slab, const Block& block, T* transformed_filters, Lookahead& lookahead,
                        int worker) const {
    const Transformed<T> inputs{inputs_[worker], input_step_, chunk, slots(block) * chunk};
    for_each_section(slab, block, Side::input, [&](const Section& section) {
      transforms_.input(x + section.first, section.tiles, section.count, inputs.from(section.at));
    });
    Run* end = runs_[worker];
    for (Index tap = 0; tap < depth_.kernel; ++tap) {
      for (Index c = 0; c < slab.inputs.size(); c += chunk) {
        *end++ = {(c * slots(block) + tap * depth_.dilation * block.stacks.size() * chunk),
                  std::min(chunk, slab.inputs.size() - c)};
      }
    }
    const Index operations = tiling_.points() * block.tiles() * (end - runs_[worker]) * chunk * width_of(slab) / lanes_;
    return {tiling_.points(),
            block.tiles(),
            width_of(slab),
            {runs_[worker], end},
            inputs,
            filters(slab, 0, 0, transformed_filters),
            outputs(slab, worker),
            lookahead.over(operations)};
  }

 private:
  /// A distance between points' matrices, of at least this many values, that spreads them over all cache sets.
  static Index point_step(Index values) { return round_up(values, 32) + 16; }
  Index slots(const Block& block) const { return block.stacks.size() * depth_.footprint(block.planes).size(); }
  Index width_of(const Slab& slab) const { return round_up(slab.outputs.size(), lanes_); }

  const Tiling& tiling_;
  const Convolution& conv_;
  const Axis& depth_;
  Index lanes_ = lanes_of<T>();
  Transforms<T> transforms_;
  Index input_step_;
  Index filter_step_;
  Index output_step_;
  PerWorker<T> inputs_;
  PerWorker<T> filters_;
  PerWorker<T> outputs_;
  PerWorker<Run> runs_;
};

}  // namespace lamina::kernels::winograd
