// ConvTranspose: the adjoint of a convolution, which enlarges its input.
#pragma once

#include "lamina/layers/conv.hpp"

namespace lamina {

struct ConvTransposeOptions {
  Extents kernel = 3;
  Extents stride = 1;
  Padding padding{};  ///< cut from the output. "same" and "causal" leave stride outputs for each input
  Extents dilation = 1;
  Index groups = 1;
  bool bias = true;
  Extents output_padding = 0;  ///< more outputs at the end of each axis: less than the stride or the dilation
  Init init{};
  std::string name{};
};

/// y[i stride - padding + k dilation, f] += Σ_c W[k, f, c] x[i, c], on top of b[f].
template <int Rank, Scalar T = float>
class ConvTranspose : public LayerOf<ConvTranspose<Rank, T>> {
  static_assert(Rank >= 1 && Rank <= 3, "lamina: a convolution has rank 1, 2 or 3");

 public:
  explicit ConvTranspose(Index filters = 0, ConvTransposeOptions options = {})
      : LayerOf<ConvTranspose>(options.name), filters_(filters), options_(std::move(options)) {}

  std::string_view type() const override { return "conv_transpose"; }
  Traits traits() const override { return detail::conv_traits; }

  void list(Fields<T>& fields) override {
    fields.required("filters", filters_);
    detail::list_conv_options(fields, options_);
    fields.option("output_padding", options_.output_padding);
    fields.parameter("weight", weight_);
    fields.parameter("bias", bias_);
  }

  void build(const Shape& input, Setup& setup) override {
    sliding().check("kernel");
    options_.output_padding.check("output_padding", Rank, 0);
    const kernels::Window window = sliding().onto(input, options_.output_padding);
    channels_ = input.back();
    detail::check_groups(channels_, filters_, options_.groups);
    weight_ = detail::conv_weights<T>(setup, options_.init, Rank, options_.kernel, filters_, channels_, options_.groups,
                                      window[0].stride * window[1].stride * window[2].stride);
    bias_ = options_.bias ? Parameter(setup.biases<T>({filters_}, options_.init), Role::bias) : Parameter<T>();
  }

  Shape output_shape(const Shape& input) const override {
    detail::check_channels(input, channels_);
    const kernels::Window window = sliding().onto(input, options_.output_padding);
    Shape shape = input.with(-1, filters_);
    for (int axis = 0; axis < Rank; ++axis) shape = shape.with(axis, window[3 - Rank + axis].input);
    return shape;
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    kernels::conv_input_delta<T>(context.workspace(), geometry(input.shape()), input.data(),
                                 weight_.weights(context.keeps()), output.data(),
                                 context.epilogue(bias_.data(), filters_));
  }

  void backward(const Backward<T>& pass, Context<T>& context) override {
    const kernels::Convolution conv = geometry(pass.input.shape());
    const T* delta = pass.output_delta.data();
    if (!weight_.frozen()) {
      kernels::column_sums(context.workspace(), conv.input_grid().product(), filters_, delta, bias_.gradient_sink());
      kernels::conv_gradient(context.workspace(), conv, delta, pass.input.data(), weight_.gradient_sink());
    }
    if (pass.input_delta.empty()) return;
    kernels::conv_output<T>(context.workspace(), conv, delta, weight_.data(), pass.input_delta.data(),
                            context.delta_epilogue(pass.input.data()));
  }

 private:
  detail::Sliding sliding() const {
    return {Rank, options_.kernel, options_.stride, options_.padding, &options_.dilation};
  }
  /// The convolution from this layer's output to its input.
  kernels::Convolution geometry(const Shape& batch) const {
    return {batch[0], filters_, channels_, options_.groups, sliding().onto(batch.sample(), options_.output_padding)};
  }

  Index filters_;
  ConvTransposeOptions options_;
  Index channels_ = 0;
  Parameter<T> weight_;
  Parameter<T> bias_;
};

}  // namespace lamina
