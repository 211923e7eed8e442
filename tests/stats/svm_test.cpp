#include "lamina/stats/svm.hpp"

#include <cmath>

#include "kernels/harness.hpp"
#include "stats/sklearn.hpp"

namespace svm_test {

using namespace lamina;
using support::difference;
using support::random_tensor;

SVMOptions options_of(const std::string& kernel) {
  if (kernel == "rbf") return {.c = 3, .tolerance = 1e-5};
  return {.kernel = SVMKernel::linear, .c = 0.25, .tolerance = 1e-5};
}

template <class T>
void check_machines(const sklearn::Case<T>& expected, SVMOptions options) {
  const SVM pairs(expected.data, expected.labels, options);
  CHECK(pairs.converged());
  CHECK(difference(pairs.decision_values(expected.queries), expected["pairs"]) < 1e-4);
  CHECK(pairs.predict(expected.queries) == expected["labels"].template cast<int>());
  CHECK(pairs.support_count() == static_cast<Index>(expected["support"][0]));
  options.scheme = SVMScheme::one_against_all;
  const SVM against_all(expected.data, expected.labels, options);
  CHECK(against_all.converged());
  CHECK(difference(against_all.scores(expected.queries), expected["against_all"]) < 1e-4);
}

TEST_CASE("SMO reaches scikit-learn's decision values", "[stats][svm]") {
  const std::string set = GENERATE("narrow", "broad");
  const std::string kernel = GENERATE("rbf", "linear");
  CAPTURE(set, kernel);
  kernel_harness::on_every_target(
      [&]<class T>(T) { check_machines(sklearn::Case<T>(set, kernel), options_of(kernel)); });
}

TEST_CASE("SMO reaches them with the least cache", "[stats][svm]") {
  SVMOptions options = options_of("rbf");
  options.cache_megabytes = 0;
  check_machines(sklearn::Case(GENERATE("narrow", "broad"), "rbf"), options);
}

TEST_CASE("coordinate descent reaches them too, so its bias has no penalty", "[stats][svm]") {
  SVMOptions options = options_of("linear");
  options.solver = SVMSolver::coordinate_descent;
  check_machines(sklearn::Case(GENERATE("narrow", "broad"), "linear"), options);
}

TEST_CASE("two points give the SVM's closed form, far from zero too", "[stats][svm]") {
  const float at = GENERATE(0.0F, 1e5F);
  const Tensor<float> data({2, 1}, {at, at + 2});
  const Tensor<int> labels({2}, {9, 4});
  const Tensor<float> query({1, 1}, at + 0.5F);
  const SVM linear(data, labels, {.kernel = SVMKernel::linear, .scheme = SVMScheme::one_against_all});
  CHECK(difference(linear.scores(query), Tensor<float>({1, 2}, {-0.5F, 0.5F})) < 1e-6);
  const double value = (std::exp(-0.5 * 1.5 * 1.5) - std::exp(-0.5 * 0.5 * 0.5)) / (1 - std::exp(-0.5 * 2 * 2));
  CHECK_THAT(SVM(data, labels, {.c = 10, .gamma = 0.5}).decision_values(query)[0], WithinRel(value, 1e-5));
}

TEST_CASE("an SVM with many support vectors scores a batch as it does each sample", "[stats][svm]") {
  const Tensor<float> data = random_tensor({420, 3});
  Tensor<int> labels({420});
  for (int i = 0; i < 420; ++i) labels[i] = i % 3;
  const SVM svm(data, labels, {.c = 100, .gamma = 500});
  REQUIRE(svm.support_count() > 400);
  CHECK(svm.predict(data) == labels);
  CHECK(difference(svm.decision_values(data.slice(419, 1)), Tensor<float>(svm.decision_values(data).slice(419, 1))) <
        1e-6);
}

TEST_CASE("the tournament and the DAG play the pairs' machines in their order", "[stats][svm]") {
  const Tensor<float> data = random_tensor({60, 2});
  Tensor<int> labels({60});
  for (int i = 0; i < 60; ++i) labels[i] = i % 5;
  const SVM svm(data, labels, {.kernel = SVMKernel::linear});
  const Tensor<float> values = svm.decision_values(data);
  Tensor<int> tournament({60});
  Tensor<int> dag({60});
  for (int i = 0; i < 60; ++i) {
    const int starts[] = {0, 4, 7, 9};
    const auto winner = [&](int a, int b) { return values(i, starts[a] + b - a - 1) >= 0 ? a : b; };
    tournament[i] = winner(winner(winner(0, 1), winner(2, 3)), 4);
    for (int last = 4; dag[i] < last;) winner(dag[i], last) == last ? ++dag[i] : --last;
  }
  REQUIRE(tournament != dag);
  CHECK(svm.with_scheme(SVMScheme::tournament).predict(data) == tournament);
  CHECK(SVM(data, labels, {.kernel = SVMKernel::linear, .scheme = SVMScheme::dag}).predict(data) == dag);
  CHECK_THROWS_WITH(svm.with_scheme(SVMScheme::one_against_all), ContainsSubstring("share no machines"));
}

TEST_CASE("an SVM tells when it ran out of steps, and refuses bad options", "[stats][svm]") {
  const sklearn::Case set("narrow", "rbf");
  const auto fit = [&](const SVMOptions& options) { return SVM(set.data, set.labels, options); };
  CHECK_FALSE(fit({.max_steps = 5}).converged());
  CHECK_FALSE(fit({.kernel = SVMKernel::linear, .solver = SVMSolver::coordinate_descent, .max_steps = 5}).converged());
  CHECK_THROWS_WITH(fit({.c = 0}), ContainsSubstring("c above 0, found 0"));
  CHECK_THROWS_WITH(fit({.gamma = -1}), ContainsSubstring("gamma of at least 0, found -1"));
  CHECK_THROWS_WITH(fit({.solver = SVMSolver::coordinate_descent}), ContainsSubstring("needs the linear kernel"));
  CHECK_THROWS_WITH(SVM(set.data, Tensor<int>(set.labels.shape(), 7)), ContainsSubstring("only the label 7"));
}

}  // namespace svm_test
