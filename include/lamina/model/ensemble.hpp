// Ensemble: several models that answer as one.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "lamina/kernels/softmax.hpp"
#include "lamina/model/model.hpp"

namespace lamina {

/// How outputs are combined. Classes lie on the last axis.
enum class Combine {
  mean,         ///< for regression, or outputs that are probabilities
  probability,  ///< the mean of the softmax of logits
  vote,         ///< each class's share of the votes. A member votes for its largest output, the first of equals
  median,       ///< of each output; for an even number of members, the mean of the middle two
  max           ///< of each output
};

struct EnsembleOptions {
  Combine rule = Combine::mean;
  std::vector<double> weights{};  ///< one per member, by default equal; not for `median` or `max`
};

namespace detail {

/// The members' weights, scaled to a sum of 1.
inline std::vector<double> member_shares(const EnsembleOptions& options, std::size_t members) {
  require(members > 0, "an ensemble needs at least one member");
  std::vector<double> shares = options.weights;
  require(shares.empty() || (options.rule != Combine::median && options.rule != Combine::max),
          "ensemble: a median or a maximum takes no weights");
  if (shares.empty()) shares.assign(members, 1);
  require(shares.size() == members, "ensemble: expected a weight for each of ", members, " members, found ",
          shares.size());
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  if (!is_finite(sum) || sum <= 0 || *std::min_element(shares.begin(), shares.end()) < 0) {
    fail("ensemble: expected weights of at least 0, and not all 0; found ", to_value(shares));
  }
  for (double& share : shares) share /= sum;
  return shares;
}

/// Each output's median or maximum over the members. It is not finite if any member's is not.
template <Scalar T>
void rank_members(const std::vector<Tensor<T>>& outputs, Combine rule, Tensor<T>& result) {
  std::vector<T> values(outputs.size());
  for (Index i = 0; i < result.size(); ++i) {
    std::transform(outputs.begin(), outputs.end(), values.begin(), [&](const Tensor<T>& own) { return own[i]; });
    const auto broken = std::find_if(values.begin(), values.end(), [](T value) { return !is_finite(value); });
    if (broken != values.end()) {
      result[i] = *broken;
      continue;
    }
    std::sort(values.begin(), values.end());
    const std::size_t last = values.size() - 1;
    result[i] = rule == Combine::max ? values[last] : std::midpoint(values[last / 2], values[last - last / 2]);
  }
}

}  // namespace detail

/// Combines outputs of one shape, such as those of models that each need their own kind of input.
template <Scalar T>
Tensor<T> combine(const std::vector<Tensor<T>>& outputs, const EnsembleOptions& options = {}) {
  const std::vector<double> shares = detail::member_shares(options, outputs.size());
  Tensor<T> result(outputs[0].shape());
  for (const Tensor<T>& own : outputs) {
    require(own.shape() == result.shape(), "ensemble: expected outputs of one shape, found ", result.shape(), " and ",
            own.shape());
  }
  if (result.empty()) return result;
  if (options.rule == Combine::median || options.rule == Combine::max) {
    detail::rank_members(outputs, options.rule, result);
    return result;
  }

  const Index classes = result.shape().back();
  require(options.rule == Combine::mean || classes > 1,
          "ensemble: expected a score for each of at least 2 classes, found outputs of shape ", result.shape());
  for (std::size_t member = 0; member < outputs.size(); ++member) {
    const Tensor<T>& own = outputs[member];
    const auto share = static_cast<T>(shares[member]);
    if (options.rule == Combine::mean) {
      result.array() += share * own.array();
    } else if (options.rule == Combine::probability) {
      auto probabilities = Tensor<T>::uninitialized(own.shape());
      kernels::softmax(kernels::Workspace(), own.size() / classes, classes, own.data(), probabilities.data(), share);
      result.array() += probabilities.array();
    } else {
      for (const T* row = own.begin(); row != own.end(); row += classes) {
        result[std::max_element(row, row + classes) - own.begin()] += share;
      }
    }
  }
  return result;
}

/// Models that read the same input and give outputs of one shape. They are trained and saved one by one.
template <Scalar T = float>
class Ensemble {
 public:
  explicit Ensemble(std::vector<Model<T>> members, EnsembleOptions options = {})
      : members_(std::move(members)), options_(std::move(options)) {
    detail::member_shares(options_, members_.size());
    for (std::size_t i = 1; i < members_.size(); ++i) {
      const Shape found = members_[i].network().output_shape(input_shape().batched(1)).sample();
      require(found == output_shape(), "ensemble: expected member ", i, " to give outputs of shape ", output_shape(),
              " as the first does, found ", found);
    }
  }
  Ensemble(std::initializer_list<Model<T>> members, EnsembleOptions options = {})
      : Ensemble(std::vector<Model<T>>(members), std::move(options)) {}

  const std::vector<Model<T>>& members() const { return members_; }
  const Shape& input_shape() const { return members_[0].input_shape(); }
  const Shape& output_shape() const { return members_[0].output_shape(); }

  /// As Model::predict: for a batch or one sample, and from any number of threads.
  Tensor<T> predict(const TensorArgument<T>& inputs) const {
    std::vector<Tensor<T>> outputs;
    outputs.reserve(members_.size());
    for (const Model<T>& member : members_) outputs.push_back(member.predict(inputs));
    return combine(outputs, options_);
  }

 private:
  std::vector<Model<T>> members_;
  EnsembleOptions options_;
};

}  // namespace lamina
