// The output and the input δ by Winograd's method: transform a block of tiles, one small matrix product per point,
// transform back.
#pragma once

#include "lamina/kernels/conv_adjoint.hpp"
#include "lamina/kernels/winograd_plan.hpp"

namespace lamina::kernels::winograd {

/// Whether transformed filters are worth keeping from call to call: tiles are too few to repay the transform, and the
/// copy takes at most 32 MB.
inline bool keeps_filters(const Tiling& tiling, bool has_cache) {
  const Convolution& conv = tiling.conv();
  return has_cache && tiling.tiles() <= 128 &&
         tiling.points() * conv.window[0].kernel * conv.group_inputs() * conv.out_channels <= 8 << 20;
}

/// Blocks are small while the filters stay in cache, and otherwise large enough to repay streaming them in.
template <class T>
Plan output_plan(const Tiling& tiling, bool keeps) {
  const Convolution& conv = tiling.conv();
  if (keeps && tiling.tiles() <= 32) return {tiling, lanes_of<T>(), cached_slab, 32};
  const Index per_tile = tiling.points() * (conv.group_inputs() + conv.group_outputs());
  const Index tiles =
      filters_stay_cached(tiling) ? std::clamp<Index>(round_up((36 << 10) / per_tile, 8), 8, most_stacks) : 24;
  return {tiling, lanes_of<T>(), filters_stay_cached(tiling) ? cached_slab / (tiling.tiles() <= 32 ? 3 : 1) : 600 << 10,
          tiles};
}

template <class T>
Index operations(const Convolution& conv, bool has_cache) {
  const Tiling tiling(conv);
  const bool keeps = keeps_filters(tiling, has_cache);
  return output_plan<T>(tiling, keeps).operations(keeps);
}

/// A task owns some output channels of some blocks, and adds up the slabs of input channels in turn.
template <class T>
class Outputs {
 public:
  /// With `flipped`, the weights are those of the convolution whose adjoint `conv` is.
  Outputs(Workspace& workspace, const Convolution& conv, const Weights<T>& weights, bool flipped, Fold fold)
      : conv_(conv),
        weights_(weights),
        flipped_(flipped),
        tiling_(conv, fold),
        keeps_(keeps_filters(tiling_, weights.cache != nullptr)),
        plan_(output_plan<T>(tiling_, keeps_)),
        workers_(workspace.threads_for(plan_.operations(keeps_))),
        parts_(plan_.share_among(workers_, 1, plan_.input_slabs() * plan_.output_slabs() > 1 ? 512 : 128)),
        stage_(workspace, workers_, plan_),
        turned_(workspace, workers_,
                flipped ? conv.window[1].kernel * conv.window[2].kernel * chunk * plan_.width() : 0),
        held_(workspace, workers_, 1) {
    for (int worker = 0; worker < workers_; ++worker) *held_[worker] = {};
  }

  void run(const T* x, T* y, const Epilogue<T>& epilogue) const {
    T* kept = keeps_ ? kept_filters() : nullptr;
    run_tasks(plan_.output_slabs() * parts_, workers_, [&](Index task, int worker) {
      const Range own = share(plan_.blocks().count(), parts_, task / plan_.output_slabs());
      for (Index input_slab = 0; input_slab < plan_.input_slabs(); ++input_slab) {
        const Index output_slab = task % plan_.output_slabs();
        const Slab slab = plan_.slab(input_slab, output_slab);
        T* filters = stage_.own_filters(worker);
        if (kept != nullptr) {
          filters = kept + (output_slab * plan_.input_slabs() + input_slab) * stage_.filters_size();
        } else if (std::exchange(*held_[worker], slab) != slab) {
          transform_filters(slab, filters, worker);
        }
        Epilogue<T> steps = epilogue;
        if (input_slab > 0) steps = {steps.scale, nullptr, y, steps.rectify, steps.gate};
        if (input_slab + 1 < plan_.input_slabs()) steps = {steps.scale, steps.bias, steps.addend};
        convolve(slab, own, x, filters, y, steps, worker);
      }
    });
  }

