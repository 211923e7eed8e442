#include "support/nets.hpp"

namespace ensemble_test {

using namespace support;

Array row(std::initializer_list<double> values) { return Array({1, values.size()}, values); }

TEST_CASE("Each rule combines outputs as it says", "[model][ensemble]") {
  const std::vector outputs{row({1, 2, 0}), row({9, 0, 3}), row({-1, 4, 4})};
  CHECK(difference(combine(outputs), row({3, 2, 7 / 3.0})) < 1e-14);
  CHECK(difference(combine(outputs, {.weights = {2, 1, 1}}), row({2.5, 2, 1.75})) < 1e-14);
  CHECK(difference(combine(outputs, {.rule = Combine::vote}), row({1 / 3.0, 2 / 3.0, 0})) < 1e-14);
  CHECK(combine(outputs, {.rule = Combine::vote, .weights = {1, 6, 1}}) == row({0.75, 0.25, 0}));
  CHECK(combine(outputs, {.rule = Combine::max}) == row({9, 4, 4}));
  CHECK(combine(outputs, {.rule = Combine::median}) == row({1, 2, 3}));
  CHECK(combine(std::vector{outputs[0], outputs[1]}, {.rule = Combine::median}) == row({5, 1, 1.5}));

  const std::vector logits{row({0, std::log(3)}), row({1e4, 0})};
  CHECK(difference(combine(logits, {.rule = Combine::probability}), row({0.625, 0.375})) < 1e-14);
  const std::vector broken{row({1}), row({2}), row({std::numeric_limits<double>::quiet_NaN()})};
  CHECK(std::isnan(combine(broken, {.rule = Combine::median})[0]));
}

TEST_CASE("Members vote at each position", "[model][ensemble]") {
  const std::vector outputs{Array({1, 2, 2}, {1, 0, 0, 1}), Array({1, 2, 2}, {5, 4, 7, 6})};
  CHECK(combine(outputs, {.rule = Combine::vote}) == Array({1, 2, 2}, {1, 0, 0.5, 0.5}));
}

TEST_CASE("An ensemble predicts a batch or a sample with models of any kind", "[model][ensemble]") {
  const Model<float> first = small_net();
  const Model<float> second({6, 8, 2}, Flatten(), Dense(3));
  const Ensemble ensemble({first, second}, {.weights = {3, 1}});
  const Tensor<float> inputs = stripes(4).inputs;
  Tensor<float> expected = first.predict(inputs);
  expected.array() = 0.75F * expected.array() + 0.25F * second.predict(inputs).array();
  CHECK(difference(ensemble.predict(inputs), expected) < 1e-6);
  CHECK(difference(ensemble.predict(inputs.sample(2)), Tensor<float>(expected.sample(2))) < 1e-5);
}

TEST_CASE("An ensemble refuses members and weights that do not fit", "[model][ensemble]") {
  const Model<float> two({4}, Dense(2));
  CHECK_THROWS_WITH(Ensemble(std::vector<Model<float>>()), ContainsSubstring("at least one member"));
  CHECK_THROWS_WITH(Ensemble({two, Model({4}, Dense(3))}), ContainsSubstring("member 1 to give outputs of shape [2]"));
  CHECK_THROWS_WITH(Ensemble({two, Model({5}, Dense(2))}), ContainsSubstring("expected samples of shape [5]"));
  CHECK_THROWS_WITH(Ensemble({two, two}, {.weights = {1}}), ContainsSubstring("a weight for each of 2 members"));
  CHECK_THROWS_WITH(Ensemble({two, two}, {.weights = {2, -1}}), EndsWith("found [2, -1]"));
  CHECK_THROWS_WITH(Ensemble({two, two}, {.rule = Combine::max, .weights = {1, 1}}), EndsWith("takes no weights"));
  CHECK_THROWS_WITH(combine(std::vector{row({1}), row({1, 2})}), ContainsSubstring("outputs of one shape"));
  CHECK_THROWS_WITH(combine(std::vector{row({1})}, {.rule = Combine::vote}), ContainsSubstring("at least 2 classes"));
}

}  // namespace ensemble_test
