// --compare: one small net, with one part exchanged at a time.
#pragma once

#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "image_classifier/training.hpp"

namespace examples::image_classifier {

/// The small net is: a convolution, `activation`, `pool`, `conv`, `activation`, `last_pool`, flatten, `hidden`, dense.
/// Each part is one or more layers, as a description gives them.
struct Variant {
  std::string name;
  std::string conv = R"({"type": "conv", "filters": 32, "kernel": 3, "padding": 1})";
  std::string activation = R"({"type": "relu"})";
  std::string pool = R"({"type": "max_pool", "window": 2})";
  std::string last_pool = pool;
  std::string hidden = R"({"type": "dense", "units": 64}, {"type": "relu"})";
  Penalty penalty{};

  Net net(const Shape& input, Index classes, std::uint64_t seed) const {
    const std::string layers =
        text(R"({"type": "standardize"}, {"type": "conv", "filters": 16, "kernel": 3, "padding": 1, "name": "stem"},)",
             activation, ',', pool, ',', conv, ',', activation, ',', last_pool, R"(, {"type": "flatten"},)", hidden,
             R"(, {"type": "dense", "units": )", classes, '}');
    return from_description(text(R"({"input": )", input, R"(, "layers": [)", layers, "]}"), {.seed = seed});
  }
};

/// The differences between each tap of a 3x3 kernel and the one below it, in every channel.
inline Tensor<float> vertical_differences(Index channels) {
  Tensor<float> matrix({6 * channels, 9 * channels});
  matrix.matrix().diagonal().setOnes();
  matrix.matrix().diagonal(3 * channels).setConstant(-1);
  return matrix;
}

inline std::vector<Variant> variants(const Shape& input) {
  const Variant plain{"Plain: convolution, max pooling, ReLU"};
  const auto layer = [](const std::string& type, const std::string& options = "") {
    return text(R"({"type": ")", type, '"', options.empty() ? "" : ", ", options, '}');
  };
  const std::string taps = R"("filters": 32, "kernel": 3, "padding": 1)";
  const std::string window = R"("window": 2)";
  const auto spectral = [&](Index by) {
    return layer("spectral_pool", text(R"("size": )", Shape{input[0] / by, input[1] / by}));
  };
  return {
      plain,
      {.name = "Convolution: tiled", .conv = layer("tiled_conv", taps + R"(, "tile": 2)")},
      {.name = "Convolution: locally connected", .conv = layer("locally_connected", taps)},
      {.name = "Convolution: transposed", .conv = layer("conv_transpose", taps)},
      {.name = "Convolution: dilated",
       .conv = layer("conv", R"("filters": 32, "kernel": 3, "padding": 2, "dilation": 2)")},
      {.name = "Convolution: grouped", .conv = layer("conv", taps + R"(, "groups": 2)")},
      {.name = "Convolution: Network in Network",
       .conv = layer("network_in_network", R"("filters": [32, 32, 32], "kernel": 3, "padding": 1)")},
      {.name = "Convolution: Inception",
       .conv = layer("inception", R"("filters_1": 8, "reduce_3": 12, "filters_3": 16, "reduce_5": 4, "filters_5": 4,
                                     "pool_filters": 4)")},
      {.name = "Pooling: mean", .pool = layer("avg_pool", window)},
      {.name = "Pooling: Lp, p = 2", .pool = layer("lp_pool", window + R"(, "p": 2)")},
      {.name = "Pooling: mixed", .pool = layer("mixed_pool", window)},
      {.name = "Pooling: stochastic", .pool = layer("stochastic_pool", window)},
      {.name = "Pooling: spectral", .pool = spectral(2), .last_pool = spectral(4)},
      {.name = "Pooling: LeNet's subsampling", .pool = layer("subsample", window)},
      {.name = "Pooling: spatial pyramid last", .last_pool = layer("pyramid_pool", R"("levels": [1, 2, 4])")},
      {.name = "Pooling: global max last", .last_pool = layer("global_max_pool")},
      {.name = "Activation: leaky ReLU", .activation = layer("leaky_relu")},
      {.name = "Activation: PReLU", .activation = layer("prelu")},
      {.name = "Activation: RReLU", .activation = layer("rrelu")},
      {.name = "Activation: ELU", .activation = layer("elu")},
      {.name = "Activation: GELU", .activation = layer("gelu")},
      {.name = "Activation: SiLU", .activation = layer("silu")},
      {.name = "Activation: tanh", .activation = layer("tanh")},
      {.name = "Activation: Maxout of 2", .activation = layer("maxout", R"("pieces": 2)")},
      {.name = "Activation: Probout of 2", .activation = layer("probout", R"("pieces": 2)")},
      {.name = "Regulariser: dropout", .hidden = layer("dropout", R"("rate": 0.5)") + ',' + plain.hidden},
      {.name = "Regulariser: spatial dropout",
       .last_pool = plain.pool + ',' + layer("spatial_dropout", R"("rate": 0.2)")},
      {.name = "Regulariser: fast dropout", .hidden = layer("fast_dropout", R"("units": 64)") + ',' + layer("relu")},
      {.name = "Regulariser: standout", .hidden = layer("standout", R"("units": 64)")},
      {.name = "Regulariser: DropConnect", .hidden = layer("drop_connect", R"("units": 64)")},
      {.name = "Regulariser: batch norm", .activation = layer("batch_norm") + ',' + layer("relu")},
      {.name = "Regulariser: l2 penalty", .penalty = LpPenalty({.p = 2, .strength = 1e-4})},
      {.name = "Regulariser: l1 penalty", .penalty = LpPenalty({.p = 1, .strength = 1e-5})},
      {.name = "Regulariser: l½ penalty", .penalty = LpPenalty({.p = 0.5, .strength = 1e-6})},
      {.name = "Regulariser: Tikhonov",
       .penalty = Tikhonov<float>("stem.weight", vertical_differences(input[2]), {.strength = 1e-3})},
  };
}

/// Trains each variant on the same images in the same order, and returns the one that is best in validation.
inline Trained compare(Report& report, const Data& data, const Settings& settings) {
  require(std::min(data.shape[0], data.shape[1]) >= 8, "--compare takes images of at least 8 x 8, found ", data.shape);
  Table table({"Variant", "Parameters", "Validation", "Test", "Seconds"});
  Json rows;
  std::optional<Trained> best;
  std::string best_name;
  const std::vector<Variant> all = variants(data.shape);
  for (const Variant& variant : all) {
    std::cout << &variant - all.data() + 1 << " of " << all.size() << ". " << variant.name << std::endl;
    Trained trained{variant.net(data.shape, std::ssize(data.classes), settings.seed), {}};
    trained.history = fit(trained.net, data, settings, nullptr, variant.penalty);
    const double validation = 100 * trained.validation_accuracy();
    const double test = 100 * accuracy(trained.net, data.test);
    const Index parameters = trained.net.parameter_count();
    table.add({variant.name, grouped(static_cast<double>(parameters)), fixed(validation) + '%', fixed(test) + '%',
               fixed(trained.seconds(), 2)});
    rows[variant.name] = {{"parameters", parameters},
                          {"validation_accuracy", validation},
                          {"accuracy", test},
                          {"seconds", trained.seconds()}};
    if (best && trained.validation_accuracy() <= best->validation_accuracy()) continue;
    best = std::move(trained);
    best_name = variant.name;
  }
  report.announce("One small net, with one part exchanged", table);
  report.announce(text("Each variant had ", settings.epochs,
                       " epochs and one seed, so small differences are chance, and regularisers have little "
                       "overfitting to prevent. The rest is about the best in validation, \"",
                       best_name, "\"."));
  report.detail("variants", rows);
  return std::move(best.value());
}

}  // namespace examples::image_classifier
