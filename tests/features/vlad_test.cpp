#include "lamina/features/vlad.hpp"

#include "support/tensors.hpp"

namespace vlad_test {

using namespace lamina;
using support::difference;
using support::random_tensor;

/// The formula, with each word's rank found by counting.
Tensor<double> reference(const Tensor<float>& words, const Tensor<float>& set, const VLADOptions& options) {
  Tensor<double> code(words.shape());
  for (Index j = 0; j < set.shape()[0]; ++j) {
    const Tensor<double> residuals((-(words.matrix().rowwise() - set.matrix().row(j))).cast<double>());
    const Eigen::ArrayXd squares = residuals.matrix().rowwise().squaredNorm();
    Eigen::ArrayXd weights = (-squares / (2 * options.sigma * options.sigma)).exp();
    for (Index i = 0; i < squares.size(); ++i) weights[i] *= (squares < squares[i]).count() < options.neighbours;
    code.matrix().array() += residuals.matrix().array().colwise() * (weights / weights.sum());
  }
  return (code.array().sign() * code.array().abs().pow(options.power)).matrix().normalized();
}

TEST_CASE("VLAD follows its formula", "[features][vlad]") {
  const VLADOptions options = GENERATE(VLADOptions{.words = 7, .neighbours = 3, .sigma = 0.8},
                                       VLADOptions{.words = 5, .neighbours = 1, .sigma = 1, .power = 1},
                                       VLADOptions{.words = 2, .sigma = 2, .power = 0.3});
  const VLAD vlad(random_tensor({80, 4}), options);
  const Tensor<float> set = random_tensor({11, 4}, 2);
  CHECK(difference(vlad.encode(set), reference(vlad.codebook().centres(), set, options)) < 1e-5);
}

TEST_CASE("VLAD's width follows the data, so that their unit does not matter", "[features][vlad]") {
  const Tensor<float> data = random_tensor({80, 4});
  const Tensor<float> larger(data.matrix() * 1024);
  CHECK(difference(VLAD(larger, {.words = 6}).encode(larger.slice(0, 9)),
                   VLAD(data, {.words = 6}).encode(data.slice(0, 9))) < 1e-5);
  CHECK(VLAD(Tensor<float>({2, 1}, {0, 4}), {.words = 2}).sigma() == Approx(std::sqrt(8)));
}

TEST_CASE("VLAD encodes empty sets and distant descriptors", "[features][vlad]") {
  const VLAD vlad(random_tensor({80, 4}), {.words = 6});
  CHECK(vlad.encode(Tensor<float>({0, 4})) == Tensor<float>({24}));
  CHECK(vlad.encode(Tensor<float>({1, 4}, 1e4F)).matrix().norm() == Approx(1));
}

TEST_CASE("VLAD refuses wrong options and descriptors", "[features][vlad]") {
  const Tensor<float> data = random_tensor({20, 4});
  CHECK_THROWS_WITH(VLAD(data), ContainsSubstring("100 clusters of 20 samples"));
  CHECK_THROWS_WITH(VLAD(data, {.words = 3, .neighbours = 0}), ContainsSubstring("1 neighbour, found 0"));
  CHECK_THROWS_WITH(VLAD(data, {.words = 3, .power = 2}), ContainsSubstring("power"));
  CHECK_THROWS_WITH(VLAD(data, {.words = 3}).encode(Tensor<float>({2, 5})), ContainsSubstring("x 4, found [2, 5]"));
  CHECK_THROWS_WITH(VLAD().encode(data), ContainsSubstring("not been fitted"));
}

}  // namespace vlad_test
