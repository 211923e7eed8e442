// Depthwise and other narrow groups, whose filters cannot fill a vector. Each lane takes one filter, whatever its
// group, and reads a patch in which every input channel has been copied into the lanes that need it.
#pragma once

#include "lamina/kernels/conv_adjoint.hpp"
#include "lamina/kernels/conv_direct.hpp"

namespace lamina::kernels::lanewise {

inline bool is_depthwise(const Convolution& conv) {
  return conv.groups == conv.out_channels && conv.groups == conv.in_channels;
}

/// Memory, not arithmetic, bounds these products, so each counts as several when a Lookahead is paced.
inline constexpr Index lookahead_weight = 4;

/// A box of inputs for some filters: [points of the box, group_inputs, width], with zeros for padding.
struct PatchLayout {
  const Convolution& conv;
  Box box;
  Range filters;
  Index width;    ///< the filters, rounded up to whole vectors
  Point spacing;  ///< input i stands at position i * spacing, with zeros between
};

}  // namespace lamina::kernels::lanewise

#define LAMINA_LEAVES "lamina/kernels/simd/lanewise.inl"
#include "lamina/kernels/each_target.inl"

namespace lamina::kernels::lanewise {

/// Vector operations in one pass. Every product needs a load of its own.
template <class T>
Index operations(const Convolution& conv) {
  const Index vectors = divide_up(conv.out_channels, lanes_of<T>());
  const Index copies = std::max(conv.input_grid().product(), conv.output_grid().product()) * conv.group_inputs();
  return vectors * (conv.output_grid().product() * conv.fan_in() * 2 / 3 + 2 * copies);
}

/// The work as boxes of outputs times slices of the filters, and each worker's patch.
template <class T>
class Patches {
 public:
  Patches(Workspace& workspace, const Convolution& conv, const T* x, const Point& spacing)
      : conv_(conv),
        x_(x),
        spacing_(spacing),
        workers_(workspace.threads_for(operations<T>(conv))),
        width_(std::min(round_up(conv.out_channels, lanes_of<T>()), Index{is_depthwise(conv)        ? 256
                                                                          : conv.group_inputs() > 2 ? 16
                                                                                                    : 64})),
        boxes_(conv.output_grid(), boxes_wanted()),
        values_(workspace, workers_, conv.footprint(boxes_.largest()).points() * conv.group_inputs() * width_),
        windows_(workspace, workers_, boxes_.largest().points()),
        taps_(workspace, workers_, conv.fan_in()) {}

  int workers() const { return workers_; }
  const Boxes& boxes() const { return boxes_; }
  Index slices() const { return divide_up(conv_.out_channels, width_); }
  Range filters(Index slice) const { return {slice * width_, std::min(conv_.out_channels, (slice + 1) * width_)}; }

  /// Queues some filters' outputs in a box of a tensor.
  void look_ahead(Lookahead& lookahead, const T* tensor, const Box& outputs, Range filters) const {
    lookahead.add(tensor, outputs.corner().dot(conv_.output_grid().strides(conv_.out_channels)) + filters.first,
                  filters.size(), outputs.points(), conv_.out_channels);
  }
  /// Queues the inputs of the next box if there is one, and paces it all over the products of this one.
  Lookahead* pace(Lookahead& lookahead, Index box, Range filters) const {
    if (!outgrows_cache(conv_)) return nullptr;
    if (box + 1 < boxes_.count() && spacing_.product() == 1 && filters.first == 0)
      direct::look_ahead(lookahead, conv_, x_, boxes_[box + 1]);
    return lookahead.over(lookahead_weight * boxes_[box].points() * conv_.fan_in() *
                          divide_up(filters.size(), lanes_of<T>()));
  }

  /// The product of a box's patch and the filters, but for B and C.
  Product<T> read(const Box& outputs, Range filters, int worker) const {
    const PatchLayout layout{conv_, conv_.footprint(outputs), filters, round_up(filters.size(), lanes_of<T>()),
                             spacing_};
    dispatch<T>([&](auto target) { copy_to_lanes(target, layout, x_, values_[worker]); });
    const Point strides = layout.box.sizes().strides(conv_.group_inputs() * layout.width);
    Point tap_steps = conv_.tap_steps(strides);
    tap_steps[3] = layout.width;
    list_offsets(outputs.sizes(), conv_.window_steps(strides), windows_[worker]);
    list_offsets(conv_.kernel_grid(), tap_steps, taps_[worker]);
    return {.rows = outputs.points(),
            .columns = filters.size(),
            .depth = conv_.fan_in(),
            .a = values_[worker],
            .a_rows = listed(windows_[worker]),
            .a_depth = listed(taps_[worker])};
  }

