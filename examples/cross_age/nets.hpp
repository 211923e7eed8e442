// AlexNet's shape in two sizes, with a plain fifth convolution or one that has a hidden state, or joined to an LSTM.
#pragma once

#include <array>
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

/// AlexNet's layers, to be put together in several ways. Each has the same name in every net.
class NetParts {
 public:
  using Layers = std::vector<lamina::AnyLayer<float>>;

  NetParts(NetSize size, lamina::Index people) : size_(std::move(size)), people_(people) {}

  /// The plain CNN, or one whose fifth convolution has a hidden state.
  Layers cnn(std::optional<lamina::StateForm> form = {}, std::optional<double> reach = {}) const {
    Layers layers = trunk(form, reach);
    add_dense(layers, "dense7");
    return with_head(std::move(layers));
  }

  /// For a sequence of photos: the CNN reads each, and an LSTM in place of the seventh layer reads their features.
  Layers lstm_after_cnn() const {
    lamina::EachFrame<float> each_photo;
    for (const auto& layer : trunk()) each_photo.add(layer);
    return with_head({each_photo, lstm()});
  }

  /// For one photo: an LSTM reads its rows, and the seventh layer merges the result with the CNN's features.
  Layers lstm_beside_cnn() const {
    using namespace lamina;
    Layers layers;
    layers.emplace_back(Concat(Sequence<float>(trunk()), Sequence(EachFrame(Flatten()), lstm())));
    add_dense(layers, "dense7");
    return with_head(std::move(layers));
  }

 private:
  /// The five convolutions and the first dense layer.
  Layers trunk(std::optional<lamina::StateForm> form = {}, std::optional<double> reach = {}) const {
    using namespace lamina;
    Layers layers;
    const auto add = [&](auto... more) { (layers.emplace_back(std::move(more)), ...); };
    const auto conv = [](Index filters, Index kernel, const char* name) {
      return Conv<2>(filters, {.kernel = kernel, .padding = kernel / 2, .name = name});
    };
    const MaxPool<2> pool(3, {.stride = 2});

    add(Conv<2>(size_.filters[0], size_.first).named("conv1"), ReLU(), pool);
    add(conv(size_.filters[1], 5, "conv2"), ReLU(), pool);
    add(conv(size_.filters[2], 3, "conv3"), ReLU());
    add(conv(size_.filters[3], 3, "conv4"), ReLU());
    if (!form) {
      add(conv(size_.filters[3], 3, "conv5"), ReLU());
    } else if (form == StateForm::drift) {
      add(HiddenStateConv<2>(size_.filters[3], *form, {.identities = people_, .reach = reach, .name = "conv5"}));
    } else {
      add(HiddenStateConv<2>(size_.filters[3], *form, {.name = "conv5"}));
    }
    add(pool, Flatten());
    add_dense(layers, "dense6");
    return layers;
  }

  void add_dense(Layers& layers, const char* name) const {
    if (size_.dropout > 0) layers.emplace_back(lamina::Dropout(size_.dropout));
    layers.emplace_back(lamina::Dense(size_.units).named(name));
    layers.emplace_back(lamina::ReLU());
  }

  /// Its four gates together are as wide as one dense layer.
  lamina::LSTM<float> lstm() const { return lamina::LSTM<float>(size_.units / 4, {.last = true, .name = "lstm"}); }

  Layers with_head(Layers layers) const {
    layers.emplace_back(lamina::Dense(people_).named("dense8"));
    return layers;
  }

  NetSize size_;
  lamina::Index people_;
};

}  // namespace examples::cross_age
