#include "lamina/stats/lda.hpp"

#include "kernels/harness.hpp"
#include "stats/sklearn.hpp"

namespace lda_test {

using namespace lamina;
using support::difference;
using support::random_tensor;

TEST_CASE("LDA projects and classifies as scikit-learn does", "[stats][lda]") {
  const std::string set = GENERATE("narrow", "broad");
  kernel_harness::on_every_target([&]<class T>(T) {
    const double tolerance = std::is_same_v<T, float> ? 5e-5 : 1e-11;
    const sklearn::Case<T> expected(set, "lda");
    const LDA lda(expected.data, expected.labels);
    CHECK(difference(lda.scores(expected.queries), expected["scores"]) < tolerance);
    CHECK(difference(lda.probabilities(expected.queries), expected["probabilities"]) < tolerance);
    CHECK(difference(lda.transform(expected.queries), expected["outputs"]) < tolerance);
    CHECK(lda.predict(expected.queries) == expected["labels"].template cast<int>());
    const Tensor<T> shares(lda.separations().array() / lda.separations().array().sum());
    CHECK(difference(shares, expected["shares"]) < tolerance);
    const LDA first(expected.data, expected.labels, {.components = 1});
    CHECK(difference(first.components(), Tensor<T>(lda.components().slice(0, 1))) < tolerance);
  });
}

TEST_CASE("LDA shrinks as scikit-learn does, also with more features than samples", "[stats][lda]") {
  const sklearn::Case expected(GENERATE("narrow", "wide"), "lda");
  const LDA lda(expected.data, expected.labels, {.shrinkage = 0.3});
  CHECK(difference(lda.probabilities(expected.queries), expected["shrunk"]) < 2e-5);
}

TEST_CASE("LDA is moved neither by repeated features nor by their units", "[stats][lda]") {
  const sklearn::Case expected("narrow", "lda");
  const auto widened = [](const Tensor<float>& data) {
    Tensor<float> result({data.shape()[0], 10});
    const auto columns = data.matrix();
    result.matrix() << columns, columns.col(0), 1e6F * columns.col(2), 1e-6F * (columns.col(3) - columns.col(4));
    return result;
  };
  const LDA lda(widened(expected.data), expected.labels);
  CHECK(difference(lda.probabilities(widened(expected.queries)), expected["probabilities"]) < 1e-4);
}

TEST_CASE("LDA finds directions in which classes differ and do not vary", "[stats][lda]") {
  const Tensor<int> labels({6}, {1, 1, 1, 2, 2, 2});
  const Tensor<float> data({6, 2}, {0, -1, 0, 0, 0, 4, 1, -4, 1, 0, 1, 1});
  CHECK(LDA(data, labels).predict(Tensor<float>({2, 2}, {0.1F, -4, 0.9F, 4})) == Tensor<int>({2}, {1, 2}));

  const sklearn::Case wide("wide", "lda");
  CHECK(LDA(wide.data, wide.labels).predict(wide.data) == wide.labels);

  const Tensor<float> singles = random_tensor({6, GENERATE(2, 9)});
  const Tensor<int> own({6}, {5, 4, 3, 2, 1, 0});
  CHECK(LDA(singles, own, {.shrinkage = GENERATE(0.0, 0.5)}).predict(singles) == own);
}

TEST_CASE("LDA has no component beyond the span of the means", "[stats][lda]") {
  const Tensor<float> data({6, 2}, {0, 1, 0, -1, 3, 1, 5, -1, 9, -1, 7, 1});
  const LDA lda(data, Tensor<int>({6}, {0, 0, 1, 1, 2, 2}));
  CHECK(lda.separations()[1] == 0);
  CHECK(lda.components().matrix().row(1).isZero());
}

TEST_CASE("LDA refuses options that it cannot meet", "[stats][lda]") {
  const Tensor<float> data = random_tensor({4, 5});
  const Tensor<int> labels({4}, {1, 2, 3, 3});
  CHECK_THROWS_WITH(LDA(data, labels, {.components = 3}), ContainsSubstring("1 to 2 components"));
  CHECK_THROWS_WITH(LDA(data, labels, {.shrinkage = 2}), ContainsSubstring("shrinkage from 0 to 1, found 2"));
  CHECK_THROWS_WITH(LDA(data, Tensor<int>({4}, 7)), ContainsSubstring("only the label 7"));
}

}  // namespace lda_test
