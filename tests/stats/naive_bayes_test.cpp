#include "lamina/stats/naive_bayes.hpp"

#include "kernels/harness.hpp"
#include "stats/sklearn.hpp"

namespace naive_bayes_test {

using namespace lamina;
using support::difference;

TEST_CASE("naive Bayes has scikit-learn's moments and probabilities", "[stats][bayes]") {
  const std::string set = GENERATE("narrow", "broad");
  kernel_harness::on_every_target([&]<class T>(T) {
    const double tolerance = std::is_same_v<T, float> ? 2e-5 : 1e-12;
    const sklearn::Case<T> expected(set, "bayes");
    const NaiveBayes bayes(expected.data, expected.labels);
    CHECK(difference(bayes.means(), expected["means"]) < tolerance);
    CHECK(difference(bayes.variances(), expected["variances"]) < tolerance);
    CHECK(difference(bayes.scores(expected.queries), expected["scores"]) < tolerance);
    CHECK(difference(bayes.probabilities(expected.queries), expected["probabilities"]) < tolerance);
    CHECK(bayes.predict(expected.queries) == expected["labels"].template cast<int>());
  });
}

TEST_CASE("naive Bayes passes over a feature that never varied", "[stats][bayes]") {
  sklearn::Case expected("narrow", "bayes");
  expected.data.matrix().col(1).setConstant(0.1F);
  expected.queries.matrix().col(1).setConstant(3);
  const NaiveBayes bayes(expected.data, expected.labels);
  CHECK(difference(bayes.probabilities(expected.queries), expected["probabilities"]) < 2e-5);
}

TEST_CASE("naive Bayes keeps its precision far from zero, and with many classes", "[stats][bayes]") {
  Tensor<float> data({19 * 300, 1});
  Tensor<int> labels({19 * 300});
  for (int i = 0; i < labels.size(); ++i) {
    labels[i] = i % 19;
    data[i] = static_cast<float>(1'000'000 + 8 * (i % 19) + i % 2 * 2);
  }
  const NaiveBayes bayes(data, labels);
  CHECK(difference(bayes.variances(), Tensor<float>({19, 1}, 1)) < 1e-5);
  CHECK(bayes.predict(data) == labels);
  CHECK_THROWS_WITH(NaiveBayes(data, labels, {.smoothing = 0}), ContainsSubstring("smoothing above 0"));
}

}  // namespace naive_bayes_test
