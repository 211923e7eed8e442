// Add and Concat: parallel branches that read one input.
#pragma once

#include "lamina/layers/sequence.hpp"

namespace lamina {
namespace detail {

/// Sums buffers that arrive one at a time, in one pass per buffer after the first, and ends with an epilogue.
template <Scalar T>
class RunningSum {
 public:
  RunningSum(Context<T>& context, TensorView<T> sum, std::size_t terms, const kernels::Epilogue<T>& ending)
      : workspace_(context.workspace()), sum_(sum), left_(terms), ending_(ending) {}
  /// In scratch memory, or for a single term where that lies.
  RunningSum(Context<T>& context, Index count, std::size_t terms)
      : RunningSum(context, terms > 1 ? context.scratch(Shape{count}) : TensorView<T>(), terms, {}) {}

  /// The first term must stay as it is until the second has been added. It may be the sum's own buffer.
  void add(const T* term) {
    const bool last = --left_ == 0;
    kernels::Epilogue<T> epilogue = last ? ending_ : kernels::Epilogue<T>{};
    epilogue.addend = so_far_;
    const bool waits = so_far_ == nullptr && (!last || sum_.empty());
    if (!waits) kernels::copy(workspace_, sum_.size(), term, sum_.data(), epilogue);
    so_far_ = waits ? term : sum_.data();
  }
  const T* so_far() const { return so_far_; }

 private:
  kernels::Workspace& workspace_;
  TensorView<T> sum_;
  std::size_t left_;
  kernels::Epilogue<T> ending_;
  const T* so_far_ = nullptr;
};

/// Runs the branches. `Derived` says how their outputs join, and what each branch's part of the output δ is.
template <class Derived, Scalar T = typename LayerClass<Derived>::scalar_type>
class Branches : public LayerOf<Derived, T> {
 public:
  /// Appends a branch to a layer that is not yet part of a model: a Sequence, or a single layer.
  Derived& add(AnyLayer<T> branch) {
    if (branch->type() != "sequence" || !branch->name().empty()) branch = Sequence<T>(std::move(branch));
    branches_.push_back(std::move(branch));
    return static_cast<Derived&>(*this);
  }

  void list(Fields<T>& fields) final { fields.branches = &branches_; }

  Traits traits() const final {
    Traits result{.rectifier = true,
                  .fuses_relu = true,
                  .gates_delta = true,
                  .skips_input_delta = true,
                  .curvature = Curvature::routing};
    for (const AnyLayer<T>& branch : branches_) {
      const Traits traits = branch->traits();
      result.weighted = result.weighted || traits.weighted;
      result.rectifier = result.rectifier && traits.rectifier;
    }
    return result;
  }

  void build(const Shape& input, Setup& setup) final {
    require(!branches_.empty(), "expected at least one branch");
    for (std::size_t i = 0; i < branches_.size(); ++i) branches_[i].build(input, setup.child(static_cast<Index>(i)));
  }

  Shape output_shape(const Shape& input) const final {
    Shape shape = branches_[0].output_shape(input);
    for (std::size_t i = 1; i < branches_.size(); ++i) shape = Derived::joined(shape, branches_[i].output_shape(input));
    return shape;
  }

  std::optional<Index> stream_state(const Shape& /*input*/) const final { return 0; }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const final {
    const std::span<Call> calls(context.save(context.template keep<Call>(std::ssize(branches_))), branches_.size());
    const std::size_t host =
        Derived::sums && context.visitor() == nullptr ? first_with(&Traits::takes_addend) : calls.size();
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const Traits& traits = branches_[i].traits();
      const bool idle =
          context.visitor() == nullptr && (context.training() ? traits.idle_in_training : traits.idle_in_prediction);
      const Shape shape = branches_[i].output_shape(input.shape().sample()).batched(input.shape()[0]);
      Call& call = *new (&calls[i]) Call{context.child(static_cast<Index>(i)), {input.data(), shape}, idle};
      if (idle || i == host) continue;
      const TensorView<T> own = context.keep(shape);
      branches_[i].forward(input, own, call.context);
      call.output = own;
    }
    if (host == calls.size()) return Derived::join(calls, output, context);

    // One branch adds the others in its epilogue.
    RunningSum<T> others(context, output.size(), calls.size() - 1);
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (i != host) others.add(calls[i].output.data());
    }
    calls[host].context.addend = others.so_far();
    calls[host].context.rectify = context.rectify;
    calls[host].output = output;
    branches_[host].forward(input, output, calls[host].context);
  }

