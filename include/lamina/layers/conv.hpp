// Conv: convolution of rank 1, 2 or 3, with stride, padding, dilation and groups.
#pragma once

#include "lamina/kernels/conv.hpp"
#include "lamina/layers/causal.hpp"
#include "lamina/layers/layer.hpp"
#include "lamina/layers/sliding.hpp"

namespace lamina {

struct ConvOptions {
  Extents kernel = 3;
  Extents stride = 1;
  Padding padding{};
  Extents dilation = 1;
  Index groups = 1;  ///< divides both the input's channels and the filters
  bool bias = true;
  Init init{};
  std::string name{};
};

namespace detail {

/// Lists the options that all convolutions share, from any struct that has them.
template <Scalar T, class Options>
void list_conv_options(Fields<T>& fields, Options& options) {
  fields.option("kernel", options.kernel);
  fields.option("stride", options.stride);
  fields.option("padding", options.padding);
  fields.option("dilation", options.dilation);
  fields.option("groups", options.groups);
  fields.option("bias", options.bias);
  fields.option("init", options.init);
}

inline void check_groups(Index channels, Index filters, Index groups) {
  require(filters > 0, "filters: expected at least 1, found ", filters);
  require(groups > 0 && channels % groups == 0 && filters % groups == 0, "groups: expected a divisor of both the ",
          channels, " input channels and the ", filters, " filters, found ", groups);
}

inline constexpr Traits conv_traits{.weighted = true,
                                    .fuses_relu = true,
                                    .gates_delta = true,
                                    .skips_input_delta = true,
                                    .curvature = Curvature::linear,
                                    .takes_addend = true,
                                    .takes_delta_addend = true,
                                    .takes_scaling = true,
                                    .relays_output = true};

/// New weights [kernel..., in / groups, out], which files hold as [out, in / groups, kernel...]. A layer that runs
/// them from `out` to `in` gives the product of its strides, since an output gets only one tap in so many.
template <Scalar T>
Parameter<T> conv_weights(Setup& setup, const Init& init, int rank, const Extents& kernel, Index in, Index out,
                          Index groups, Index transposed_stride = 0) {
  Shape shape;
  Shape file_axes{rank + 1, rank};
  for (int axis = 0; axis < rank; ++axis) {
    shape.push_back(kernel[axis]);
    file_axes.push_back(axis);
  }
  const Index taps = shape.elements();
  shape.push_back(in / groups);
  shape.push_back(out);
  const Index fan_in =
      transposed_stride == 0 ? taps * (in / groups) : divide_up(taps, transposed_stride) * (out / groups);
  const Index fan_out = taps * ((transposed_stride == 0 ? out : in) / groups);
  return Parameter(setup.weights<T>(shape, init, fan_in, fan_out), Role::weight, file_axes);
}

}  // namespace detail

/// y[o, f] = b[f] + Σ_k Σ_c W[k, c, f] x[o stride - padding + k dilation, c], where c runs over the group of filter f.
/// Samples are [spatial axes..., channels].
template <int Rank, Scalar T = float>
class Conv : public LayerOf<Conv<Rank, T>> {
  static_assert(Rank >= 1 && Rank <= 3, "lamina: a convolution has rank 1, 2 or 3");

 public:
  explicit Conv(Index filters = 0, ConvOptions options = {})
      : LayerOf<Conv>(options.name), filters_(filters), options_(std::move(options)) {}

  std::string_view type() const override { return "conv"; }
  Traits traits() const override { return detail::conv_traits; }

  void list(Fields<T>& fields) override {
    fields.required("filters", filters_);
    detail::list_conv_options(fields, options_);
    fields.parameter("weight", weight_);
    fields.parameter("bias", bias_);
  }

  void build(const Shape& input, Setup& setup) override {
    sliding().check("kernel");
    sliding().over(input);
    channels_ = input.back();
    detail::check_groups(channels_, filters_, options_.groups);
    weight_ =
        detail::conv_weights<T>(setup, options_.init, Rank, options_.kernel, channels_, filters_, options_.groups);
    bias_ = options_.bias ? Parameter(setup.biases<T>({filters_}, options_.init), Role::bias) : Parameter<T>();
  }

  Shape output_shape(const Shape& input) const override {
    detail::check_channels(input, channels_);
    return detail::output_sample(sliding().over(input), Rank, filters_);
  }

  std::optional<Index> stream_state(const Shape& input) const override {
    return detail::causal_state(sliding(), input);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    kernels::Convolution conv = geometry(input.shape());
    const Carried<T>* past = context.carried(this);
    const T* x = past == nullptr ? input.data() : detail::with_past(input, conv.window[3 - Rank], *past, context);
    kernels::conv_output<T>(context.workspace(), conv, x, weight_.weights(context.keeps()), output.data(),
                            context.epilogue(bias_.data(), filters_));
  }

  void backward(const Backward<T>& pass, Context<T>& context) override {
    const kernels::Convolution conv = geometry(pass.input.shape());
    if (!weight_.frozen()) {
      kernels::conv_gradient(context.workspace(), conv, pass.input.data(), pass.output_delta.data(),
                             weight_.gradient_sink(), bias_.gradient_sink());
    }
    if (pass.input_delta.empty()) return;
    kernels::conv_input_delta<T>(context.workspace(), conv, pass.output_delta.data(), weight_.data(),
                                 pass.input_delta.data(), context.delta_epilogue(pass.input.data()));
  }

 private:
  detail::Sliding sliding() const {
    return {Rank, options_.kernel, options_.stride, options_.padding, &options_.dilation};
  }
  kernels::Convolution geometry(const Shape& batch) const {
    return {batch[0], channels_, filters_, options_.groups, sliding().over(batch.sample())};
  }

  Index filters_;
  ConvOptions options_;
  Index channels_ = 0;
  Parameter<T> weight_;
  Parameter<T> bias_;
};

}  // namespace lamina
