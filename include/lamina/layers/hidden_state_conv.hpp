// HiddenStateConv: a rectified convolution that remembers its output from one step of age to the next.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "lamina/kernels/rows.hpp"
#include "lamina/layers/conv.hpp"
#include "lamina/layers/hidden_state.hpp"
#include "lamina/layers/layer.hpp"

namespace lamina {

struct HiddenStateOptions {
  Extents kernel = 3;
  Extents dilation = 1;
  Index identities = 0;           ///< drift: the group ids run from 0 to identities - 1
  std::optional<double> reach{};  ///< drift: a fixed reach, in steps. By default it is measured as each step starts
  double max_reach = 8;           ///< drift: the limit of a measured reach
  Init init{};
  std::string name{};
};

/// Stride 1 and "same" padding. The state s is the mean output over the previous step: zero in the primary step, a
/// constant within a step, and moved on by advance_state(). A, B and C are a reading of the prose of J. Han,
/// "Prediction of Changed Faces with HSCNN" (2022):
///
///     A       h = ReLU(ReLU(W * x + b) + W₂ * s + b₂)     W₂ and b₂ start at zero
///     B       h = ReLU(W * (x + s) + b)                   x has as many channels as h
///     C       h = ReLU(W * x + W₂ * s + b)
///     drift   h = ReLU(W * x + b)
///
/// The drift form keeps a state per identity. As a step starts, measure_drift() finds how far each identity's mean has
/// moved, d. Training then passes on ReLU(h + k d), with k drawn from U(0, reach) for each sample, so that the later
/// layers learn where each identity is heading. Prediction passes on h, and so needs no identity.
template <int Rank, Scalar T = float>
class HiddenStateConv : public LayerOf<HiddenStateConv<Rank, T>>, public HiddenState<T> {
 public:
  HiddenStateConv() : HiddenStateConv(0, StateForm::c) {}
  HiddenStateConv(Index filters, StateForm form, const HiddenStateOptions& options = {})
      : LayerOf<HiddenStateConv>(options.name),
        HiddenState<T>(form, options.identities, options.reach, options.max_reach),
        filters_(filters),
        kernel_(options.kernel),
        dilation_(options.dilation),
        init_(options.init) {}

  std::string_view type() const override { return "hidden_state_conv"; }
  Traits traits() const override {
    return {.weighted = true, .skips_input_delta = true, .curvature = Curvature::linear};
  }

  void list(Fields<T>& fields) override {
    fields.required("filters", filters_);
    fields.option("kernel", kernel_);
    fields.option("dilation", dilation_);
    this->list_state(fields);
    fields.option("init", init_);
    for (const auto& [name, parameter] : conv_.fields().parameters) fields.parameter(name, *parameter);
    for (const auto& [name, parameter] : state_conv_.fields().parameters) fields.parameter("state_" + name, *parameter);
  }

  void build(const Shape& input, Setup& setup) override {
    input_ = input;
    setup.rectified = true;
    conv_ =
        Conv<Rank, T>(filters_, {.kernel = kernel_, .padding = Padding::same, .dilation = dilation_, .init = init_});
    conv_.build(input, setup);
    const Shape output = conv_.output_shape(input);
    require(!is(StateForm::b) || output == input, "form B adds its output to its input, so expected ", input.back(),
            " filters, found ", filters_);
    this->build_state(output, setup);
    if (!convolves_state()) return;
    state_conv_ = Conv<Rank, T>(filters_, {.kernel = kernel_,
                                           .padding = Padding::same,
                                           .dilation = dilation_,
                                           .bias = is(StateForm::a),
                                           .init = Init::uniform(0, 0)});
    state_conv_.build(output, setup);
  }

