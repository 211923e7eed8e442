#include <numbers>

#include "support/allocations.hpp"
#include "support/layer_table.hpp"
#include "support/one_layer.hpp"

namespace noise_test {

using namespace support;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

double activated(const std::string& activation, double x) {
  return activation == "relu"      ? std::max(x, 0.0)
         : activation == "sigmoid" ? logistic(x)
         : activation == "tanh"    ? std::tanh(x)
                                   : x;
}

/// One unit's x W, x² W² and bias.
struct Sums {
  double plain = 0;
  double squared = 0;
  double bias = 0;
};

Array each_unit(const LayerCall& call, const std::function<double(const Sums&)>& function) {
  const Index units = call.integer("units", 0);
  Array output(call.input.shape().with(-1, units));
  for (Index i = 0; i < output.size(); ++i) {
    Sums sums{.bias = call.flag("bias", true) ? call.tensor("bias")[i % units] : 0};
    for (Index k = 0; k < call.channels(); ++k) {
      const double term = call.tensor("weight")(i % units, k) * call.input[i / units * call.channels() + k];
      sums.plain += term;
      sums.squared += term * term;
    }
    output[i] = function(sums);
  }
  return output;
}

const Reference spatial_dropout("spatial_dropout", [](const LayerCall& call) { return call.input; });

const Reference fast_dropout("fast_dropout", [](const LayerCall& call) {
  return each_unit(call, [&](const Sums& sums) { return (1 - call.number("rate", 0.5)) * sums.plain + sums.bias; });
});

const Reference standout("standout", [](const LayerCall& call) {
  return each_unit(call, [&](const Sums& sums) {
    return logistic(call.number("alpha", 1) * sums.plain + call.number("beta", 0)) *
           activated(call.options.value("activation", "relu"), sums.plain + sums.bias);
  });
});

const Reference drop_connect("drop_connect", [](const LayerCall& call) {
  const std::string activation = call.options.value("activation", "relu");
  const double q = 1 - call.number("rate", 0.5);
  return each_unit(call, [&](const Sums& sums) {
    constexpr double pi = std::numbers::pi;
    const double mean = q * (sums.plain + sums.bias);
    const double variance = q * (1 - q) * (sums.squared + sums.bias * sums.bias);
    if (activation == "sigmoid") return logistic(mean / std::sqrt(1 + pi * variance / 8));
    if (activation == "tanh") return std::tanh(mean / std::sqrt(1 + pi * variance / 2));
    if (activation == "identity") return mean;
    return mean * std::erfc(-mean / std::sqrt(2 * variance)) / 2 +
           std::sqrt(variance / 2 / pi) * std::exp(-mean * mean / 2 / variance);
  });
});

TEST_CASE("The noise layers pass the table's checks", "[layers]") { check_family("noise"); }

constexpr Index draws = 20'000;

/// What training makes of many copies of a sample: a row for each.
Eigen::ArrayXXd drawn(Model<float>& model, const Tensor<float>& sample) {
  return model.forward(repeated(sample, draws)).output().matrix().cast<double>();
}

TEST_CASE("SpatialDropout drops whole maps, each sample's and channel's on its own", "[layers]") {
  const Index channels = GENERATE(1, 3, 16, 67);
  const Index batch = draws / channels;
  Model<float> model = one_layer({11, channels}, R"("type": "spatial_dropout", "rate": 0.25)");
  const Tensor<float> maps = model.forward(Tensor<float>({batch, 11, channels}, 3)).output();
  const Eigen::ArrayXXf first = maps.matrix().leftCols(channels);
  CHECK((maps.matrix().array() == first.replicate(1, 11)).all());
  CHECK((first == 0 || first == 4).all());
  CHECK_THAT(share_of(first == 0), WithinAbs(0.25, 0.015));
  CHECK_THAT(share_of(first.topRows(batch - 1) + first.bottomRows(batch - 1) == 0), WithinAbs(1 / 16.0, 0.01));
  if (channels == 1) return;
  CHECK_THAT(share_of(first.leftCols(channels - 1) + first.rightCols(channels - 1) == 0), WithinAbs(1 / 16.0, 0.01));
}

TEST_CASE("FastDropout has the mean and variance of dropout before a dense layer, and is normal", "[layers]") {
  Model<float> fast = one_layer({9}, R"("type": "fast_dropout", "units": 3, "rate": 0.3, "init": [-1, 1])");
  Model<float> slow =
      described(R"({"input": [9], "layers": [{"type": "dropout", "rate": 0.3}, {"type": "dense", "units": 3}]})");
  slow.copy_weights_from(fast);
  slow.parameter("1.weight").edit().array() *= 0.7F;  // Dropout scales up what it keeps
  const Tensor<float> sample = random_tensor({9});
  const Eigen::ArrayXXd found = drawn(fast, sample);
  const Eigen::ArrayXXd expected = drawn(slow, sample);
  for (Index unit = 0; unit < 3; ++unit) {
    const double mean = expected.col(unit).mean();
    const double deviation = std::sqrt((expected.col(unit) - mean).square().mean());
    const Eigen::ArrayXd z = (found.col(unit) - mean) / deviation;
    CHECK_THAT(z.mean(), WithinAbs(0, 0.04));
    CHECK_THAT(z.square().mean(), WithinAbs(1, 0.06));
    CHECK_THAT(share_of(z.abs() < 1), WithinAbs(0.6827, 0.02));
    CHECK_THAT(fast.predict(sample)[unit], WithinAbs(mean, 0.03 * deviation));
  }
}

TEST_CASE("Standout keeps each unit with its own probability, so its mean is its prediction", "[layers]") {
  Model<float> model =
      one_layer({1}, R"("type": "standout", "units": 3, "activation": "identity", "alpha": 0.5, "beta": -0.25)");
  const Array weights({3, 1}, {-2, 0.5, 3});
  set_state(model, {{"0.weight", weights}, {"0.bias", Array({3}, 4)}});
  const Tensor<float> one({1}, 1);
  const Eigen::ArrayXXd found = drawn(model, one);
  for (Index unit = 0; unit < 3; ++unit) {
    CHECK((found.col(unit) == 0 || found.col(unit) == weights[unit] + 4).all());
    CHECK_THAT(share_of(found.col(unit) != 0), WithinAbs(logistic(0.5 * weights[unit] - 0.25), 0.015));
    CHECK_THAT(found.col(unit).mean(), WithinAbs(model.predict(one)[unit], 0.1));
  }
}

TEST_CASE("DropConnect masks each weight and bias on its own, afresh for each sample", "[layers]") {
  const double rate = GENERATE(0.0, 0.1, 0.5, 0.7);
  constexpr int inputs = 35;
  constexpr int units = 2;
  constexpr int terms = inputs + 1;
  const std::string layer =
      detail::text(R"("type": "drop_connect", "units": 2, "activation": "identity", "rate": )", rate);
  Model<double> model = one_layer({inputs}, layer).cast<double>();
  // Each term is a power of two, so a sum's binary digits are its mask.
  Array weights({units, inputs});
  for (Index i = 0; i < weights.size(); ++i) weights[i] = std::ldexp(1, static_cast<int>(i % inputs));
  set_state(model, {{"0.weight", weights}, {"0.bias", Array({units}, std::ldexp(1, inputs))}});
  const Array sums = model.forward(Array({draws / 2, inputs}, 1)).output();
  Eigen::ArrayXXd kept(sums.size(), terms);
  for (Index i = 0; i < sums.size(); ++i) {
    for (int k = 0; k < terms; ++k) kept(i, k) = static_cast<double>(std::llround(sums[i]) >> k & 1);
  }
  const double q = 1 - rate;
  CHECK_THAT(kept.mean(), WithinAbs(q, 0.004));
  for (int k = 0; k < terms; ++k) {
    CHECK_THAT(kept.col(k).mean(), WithinAbs(q, 0.02));
    for (const int gap : {1, 32})
      CHECK_THAT((kept.col(k) * kept.col((k + gap) % terms)).mean(), WithinAbs(q * q, 0.02));
    for (const Index gap : {1, units}) {  // the next unit, and the next sample
      CHECK_THAT((kept.col(k).head(draws - gap) * kept.col(k).tail(draws - gap)).mean(), WithinAbs(q * q, 0.02));
    }
  }
}

TEST_CASE("DropConnect predicts the mean of what it draws in training", "[layers]") {
  const std::string activation = GENERATE("identity", "relu", "sigmoid", "tanh");
  INFO(activation);
  Model<float> model =
      one_layer({40}, R"("type": "drop_connect", "units": 5, "init": [-0.5, 0.5], "activation": ")" + activation + '"');
  const Tensor<float> sample = random_tensor({40});
  const Eigen::ArrayXXd found = drawn(model, sample);
  for (Index unit = 0; unit < 5; ++unit) {
    CHECK_THAT(found.col(unit).mean(), WithinAbs(model.predict(sample)[unit], 0.03));
  }
}

const std::string random_layers[] = {R"("type": "dropout")",
                                     R"("type": "spatial_dropout")",
                                     R"("type": "rrelu")",
                                     R"("type": "probout", "pieces": 3)",
                                     R"("type": "fast_dropout", "units": 21)",
                                     R"("type": "standout", "units": 21, "activation": "tanh")",
                                     R"("type": "drop_connect", "units": 21, "rate": 0.3, "activation": "tanh")"};

TEST_CASE("Random layers draw the same on any threads and instruction set, and anew in each pass",
          "[layers][threads]") {
  const struct Restore {
    Isa chosen = isa();
    int count = threads();
    ~Restore() {
      set_isa(chosen);
      set_threads(count);
    }
  } restore;
  for (const std::string& layer : random_layers) {
    INFO(layer);
    const Model<float> model = one_layer({331, 39}, layer);
    const Array inputs = random_tensor<double>({2, 331, 39});
    const Array delta = random_tensor<double>(model.output_shape().batched(2), 2);
    const auto results = [&]<class T>(Model<T> copy) {
      Pass<T> pass = copy.forward(inputs.cast<T>());
      const Array input_delta = pass.backward(delta.cast<T>()).template cast<double>();
      Arrays all = gradients_of(copy);
      all.insert({{"output", pass.output().template cast<double>()}, {"input_delta", input_delta}});
      CHECK(copy.forward(inputs.cast<T>()).output() != pass.output());
      return all;
    };
    set_threads(1);
    const Arrays expected = results(model.cast<double>());
    int count = 1;
    for (const Isa each : supported_isas()) {
      set_isa(each);
      set_threads(++count);
      check_close(results(model), expected, 3e-5);
    }
  }
}

TEST_CASE("Random layers predict a sample alike anywhere in a batch, and allocate nothing once warm", "[layers]") {
  for (const std::string& layer : random_layers) {
    INFO(layer);
    Model<float> model = one_layer({2, 6}, layer);
    const Tensor<float> inputs = repeated(random_tensor({2, 6}), 5);
    Tensor<float> outputs = model.predict(inputs);
    CHECK(difference(Tensor<float>(outputs.sample(4)), Tensor<float>(outputs.sample(0))) < 1e-6);
    CHECK(steady_allocations([&] {
            model.predict(inputs, outputs);
            detail::Run<float> run(model.network(), {.mode = Mode::train, .keeps = true});
            run.forward(inputs, outputs);
            run.backward(outputs, run.buffer(inputs.shape()));
            for (const auto& named : model.parameters()) named.item->edit();
          }) == 0);
  }
}

TEST_CASE("Noise layers pass back the squares of their derivatives as curvature", "[layers]") {
  check_curvature({2, 5}, R"("type": "spatial_dropout")", Mode::train);
  check_curvature({5}, R"("type": "fast_dropout", "units": 3)", Mode::predict);
  check_curvature({5}, R"("type": "drop_connect", "units": 3, "activation": "tanh")", Mode::train);
  for (const Mode mode : {Mode::train, Mode::predict}) {
    check_curvature({5}, R"("type": "standout", "units": 3, "activation": "sigmoid")", mode);
  }
}

TEST_CASE("Noise layers refuse options that mean nothing", "[layers]") {
  for (const std::string type : {R"("type": "fast_dropout")", R"("type": "drop_connect")"}) {
    CHECK_THROWS_WITH(one_layer({4}, type + R"(, "units": 2, "rate": 1)"),
                      ContainsSubstring("rate: expected at least 0"));
    CHECK_THROWS_WITH(one_layer({4}, type + R"(, "units": 0)"), ContainsSubstring("units: expected at least 1"));
  }
  CHECK_THROWS_WITH(one_layer({4}, R"("type": "standout", "units": 2, "activation": "gelu")"),
                    ContainsSubstring(R"(["identity", "relu", "sigmoid", "tanh"])"));
}

}  // namespace noise_test
