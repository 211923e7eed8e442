#include "lamina/stats/pca.hpp"

#include "kernels/harness.hpp"
#include "stats/sklearn.hpp"

namespace pca_test {

using namespace lamina;
using support::difference;
using support::random_tensor;

template <class T>
Tensor<double> product(const Tensor<T>& a, const Tensor<T>& b) {
  return a.matrix().template cast<double>().lazyProduct(b.matrix().template cast<double>().transpose());
}

template <class T>
double departure_from_orthonormal(const Tensor<T>& rows) {
  Tensor<double> identity({rows.shape()[0], rows.shape()[0]});
  identity.matrix().setIdentity();
  return difference(product(rows, rows), identity);
}

TEST_CASE("PCA agrees with scikit-learn", "[stats][pca]") {
  const auto row = GENERATE(table<std::string, PCAOptions>({{"tall", {.components = 4}},
                                                            {"wide", {.components = 5}},
                                                            {"whitened", {.components = 3, .whiten = true}},
                                                            {"share", {.variance = 0.9}}}));
  PCAOptions options = std::get<1>(row);
  options.solver = GENERATE(PCASolver::exact, PCASolver::randomized);
  CAPTURE(std::get<0>(row), options.solver);
  const support::Arrays expected = sklearn::result(std::get<0>(row));
  kernel_harness::on_every_target([&]<class T>(T) {
    const double tolerance = std::is_same_v<T, float> ? 2e-5 : 1e-11;
    const Tensor<T> data = expected.at("data").cast<T>();
    const PCA pca(data, options);
    const Tensor<T> outputs = pca.transform(data.slice(0, 5));
    CHECK(difference(pca.mean(), expected.at("mean")) < tolerance);
    CHECK(difference(pca.components(), expected.at("components")) < tolerance);
    CHECK(difference(pca.variances(), expected.at("variances")) < tolerance);
    CHECK_THAT(pca.explained(), WithinAbs(expected.at("explained")[0], tolerance));
    CHECK(difference(outputs, expected.at("outputs")) < tolerance);
    CHECK(difference(pca.inverse_transform(outputs), expected.at("restored")) < tolerance);
  });
}

TEST_CASE("eigenvectors are orthonormal and right, however the values cluster", "[stats][pca][threads]") {
  const Index size = GENERATE(1, 2, 3, 70);
  const std::string kind = GENERATE("random", "identity", "zero", "pairs", "graded", "tiny");
  CAPTURE(size, kind);
  Tensor<double> matrix = random_tensor<double>({size, size});
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) {
      double& entry = matrix(i, j);
      if (kind == "identity" || kind == "zero") entry = kind == "identity" && i == j;
      if (kind == "pairs")
        entry = i == j ? std::abs(static_cast<double>(2 * i - size) / 2) : i == j + 1;  // Wilkinson's
      if (kind == "graded") entry = std::ldexp(entry, -static_cast<int>(i + j));
      if (kind == "tiny") entry = std::ldexp(entry, -80);
      matrix(j, i) = entry;
    }
  }
  kernel_harness::on_every_target([&]<class T>(T) {
    const double tolerance = 100 * std::numeric_limits<T>::epsilon();
    kernels::Workspace workspace;
    const detail::SymmetricEigen<T> eigen(workspace, matrix.cast<T>());
    const Tensor<double> vectors = eigen.vectors(workspace, size).template cast<double>();
    Tensor<double> scaled = vectors;
    for (Index i = 0; i < size; ++i) scaled.sample(i).array() *= eigen.value(i);
    CHECK(departure_from_orthonormal(vectors) < tolerance);
    CHECK(difference(product(vectors, matrix), scaled, 1e-300) < tolerance);
    for (Index i = 1; i < size; ++i) REQUIRE(eigen.value(i - 1) >= eigen.value(i));
  });
}

TEST_CASE("a large PCA decorrelates its data on several threads", "[stats][pca][threads]") {
  const Shape shape = GENERATE(Shape{700, 650}, Shape{150, 600});
  const int before = threads();
  set_threads(3);
  const Tensor<float> data = random_tensor(shape);
  const PCA pca(data, {.components = 20, .whiten = true, .solver = PCASolver::exact});
  Tensor<float> outputs(pca.transform(data).matrix().transpose());
  set_threads(before);
  outputs.array() /= std::sqrt(static_cast<float>(shape[0] - 1));
  CHECK(departure_from_orthonormal(outputs) < 1e-4);
  CHECK(departure_from_orthonormal(pca.components()) < 1e-5);
}

TEST_CASE("data of low rank still get orthonormal components and finite whitening", "[stats][pca]") {
  const Shape shape = GENERATE(Shape{30, 45}, Shape{45, 30});
  const Index rank = GENERATE(0, 2);
  const PCASolver solver = GENERATE(PCASolver::exact, PCASolver::randomized);
  CAPTURE(shape, rank, solver);
  Tensor<float> data(shape, 5);
  data.matrix().topRows(rank) += random_tensor({rank, shape[1]}).matrix();
  const PCA pca(data, {.whiten = true, .solver = solver});
  REQUIRE(pca.outputs() == 30);
  CHECK(departure_from_orthonormal(pca.components()) < 1e-5);
  CHECK(pca.explained() == Approx(1));
  CHECK(pca.transform(data).array().abs().maxCoeff() < 10);
  CHECK(difference(pca.inverse_transform(pca.transform(data)), data) < 1e-5);
}

TEST_CASE("PCA keeps its precision far from zero, and takes pictures and Eigen matrices", "[stats][pca]") {
  Tensor<float> data = random_tensor({300, 2, 3});
  const PCA near(data);
  CHECK(PCA<float>(data.matrix()).components() == near.components());
  data.array() += 4000;
  CHECK(difference(PCA(data).variances(), near.variances()) < 1e-3);
  CHECK(near.transform(data.slice(0, 0)).shape() == Shape{0, 6});
}

TEST_CASE("PCA refuses what it cannot fit or transform", "[stats][pca]") {
  Tensor<float> data = random_tensor({6, 4});
  CHECK_THROWS_WITH(PCA(data, {.components = 5}), ContainsSubstring("1 to 4 components, found components = 5"));
  CHECK_THROWS_WITH(PCA(data, {.variance = 95}), ContainsSubstring("found 95"));
  CHECK_THROWS_WITH(PCA<float>(data.slice(0, 1)), ContainsSubstring("at least 2 samples"));
  CHECK_THROWS_WITH(PCA<float>(data.sample(0)), ContainsSubstring("samples x features, found [4]"));
  CHECK_THROWS_WITH(PCA(data).transform(Tensor<float>({2, 3})), ContainsSubstring("samples x 4, found [2, 3]"));
  CHECK_THROWS_WITH(PCA().transform(data), ContainsSubstring("not been fitted"));
  data[7] = GENERATE(std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity(), 1e30F);
  const PCASolver solver = GENERATE(PCASolver::exact, PCASolver::randomized);
  CHECK_THROWS_WITH(PCA(data, {.solver = solver}), ContainsSubstring("a NaN, or values too large"));
}

}  // namespace pca_test
