#include "xor/delta_rule.hpp"

#include "support/catch.hpp"

namespace delta_rule_test {

using namespace examples;
using namespace examples::delta_rule;

TEST_CASE("the 2-1-1 net has seven parameters and learns XOR in about the paper's cycles", "[examples][xor]") {
  const Patterns patterns = truth_table({0, 1, 1, 0});
  Model net = direct_net(1);
  CHECK(net.parameter_count() == 7);
  const Index cycles = learn(net, patterns, {.rate = 0.9, .momentum = 0.9}).value_or(0);
  CHECK(std::abs(cycles - 870) <= 2 * 230);
  CHECK((net.predict(patterns.inputs).array() - patterns.targets.array()).abs().maxCoeff() < 0.1);
}

TEST_CASE("a linear unit settles on the least-squares plane, which separates AND but not XOR", "[examples][xor]") {
  const auto outputs = [](const Patterns& patterns) {
    Model net = linear_net(1);
    CHECK_FALSE(learn(net, patterns, {.rate = 0.02, .max_cycles = 2000}));
    return net.predict(patterns.inputs);
  };
  const Tensor<float> plane({4, 1}, {-0.25F, 0.25F, 0.25F, 0.75F});
  CHECK((outputs(truth_table({0, 0, 0, 1})).array() - plane.array()).abs().maxCoeff() < 0.03);
  CHECK((outputs(truth_table({0, 1, 1, 0})).array() - 0.5F).abs().maxCoeff() < 0.03);
}

TEST_CASE("patterns are read with or without a header", "[examples][xor]") {
  const Patterns patterns = patterns_in(parse_csv(GENERATE("a;b;t\r\n0;0,5;1\r\n2;3;0", "0,0.5,1\n2,3,0\n")));
  CHECK(patterns.inputs == Tensor<float>({2, 2}, {0, 0.5F, 2, 3}));
  CHECK(patterns.targets == Tensor<float>({2, 1}, {1, 0}));
  CHECK_THROWS_WITH(patterns_in(parse_csv("0,0,1\n0,1,2")), ContainsSubstring("line 2: expected a target from 0 to 1"));
}

}  // namespace delta_rule_test
