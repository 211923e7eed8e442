#include "lamina/stats/tree.hpp"

#include <cmath>

#include "kernels/harness.hpp"
#include "stats/sklearn.hpp"

namespace tree_test {

using namespace lamina;
using support::difference;
using support::random_tensor;

TEST_CASE("a decision tree makes scikit-learn's splits", "[stats][tree]") {
  const auto limit =
      GENERATE(table<std::string, DecisionTreeOptions>({{"shallow", {.max_depth = 3}},
                                                        {"leafy", {.min_split = 25, .min_leaf = 9}},
                                                        {"gainful", {.min_leaf = 5, .min_gain = 0.03}}}));
  const bool gini = GENERATE(true, false);
  const std::string name = (gini ? "gini/" : "entropy/") + std::get<0>(limit);
  CAPTURE(name);
  DecisionTreeOptions options = std::get<1>(limit);
  options.criterion = gini ? SplitCriterion::gini : SplitCriterion::entropy;
  kernel_harness::on_every_target([&]<class T>(T) {
    const sklearn::Case<T> expected("narrow", name);
    const DecisionTree tree(expected.data, expected.labels, options);
    CHECK(difference(tree.probabilities(expected.queries), expected["probabilities"]) < 1e-7);
    CHECK(difference(tree.importances(), expected["importances"]) < 1e-6);
    CHECK(tree.leaves() == static_cast<Index>(expected["leaves"][0]));
    CHECK(tree.depth() == static_cast<Index>(expected["depth"][0]));
  });
}

TEST_CASE("the gain ratio prefers an uneven split, unless its gain is below average", "[stats][tree]") {
  // Five samples of each class. In bits, feature 0 gains 0.278 over 1, and feature 1 gains 0.236 over 0.722.
  const Tensor<int> labels({10}, {0, 0, 0, 0, 0, 1, 1, 1, 1, 1});
  Tensor<float> data({10, 3});
  for (const int i : {4, 5, 6, 7, 8}) data(i, 0) = 1;
  for (const int i : {8, 9}) data(i, 1) = 1;
  const auto chosen = [&](SplitCriterion criterion) {
    Index feature = -1;
    DecisionTree(data, labels, {.criterion = criterion, .max_depth = 1}).importances().array().maxCoeff(&feature);
    return feature;
  };
  CHECK(chosen(SplitCriterion::gain_ratio) == 0);
  for (const int i : {0, 9}) data(i, 2) = 1;  // gains nothing, and so lowers the average
  CHECK(chosen(SplitCriterion::gain_ratio) == 1);
  CHECK(chosen(SplitCriterion::entropy) == 0);
}

TEST_CASE("a full tree tells apart all samples that differ", "[stats][tree]") {
  const DecisionTreeOptions options{
      .criterion = GENERATE(SplitCriterion::gini, SplitCriterion::entropy, SplitCriterion::gain_ratio)};
  Tensor<float> data = random_tensor({300, 19});
  data.array() = data.array().round();
  Tensor<int> labels({300});
  for (int i = 0; i < 300; ++i) labels[i] = i % 3;
  CHECK(DecisionTree(data, labels, options).predict(data) == labels);

  const Tensor<float> corners({4, 2}, {0, 0, 0, 1, 1, 0, 1, 1});
  const Tensor<int> parity({4}, {0, 1, 1, 0});
  CHECK(DecisionTree(corners, parity, options).predict(corners) == parity);

  const float low = std::nextafter(1.0F, 2.0F);
  const Tensor<float> close({4, 1}, {-3e38F, low, std::nextafter(low, 2.0F), 3e38F});
  CHECK(DecisionTree(close, Tensor<int>({4}, {0, 1, 2, 3}), options).predict(close) == Tensor<int>({4}, {0, 1, 2, 3}));
  CHECK(DecisionTree(Tensor<float>({4, 1}, {0.0F, -0.0F, -0.0F, 0.0F}), parity, options).leaves() == 1);
}

TEST_CASE("a decision tree refuses limits that make no sense", "[stats][tree]") {
  CHECK_THROWS_WITH(DecisionTree(random_tensor({4, 2}), Tensor<int>({4}), {.min_leaf = 0}),
                    ContainsSubstring("found 0, 2, 0 and 0"));
}

}  // namespace tree_test
