#include <array>
#include <limits>
#include <tuple>

#include "lamina/stats/knn.hpp"
#include "lamina/stats/lda.hpp"
#include "lamina/stats/naive_bayes.hpp"
#include "lamina/stats/svm.hpp"
#include "lamina/stats/tree.hpp"
#include "stats/damage.hpp"

namespace classifier_test {

using namespace lamina;
using support::random_tensor;

constexpr int least = std::numeric_limits<int>::min();
constexpr int most = std::numeric_limits<int>::max();

/// Three classes that lie well apart.
struct Clusters {
  Clusters(Index count, const Shape& sample) : data(random_tensor(sample.batched(count))), labels({count}) {
    for (Index i = 0; i < count; ++i) {
      labels[i] = std::array{most, least, 12}[detail::to_size(i % 3)];
      data.sample(i)[i % 3] += 15;
    }
  }

  Tensor<float> data;
  Tensor<int> labels;
};

struct LinearSVM : SVM<> {
  LinearSVM() = default;
  LinearSVM(const TensorArgument<float>& data, const Tensor<int>& labels)
      : SVM(data, labels, {.kernel = SVMKernel::linear, .scheme = SVMScheme::dag}) {}
};

using Classifiers = std::tuple<LDA<>, KNN<>, SVM<>, LinearSVM, DecisionTree<>, NaiveBayes<>>;

TEMPLATE_LIST_TEST_CASE("a classifier takes any labels, pictures and Eigen matrices", "[stats]", Classifiers) {
  const Clusters set(45, {2, GENERATE(3, 9)});
  const TestType fitted(set.data, set.labels);
  CHECK(fitted.classes() == Tensor<int>({3}, {least, 12, most}));
  CHECK(fitted.features() == set.data.size() / 45);
  CHECK(fitted.predict(set.data) == set.labels);
  CHECK(fitted.scores(set.data.slice(0, 0)).shape() == Shape{0, 3});
  CHECK(TestType(set.data.matrix(), set.labels).scores(set.data.matrix()) == fitted.scores(set.data));
}

TEMPLATE_LIST_TEST_CASE("where no feature varies, a classifier names the largest class", "[stats]", Classifiers) {
  const Tensor<float> data({6, 3}, 0.1F);
  CHECK(TestType(data, Tensor<int>({6}, {8, 3, 8, 8, 8, 9})).predict(data) == Tensor<int>({6}, 8));
}

TEMPLATE_LIST_TEST_CASE("a classifier repeats itself on several threads", "[stats][threads]", Classifiers) {
  const Clusters set(600, {GENERATE(4, 50)});
  const int before = threads();
  set_threads(3);
  const TestType fitted(set.data, set.labels);
  CHECK(fitted.predict(set.data) == set.labels);
  CHECK(TestType(set.data, set.labels).scores(set.data.slice(0, 20)) == fitted.scores(set.data.slice(0, 20)));
  set_threads(before);
}

TEMPLATE_LIST_TEST_CASE("a classifier names what is wrong with its input", "[stats]", Classifiers) {
  const Index features = GENERATE(4, 17);
  Clusters set(9, {features});
  const TestType fitted(set.data, set.labels);
  CHECK_THROWS_WITH(TestType().predict(set.data), ContainsSubstring("not been fitted"));
  CHECK_THROWS_WITH(fitted.predict(Tensor<float>({2, 5})), ContainsSubstring("found [2, 5]"));
  CHECK_THROWS_WITH(TestType(set.data, Tensor<int>({8})), ContainsSubstring("each of 9 samples, found [8]"));
  CHECK_THROWS_WITH(TestType(set.data.slice(0, 0), Tensor<int>({0})), ContainsSubstring("samples, found 0"));
  set.data(GENERATE(0, 8), features - 1) =
      GENERATE(std::numeric_limits<float>::quiet_NaN(), -std::numeric_limits<float>::infinity());
  CHECK_THROWS_WITH(TestType(set.data, set.labels), ContainsSubstring("a NaN"));
  CHECK_THROWS_WITH(fitted.predict(set.data), ContainsSubstring("a NaN"));
}

TEMPLATE_LIST_TEST_CASE("a classifier is saved and loaded, and survives a damaged file", "[stats][io]", Classifiers) {
  const io_files::Folder folder;
  const Clusters set(36, {GENERATE(3, 16)});
  const TestType fitted(set.data, set.labels);
  save(fitted, folder / "saved");
  CHECK(load<TestType>(folder / "saved").scores(set.data) == fitted.scores(set.data));
  CHECK(load<TestType>(folder / "saved").predict(set.data) == set.labels);
  CHECK_THROWS_WITH(save(TestType(), folder / "none"), ContainsSubstring("not been fitted"));
  const auto use = [&](const std::filesystem::path& path) { load<TestType>(path).predict(set.data.slice(0, 3)); };
  CHECK(damage::refusals(folder / "saved", TestType::type, use) >= 10);
}

}  // namespace classifier_test
