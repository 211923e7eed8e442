// Makes any of Lamina's own layers at run time. Only a program that loads or casts a model compiles them all.
#pragma once

#include <memory>

#include "lamina/layers/activations.hpp"
#include "lamina/layers/adaptive_pool.hpp"
#include "lamina/layers/batch_norm.hpp"
#include "lamina/layers/blocks.hpp"
#include "lamina/layers/branches.hpp"
#include "lamina/layers/conv.hpp"
#include "lamina/layers/conv_transpose.hpp"
#include "lamina/layers/dense.hpp"
#include "lamina/layers/dropout.hpp"
#include "lamina/layers/each_frame.hpp"
#include "lamina/layers/flatten.hpp"
#include "lamina/layers/hidden_state_conv.hpp"
#include "lamina/layers/layer_norm.hpp"
#include "lamina/layers/local_response_norm.hpp"
#include "lamina/layers/maxout.hpp"
#include "lamina/layers/noisy_dense.hpp"
#include "lamina/layers/pool.hpp"
#include "lamina/layers/prelu.hpp"
#include "lamina/layers/random_pool.hpp"
#include "lamina/layers/recurrent.hpp"
#include "lamina/layers/reshape.hpp"
#include "lamina/layers/sequence.hpp"
#include "lamina/layers/slice.hpp"
#include "lamina/layers/spectral_pool.hpp"
#include "lamina/layers/standardize.hpp"
#include "lamina/layers/subsample.hpp"
#include "lamina/layers/tiled_conv.hpp"
#include "lamina/layers/upsample.hpp"

namespace lamina::detail {

template <class Class, Scalar T>
[[gnu::cold]] Layer<T>* new_layer() {
  return new Class();
}

template <Scalar T, class... Classes>
Layer<T>* new_layer_at(int place, ClassList<void, Classes...> /*list*/) {
  static constexpr Layer<T>* (*makers[])() = {new_layer<Classes, T>...};
  return makers[place - 1]();
}

/// A default-constructed layer of the class at this place in OwnClasses.
template <Scalar T>
[[gnu::noinline]] std::unique_ptr<Layer<T>> own_layer(int place) {
  return std::unique_ptr<Layer<T>>(new_layer_at<T>(place, OwnClasses<T>()));
}

/// A default-constructed layer of the same kind in the other scalar type; null if there is no such class.
template <Scalar T>
std::unique_ptr<Layer<typename Layer<T>::OtherScalar>> twin_of(const Layer<T>& layer) {
  const int place = layer.own_place();
  return place == 0 ? layer.foreign_twin() : own_layer<typename Layer<T>::OtherScalar>(place);
}

}  // namespace lamina::detail
