// With LAMINA_PRECOMPILED: the templates that the source files of this folder compile once for a whole program.
// Each list takes `extern` to declare its instances, and nothing to define them.
#pragma once

#include "lamina/lamina.hpp"

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define LAMINA_CONVOLUTION_INSTANCES(prefix, T) \
  prefix template kernels::ConvPasses<T> kernels::passes_of<T>(kernels::Algorithm);

#define LAMINA_MODEL_INSTANCES(prefix, T) \
  prefix template class AnyLayer<T>; \
  prefix template class Model<T>; \
  prefix template class Pass<T>; \
  prefix template class Stream<T>; \
  prefix template class Optimizer<T>; \
  prefix template class SGD<T>; \
  prefix template class Adam<T>; \
  prefix template class RMSprop<T>; \
  prefix template class LevenbergMarquardt<T>; \
  prefix template class Dataset<T>; \
  prefix template class Trainer<T>;

#define LAMINA_RANKS(prefix, Name, T) \
  prefix template class Name<1, T>; \
  prefix template class Name<2, T>; \
  prefix template class Name<3, T>;

#define LAMINA_CATALOGUE_INSTANCES(prefix, T) \
  prefix template std::unique_ptr<Layer<T>> detail::own_layer<T>(int);

namespace lamina {

#define LAMINA_PLAIN(Name) extern template class Name<float>; extern template class Name<double>;
#define LAMINA_RANKED(Name) LAMINA_RANKS(extern, Name, float) LAMINA_RANKS(extern, Name, double)
LAMINA_LAYER_CLASSES(LAMINA_PLAIN, LAMINA_RANKED)
#undef LAMINA_PLAIN
#undef LAMINA_RANKED
// NOLINTEND(bugprone-macro-parentheses)

LAMINA_CATALOGUE_INSTANCES(extern, float)
LAMINA_CATALOGUE_INSTANCES(extern, double)
LAMINA_CONVOLUTION_INSTANCES(extern, float)
LAMINA_CONVOLUTION_INSTANCES(extern, double)
LAMINA_MODEL_INSTANCES(extern, float)
LAMINA_MODEL_INSTANCES(extern, double)
// clang-format on

}  // namespace lamina
