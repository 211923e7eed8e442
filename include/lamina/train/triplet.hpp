// The triplet loss, which learns embeddings.
#pragma once

#include <cmath>

#include "lamina/train/checks.hpp"
#include "lamina/train/loss.hpp"

namespace lamina {

struct TripletOptions {
  double margin = 1;
  double p = 2;  ///< of the norm; at least 1
  double epsilon = 1e-6;
  bool swap = false;  ///< measures the negative from the positive where that is nearer
};

/// max(0, d(anchor, positive) - d(anchor, negative) + margin) with d(x, y) = ‖x - y + epsilon‖_p, averaged over
/// triplets. Embeddings lie along the last axis.
///
/// Without targets, each three embeddings in a row are a triplet: outputs are [n, 3, size] or [3 n, size]. With a class
/// index per embedding, each is an anchor, with the farthest of its class and the nearest of another in the batch. An
/// anchor that lacks either is left out, and a batch without any triplet has a loss of 0.
class Triplet {
 public:
  explicit Triplet(const TripletOptions& options = {}) : options_(options) {
    detail::check_not_negative("margin", options.margin);
    require(options.p >= 1 && is_finite(options.p), "p: expected a number of at least 1, found ", options.p);
    detail::check_not_negative("epsilon", options.epsilon);
  }

  template <Scalar T>
  double operator()(const LossCall<T>& call) const {
    const Index rows = call.outputs.size() / call.outputs.shape().back();
    const auto& labels = call.targets.labels();
    const bool mines = call.targets.has_labels();
    require(mines || !call.targets.has_values(), "Triplet: expected class indices or no targets, found real values");
    require(!mines || labels.size() == rows, "Triplet: expected a class index for each of ", rows,
            " embeddings, found ", labels.size());
    require(mines || rows % 3 == 0,
            "Triplet: expected anchor, positive and negative in turn, or class indices; found outputs of shape ",
            call.outputs.shape());

    std::fill(call.delta.begin(), call.delta.end(), T{0});
    double sum = 0;
    Index count = 0;
    for (Index anchor = 0; anchor < rows; anchor += mines ? 1 : 3) {
      const Rows triplet = mines ? hardest(call, anchor) : Rows{anchor, anchor + 1, anchor + 2};
      if (triplet.positive < 0 || triplet.negative < 0) continue;
      sum += add(call, triplet);
      ++count;
    }
    count = std::max<Index>(count, 1);
    call.delta.array() /= static_cast<T>(count);
    return sum / static_cast<double>(count);
  }

  /// Embeddings score no classes.
  Index classes(Index /*outputs*/) const { return 0; }

 private:
  struct Rows {
    Index anchor;
    Index positive = -1;
    Index negative = -1;
  };

  template <class T>
  static auto row(const TensorView<T>& values, Index index) {
    const Index size = values.shape().back();
    return values.array().segment(index * size, size);
  }

  template <Scalar T>
  auto difference(const LossCall<T>& call, Index x, Index y) const {
    return row(call.outputs, x) - row(call.outputs, y) + static_cast<T>(options_.epsilon);
  }

  template <Scalar T>
  T distance(const LossCall<T>& call, Index x, Index y) const {
    if (options_.p == 2) return std::sqrt(difference(call, x, y).square().sum());
    const auto p = static_cast<T>(options_.p);
    return std::pow(difference(call, x, y).abs().pow(p).sum(), 1 / p);
  }

  template <Scalar T>
  Rows hardest(const LossCall<T>& call, Index anchor) const {
    const auto& labels = call.targets.labels();
    Rows triplet{anchor};
    T farthest = 0;
    T nearest = 0;
    for (Index other = 0; other < labels.size(); ++other) {
      if (other == anchor) continue;
      const T d = distance(call, anchor, other);
      if (labels[other] == labels[anchor]) {
        if (triplet.positive < 0 || d > farthest) std::tie(triplet.positive, farthest) = std::pair(other, d);
      } else if (triplet.negative < 0 || d < nearest) {
        std::tie(triplet.negative, nearest) = std::pair(other, d);
      }
    }
    return triplet;
  }

  /// Returns one triplet's loss, and adds its derivative to δ.
  template <Scalar T>
  double add(const LossCall<T>& call, const Rows& triplet) const {
    const auto [anchor, positive, negative] = triplet;
    const bool swaps = options_.swap && distance(call, positive, negative) < distance(call, anchor, negative);
    const Index from = swaps ? positive : anchor;
    const double loss =
        double{distance(call, anchor, positive)} - double{distance(call, from, negative)} + options_.margin;
    if (loss <= 0) return 0;
    add_slope(call, anchor, positive, T{1});
    add_slope(call, from, negative, T{-1});
    return loss;
  }

  /// Adds sign ∂d(x, y) to δ.
  template <Scalar T>
  void add_slope(const LossCall<T>& call, Index x, Index y, T sign) const {
    const T d = distance(call, x, y);
    if (d == 0) return;
    const auto differences = difference(call, x, y);
    const Index size = differences.size();
    for (Index i = 0; i < size; ++i) {
      T slope = differences[i] / d;
      if (options_.p != 2 && slope != 0)
        slope = std::copysign(std::pow(std::abs(slope), static_cast<T>(options_.p - 1)), slope);
      call.delta[x * size + i] += sign * slope;
      call.delta[y * size + i] -= sign * slope;
    }
  }

  TripletOptions options_;
};

}  // namespace lamina
