// Pass: a forward pass that is kept for a backward one.
#pragma once

#include <memory>
#include <vector>

#include "lamina/model/network.hpp"

namespace lamina {

/// Made by Model::forward. It holds its own activations, so any number may be alive at once.
template <Scalar T = float>
class Pass {
 public:
  Pass(std::shared_ptr<detail::Network<T>> network, TensorView<const T> inputs, detail::RunOptions<T> options)
      : network_(std::move(network)),
        version_(network_->version()),
        outputs_(Tensor<T>::uninitialized(network_->output_shape(inputs.shape()))),
        groups_(options.groups.begin(), options.groups.end()) {
    require(!inputs.empty(), "forward: the batch is empty");
    require(groups_.empty() || std::ssize(groups_) == inputs.shape()[0], "forward: expected a group for each of ",
            inputs.shape()[0], " samples, found ", groups_.size());
    options.groups = groups_;
    run_ = std::make_unique<detail::Run<T>>(*network_, options);
    inputs_ = run_->buffer(inputs.shape());
    kernels::copy(run_->workspace(), inputs.size(), inputs.data(), inputs_.data());
    run_->forward(inputs_, outputs_);
  }
  Pass(Pass&&) noexcept = default;
  Pass& operator=(Pass&& other) noexcept {
    run_ = std::move(other.run_);  // first, since the old run returns its memory to the old network
    network_ = std::move(other.network_);
    version_ = other.version_;
    inputs_ = other.inputs_;
    outputs_ = std::move(other.outputs_);
    groups_ = std::move(other.groups_);
    return *this;
  }
  ~Pass() = default;

  const Tensor<T>& output() const { return outputs_; }

  /// From ∂E/∂output, adds to the parameters' gradients and returns ∂E/∂input. Throws if the weights have changed since
  /// the forward pass.
  Tensor<T> backward(const TensorArgument<T>& output_delta) {
    require(output_delta.shape() == outputs_.shape(), "backward: expected a delta of the output's shape ",
            outputs_.shape(), ", found ", output_delta.shape());
    require(version_ == network_->version(), "backward: the model has changed since this forward pass");
    auto input_delta = Tensor<T>::uninitialized(inputs_.shape());
    run_->backward(output_delta, input_delta);
    return input_delta;
  }

 private:
  std::shared_ptr<detail::Network<T>> network_;
  std::uint64_t version_;
  TensorView<T> inputs_;  // a copy in the run's memory, so that the caller's may change
  Tensor<T> outputs_;
  std::vector<int> groups_;
  std::unique_ptr<detail::Run<T>> run_;
};

}  // namespace lamina
