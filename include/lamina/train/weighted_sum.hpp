// A loss for a model with several heads, whose outputs lie side by side along the last axis.
#pragma once

#include <tuple>

#include "lamina/kernels/rows.hpp"
#include "lamina/train/checks.hpp"
#include "lamina/train/loss.hpp"

namespace lamina {

/// The targets that a head is given.
enum class Reads {
  any,     ///< the class indices if the batch has some, or else the values if it has some
  labels,  ///< the class indices. If they have a column for each head that reads them, its own column
  values,  ///< the next columns of the real values, as many as it has outputs
  nothing
};

struct HeadOptions {
  double weight = 1;
  Reads reads = Reads::any;
};

/// The next `size` outputs and their loss.
template <class Loss>
struct Head {
  Head(Index outputs, Loss own_loss, const HeadOptions& own_options = {})
      : size(outputs), loss(std::move(own_loss)), options(own_options) {
    require(size > 0, "Head: expected at least 1 output, found ", size);
    detail::check_not_negative("weight", options.weight);
  }

  Index size;
  Loss loss;
  HeadOptions options;
};

/// Σ weight · loss over the heads. The accuracy of a fit is the first head's.
template <class... Losses>
  requires(sizeof...(Losses) > 0)
class WeightedSum {
 public:
  explicit WeightedSum(Head<Losses>... heads) : heads_(std::move(heads)...) {}

  template <Scalar T>
    requires(LossFor<Losses, T> && ...)
  double operator()(const LossCall<T>& call) const {
    return compute(call, false);
  }
  template <Scalar T>
  void curvature(const LossCall<T>& call) const {
    compute(call, true);
  }
  Index classes(Index /*outputs*/) const {
    const auto& first = std::get<0>(heads_);
    return first.options.reads == Reads::values ? 0 : detail::scored_classes(first.loss, first.size);
  }

 private:
  /// Counts of columns.
  struct Columns {
    Index outputs = 0;
    Index labels = 0;
    Index values = 0;

    void add(Index size, Reads reads) {
      outputs += size;
      labels += reads == Reads::labels ? 1 : 0;
      values += reads == Reads::values ? size : 0;
    }
  };

  template <Scalar T>
  void for_each_head(const Targets<T>& targets, const auto& function) const {
    const Reads any = targets.has_labels() ? Reads::labels : targets.has_values() ? Reads::values : Reads::nothing;
    std::apply(
        [&](const auto&... head) {
          (function(head, head.options.reads == Reads::any ? any : head.options.reads), ...);
        },
        heads_);
  }

  /// A copy of `size` columns from `first` on, in scratch memory.
  template <class Item>
  static TensorView<const Item> cut(Arena& scratch, const Item* from, Index width, Index first, const Shape& shape) {
    Item* to = scratch.take<Item>(shape.elements());
    const Index size = shape.back();
    for (Index row = 0; row < shape.elements() / size; ++row)
      std::copy_n(from + row * width + first, size, to + row * size);
    return {to, shape};
  }

  template <Scalar T>
  double compute(const LossCall<T>& call, bool curvature) const {
    const Shape& shape = call.outputs.shape();
    Columns all;
    for_each_head(call.targets, [&](const auto& head, Reads reads) { all.add(head.size, reads); });
    require(all.outputs == shape.back(), "WeightedSum: the heads have ", all.outputs,
            " outputs in all, found outputs of shape ", shape);
    const T* values = all.values > 0 ? call.targets.values_for(shape.with(-1, all.values)) : nullptr;
    const bool column_each = call.targets.labels().shape() == shape.with(-1, all.labels);

    double sum = 0;
    Columns done;
    Arena& scratch = call.workspace.scratch;
    for_each_head(call.targets, [&](const auto& head, Reads reads) {
      const Arena::Scope scope(scratch);
      const Shape own = shape.with(-1, head.size);
      TensorView<const int> labels = reads == Reads::labels ? call.targets.labels() : TensorView<const int>();
      if (column_each && !labels.empty())
        labels = cut(scratch, labels.data(), all.labels, done.labels, shape.with(-1, 1));
      const Targets<T> targets(
          labels, reads == Reads::values ? cut(scratch, values, all.values, done.values, own) : TensorView<const T>());
      const LossCall<T> part{cut(scratch, call.outputs.data(), all.outputs, done.outputs, own),
                             targets,
                             {scratch.take<T>(own.elements()), own},
                             call.workspace};
      if (curvature) {
        detail::loss_curvature(head.loss, part);
      } else {
        sum += head.options.weight * head.loss(part);
      }
      part.delta.array() *= static_cast<T>(head.options.weight);
      kernels::copy_rows<T>(call.workspace, own.elements() / head.size, head.size, {part.delta.data(), head.size},
                            {call.delta.data() + done.outputs, all.outputs});
      done.add(head.size, reads);
    });
    return sum;
  }

  std::tuple<Head<Losses>...> heads_;
};

}  // namespace lamina
