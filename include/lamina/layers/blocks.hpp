// Well-known arrangements of layers, each as one layer: Network-in-Network and Inception blocks.
#pragma once

#include <string>
#include <vector>

#include "lamina/layers/activations.hpp"
#include "lamina/layers/branches.hpp"
#include "lamina/layers/conv.hpp"
#include "lamina/layers/pool.hpp"

namespace lamina {
namespace detail {

/// A layer that stands for the container which Derived::assemble() makes from its options. Descriptions hold only those
/// options, and tensors have the names that they would have in the container.
template <class Derived, class Body, Scalar T = typename Body::scalar_type>
class Assembly : public LayerOf<Derived, T> {
 public:
  using LayerOf<Derived, T>::LayerOf;

  Traits traits() const final {
    Traits result = body_.traits();
    result.weighted = true;  // the layers before it ask while the body is still empty
    result.rectifier = result.idle_in_training = result.idle_in_prediction = false;
    return result;
  }
  void build(const Shape& input, Setup& setup) final {
    body_ = static_cast<const Derived&>(*this).assemble();
    body_.build(input, setup);
  }
  Shape output_shape(const Shape& input) const final { return body_.output_shape(input); }
  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const final {
    body_.forward(input, output, context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) final { body_.backward(pass, context); }

 protected:
  void list_parameters(Fields<T>& fields) { list_parameters(fields, body_, ""); }

 private:
  static void list_parameters(Fields<T>& fields, Layer<T>& layer, const std::string& prefix) {
    const Fields<T> own = layer.fields();
    for (const auto& [name, parameter] : own.parameters) fields.parameter(prefix + name, *parameter);
    if (own.children() == nullptr) return;
    Index position = 0;
    for (AnyLayer<T>& child : *own.children()) list_parameters(fields, *child, text(prefix, position++, '.'));
  }

  Body body_;
};

}  // namespace detail

/// An mlpconv block: a Conv with the options and the first number of filters, then a 1x1 Conv for each further number,
/// and a ReLU after each.
template <int Rank, Scalar T = float>
class NetworkInNetwork : public detail::Assembly<NetworkInNetwork<Rank, T>, Sequence<T>> {
 public:
  explicit NetworkInNetwork(std::vector<Index> filters = {}, ConvOptions options = {})
      : NetworkInNetwork::Assembly(std::exchange(options.name, {})),
        filters_(std::move(filters)),
        options_(std::move(options)) {}

  std::string_view type() const override { return "network_in_network"; }
  void list(Fields<T>& fields) override {
    fields.required("filters", filters_);
    detail::list_conv_options(fields, options_);
    this->list_parameters(fields);
  }

  /// The same block as separate layers.
  Sequence<T> assemble() const {
    require(!filters_.empty(), "filters: expected a number for each convolution, found none");
    Sequence<T> layers;
    ConvOptions options = options_;
    for (const Index filters : filters_) {
      layers.add(Conv<Rank, T>(filters, options)).add(ReLU<T>());
      options = {.kernel = 1, .bias = options_.bias, .init = options_.init};
    }
    return layers;
  }

 private:
  std::vector<Index> filters_;
  ConvOptions options_;
};

/// The filters of each convolution, in the order of GoogLeNet's table. The defaults are its block 3a.
struct InceptionOptions {
  Index filters_1 = 64;
  Index reduce_3 = 96;
  Index filters_3 = 128;
  Index reduce_5 = 16;
  Index filters_5 = 32;
  Index pool_filters = 32;
  std::string name{};
};

/// Four branches side by side, each keeping the input's size: 1x1; 1x1 then 3x3; 1x1 then 5x5; a 3x3 MaxPool of stride
/// 1 then 1x1. A ReLU follows each convolution.
template <int Rank, Scalar T = float>
class Inception : public detail::Assembly<Inception<Rank, T>, Concat<T>> {
 public:
  explicit Inception(InceptionOptions options = {}) : Inception::Assembly(options.name), options_(std::move(options)) {}

  std::string_view type() const override { return "inception"; }
  void list(Fields<T>& fields) override {
    fields.option("filters_1", options_.filters_1);
    fields.option("reduce_3", options_.reduce_3);
    fields.option("filters_3", options_.filters_3);
    fields.option("reduce_5", options_.reduce_5);
    fields.option("filters_5", options_.filters_5);
    fields.option("pool_filters", options_.pool_filters);
    this->list_parameters(fields);
  }

  /// The same block as separate layers.
  Concat<T> assemble() const {
    const auto conv = [](Index filters, Index kernel) {
      return Conv<Rank, T>(filters, {.kernel = kernel, .padding = kernel / 2});
    };
    const ReLU<T> relu;
    return Concat<T>(
        Sequence<T>(conv(options_.filters_1, 1), relu),
        Sequence<T>(conv(options_.reduce_3, 1), relu, conv(options_.filters_3, 3), relu),
        Sequence<T>(conv(options_.reduce_5, 1), relu, conv(options_.filters_5, 5), relu),
        Sequence<T>(MaxPool<Rank, T>(3, {.stride = 1, .padding = 1}), conv(options_.pool_filters, 1), relu));
  }

 private:
  InceptionOptions options_;
};

}  // namespace lamina