 private:
  /// All slabs' transformed filters, from the weights' cache. Null if that is full, which changes no result.
  T* kept_filters() const {
    const Index slabs = plan_.output_slabs() * plan_.input_slabs();
    const auto layout = plan_.output_slabs() << 32 | plan_.input_slabs() << 16 | lanes_of<T>() << 8 |
                        static_cast<Index>(tiling_.scheme()) << 1 | Index{flipped_};
    const auto transform_all = [&](T* filters) {
      run_tasks(slabs, workers_, [&](Index index, int worker) {
        transform_filters(plan_.slab(index % plan_.input_slabs(), index / plan_.input_slabs()),
                          filters + index * stage_.filters_size(), worker);
      });
    };
    // Only the gradient writes to filters.
    return const_cast<T*>(weights_.cache->get(layout, weights_.version, slabs * stage_.filters_size(), transform_all));
  }

  void transform_filters(const Slab& slab, T* filters, int worker) const {
    const auto transform = stage_.transforms().filter;
    const Index taps = conv_.window[1].kernel * conv_.window[2].kernel;
    const Index width = plan_.width();
    for (Index tap = 0; tap < conv_.window[0].kernel; ++tap) {
      Tile tile{0, ~0U, ~0U};
      if (!flipped_) {
        transform(weights_.values + stage_.first_output(slab), stage_.filter_tiles(slab, tap, tile),
                  slab.outputs.size(), stage_.filters(slab, tap, 0, filters));
        continue;
      }
      for (Index input = 0; input < slab.inputs.size(); input += chunk) {
        const Index count = std::min(chunk, slab.inputs.size() - input);
        for (Index k = 0; k < taps; ++k) {
          const Index row = (conv_.window.taps() - 1 - tap * taps - k) * conv_.group_outputs() + slab.outputs.first;
          const Rows<const T> from{weights_.values + row * conv_.in_channels + stage_.first_input(slab) + input,
                                   conv_.in_channels};
          dispatch<T>([&](auto target) {
            transpose_block(target, slab.outputs.size(), count, from, {turned_[worker] + k * chunk * width, width});
          });
        }
        transform(turned_[worker],
                  {{&tile, 1}, {0, count}, count, width, conv_.window[2].kernel * chunk * width, chunk * width},
                  slab.outputs.size(), stage_.filters(slab, tap, input, filters));
      }
    }
  }

  void convolve(const Slab& slab, Range blocks, const T* x, T* filters, T* y, const Epilogue<T>& epilogue,
                int worker) const {
    for (Index index = blocks.first; index < blocks.last; ++index) {
      const Block block = plan_.blocks()[index];
      Lookahead lookahead;
      if (outgrows_cache(conv_)) {
        stage_.look_ahead(lookahead, slab, block, Side::output,
                          {y, epilogue.gate, epilogue.addend == y ? nullptr : epilogue.addend});
        if (index + 1 < blocks.last) stage_.look_ahead(lookahead, slab, plan_.blocks()[index + 1], Side::input, {x});
      }
      const PointProducts<T> products = stage_.read(x, slab, block, filters, lookahead, worker);
      dispatch<T>([&](auto target) {
        if constexpr (decltype(target)::has_winograd) multiply_points(target, products);
      });
      stage_.for_each_section(slab, block, Side::output, [&](const Section& section) {
        stage_.transforms().output(products.outputs.from(section.at), section.tiles, section.count, y + section.first,
                                   epilogue.from(section.first, section.first));
      });
    }
  }

  const Convolution& conv_;
  Weights<T> weights_;
  bool flipped_;
  Tiling tiling_;
  bool keeps_;
  Plan plan_;
  int workers_;
  Index parts_;
  Stage<T> stage_;
  PerWorker<T> turned_;
  PerWorker<Slab> held_;
};

template <class T>
void output(Workspace& workspace, const Convolution& conv, const T* x, const Weights<T>& weights, T* y,
            const Epilogue<T>& epilogue) {
  const Arena::Scope scope(workspace.scratch);
  Outputs<T>(workspace, conv, weights, false, {}).run(x, y, epilogue);
}

template <class T>
void input_delta(Workspace& workspace, const Convolution& conv, const T* dy, const Weights<T>& weights, T* dx,
                 const Epilogue<T>& epilogue) {
  const Arena::Scope scope(workspace.scratch);
  const Convolution flipped = adjoint(conv);
  Outputs<T>(workspace, flipped, weights, true, {}).run(dy, dx, epilogue);
}

}  // namespace lamina::kernels::winograd
