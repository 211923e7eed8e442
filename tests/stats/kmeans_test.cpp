#include "lamina/stats/kmeans.hpp"

#include <set>

#include "kernels/harness.hpp"
#include "stats/sklearn.hpp"

namespace kmeans_test {

using namespace lamina;
using support::difference;
using support::random_tensor;

TEST_CASE("k-means from given centres takes scikit-learn's steps", "[stats][kmeans]") {
  const auto row = GENERATE(table<std::string, KMeansOptions>({{"few", {}},
                                                               {"many", {}},
                                                               {"empty", {}},
                                                               {"cut_short", {.max_iterations = 2}},
                                                               {"loose", {.tolerance = 0.05}}}));
  CAPTURE(std::get<0>(row));
  const support::Arrays expected = sklearn::result(std::get<0>(row));
  kernel_harness::on_every_target([&]<class T>(T) {
    const double tolerance = std::is_same_v<T, float> ? 2e-6 : 1e-12;
    const Tensor<T> data = expected.at("data").cast<T>();
    const auto fitted = KMeans<T>::from_centres(data, expected.at("start").cast<T>(), std::get<1>(row));
    CHECK(difference(fitted.centres(), expected.at("centres")) < tolerance);
    CHECK(fitted.predict(data) == expected.at("labels").cast<int>());
    CHECK(difference(fitted.squared_distances(data.slice(0, 5)), expected.at("distances")) < tolerance);
    CHECK_THAT(fitted.inertia(), WithinRel(expected.at("inertia")[0], tolerance));
    CHECK(fitted.iterations() == static_cast<Index>(expected.at("iterations")[0]));
  });
}

TEST_CASE("k-means++ starts are as good as scikit-learn's, and restarts are better", "[stats][kmeans]") {
  const support::Arrays expected = sklearn::result("many");
  const Tensor<float> data = expected.at("data").cast<float>();
  double mean = 0;
  for (std::uint64_t seed = 0; seed < 50; ++seed) mean += KMeans(data, {.clusters = 21, .seed = seed}).inertia() / 50;
  CHECK_THAT(mean, WithinRel(expected.at("seeded_inertia")[0], 0.02));
  CHECK(KMeans(data, {.clusters = 21, .restarts = 20}).inertia() < 0.98 * mean);
}

TEST_CASE("k-means repeats itself on several threads, and keeps its precision far from zero",
          "[stats][kmeans][threads]") {
  Tensor<float> data = random_tensor({2000, 9});
  for (Index i = 0; i < 2000; ++i) data(i, i % 9) += 20;
  const int before = threads();
  set_threads(3);
  const KMeans near(data, {.clusters = 9});
  CHECK(KMeans(data, {.clusters = 9}).centres() == near.centres());
  set_threads(before);
  CHECK(near.inertia() / 18'000 == Approx(1).epsilon(0.05));
  data.array() += 1e5F;
  CHECK(KMeans(data, {.clusters = 9}).inertia() == Approx(near.inertia()).epsilon(1e-3));
}

TEST_CASE("k-means copes with fewer distinct samples than clusters", "[stats][kmeans]") {
  const Tensor<float> data({6, 1}, {1, 1, 1, 4, 4, 4});
  const KMeans fitted(data, {.clusters = GENERATE(2, 4, 6)});
  CHECK(fitted.inertia() == 0);
  CHECK(fitted.iterations() <= 3);
  CHECK(std::set(fitted.centres().begin(), fitted.centres().end()) == std::set{1.0F, 4.0F});
}

TEST_CASE("k-means refuses what it cannot fit or assign", "[stats][kmeans]") {
  Tensor<float> data = random_tensor({6, 4});
  const KMeans fitted(data, {.clusters = 2});
  CHECK_THROWS_WITH(KMeans(data), ContainsSubstring("8 clusters of 6 samples"));
  CHECK_THROWS_WITH(KMeans(data, {.clusters = 2, .restarts = 0}), ContainsSubstring("found 0, 300"));
  CHECK_THROWS_WITH(KMeans<>::from_centres(data, Tensor<float>({2, 3})), ContainsSubstring("x 4, found [2, 3]"));
  CHECK_THROWS_WITH(KMeans().predict(data), ContainsSubstring("not been fitted"));
  data[7] = GENERATE(std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity());
  CHECK_THROWS_WITH(KMeans(data, {.clusters = 2}), ContainsSubstring("a NaN"));
  CHECK_THROWS_WITH(fitted.predict(data), ContainsSubstring("a NaN"));
  CHECK_THROWS_WITH(fitted.squared_distances(data), ContainsSubstring("a NaN"));
}

}  // namespace kmeans_test
