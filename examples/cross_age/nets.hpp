// AlexNet's shape in two sizes, with a plain fifth convolution or one that has a hidden state.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lamina/lamina.hpp"

namespace examples::cross_age {

struct NetSize {
  lamina::Shape input;
  lamina::Shape photo;  ///< faces are drawn and morphed at this size, and then brought to that of the input
  lamina::ConvOptions first;
  std::array<lamina::Index, 4> filters;  ///< the fifth convolution has as many as the fourth, as form B needs
  lamina::Index units;
  double dropout;
};

inline NetSize small_net() {
  return {{56, 46, 1}, {112, 92, 1}, {.kernel = 5, .stride = 2, .padding = 2}, {16, 32, 32, 32}, 128, 0};
}

inline NetSize alexnet() {
  return {{227, 227, 3}, {227, 227, 3}, {.kernel = 11, .stride = 4}, {96, 256, 384, 256}, 4096, 0.5};
}

struct Variant {
  std::string name;
  std::optional<lamina::StateForm> form;
};

/// Plain comes first and drift last.
inline std::vector<Variant> variants() {
  using Form = lamina::StateForm;
  return {{"plain", std::nullopt}, {"A", Form::a}, {"B", Form::b}, {"C", Form::c}, {"drift", Form::drift}};
}

/// Every variant has the same names for the tensors that the plain net has.
inline lamina::Model<float> make_net(const NetSize& size, lamina::Index people, std::optional<lamina::StateForm> form,
                                     std::optional<double> reach, std::uint64_t seed) {
  using namespace lamina;
  std::vector<AnyLayer<float>> layers;
  const auto add = [&](auto... more) { (layers.emplace_back(std::move(more)), ...); };
  const auto conv = [](Index filters, Index kernel, const char* name) {
    return Conv<2>(filters, {.kernel = kernel, .padding = kernel / 2, .name = name});
  };
  const MaxPool<2> pool(3, {.stride = 2});

  add(Conv<2>(size.filters[0], size.first).named("conv1"), ReLU(), pool);
  add(conv(size.filters[1], 5, "conv2"), ReLU(), pool);
  add(conv(size.filters[2], 3, "conv3"), ReLU());
  add(conv(size.filters[3], 3, "conv4"), ReLU());
  if (!form) {
    add(conv(size.filters[3], 3, "conv5"), ReLU());
  } else if (form == StateForm::drift) {
    add(HiddenStateConv<2>(size.filters[3], *form, {.identities = people, .reach = reach, .name = "conv5"}));
  } else {
    add(HiddenStateConv<2>(size.filters[3], *form, {.name = "conv5"}));
  }
  add(pool, Flatten());
  for (const char* name : {"dense6", "dense7"}) {
    if (size.dropout > 0) add(Dropout(size.dropout));
    add(Dense(size.units).named(name), ReLU());
  }
  add(Dense(people).named("dense8"));
  return Model<float>(size.input, {.seed = seed}, std::move(layers));
}

}  // namespace examples::cross_age
