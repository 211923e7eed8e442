#include "support/nets.hpp"

namespace metrics_test {

using namespace support;

TEST_CASE("Accuracy, top-k and the confusion matrix count a known case", "[train]") {
  const Tensor<float> scores({5, 3}, {3, 2, 1, 3, 2, 1, 3, 2, 1, 0, 7, 7, 0, 7, 7});
  const Tensor<int> labels({5}, {0, 1, 2, 1, 2});
  CHECK(accuracy(scores, labels) == 0.4);
  CHECK(top_k_accuracy(scores, labels, 2) == 0.8);
  CHECK(top_k_accuracy(scores, labels, 5) == 1);

  ConfusionMatrix matrix(3);
  matrix.add(scores, labels);
  CHECK(detail::text(matrix) == "1 0 0\n1 1 0\n1 1 0\n");
  CHECK(matrix.accuracy() == 0.4);
  CHECK(matrix.recall(0) == 1);
  CHECK(matrix.precision(0) == 1 / 3.0);
  CHECK(matrix.precision(2) == 0);
}

TEST_CASE("A single output is the logit of class 1, and a NaN is never right", "[train]") {
  const Tensor<float> logits({4, 1}, {-1, 0, 2, 3});
  const Tensor<int> labels({4}, {0, 0, 1, 0});
  Model<float> identity({1}, Sequence());
  CHECK(accuracy(logits, labels) == 0.75);
  CHECK(Trainer(identity, BinaryCrossEntropy(), SGD()).evaluate(Dataset(logits, labels)).accuracy == 0.75);
  CHECK(confusion_matrix(identity, Dataset(logits, labels))(0, 1) == 1);
  const Tensor<float> broken({2, 2}, std::numeric_limits<float>::quiet_NaN());
  CHECK(accuracy(broken, Tensor<int>({2}, {0, 1})) == 0);
  CHECK_THROWS_WITH(ConfusionMatrix(2).add(broken, Tensor<int>({2})), EndsWith("NaN"));
}

TEST_CASE("Metrics on a data set span its batches and positions", "[train]") {
  const Tensor<float> scores = random_tensor({131, 2, 5});
  Tensor<int> labels({131, 2});
  for (Index i = 0; i < labels.size(); ++i) labels[i] = static_cast<int>(i % 5);
  Model<float> identity({2, 5}, Sequence());
  const Dataset<float> data(scores, labels);
  CHECK(top_k_accuracy(identity, data, 3) == top_k_accuracy(scores, labels, 3));
  CHECK(confusion_matrix(identity, data).accuracy() == accuracy(scores, labels));
  CHECK(Trainer(identity, CrossEntropy(), SGD()).evaluate(data).accuracy == accuracy(identity, data));
  CHECK_THROWS_WITH(accuracy(identity, Dataset(scores)), EndsWith("found none"));
  CHECK_THROWS_WITH(top_k_accuracy(scores, labels, 0), StartsWith("k:"));
  CHECK_THROWS_WITH(ConfusionMatrix(4).add(scores, labels), ContainsSubstring("for 4 classes"));
}

}  // namespace metrics_test
