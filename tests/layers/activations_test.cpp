#include <numbers>

#include "lamina/train/sgd.hpp"
#include "support/layer_table.hpp"
#include "support/one_layer.hpp"

namespace activations_test {

using namespace support;

Array leaky(const LayerCall& call, double slope) {
  return each_element(call.input, [&](double x) { return x > 0 ? x : slope * x; });
}

const Reference leaky_relu("leaky_relu", [](const LayerCall& call) { return leaky(call, call.number("slope", 0.01)); });

const Reference rrelu("rrelu", [](const LayerCall& call) {
  return leaky(call, (call.number("lower", 1 / 8.0) + call.number("upper", 1 / 3.0)) / 2);
});

const Reference prelu("prelu", [](const LayerCall& call) {
  const Array& slopes = call.tensor("weight");
  Array output = call.input;
  for (Index i = 0; i < output.size(); ++i) output[i] *= output[i] > 0 ? 1 : slopes[i % slopes.size()];
  return output;
});

const Reference elu("elu", [](const LayerCall& call) {
  return each_element(call.input, [&](double x) { return x > 0 ? x : call.number("alpha", 1) * std::expm1(x); });
});

const Reference gelu("gelu", [](const LayerCall& call) {
  return each_element(call.input, [&](double x) {
    if (!call.options.contains("approximate")) return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
  });
});

const Reference silu("silu", [](const LayerCall& call) {
  return each_element(call.input, [](double x) { return x / (1 + std::exp(-x)); });
});

Array each_group(const LayerCall& call, const std::function<double(const Eigen::ArrayXd&)>& function) {
  const Index pieces = call.integer("pieces", 2);
  Array output(call.input.shape().with(-1, call.channels() / pieces));
  for (Index i = 0; i < output.size(); ++i) output[i] = function(call.input.array().segment(i * pieces, pieces));
  return output;
}

const Reference maxout("maxout", [](const LayerCall& call) {
  return each_group(call, [](const Eigen::ArrayXd& z) { return z.maxCoeff(); });
});

const Reference probout("probout", [](const LayerCall& call) {
  return each_group(call, [&](const Eigen::ArrayXd& z) {
    const Eigen::ArrayXd odds = (call.number("lambda", 1) * (z - z.maxCoeff())).exp();
    return (odds * z).sum() / odds.sum();
  });
});

TEST_CASE("The leaky and smooth rectifiers, Maxout and Probout pass the table's checks", "[layers]") {
  check_family("activations");
}

TEST_CASE("RReLU draws each slope evenly from its range, and leaves positive values alone", "[layers]") {
  Model<float> model = one_layer({397}, R"("type": "rrelu", "lower": 0.2, "upper": 0.6)");
  const Tensor<float> slopes = model.forward(Tensor<float>({101, 397}, -1)).output();
  CHECK((-slopes.array() >= 0.2F && -slopes.array() <= 0.6F).all());
  for (const double share : {0.1, 0.5, 0.75}) {
    CHECK_THAT(share_of(-slopes.array() < static_cast<float>(0.2 + 0.4 * share)), WithinAbs(share, 0.01));
  }
  const Tensor<float> twos({3, 397}, 2);
  CHECK(model.forward(twos).output() == twos);
}

TEST_CASE("Probout draws its pieces with the probabilities of their softmax", "[layers]") {
  const double lambda = GENERATE(0.0, 0.5, 2.0);
  const Tensor<float> pieces({4}, {0.5F, -1, 1, 0});
  Model<float> model = one_layer({4}, detail::text(R"("type": "probout", "pieces": 4, "lambda": )", lambda));
  const Tensor<float> drawn = model.forward(repeated(pieces, 40'000)).output();
  const double total = (lambda * pieces.array().cast<double>()).exp().sum();
  for (const float piece : pieces) {
    CHECK_THAT(share_of(drawn.array() == piece), WithinAbs(std::exp(lambda * piece) / total, 0.01));
  }
}

TEST_CASE("Probout tends to Maxout as lambda grows, in training and in prediction", "[layers]") {
  const Tensor<float> inputs = random_tensor({50, 21});
  const Tensor<float> largest = one_layer({21}, R"("type": "maxout", "pieces": 3)").predict(inputs);
  for (const Mode mode : {Mode::train, Mode::predict}) {
    double gap = HUGE_VAL;
    for (const double lambda : {0.1, 1.0, 10.0, 1e9}) {
      Model<float> model = one_layer({21}, detail::text(R"("type": "probout", "pieces": 3, "lambda": )", lambda));
      const double closer = (model.forward(inputs, mode).output().array() - largest.array()).abs().mean();
      CHECK(closer < gap);
      gap = closer;
    }
    CHECK(gap == 0);
  }
}

TEST_CASE("A NaN passes through every activation", "[layers]") {
  const std::string type = GENERATE("relu", "leaky_relu", "prelu", "rrelu", "elu", "gelu", "silu", "sigmoid", "tanh",
                                    "softmax", "maxout", "probout");
  INFO(type);
  Model<float> model = one_layer({2}, R"("type": ")" + type + '"');
  const Tensor<float> inputs({3, 2}, {NAN, 1, 1, NAN, 1, 2});
  for (const Mode mode : {Mode::train, Mode::predict}) {
    const Tensor<float> outputs = model.forward(inputs, mode).output();
    for (Index n = 0; n < 3; ++n) CHECK(outputs.sample(n).array().isNaN().any() == (n < 2));
  }
}

TEST_CASE("PReLU's slopes take no weight decay", "[layers]") {
  Model<float> model = one_layer({3}, R"("type": "prelu")");
  const Tensor<float> ones({2, 3}, 1);
  model.forward(ones).backward(ones);
  SGD({.rate = 0.5, .weight_decay = 0.5}).update(model);
  CHECK((model.parameter("0.weight").value().array() == 0.25F).all());
}

TEST_CASE("Activations pass back the squares of their derivatives as curvature", "[layers]") {
  const std::string layer =
      GENERATE(R"("type": "leaky_relu", "slope": 0.3)", R"("type": "prelu")", R"("type": "rrelu")", R"("type": "elu")",
               R"("type": "gelu")", R"("type": "silu")", R"("type": "sigmoid")", R"("type": "softmax")",
               R"("type": "maxout")", R"("type": "probout", "pieces": 3)");
  for (const Mode mode : {Mode::train, Mode::predict}) check_curvature({2, 6}, layer, mode);
}

TEST_CASE("Activations refuse options that mean nothing", "[layers]") {
  CHECK_THROWS_WITH(one_layer({7}, R"("type": "maxout")"),
                    ContainsSubstring("a multiple of 2 values on the last axis"));
  CHECK_THROWS_WITH(one_layer({6}, R"("type": "maxout", "pieces": 0)"), ContainsSubstring("pieces: expected 1 to"));
  CHECK_THROWS_WITH(one_layer({6}, R"("type": "probout", "lambda": -1)"), ContainsSubstring("lambda: expected 0 to"));
  CHECK_THROWS_WITH(one_layer({6}, R"("type": "rrelu", "lower": 0.5)"), ContainsSubstring("from low to high"));
  CHECK_THROWS_WITH(one_layer({6}, R"("type": "gelu", "approximate": "erf")"),
                    ContainsSubstring(R"(["none", "tanh"])"));
  CHECK_THROWS_WITH(one_layer({6}, R"("type": "prelu")").predict(Tensor<float>({2, 5})),
                    ContainsSubstring("expected 6"));
}

}  // namespace activations_test