  void backward(const Backward<T>& pass, Context<T>& context) final {
    const std::span<Call> calls(context.template saved<Call*>(), branches_.size());
    const bool wanted = !pass.input_delta.empty();
    const std::size_t host = wanted ? first_with(&Traits::takes_delta_addend) : calls.size();
    RunningSum<T> sum = host == calls.size() ? RunningSum<T>(context, pass.input_delta, calls.size(),
                                                             context.delta_epilogue(pass.input.data()))
                                             : RunningSum<T>(context, pass.input.size(), calls.size() - 1);
    const auto delta_of = [&](std::size_t branch) {
      Index channel = 0;
      for (const Call& call : calls.first(branch)) channel += call.output.shape().back();
      return Derived::part(pass.output_delta, calls[branch].output.shape(), channel, context);
    };
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (i == host || (!wanted && !branches_[i].learns())) continue;
      const TensorView<const T> delta = delta_of(i);
      const bool in_place = i == 0 && host == calls.size();
      const TensorView<T> own =
          in_place || !wanted || calls[i].idle ? pass.input_delta : context.scratch(pass.input.shape());
      calls[i].context.delta_addend = nullptr;
      calls[i].context.gate = false;
      if (!calls[i].idle) branches_[i].backward({pass.input, calls[i].output, delta, own}, calls[i].context);
      if (wanted) sum.add(calls[i].idle ? delta.data() : own.data());
    }
    if (host == calls.size()) return;
    calls[host].context.delta_addend = sum.so_far();
    calls[host].context.gate = context.gate;
    branches_[host].backward({pass.input, calls[host].output, delta_of(host), pass.input_delta}, calls[host].context);
  }

 protected:
  struct Call {
    Context<T> context;
    TensorView<const T> output;
    bool idle;
  };

 private:
  /// The first branch with this trait that also rectifies and gates, or the number of branches.
  std::size_t first_with(bool Traits::* trait) const {
    const bool Traits::* also = trait == &Traits::takes_addend ? &Traits::fuses_relu : &Traits::gates_delta;
    std::size_t i = 0;
    while (i < branches_.size() && !(branches_[i].traits().*trait && branches_[i].traits().*also)) ++i;
    return i;
  }

  std::vector<AnyLayer<T>> branches_;
};

}  // namespace detail

/// The sum of its branches' outputs. `Add(Sequence(...), Sequence())` is a residual block.
template <Scalar T = float>
class Add : public detail::Branches<Add<T>> {
 public:
  Add() = default;
  template <LayerArgument... Layers>
    requires(sizeof...(Layers) > 1)
  explicit Add(Layers&&... branches) {
    (this->add(std::forward<Layers>(branches)), ...);
  }

  std::string_view type() const override { return "add"; }

 private:
  friend detail::Branches<Add>;
  static constexpr bool sums = true;

  static Shape joined(const Shape& a, const Shape& b) {
    require(a == b, "expected branches with outputs of one shape, found ", a, " and ", b);
    return a;
  }
  static void join(const auto& calls, TensorView<T> output, Context<T>& context) {
    detail::RunningSum<T> sum(context, output, calls.size(), {.rectify = context.rectify});
    for (const auto& call : calls) sum.add(call.output.data());
  }
  static TensorView<const T> part(TensorView<const T> delta, const Shape& /*shape*/, Index /*channel*/,
                                  Context<T>& /*context*/) {
    return delta;
  }
};

/// Its branches' outputs side by side on the last axis.
template <Scalar T = float>
class Concat : public detail::Branches<Concat<T>> {
 public:
  Concat() = default;
  template <LayerArgument... Layers>
    requires(sizeof...(Layers) > 1)
  explicit Concat(Layers&&... branches) {
    (this->add(std::forward<Layers>(branches)), ...);
  }

  std::string_view type() const override { return "concat"; }

 private:
  friend detail::Branches<Concat>;
  static constexpr bool sums = false;

  static Shape joined(const Shape& a, const Shape& b) {
    require(a.with(-1, 1) == b.with(-1, 1), "expected branches whose outputs differ only on the last axis, found ", a,
            " and ", b);
    return a.with(-1, a.back() + b.back());
  }
  static void join(const auto& calls, TensorView<T> output, Context<T>& context) {
    kernels::Rows<T> to{output.data(), output.shape().back()};
    for (const auto& call : calls) {
      const Index width = call.output.shape().back();
      kernels::copy_rows<T>(context.workspace(), output.size() / to.stride, width, {call.output.data(), width}, to,
                            {.rectify = context.rectify});
      to.data += width;
    }
  }
  static TensorView<const T> part(TensorView<const T> delta, const Shape& shape, Index channel, Context<T>& context) {
    const TensorView<T> own = context.scratch(shape);
    kernels::copy_rows<T>(context.workspace(), own.size() / shape.back(), shape.back(),
                          {delta.data() + channel, delta.shape().back()}, {own.data(), shape.back()});
    return own;
  }
};

template <LayerArgument First, LayerArgument Second, LayerArgument... Rest>
Add(First&&, Second&&, Rest&&...) -> Add<typename std::remove_cvref_t<First>::scalar_type>;
template <LayerArgument First, LayerArgument Second, LayerArgument... Rest>
Concat(First&&, Second&&, Rest&&...) -> Concat<typename std::remove_cvref_t<First>::scalar_type>;

}  // namespace lamina
