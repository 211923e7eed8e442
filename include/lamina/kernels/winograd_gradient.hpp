// The weights' gradient by Winograd's method: Gᵀ Σ (Bᵀ d) ⊙ (A δ), summed over all tiles before it is transformed back.
#pragma once

#include "lamina/kernels/rows.hpp"
#include "lamina/kernels/winograd_plan.hpp"

namespace lamina::kernels::winograd {

/// A task owns a slab of the weights and a part of the blocks.
template <class T>
class Gradient {
 public:
  Gradient(Workspace& workspace, const Convolution& conv, const T* x, const T* dy, Fold fold)
      : conv_(conv),
        x_(x),
        dy_(dy),
        tiling_(conv, fold),
        plan_(tiling_, lanes_of<T>(), filters_stay_cached(tiling_) ? cached_slab : 300 << 10,
              tiling_.points() <= 8          ? 64
              : filters_stay_cached(tiling_) ? 32
                                             : 48),
        workers_(workspace.threads_for(plan_.operations())),
        parts_(plan_.share_among(workers_, plan_.input_slabs(), 512)),
        stage_(workspace, workers_, plan_) {}

  void run(Workspace& workspace, Sink<T> weights, Sink<T> bias) const {
    const PartialSums<T> partial_weights(workspace, parts_, conv_.fan_in() * conv_.out_channels, weights);
    const PartialSums<T> partial_bias(workspace, parts_, conv_.out_channels, bias);
    const Index slabs = plan_.input_slabs() * plan_.output_slabs();
    run_tasks(parts_ * slabs, workers_, [&](Index task, int worker) {
      const Index part = task / slabs;
      const Slab slab = plan_.slab(task % plan_.input_slabs(), task % slabs / plan_.input_slabs());
      add_blocks(slab, share(plan_.blocks().count(), parts_, part),
                 slab.inputs.first == 0 ? partial_bias[part] : Sink<T>{}, worker);
      T* to = partial_weights[part].values + stage_.first_output(slab);
      for (Index tap = 0; tap < conv_.window[0].kernel; ++tap) {
        Tile tile{};
        stage_.transforms().gradient(stage_.filters(slab, tap, 0, stage_.own_filters(worker)),
                                     stage_.filter_tiles(slab, tap, tile), slab.outputs.size(), to,
                                     {.addend = partial_weights[part].accumulate ? to : nullptr});
      }
    });
    partial_weights.finish(workspace);
    partial_bias.finish(workspace);
  }

 private:
  void add_blocks(const Slab& slab, Range blocks, Sink<T> bias, int worker) const {
    for (Index index = blocks.first; index < blocks.last; ++index) {
      const Block block = plan_.blocks()[index];
      Lookahead lookahead;
      if (index + 1 < blocks.last && outgrows_cache(conv_)) {
        stage_.look_ahead(lookahead, slab, plan_.blocks()[index + 1], Side::input, {x_});
        stage_.look_ahead(lookahead, slab, plan_.blocks()[index + 1], Side::output, {dy_});
      }
      const PointProducts<T> products = stage_.read(x_, slab, block, stage_.own_filters(worker), lookahead, worker);
      stage_.for_each_section(slab, block, Side::output, [&](const Section& section) {
        stage_.transforms().delta(dy_ + section.first, section.tiles, section.count, products.outputs.from(section.at));
      });
      const bool later = index > blocks.first;
      dispatch<T>([&](auto target) {
        if constexpr (decltype(target)::has_winograd) sum_over_tiles(target, products, later);
        if (bias.values == nullptr) return;
        sum_block(target, products.tiles, slab.outputs.size(),
                  {products.outputs.data + tiling_.summing_point() * products.outputs.point_step, products.width},
                  {bias.values + stage_.first_output(slab), bias.accumulate || later});
      });
    }
  }

  const Convolution& conv_;
  const T* x_;
  const T* dy_;
  Tiling tiling_;
  Plan plan_;
  int workers_;
  Index parts_;
  Stage<T> stage_;
};

template <class T>
void gradient(Workspace& workspace, const Convolution& conv, const T* x, const T* dy, Sink<T> weights, Sink<T> bias) {
  const Arena::Scope scope(workspace.scratch);
  Gradient<T>(workspace, conv, x, dy, {}).run(workspace, weights, bias);
}

}  // namespace lamina::kernels::winograd
