// Limits on a model's gradients, applied between the backward pass and the update.
#pragma once

#include <cmath>

#include "lamina/kernels/objectives.hpp"
#include "lamina/model/model.hpp"
#include "lamina/train/checks.hpp"

namespace lamina {
namespace detail {

template <Scalar T>
void confine_gradients(Model<T>& model, T scale, T limit) {
  const kernels::Workspace workspace;
  for (const auto& [name, parameter] : model.parameters()) {
    if (!parameter->has_gradient()) continue;
    kernels::pointwise<T>(workspace, parameter->size(),
                          kernels::Confine<T>{scale, limit, parameter->edit_gradient().data()});
  }
}

}  // namespace detail

/// The Euclidean length of all gradients together.
template <Scalar T>
double gradient_norm(Model<T>& model) {
  const kernels::Workspace workspace;
  double norm = 0;
  // The second scale is for finite gradients whose squares overflow.
  for (const T scale : {T{1}, std::ldexp(T{1}, -std::numeric_limits<T>::max_exponent * 3 / 4)}) {
    double sum = 0;
    for (const auto& [name, parameter] : model.parameters()) {
      if (!parameter->has_gradient()) continue;
      sum += kernels::sum_terms<T>(workspace, parameter->size(),
                                   kernels::SquareTerm<T>{scale, parameter->gradient().data()}, 2);
    }
    norm = std::sqrt(sum) / double{scale};
    if (is_finite(norm)) break;
  }
  return norm;
}

/// Scales all gradients by min(1, limit / (norm + 1e-6)), and returns their norm before. If that is not finite they
/// stay as they are, and the update will refuse them.
template <Scalar T>
double clip_gradient_norm(Model<T>& model, double limit) {
  detail::check_positive("clip_norm", limit);
  const double norm = gradient_norm(model);
  const double scale = limit / (norm + 1e-6);
  if (is_finite(norm) && scale < 1)
    detail::confine_gradients(model, static_cast<T>(scale), std::numeric_limits<T>::max());
  return norm;
}

/// Holds each element of the gradients within ±limit.
template <Scalar T>
void clip_gradient_values(Model<T>& model, double limit) {
  detail::check_positive("clip_value", limit);
  detail::confine_gradients(model, T{1}, static_cast<T>(limit));
}

}  // namespace lamina
