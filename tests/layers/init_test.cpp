#include "support/nets.hpp"

namespace init_test {

using namespace support;

void check_uniform(const Model<float>& model, const std::string& name, double low, double high) {
  const Array values = model.parameter(name).value().cast<double>();
  const double width = high - low;
  CHECK_THAT(values.array().minCoeff(), WithinAbs(low + 0.005 * width, 0.00501 * width));
  CHECK_THAT(values.array().maxCoeff(), WithinAbs(high - 0.005 * width, 0.00501 * width));
  CHECK_THAT((values.array() - (low + high) / 2).square().mean(), WithinRel(width * width / 12, 0.06));
}

void check_fans(const Model<float>& model, const std::string& name, double fans) {
  check_uniform(model, name, -std::sqrt(6 / fans), std::sqrt(6 / fans));
}

TEST_CASE("Weights start by He's rule before a rectifier, and by Glorot's elsewhere", "[layers]") {
  const Model model({50}, Dense(70), Dropout(), ReLU(), Dense(90), Tanh(), Dense(40), Add(Dense(40), Dense(40)),
                    ReLU());
  check_fans(model, "0.weight", 50);
  check_fans(model, "3.weight", 70 + 90);
  check_fans(model, "5.weight", 90 + 40);
  check_fans(model, "6.1.0.weight", 40);
  CHECK(model.parameter("0.bias").value().array().isZero(0));
}

TEST_CASE("A convolution's fans count its taps and the channels of one group", "[layers]") {
  check_fans(Model({7, 9, 24}, Conv<2>(40, {.kernel = {3, 5}, .groups = 2}), ReLU()), "0.weight", 15 * 12);
  check_fans(Model({7, 9, 24}, Conv<2>(40, {.kernel = {3, 5}, .groups = 2})), "0.weight", 15 * (12 + 20));
}

TEST_CASE("A chosen initialiser overrides the default", "[layers]") {
  check_fans(Model({50}, Dense(70, {.init = Init::he})), "0.weight", 50);
  check_fans(Model({50}, Dense(70, {.init = Init::glorot}), ReLU()), "0.weight", 120);
  const Model ranged({2}, Dense(3000, {.init = Init::uniform(-0.1, 0.3)}));
  check_uniform(ranged, "0.weight", -0.1, 0.3);
  check_uniform(ranged, "0.bias", -0.1, 0.3);
  CHECK_THROWS_WITH(Init::uniform(1, -1), ContainsSubstring("found 1 to -1"));
}

TEST_CASE("The seed decides the first weights, and each layer draws its own", "[layers]") {
  CHECK(state_of(small_net(3)) == state_of(small_net(3)));
  CHECK(state_of(small_net(3)) != state_of(small_net(4)));
  const Arrays twins = state_of(Model({5}, Dense(5), Dense(5)));
  CHECK(twins.at("0.weight") != twins.at("1.weight"));
}

}  // namespace init_test
