#include "support/training.hpp"

namespace losses_test {

using namespace support;

TEST_CASE("Cross-entropy and squared error give PyTorch's values and gradients", "[train]") {
  check_loss("losses", "cross entropy", CrossEntropy());
  check_loss("losses", "cross entropy per position", CrossEntropy());
  check_loss("losses", "cross entropy of large logits", CrossEntropy());
  check_loss("losses", "squared error", SquaredError());
  check_loss("losses", "squared error of labels", SquaredError());
}

TEST_CASE("Squared error is half the sum per sample, averaged over the batch", "[train]") {
  const auto result = evaluate(SquaredError(), Tensor<float>({2, 1}, {1, 5}), Tensor<float>({2}, {2, 2}));
  CHECK(result.value == (1 + 9) / 4.0);
  CHECK(result.delta == Tensor<float>({2, 1}, {-0.5, 1.5}));
}

TEST_CASE("Targets that do not fit the outputs are refused with what was expected", "[train]") {
  const Tensor<float> outputs({2, 3});
  CHECK_THROWS_WITH(evaluate(CrossEntropy(), outputs, Tensor<int>({2}, {0, 3})),
                    ContainsSubstring("from 0 to 2") && ContainsSubstring("found 3 in sample 1"));
  CHECK_THROWS_WITH(evaluate(CrossEntropy(), outputs, Tensor<int>({2}, {-1, 0})), ContainsSubstring("found -1"));
  CHECK_THROWS_WITH(evaluate(CrossEntropy(), outputs, Tensor<int>({5})), EndsWith("[2, 3], found [5]"));
  CHECK_THROWS_WITH(evaluate(CrossEntropy(), outputs), EndsWith("found none"));
  CHECK_THROWS_WITH(evaluate(CrossEntropy(), Tensor<float>({2, 1}), Tensor<int>({2})), ContainsSubstring("2 classes"));
  CHECK_THROWS_WITH(evaluate(SquaredError(), outputs, Tensor<float>({3, 2})), EndsWith("[2, 3], found [3, 2]"));
}

}  // namespace losses_test
