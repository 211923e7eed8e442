#include "lamina/stats/knn.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/harness.hpp"
#include "stats/sklearn.hpp"

namespace knn_test {

using namespace lamina;
using support::difference;
using support::random_tensor;

TEST_CASE("k-NN finds scikit-learn's neighbours and votes", "[stats][knn]") {
  const std::string set = GENERATE("narrow", "broad");
  kernel_harness::on_every_target([&]<class T>(T) {
    const double tolerance = std::is_same_v<T, float> ? 1e-6 : 1e-13;
    const sklearn::Case<T> expected(set, "knn");
    const KNN knn(expected.data, expected.labels, {.neighbours = 4});
    const Neighbours<T> found = knn.neighbours(expected.queries);
    CHECK(found.indices == expected["indices"].template cast<int>());
    CHECK(difference(found.distances, expected["distances"]) < tolerance);
    CHECK(difference(knn.probabilities(expected.queries), expected["probabilities"]) < tolerance);
    CHECK(knn.predict(expected.queries) == expected["labels"].template cast<int>());
    const KNN weighted(Tensor<T>(expected.data), expected.labels, {.neighbours = 4, .weighted = true});
    CHECK(difference(weighted.scores(expected.queries), expected["weighted"]) < tolerance);
    CHECK(weighted.predict(expected.data) == expected.labels);
  });
}

TEST_CASE("k-NN is exact among ties and far from zero", "[stats][knn]") {
  const Index features = GENERATE(1, 3, 15, 21);
  const float offset = GENERATE(0.0F, 1e6F);
  const Index count = GENERATE(1, 40);
  CAPTURE(features, offset, count);
  Tensor<float> data = random_tensor({601, features});
  data.array() = data.array().round() + offset;
  data.slice(0, 300).array() += 3000;
  const Tensor<float> queries(data.slice(296, 9));
  const Neighbours<float> found = KNN(data, Tensor<int>({601}), {.neighbours = count}).neighbours(queries);
  Tensor<int> expected({9, count});
  for (Index i = 0; i < 9; ++i) {
    std::vector<std::pair<float, int>> all(601);
    for (int j = 0; j < 601; ++j) {
      float sum = 0;
      for (Index k = 0; k < features; ++k) sum += std::pow(data[j * features + k] - queries[i * features + k], 2.0F);
      all[detail::to_size(j)] = {sum, j};
    }
    std::partial_sort(all.begin(), all.begin() + count, all.end());
    for (Index j = 0; j < count; ++j) expected(i, j) = all[detail::to_size(j)].second;
  }
  CHECK(found.indices == expected);
}

TEST_CASE("k-NN refuses too few samples, and distances that overflow", "[stats][knn]") {
  const Index features = GENERATE(2, 20);
  const Tensor<float> data = random_tensor({4, features});
  CHECK_THROWS_WITH(KNN(data, Tensor<int>({4})), ContainsSubstring("5 neighbours among 4 samples"));
  CHECK_THROWS_WITH(KNN(data, Tensor<int>({4}), {.neighbours = 0}), ContainsSubstring("0 neighbours"));
  const KNN knn(data, Tensor<int>({4}), {.neighbours = 4});
  CHECK_THROWS_WITH(knn.predict(Tensor<float>({1, features}, 1e30F)), ContainsSubstring("too large to square"));
}

}  // namespace knn_test
