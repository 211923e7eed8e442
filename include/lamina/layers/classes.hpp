// The list of Lamina's own layer classes. A new one needs a line here, and its header in catalogue.hpp.
#pragma once

#include <type_traits>

#include "lamina/core/tensor.hpp"

// A PLAIN class is a template on the scalar type, and a RANKED one on the spatial rank too. It is a macro because
// neither declarations nor explicit instantiations can be made from a list of types.
// clang-format off
#define LAMINA_LAYER_CLASSES(PLAIN, RANKED) \
  RANKED(AdaptiveAvgPool) \
  RANKED(AdaptiveMaxPool) \
  PLAIN(Add) \
  RANKED(AvgPool) \
  PLAIN(BatchNorm) \
  PLAIN(Concat) \
  RANKED(Conv) \
  RANKED(ConvTranspose) \
  PLAIN(Dense) \
  PLAIN(DropConnect) \
  PLAIN(Dropout) \
  PLAIN(ELU) \
  PLAIN(EachFrame) \
  PLAIN(FastDropout) \
  PLAIN(Flatten) \
  PLAIN(GELU) \
  PLAIN(GRU) \
  RANKED(GlobalAvgPool) \
  RANKED(GlobalMaxPool) \
  RANKED(HiddenStateConv) \
  RANKED(Inception) \
  PLAIN(LSTM) \
  PLAIN(LayerNorm) \
  PLAIN(LeakyReLU) \
  PLAIN(LocalResponseNorm) \
  RANKED(LocallyConnected) \
  RANKED(LpPool) \
  RANKED(MaxPool) \
  PLAIN(Maxout) \
  RANKED(MixedPool) \
  RANKED(NetworkInNetwork) \
  PLAIN(PReLU) \
  PLAIN(Probout) \
  RANKED(PyramidPool) \
  PLAIN(RReLU) \
  PLAIN(ReLU) \
  PLAIN(Reshape) \
  PLAIN(Sequence) \
  PLAIN(SiLU) \
  PLAIN(Sigmoid) \
  PLAIN(Slice) \
  PLAIN(Softmax) \
  PLAIN(SpatialDropout) \
  RANKED(SpectralPool) \
  PLAIN(Standardize) \
  PLAIN(Standout) \
  RANKED(StochasticPool) \
  RANKED(Subsample) \
  PLAIN(Tanh) \
  RANKED(TiledConv) \
  RANKED(Upsample)
// clang-format on

namespace lamina {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LAMINA_PLAIN(Name) \
  template <Scalar T>      \
  class Name;
#define LAMINA_RANKED(Name)     \
  template <int Rank, Scalar T> \
  class Name;
LAMINA_LAYER_CLASSES(LAMINA_PLAIN, LAMINA_RANKED)
#undef LAMINA_PLAIN
#undef LAMINA_RANKED

namespace detail {

template <class... Classes>
struct ClassList {};

/// Each class in each rank. The list starts with void, so that place 0 stands for any other class.
#define LAMINA_PLAIN(Name) , Name<T>
#define LAMINA_RANKED(Name) , Name<1, T>, Name<2, T>, Name<3, T>
template <Scalar T>
using OwnClasses = ClassList<void LAMINA_LAYER_CLASSES(LAMINA_PLAIN, LAMINA_RANKED)>;
#undef LAMINA_PLAIN
#undef LAMINA_RANKED
// NOLINTEND(bugprone-macro-parentheses)

/// Where a class is in a list, or 0.
template <class Class, class... Classes>
consteval int place_in(ClassList<Classes...> /*list*/) {
  const bool same[] = {std::is_same_v<Class, Classes>...};
  for (int place = 0; place < int{sizeof...(Classes)}; ++place) {
    if (same[place]) return place;
  }
  return 0;
}

}  // namespace detail
}  // namespace lamina
