#include "lamina/core/tensor.hpp"

#include <cstdint>
#include <numeric>
#include <vector>

#include "support/catch.hpp"

namespace tensor_test {

using namespace lamina;

Tensor<float> counting(const Shape& shape) {
  Tensor<float> tensor(shape);
  std::iota(tensor.begin(), tensor.end(), 0.0F);
  return tensor;
}

TEST_CASE("A new tensor is zero, filled or given its values", "[core]") {
  CHECK(Tensor<float>({3}) == Tensor<float>({3}, {0, 0, 0}));
  CHECK(Tensor<int>({2}, 7) == Tensor<int>({2}, {7, 7}));
  const std::vector<float> values{0, 1, 2, 3, 4, 5};
  CHECK(Tensor<float>({2, 3}, values) == counting({2, 3}));
  CHECK_FALSE(counting({3, 2}) == counting({2, 3}));
  CHECK_THROWS_WITH(Tensor<float>({2, 4}, values), "shape [2, 4] needs 8 values, found 6");
}

TEST_CASE("Default, empty and scalar tensors have the sizes that their shapes say", "[core]") {
  CHECK(Tensor<float>().empty());
  CHECK(Tensor<float>().cast<int>().empty());
  const Tensor<float> no_samples({0, 3});
  CHECK(no_samples.empty());
  CHECK(no_samples.cast<double>().shape() == Shape{0, 3});
  const Tensor<float> scalar(Shape(), 2.5F);
  CHECK(scalar.size() == 1);
  CHECK(scalar() == 2.5F);
  CHECK(scalar.matrix()(0, 0) == 2.5F);
}

TEST_CASE("Elements are row-major, and indices are checked", "[core]") {
  const Tensor<float> tensor = counting({2, 3, 5});
  CHECK(tensor(1, 0, 0) == 15);
  CHECK(tensor(0, 1, 0) == 5);
  CHECK(tensor(1, 2, std::size_t{4}) == 29);
  CHECK_THROWS_WITH(tensor(0, 3, 0), "index 3 is outside axis 1 of [2, 3, 5]");
  CHECK_THROWS_WITH(tensor(0, 0, -1), "index -1 is outside axis 2 of [2, 3, 5]");
  CHECK_THROWS_WITH(tensor(0, 0), "2 indices into a tensor of shape [2, 3, 5]");
}

TEST_CASE("Tensors start on a 64-byte boundary", "[core]") {
  for (const Index size : {1, 3, 17, 1000, 3 << 20}) {
    CHECK(reinterpret_cast<std::uintptr_t>(Tensor<std::uint8_t>({size}).data()) % 64 == 0);
  }
}

TEST_CASE("Copies are deep, and moves keep the memory", "[core]") {
  Tensor<float> original = counting({2, 3});
  const Tensor<float> copy = original;
  const Tensor<float> from_view(original.view());
  original.fill(9);
  CHECK(copy == counting({2, 3}));
  CHECK(from_view == counting({2, 3}));

  const float* memory = original.data();
  const Tensor<float> moved = std::move(original);
  CHECK(moved.data() == memory);
  original = copy;
  CHECK(original == copy);
  CHECK(moved == Tensor<float>({2, 3}, 9));
}

TEST_CASE("A tensor keeps its memory while it is large enough", "[core]") {
  Tensor<float> tensor({4, 5});
  const float* memory = tensor.data();
  const Tensor<float> smaller = counting({2, 3});
  tensor = smaller;
  CHECK(tensor == smaller);
  tensor.resize({2, 10});
  CHECK(tensor.data() == memory);
  tensor.resize({7, 3});
  tensor.fill(1);
  CHECK(tensor.array().sum() == 21);
}

TEST_CASE("Slices, samples and reshaped views share the tensor's memory", "[core]") {
  Tensor<float> tensor = counting({4, 2, 3});
  CHECK(tensor.slice(1, 2).shape() == Shape{2, 2, 3});
  CHECK(tensor.slice(1, 2).data() == &tensor(1, 0, 0));
  CHECK(tensor.slice(4, 0).empty());
  CHECK(tensor.sample(3).shape() == Shape{2, 3});
  tensor.sample(3)(1, 2) = -1;
  CHECK(tensor.reshaped({24})(23) == -1);

  CHECK_THROWS_WITH(tensor.slice(3, 2), "no 2 entries from 3 in [4, 2, 3]");
  CHECK_THROWS_AS(tensor.sample(-1), Error);
  CHECK_THROWS_WITH(tensor.reshaped({5, 5}), "cannot reshape [4, 2, 3] to [5, 5]");
}

TEST_CASE("A view works on the user's memory at any alignment", "[core]") {
  std::vector<float> memory(7, 1.0F);
  TensorView<float>(memory.data() + 1, {2, 3}).array() *= 2;
  CHECK(memory == std::vector<float>{1, 2, 2, 2, 2, 2, 2});
}

TEST_CASE("cast converts each element and keeps the shape", "[core]") {
  CHECK(Tensor<double>({1, 3}, {1.75, -2.5, 3}).cast<int>() == Tensor<int>({1, 3}, {1, -2, 3}));
}

TEST_CASE("An Eigen map has a row per sample, and writes through", "[core]") {
  Tensor<float> tensor = counting({2, 3, 5});
  CHECK(tensor.matrix().rows() == 2);
  CHECK(tensor.matrix().cols() == 15);
  tensor.matrix()(1, 7) = -1;
  CHECK(tensor(1, 1, 2) == -1);
}

TEST_CASE("Eigen matrices of either storage order, blocks and expressions become tensors", "[core]") {
  const Eigen::MatrixXf by_column{{0, 1, 2}, {3, 4, 5}};
  const Eigen::Matrix<float, 2, 3, Eigen::RowMajor> by_row = by_column;
  CHECK(Tensor<float>(by_column) == counting({2, 3}));
  CHECK(Tensor<float>(by_row) == counting({2, 3}));
  CHECK(Tensor<float>(by_column.transpose()) == Tensor<float>({3, 2}, {0, 3, 1, 4, 2, 5}));
  CHECK(Tensor<float>(by_column.topRightCorner(1, 2).array() + 1) == Tensor<float>({1, 2}, {2, 3}));
  CHECK(Tensor<float>(by_column.row(1)) == Tensor<float>({3}, {3, 4, 5}));
  CHECK(Tensor<float>(by_column.col(2)) == Tensor<float>({2}, {2, 5}));
}

TEST_CASE("An argument borrows a tensor or a view, and copies an Eigen expression", "[core]") {
  Tensor<float> tensor = counting({2, 3});
  CHECK(TensorArgument<float>(tensor).data() == tensor.data());
  CHECK(TensorArgument<float>(tensor.sample(1)).data() == &tensor(1, 0));
  const TensorArgument<float> doubled(2 * tensor.matrix());
  tensor.fill(0);
  CHECK(doubled.cast<float>() == Tensor<float>({2, 3}, {0, 2, 4, 6, 8, 10}));
}

}  // namespace tensor_test
