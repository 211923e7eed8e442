// A model of one layer, run as it is inside a net: on buffers that exist already, and with its input's δ wanted.
#pragma once

#include <optional>
#include <string>

#include "lamina/io.hpp"
#include "lamina/lamina.hpp"
#include "random_tensor.hpp"

namespace lamina::bench {

class LoneLayer {
 public:
  /// A row of bench/layers. Throws if Lamina cannot build it.
  explicit LoneLayer(const std::string& description)
      : model_(from_description(description)),
        input_(random_tensor(model_.input_shape().batched(std::stol(model_.notes().at("batch"))))),
        output_(model_.output_shape().batched(batch())),
        output_delta_(random_tensor(output_.shape())),
        input_delta_(input_.shape()) {}

  Model<float>& model() { return model_; }
  Index batch() const { return input_.shape().front(); }
  const Tensor<float>& input() const { return input_; }
  const Tensor<float>& output() const { return output_; }

  void predict() { model_.predict(input_, output_); }

  /// In training mode.
  void forward() {
    outdate_packed_weights();
    run_.emplace(model_.network(), detail::RunOptions<float>{.mode = Mode::train, .keeps = true});
    run_->forward(input_, output_);
  }

  /// Through the latest forward pass.
  void backward() {
    outdate_packed_weights();
    model_.clear_gradients();
    run_.value().backward(output_delta_, input_delta_);
  }

 private:
  /// As the update of each training step does.
  void outdate_packed_weights() {
    for (const auto& parameter : model_.parameters()) parameter.item->edit();
  }

  Model<float> model_;
  Tensor<float> input_;
  Tensor<float> output_;
  Tensor<float> output_delta_;
  Tensor<float> input_delta_;
  std::optional<detail::Run<float>> run_;
};

}  // namespace lamina::bench
