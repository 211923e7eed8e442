#include <numeric>

#include "lamina/layers/random_pool.hpp"
#include "lamina/layers/subsample.hpp"
#include "lamina/train/sgd.hpp"
#include "lamina/train/trainer.hpp"
#include "support/windows.hpp"

namespace pool_variants_test {

using namespace support;

/// The reference of another pooling layer, on the same windows.
Array pooled_by(const LayerCall& call, const std::string& type) {
  nlohmann::json layer = call.options;
  layer["type"] = type;
  return call.run(nlohmann::json::array({layer}), call.input);
}

const Reference lp_pool("lp_pool", [](const LayerCall& call) {
  const double p = call.number("p", 0);
  const Index scale = call.flag("average", false) ? 1 : std::ssize(Windows(call, "window")[0]);
  return each_window(call, [&](const std::vector<double>& values, Index zeros) {
    double sum = 0;
    for (const double value : values) sum += std::pow(std::abs(value), p);
    return std::pow(sum * static_cast<double>(scale) / static_cast<double>(std::ssize(values) + zeros), 1 / p);
  });
});

const Reference mixed_pool("mixed_pool", [](const LayerCall& call) {
  Array output = pooled_by(call, "max_pool");
  const Array means = pooled_by(call, "avg_pool");
  for (Index i = 0; i < output.size(); ++i) {
    double lambda = call.number("probability", 0.5);
    if (call.options.value("prediction", "") == "majority")
      lambda = call.tensor("votes")[i % call.channels()] < 0 ? 0 : 1;
    output[i] = lambda * output[i] + (1 - lambda) * means[i];
  }
  return output;
});

const Reference stochastic_pool("stochastic_pool", [](const LayerCall& call) {
  return each_window(call, [](std::vector<double> values, Index /*zeros*/) {
    std::erase_if(values, [](double value) { return value <= 0; });
    double expectation = 0;
    for (const double value : values) expectation += value / std::accumulate(values.begin(), values.end(), 0.0) * value;
    return expectation;
  });
});

const Reference subsample("subsample", [](const LayerCall& call) {
  Array output = pooled_by(call, call.options.value("summary", "mean") == "max" ? "max_pool" : "avg_pool");
  const Shape sample = output.shape().sample();
  for (Index i = 0; i < output.size(); ++i) {
    const Index frame = call.flag("per_frame", false) ? i / sample.sample().elements() % sample[0] : 0;
    const Index own = frame * call.channels() + i % call.channels();
    output[i] = call.tensor("weight")[own] * output[i] + call.tensor("bias")[own];
  }
  return output;
});

TEST_CASE("Lp, mixed and stochastic pooling and subsampling pass the table's checks", "[layers]") {
  check_family("pool_variants");
}

/// What a layer alone predicts.
Tensor<float> through(AnyLayer<float> layer, const Tensor<float>& inputs) {
  return Model(inputs.shape().sample(), std::move(layer)).predict(inputs);
}

TEST_CASE("Ceil mode gives PyTorch's outputs for every small size, window, stride and padding", "[layers]") {
  const Arrays sweep = fixture("layers/ceil_mode", "sweep");
  const Tensor<Index> settings = sweep.at("settings").cast<Index>();
  Index first = 0;
  for (Index row = 0; row < settings.shape()[0]; ++row) {
    const Index size = settings(row, 0);
    const Index window = settings(row, 1);
    const Index stride = settings(row, 2);
    const Index padding = settings(row, 3);
    const Index count = settings(row, 4);
    CAPTURE(size, window, stride, padding);
    const Tensor<float> x = sweep.at("signal").slice(0, size).reshaped({1, size, 1}).cast<float>();
    for (const Tensor<float>& found : {through(MaxPool<1>(window, {stride, padding, true}), x),
                                       through(AvgPool<1>(window, {stride, padding, true, true}), x),
                                       through(AvgPool<1>(window, {stride, padding, true, false}), x)}) {
      CHECK(difference(found, Array(sweep.at("outputs").slice(first, count).reshaped({1, count, 1}))) < 1e-6);
      first += count;
    }
  }
  CHECK(first == sweep.at("outputs").size());
}

TEST_CASE("Lp pooling goes from the mean at p = 1 up to the maximum", "[layers]") {
  Tensor<float> x = random_tensor({2, 6, 9, 5});
  x.array() = x.array().abs();
  const auto lp = [&](double p) { return through(LpPool<2>(p, {2, 3}, {.average = true}), x); };
  CHECK(difference(lp(1), through(AvgPool<2>({2, 3}), x)) < 1e-6);
  const Tensor<float> largest = through(MaxPool<2>({2, 3}), x);
  double gap = difference(lp(1), largest);
  for (const double p : {1.5, 2.0, 10.0, 100.0, 1e4}) {
    CHECK(difference(lp(p), largest) < std::exchange(gap, difference(lp(p), largest)));
    CHECK(gap <= std::log(6) / p + std::numeric_limits<float>::epsilon());
  }
  CHECK(difference(through(LpPool<2>(1e9, {2, 3}), x), largest) < 1e-6);
}

TEST_CASE("Lp pooling is right at both ends of float, and a window of zeros takes no gradient", "[layers]") {
  const double p = GENERATE(0.5, 1.0, 2.0, 7.0);
  Model model({2, 3}, LpPool<1>(p, 2, {.average = true}));
  Pass<float> pass = model.forward(Tensor<float>({1, 2, 3}, {1e30F, 1e-30F, 0, -1e30F, 1e-30F, 0}));
  CHECK_THAT(pass.output()[0], WithinRel(1e30F, 1e-5F));
  CHECK_THAT(pass.output()[1], WithinRel(1e-30F, 1e-5F));
  CHECK(pass.output()[2] == 0);
  const Tensor<float> expected({1, 2, 3}, {0.5, 0.5, 0, -0.5, 0.5, 0});
  CHECK(difference(pass.backward(Tensor<float>({1, 1, 3}, 1)), expected) < 1e-5);
}

TEST_CASE("No pooling hides a NaN, in training or prediction", "[layers]") {
  Tensor<float> x({1, 3, 1}, 1);
  x[GENERATE(0, 1, 2)] = std::numeric_limits<float>::quiet_NaN();
  for (const AnyLayer<float>& layer :
       {AnyLayer<float>(MaxPool<1>(3)), {LpPool<1>(3, 3)}, {MixedPool<1>(3)}, {StochasticPool<1>(3)}}) {
    INFO(layer->type());
    CHECK(std::isnan(through(layer, x)[0]));
    CHECK(std::isnan(Model({3, 1}, layer).forward(x).output()[0]));
  }
}

/// Windows of 1 and 3 in every channel, so that the maximum is 3 and the mean 2.
Tensor<float> ones_and_threes(Index channels) {
  Tensor<float> x({2, 4, channels});
  for (Index i = 0; i < x.size(); ++i) x[i] = i / channels % 2 == 0 ? 1 : 3;
  return x;
}

TEST_CASE("Mixed pooling draws the maximum or the mean for each channel in each pass", "[layers]") {
  constexpr Index channels = 10'001;
  const double probability = GENERATE(0.0, 0.2, 0.5, 1.0);
  Model model({4, channels}, MixedPool<1>(2, {.probability = probability}));
  const Tensor<float> x = ones_and_threes(channels);
  const Tensor<float> first = model.forward(x).output().reshaped({4, channels}).cast<float>();
  const Tensor<float> second = model.forward(x).output();
  CHECK((first.array() == 2 || first.array() == 3).all());
  for (Index window = 1; window < 4; ++window) CHECK((first.sample(window).array() == first.sample(0).array()).all());
  CHECK_THAT((first.array() == 3).cast<double>().mean(), WithinAbs(probability, 0.02));  // four deviations or more
  CHECK_THAT((first.array() + second.array() == 6).cast<double>().mean(), WithinAbs(probability * probability, 0.02));
  CHECK(((model.predict(x).array() - static_cast<float>(2 + probability)).abs() < 1e-6F).all());
}

TEST_CASE("Mixed pooling by majority predicts with what each channel drew more often", "[layers]") {
  constexpr Index channels = 41;
  Model model({4, channels}, MixedPool<1>(2, {.prediction = MixedPrediction::majority}));
  const Tensor<float> x = ones_and_threes(channels);
  Tensor<float> sum({2, 2, channels});
  for (int step = 0; step < 4; ++step) {
    Pass<float> pass = model.forward(x);
    sum.array() += pass.output().array();
    pass.backward(sum);
    SGD().update(model);
  }
  for (const float votes : {9.0F, 10.0F, 11.0F}) REQUIRE((sum.array() == votes).any());
  CHECK((model.predict(x).array() == 2 + (sum.array() >= 10).cast<float>()).all());
}

TEST_CASE("Stochastic pooling draws each value in proportion to it, and sends it the whole delta", "[layers]") {
  const std::array<float, 6> window{2, 0, 1, -5, 4, 3};
  Tensor<float> x({1100, 2, 3, 37});
  for (Index i = 0; i < x.size(); ++i) x[i] = window[detail::to_size(i / 37 % 6)];
  Model model({2, 3, 37}, StochasticPool<2>({2, 3}));
  const Isa chosen = isa();
  for (const Isa each : supported_isas()) {
    set_isa(each);
    Pass<float> pass = model.forward(x);
    const Tensor<float>& y = pass.output();
    for (const float value : window) {  // four deviations or more
      CHECK_THAT((y.array() == value).cast<double>().mean(),
                 WithinAbs(std::max(value, 0.0F) / 10, value > 0 ? 0.01 : 0));
    }
    const double coincidence = (1 + 4 + 9 + 16) / 100.0;
    CHECK_THAT((y.array() == model.forward(x).output().array()).cast<double>().mean(), WithinAbs(coincidence, 0.01));
    for (const Index gap : {1, 16, 37}) {
      const Index count = y.size() - gap;
      CHECK_THAT((y.array().head(count) == y.array().tail(count)).cast<double>().mean(), WithinAbs(coincidence, 0.01));
    }
    Tensor<float> winners(x.shape());
    for (Index i = 0; i < x.size(); ++i) winners[i] = x[i] == y[i / (6 * Index{37}) * 37 + i % 37] ? 1 : 0;
    CHECK(pass.backward(Tensor<float>(y.shape(), 1)) == winners);
    CHECK(((model.predict(x).array() - 3).abs() < 1e-6F).all());
  }
  set_isa(chosen);

  const Tensor<float> zeros({2, 2, 3, 37});
  Pass<float> pass = model.forward(zeros);
  CHECK((pass.output().array() == 0).all());
  CHECK(pass.backward(Tensor<float>(pass.output().shape(), 1)) == zeros);
}

TEST_CASE("Random pooling follows the seed, and predicts the same bits whatever training draws", "[layers]") {
  const Tensor<float> x = random_tensor({3, 6, 8, 33});
  for (const AnyLayer<float>& layer : {AnyLayer<float>(MixedPool<2>()), {StochasticPool<2>()}}) {
    INFO(layer->type());
    const auto seeded = [&](std::uint64_t seed) { return Model({6, 8, 33}, {.seed = seed}, layer); };
    Model<float> model = seeded(1);
    const Tensor<float> predicted = model.predict(x);
    const Tensor<float> drawn = model.forward(x).output();
    CHECK(drawn != predicted);
    CHECK(drawn == seeded(1).forward(x).output());
    CHECK(drawn != seeded(2).forward(x).output());
    CHECK_THROWS(model.forward(random_tensor({3, 1, 8, 33})));
    CHECK(model.predict(x) == predicted);
    CHECK(seeded(2).predict(x) == predicted);
  }
}

TEST_CASE("Subsampling starts as plain pooling", "[layers]") {
  const Tensor<float> x = random_tensor({2, 6, 9, 5});
  CHECK(through(Subsample<2>({2, 3}), x) == through(AvgPool<2>({2, 3}), x));
  CHECK(through(Subsample<2>({2, 3}, {.summary = WindowSummary::max}), x) == through(MaxPool<2>({2, 3}), x));
}

TEST_CASE("Pooling refuses options and inputs that make no sense", "[layers]") {
  for (const double p : {0.0, -1.0, std::nan(""), std::numeric_limits<double>::infinity()}) {
    CHECK_THROWS_WITH(Model({4, 2}, LpPool<1>(p)), StartsWith("layer 0 (lp_pool): p: expected"));
  }
  CHECK_THROWS_WITH(Model({4, 2}, MixedPool<1>(2, {.probability = 2})),
                    ContainsSubstring("probability: expected 0 to 1"));
  CHECK_THROWS_WITH(Model({4, 2}, StochasticPool<1>(5)), ContainsSubstring("the window spans 5"));
  const Model framed({4, 2}, Subsample<1>(2, {.per_frame = true}));
  CHECK_THROWS_WITH(framed.predict(random_tensor({1, 6, 2})), ContainsSubstring("the gains are for 2 frames"));
  CHECK_THROWS_WITH(framed.predict(random_tensor({1, 4, 3})), ContainsSubstring("expected 2 values on the last axis"));
}

}  // namespace pool_variants_test
