#include "support/training.hpp"

namespace sgd_test {

using namespace support;

TEST_CASE("SGD takes PyTorch's steps", "[train]") {
  check_optimizer<SGD>("sgd", "plain", SgdOptions{.rate = 0.1});
  check_optimizer<SGD>("sgd", "momentum", SgdOptions{.rate = 0.1, .momentum = 0.9});
  check_optimizer<SGD>("sgd", "nesterov", SgdOptions{.rate = 0.1, .momentum = 0.8, .nesterov = true});
  check_optimizer<SGD>("sgd", "decay", SgdOptions{.rate = 0.1, .weight_decay = 0.05});
  check_optimizer<SGD>("sgd", "all", SgdOptions{.rate = 0.2, .momentum = 0.7, .nesterov = true, .weight_decay = 0.03});
}

TEST_CASE("Learning pattern by pattern is the generalized delta rule", "[train]") {
  const DenseOptions half{.bias = false, .init = Init::uniform(0.5, 0.5)};
  Model model({1}, Dense<double>(1, half), Sigmoid<double>(), Dense<double>(1, half), Sigmoid<double>());
  Trainer trainer(model, SquaredError(), SGD<double>({.rate = 0.7, .momentum = 0.9}));
  double lower = 0.5;
  double upper = 0.5;
  double lower_change = 0;
  double upper_change = 0;
  for (const auto& [x, t] : {std::pair{1.0, 0.0}, {-2.0, 1.0}, {0.5, 1.0}}) {
    const double h = 1 / (1 + std::exp(-lower * x));
    const double o = 1 / (1 + std::exp(-upper * h));
    const double output_delta = (t - o) * o * (1 - o);
    const double hidden_delta = h * (1 - h) * output_delta * upper;
    upper += upper_change = 0.7 * output_delta * h + 0.9 * upper_change;
    lower += lower_change = 0.7 * hidden_delta * x + 0.9 * lower_change;
    CHECK_THAT(trainer.step(Array({1, 1}, x), Array({1, 1}, t)), WithinRel((t - o) * (t - o) / 2, 1e-12));
    CHECK_THAT(model.parameter("0.weight").value()[0], WithinRel(lower, 1e-12));
    CHECK_THAT(model.parameter("2.weight").value()[0], WithinRel(upper, 1e-12));
  }
}

TEST_CASE("An update reaches all of a large parameter, and none that has no gradient", "[train]") {
  Model model({211}, Dense(199, {.init = Init::uniform(1, 1)}));
  model.parameter("0.weight").edit_gradient().array() = 2;
  SGD({.rate = 0.125, .momentum = 0.5, .weight_decay = 2}).update(model);
  CHECK((model.parameter("0.weight").value().array() == 0.5F).all());
  CHECK((model.parameter("0.bias").value().array() == 1).all());
}

TEST_CASE("SGD refuses settings that cannot work", "[train]") {
  CHECK_THROWS_WITH(SGD({.rate = -1}), StartsWith("rate:"));
  CHECK_THROWS_WITH(SGD({.rate = std::nan("")}), StartsWith("rate:"));
  CHECK_THROWS_WITH(SGD({.momentum = 1}), StartsWith("momentum:"));
  CHECK_THROWS_WITH(SGD({.nesterov = true}), StartsWith("nesterov:"));
  CHECK_THROWS_WITH(SGD({.weight_decay = -1}), StartsWith("weight_decay:"));
}

}  // namespace sgd_test