 private:
  Index boxes_wanted() const {
    const Index cached_values = 48 << 10;
    const Index values =
        conv_.footprint(Boxes(conv_.output_grid(), 1).largest()).points() * conv_.group_inputs() * width_;
    const Index for_cache = std::min(divide_up(values, cached_values), divide_up(conv_.output_grid().product(), 96));
    const Index wanted = std::max(for_cache, divide_up(workers_, slices()));
    return wanted > 1 ? round_up(wanted, workers_) : 1;
  }

  const Convolution& conv_;
  const T* x_;
  Point spacing_;
  int workers_;
  Index width_;
  Boxes boxes_;
  PerWorker<T> values_;
  PerWorker<Index> windows_;
  PerWorker<Index> taps_;
};

template <class T>
void convolve(Workspace& workspace, const Convolution& conv, const T* x, const T* weights, T* y,
              const Epilogue<T>& epilogue, const Point& spacing) {
  const Arena::Scope scope(workspace.scratch);
  const Patches<T> patches(workspace, conv, x, spacing);
  run_tasks(patches.boxes().count() * patches.slices(), patches.workers(), [&](Index task, int worker) {
    const Box box = patches.boxes()[task / patches.slices()];
    const Range filters = patches.filters(task % patches.slices());
    const Index start = box.corner().dot(conv.output_grid().strides(conv.out_channels)) + filters.first;
    Product<T> product = patches.read(box, filters, worker);
    product.b = weights + filters.first;
    product.b_depth = conv.out_channels;
    product.c = y + start;
    product.c_rows = strided(conv.out_channels);
    Lookahead lookahead;
    const Index next = std::min(task / patches.slices() + 1, patches.boxes().count() - 1);
    for (const T* tensor : {static_cast<const T*>(y), epilogue.gate, epilogue.addend})
      patches.look_ahead(lookahead, tensor, patches.boxes()[next], filters);
    product.lookahead = patches.pace(lookahead, task / patches.slices(), filters);
    dispatch<T>([&](auto target) { multiply_lanes(target, product, epilogue.from(start, filters.first)); });
  });
}

template <class T>
void output(Workspace& workspace, const Convolution& conv, const T* x, const T* weights, T* y,
            const Epilogue<T>& epilogue) {
  convolve(workspace, conv, x, weights, y, epilogue, {{1, 1, 1, 1}});
}

template <class T>
void input_delta(Workspace& workspace, const Convolution& conv, const T* dy, const T* weights, T* dx,
                 const Epilogue<T>& epilogue) {
  const Arena::Scope scope(workspace.scratch);
  convolve(workspace, adjoint(conv), dy, adjoint_weights(workspace, conv, weights), dx, epilogue,
           conv.window_steps({{1, 1, 1, 1}}));
}

template <class T>
void gradient(Workspace& workspace, const Convolution& conv, const T* x, const T* dy, Sink<T> weights, Sink<T> bias) {
  const Arena::Scope scope(workspace.scratch);
  const Patches<T> patches(workspace, conv, x, {{1, 1, 1, 1}});
  const Index parts = std::min<Index>(patches.boxes().count(), patches.workers());
  const PartialSums<T> partial_weights(workspace, parts, conv.fan_in() * conv.out_channels, weights);
  const PartialSums<T> partial_bias(workspace, parts, conv.out_channels, bias);
  run_tasks(parts * patches.slices(), patches.workers(), [&](Index task, int worker) {
    const Index part = task / patches.slices();
    const Range filters = patches.filters(task % patches.slices());
    const Range own = share(patches.boxes().count(), parts, part);
    for (Index index = own.first; index < own.last; ++index) {
      const Box box = patches.boxes()[index];
      Product<T> product = patches.read(box, filters, worker);
      std::swap(product.rows, product.depth);
      std::swap(product.a_rows, product.a_depth);
      product.b = dy + box.corner().dot(conv.output_grid().strides(conv.out_channels)) + filters.first;
      product.b_depth = conv.out_channels;
      product.c = partial_weights[part].values + filters.first;
      product.c_rows = strided(conv.out_channels);
      Lookahead lookahead;
      if (index + 1 < own.last) patches.look_ahead(lookahead, dy, patches.boxes()[index + 1], filters);
      product.lookahead = patches.pace(lookahead, index, filters);
      const bool later = index > own.first;
      dispatch<T>([&](auto target) {
        multiply_lanes(target, product, {.addend = later || partial_weights[part].accumulate ? product.c : nullptr});
        if (bias.values == nullptr) return;
        sum_block(target, box.points(), filters.size(), {product.b, product.b_depth},
                  {partial_bias[part].values + filters.first, later || partial_bias[part].accumulate});
      });
    }
  });
  partial_weights.finish(workspace);
  partial_bias.finish(workspace);
}

}  // namespace lamina::kernels::lanewise
