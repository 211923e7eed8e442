// The list of Lamina's own layers. A new layer class needs a line here, and nothing else in io/.
#pragma once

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

/// A template, so that only a program that makes a Registry compiles every layer.
template <class Registry>
void add_catalogue(Registry& registry) {
  registry.template add<AdaptiveAvgPool>();
  registry.template add<AdaptiveMaxPool>();
  registry.template add<Add>();
  registry.template add<AvgPool>();
  registry.template add<BatchNorm>();
  registry.template add<Concat>();
  registry.template add<Conv>();
  registry.template add<ConvTranspose>();
  registry.template add<Dense>();
  registry.template add<DropConnect>();
  registry.template add<Dropout>();
  registry.template add<ELU>();
  registry.template add<EachFrame>();
  registry.template add<FastDropout>();
  registry.template add<Flatten>();
  registry.template add<GELU>();
  registry.template add<GRU>();
  registry.template add<GlobalAvgPool>();
  registry.template add<GlobalMaxPool>();
  registry.template add<HiddenStateConv>();
  registry.template add<Inception>();
  registry.template add<LSTM>();
  registry.template add<LayerNorm>();
  registry.template add<LeakyReLU>();
  registry.template add<LocalResponseNorm>();
  registry.template add<LocallyConnected>();
  registry.template add<LpPool>();
  registry.template add<MaxPool>();
  registry.template add<Maxout>();
  registry.template add<MixedPool>();
  registry.template add<NetworkInNetwork>();
  registry.template add<PReLU>();
  registry.template add<Probout>();
  registry.template add<PyramidPool>();
  registry.template add<RReLU>();
  registry.template add<ReLU>();
  registry.template add<Reshape>();
  registry.template add<Sequence>();
  registry.template add<SiLU>();
  registry.template add<Sigmoid>();
  registry.template add<Slice>();
  registry.template add<Softmax>();
  registry.template add<SpatialDropout>();
  registry.template add<SpectralPool>();
  registry.template add<Standardize>();
  registry.template add<Standout>();
  registry.template add<StochasticPool>();
  registry.template add<Subsample>();
  registry.template add<Tanh>();
  registry.template add<TiledConv>();
  registry.template add<Upsample>();
}

}  // namespace lamina::detail