  Shape output_shape(const Shape& input) const override {
    require(input == input_, "the state is for inputs of shape ", input_, ", found ", input);
    return input.with(-1, filters_);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    require(!(context.training() && this->awaits_drift()),
            "a step of age has ended; call measure_drift(model, data) with the next step's data before training on it");
    const bool drifts = context.training() && this->has_drift();
    const bool adds = drifts || convolves_state();
    Call& call =
        context.save(Call{context.child(0), context.child(1), input, adds ? context.keep(output.shape()) : output});
    if (is(StateForm::b)) {
      const TensorView<T> sum = context.keep(input.shape());
      add_to_each(context, this->state(), input, sum, false);
      call.input = sum;
    }
    call.main.rectify = !is(StateForm::c);
    conv_.forward(call.input, call.convolved, call.main);
    if (drifts) add_drift(context, call.convolved, output);
    if (!convolves_state()) return;
    call.from_state = context.keep(this->state().shape());
    state_conv_.forward(this->state(), call.from_state, call.state);
    add_to_each(context, call.from_state, call.convolved, output, true);
  }

  void backward(const Backward<T>& pass, Context<T>& context) override {
    Call& call = context.template saved<Call>();
    kernels::Workspace& workspace = context.workspace();
    const TensorView<T> delta = context.scratch(pass.output.shape());
    kernels::copy<T>(workspace, delta.size(), pass.output_delta.data(), delta.data(), {.gate = pass.output.data()});
    if (convolves_state()) {  // all samples share the state, so its convolution sees the sum of their δ
      const TensorView<T> shared = context.scratch(call.from_state.shape());
      kernels::column_sums<T>(workspace, delta.shape()[0], shared.size(), delta.data(), {shared.data(), false});
      state_conv_.backward({operand(context, this->state()), call.from_state, shared, {}}, call.state);
    }
    if (call.main.rectify && call.convolved.data() != pass.output.data()) {
      kernels::copy<T>(workspace, delta.size(), delta.data(), delta.data(), {.gate = call.convolved.data()});
    }
    const TensorView<const T> input = is(StateForm::b) ? operand(context, call.input) : pass.input;
    conv_.backward({input, call.convolved, delta, pass.input_delta}, call.main);
  }

 private:
  /// What the two convolutions read and wrote.
  struct Call {
    Context<T> main;
    Context<T> state;
    TensorView<const T> input;
    TensorView<T> convolved;
    TensorView<T> from_state{};
  };

  bool is(StateForm form) const { return this->form() == form; }
  bool convolves_state() const { return is(StateForm::a) || is(StateForm::c); }

  /// What a convolution read besides the layer's input. A curvature pass takes its squares, as it does the input's.
  static TensorView<const T> operand(Context<T>& context, TensorView<const T> values) {
    if (!context.curvature()) return values;
    const TensorView<T> squares = context.scratch(values.shape());
    squares.array() = values.array().square();
    return squares;
  }

  static void add_to_each(Context<T>& context, TensorView<const T> map, TensorView<const T> batch, TensorView<T> sum,
                          bool rectify) {
    const Index size = map.size();
    kernels::copy_rows<T>(context.workspace(), batch.shape()[0], size, {batch.data(), size}, {sum.data(), size},
                          {.bias = map.data(), .rectify = rectify});
  }

  void add_drift(Context<T>& context, TensorView<const T> hidden, TensorView<T> output) const {
    const Index samples = hidden.shape()[0];
    this->check_groups(context.groups(), samples);
    Random random = context.random();
    T* k = context.scratch(filters_);
    for (Index i = 0; i < samples; ++i) {
      std::fill_n(k, filters_, static_cast<T>(random.uniform(0, this->reach())));
      const TensorView<const T> d = this->drift().sample(context.groups()[detail::to_size(i)]);
      kernels::copy_rows<T>(context.workspace(), d.size() / filters_, filters_, {d.data(), filters_},
                            {output.sample(i).data(), filters_},
                            {.scale = k, .addend = hidden.sample(i).data(), .rectify = true});
    }
  }

  Index filters_;
  Extents kernel_;
  Extents dilation_;
  Init init_;
  Shape input_;
  Conv<Rank, T> conv_;
  Conv<Rank, T> state_conv_;
};

}  // namespace lamina
