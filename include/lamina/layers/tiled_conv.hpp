// Convolutions that share their weights less, or not at all: TiledConv and LocallyConnected.
#pragma once

#include "lamina/kernels/tiled.hpp"
#include "lamina/layers/conv.hpp"

namespace lamina {
namespace detail {

/// A convolution with a bank of weights and biases for each position in a tile of the output. Files hold the weights
/// as [tile..., filters, in / groups, kernel...], which is a Conv's per bank, and the biases as [tile..., filters].
template <class Derived, int Rank, Scalar T>
class BankedConv : public LayerOf<Derived, T> {
  static_assert(Rank >= 1 && Rank <= 3, "lamina: a convolution has rank 1, 2 or 3");

 public:
  Traits traits() const final {
    return {.weighted = true,
            .fuses_relu = true,
            .gates_delta = true,
            .skips_input_delta = true,
            .curvature = Curvature::linear};
  }

  void list(Fields<T>& fields) override {
    fields.required("filters", filters_);
    list_conv_options(fields, options_);
    fields.parameter("weight", weight_);
    fields.parameter("bias", bias_);
  }

  Shape output_shape(const Shape& input) const override {
    check_channels(input, channels_);
    return output_sample(sliding().over(input), Rank, filters_);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const final {
    kernels::tiled::output(context.workspace(), geometry(input.shape()), input.data(), weight_.data(), bias_.data(),
                           context.rectify, output.data());
  }

  void backward(const Backward<T>& pass, Context<T>& context) final {
    const kernels::TiledConvolution tiled = geometry(pass.input.shape());
    if (!weight_.frozen()) {
      kernels::tiled::gradient(context.workspace(), tiled, pass.input.data(), pass.output_delta.data(),
                               weight_.gradient_sink(), bias_.gradient_sink());
    }
    if (pass.input_delta.empty()) return;
    kernels::tiled::input_delta<T>(context.workspace(), tiled, pass.output_delta.data(), weight_.data(),
                                   pass.input_delta.data(), {.gate = context.gate ? pass.input.data() : nullptr});
  }

 protected:
  BankedConv(Index filters, ConvOptions options)
      : LayerOf<Derived, T>(options.name), filters_(filters), options_(std::move(options)) {}

  /// Checks the options, and returns the shape of an output sample.
  Shape fit(const Shape& input) {
    sliding().check("kernel");
    const kernels::Window window = sliding().over(input);
    channels_ = input.back();
    check_groups(channels_, filters_, options_.groups);
    return output_sample(window, Rank, filters_);
  }

  /// Draws the parameters, once fitted. `tile` is the shape of a tile of the output, channels included.
  void draw(const Shape& tile, Setup& setup) {
    Shape shape(tile.begin(), tile.end() - 1);
    Shape file_axes;
    Index taps = 1;
    for (int axis = 0; axis < Rank; ++axis) {
      tile_[4 - Rank + axis] = tile[axis];
      shape.push_back(options_.kernel[axis]);
      taps *= options_.kernel[axis];
      file_axes.push_back(axis);
    }
    shape.push_back(channels_ / options_.groups);
    shape.push_back(filters_);
    file_axes.push_back(2 * Rank + 1);
    file_axes.push_back(Index{2} * Rank);
    for (int axis = 0; axis < Rank; ++axis) file_axes.push_back(Rank + axis);
    weight_ = Parameter(setup.weights<T>(shape, options_.init, taps * shape[-2], taps * (filters_ / options_.groups)),
                        Role::weight, file_axes);
    bias_ = options_.bias ? Parameter(setup.biases<T>(tile, options_.init), Role::bias) : Parameter<T>();
  }

 private:
  Sliding sliding() const { return {Rank, options_.kernel, options_.stride, options_.padding, &options_.dilation}; }
  kernels::TiledConvolution geometry(const Shape& batch) const {
    return {{batch[0], channels_, filters_, options_.groups, sliding().over(batch.sample())}, tile_};
  }

  Index filters_;
  ConvOptions options_;
  Index channels_ = 0;
  kernels::Point tile_{{1, 1, 1, 1}};
  Parameter<T> weight_;
  Parameter<T> bias_;
};

}  // namespace detail

/// A Conv in which only outputs a multiple of `tile` apart share their weights and biases:
/// y[o, f] = b[o mod tile, f] + Σ_k Σ_c W[o mod tile, k, c, f] x[o stride - padding + k dilation, c].
template <int Rank, Scalar T = float>
class TiledConv : public detail::BankedConv<TiledConv<Rank, T>, Rank, T> {
 public:
  explicit TiledConv(Index filters = 0, Extents tile = 2, ConvOptions options = {})
      : TiledConv::BankedConv(filters, std::move(options)), tile_(std::move(tile)) {}

  std::string_view type() const override { return "tiled_conv"; }
  void list(Fields<T>& fields) override {
    TiledConv::BankedConv::list(fields);
    fields.option("tile", tile_);
  }
  void build(const Shape& input, Setup& setup) override {
    tile_.check("tile", Rank);
    this->draw(detail::resized_sample(this->fit(input), Rank, tile_), setup);
  }

 private:
  Extents tile_;
};

/// A Conv in which every output position has weights and biases of its own. It takes inputs of one size.
template <int Rank, Scalar T = float>
class LocallyConnected : public detail::BankedConv<LocallyConnected<Rank, T>, Rank, T> {
 public:
  explicit LocallyConnected(Index filters = 0, ConvOptions options = {})
      : LocallyConnected::BankedConv(filters, std::move(options)) {}

  std::string_view type() const override { return "locally_connected"; }
  void build(const Shape& input, Setup& setup) override {
    input_ = input;
    this->draw(this->fit(input), setup);
  }
  Shape output_shape(const Shape& input) const override {
    require(input == input_, "the weights are for samples of shape ", input_, ", found ", input);
    return LocallyConnected::BankedConv::output_shape(input);
  }

 private:
  Shape input_;
};

}  // namespace lamina
