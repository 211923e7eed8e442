// The optimizers' update rules, as operations for each_vector. Those that PyTorch has follow its definitions.
#pragma once

#include "lamina/kernels/pointwise.hpp"

namespace lamina::kernels {

/// What every rule works on. Each starts from g = gradient + decay w.
template <class T>
struct Descent {
  T rate;
  T decay;
  const T* gradient;
  T* weights;
};

/// v = momentum v + g;  w -= rate (nesterov ? g + momentum v : v).
template <class T>
struct SgdUpdate : Descent<T> {
  T momentum;
  bool nesterov;
  T* velocity;  ///< null without momentum
};

/// m += mean_gain (g - m);  v += square_gain (g² - v);  w = shrink w - rate m / (root_scale √v + epsilon).
template <class T>
struct AdamUpdate : Descent<T> {
  T mean_gain;
  T square_gain;
  T root_scale;
  T epsilon;
  T shrink;
  T* mean;
  T* square;
  T* largest_square;  ///< if not null, the largest v so far, which then stands under the root
};

/// v += gain (g² - v);  m += gain (g - m);  b = momentum b + g / (√(v - m²) + epsilon);  w -= rate b.
template <class T>
struct RmsPropUpdate : Descent<T> {
  T gain;
  T epsilon;
  T momentum;
  T* square;
  T* velocity;  ///< null without momentum
  T* mean;      ///< null unless centred
};

/// w -= rate g / (damping + curvature).
template <class T>
struct DampedNewtonUpdate : Descent<T> {
  T damping;
  const T* curvature;
};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/updates.inl"
#include "lamina/kernels/each_target.inl"
