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

TEST_CASE("Label smoothing, class weights and soft targets are PyTorch's", "[train]") {
  const std::vector<double> weights{0.5, 2, 0, 1, 3};
  check_loss("losses", "smoothed", CrossEntropy({.label_smoothing = 0.1}));
  check_loss("losses", "smoothed large logits", CrossEntropy({.label_smoothing = 0.1}));
  check_loss("losses", "weighted", CrossEntropy({.class_weights = weights}));
  check_loss("losses", "soft", CrossEntropy());
  const CrossEntropy both({.label_smoothing = 0.2, .class_weights = weights});
  check_loss("losses", "weighted and smoothed", both);
  check_loss("losses", "soft, weighted and smoothed", both);
}

TEST_CASE("Binary cross-entropy, mean squared error and Huber's loss are PyTorch's", "[train]") {
  for (const char* name : {"binary", "binary of large logits", "binary of one output", "binary of labels"})
    check_loss("losses", name, BinaryCrossEntropy());
  check_loss("losses", "weighted binary",
             BinaryCrossEntropy(
                 {.label_smoothing = 0.2, .class_weights = {0.5, 2, 0, 1, 3}, .positive_weights = {3, 1, 0, 2, 0.5}}));
  check_loss("losses", "mean squared", MeanSquaredError());
  check_loss("losses", "huber", Huber({.delta = 0.7}));
  const double confident = evaluate(BinaryCrossEntropy(), Tensor<float>({1, 1}, 20), Tensor<int>({1}, 1)).value;
  CHECK_THAT(confident, WithinRel(std::exp(-20.0), 1e-5));
}

TEST_CASE("The triplet loss is PyTorch's, on given triplets and on the hardest of a batch", "[train]") {
  check_loss("losses", "triplet", Triplet());
  check_loss("losses", "triplet with swap", Triplet({.margin = 0.4, .p = 3, .swap = true}));
  check_loss("losses", "triplet of p 1", Triplet({.p = 1}));
  check_loss("losses", "hardest triplets", Triplet());
}

TEST_CASE("A weighted sum gives each head its outputs and targets", "[train]") {
  const WeightedSum classes(Head(4, CrossEntropy()), Head(4, CrossEntropy(), {.weight = 0.3}));
  check_loss("losses", "heads that share labels", classes);
  check_loss("losses", "heads with own labels", classes);
  check_loss("losses", "heads with own values",
             WeightedSum(Head(3, MeanSquaredError(), {.weight = 2}), Head(4, Huber())));
  CHECK_THROWS_WITH(evaluate(classes, Tensor<float>({2, 9}), Tensor<int>({2})), ContainsSubstring("8 outputs in all"));
}

TEST_CASE("An auxiliary head learns values while the first head's accuracy is reported", "[train]") {
  const WeightedSum loss(Head(2, CrossEntropy()), Head(1, SquaredError(), {.weight = 0.005, .reads = Reads::values}));
  const Batch<float> batch{.inputs = Tensor<float>({2, 3}, {1, 0, 9, 0, 1, 7}),
                           .labels = Tensor<int>({2}, {0, 1}),
                           .values = Tensor<float>({2}, {5, 5})};
  Model<float> identity({3}, Sequence());
  const Score score = Trainer(identity, loss, SGD()).evaluate(Dataset(batch));
  CHECK_THAT(score.loss, WithinRel(std::log1p(std::exp(-1.0)) + 0.005 * (16 + 4) / 4, 1e-6));
  CHECK(score.accuracy == 1);
  CHECK(check_gradients(Model({3}, Dense(3)), loss, batch.inputs, batch.targets()));
}

TEST_CASE("A batch that a loss can learn nothing from has a loss of zero", "[train]") {
  const Tensor<float> one = random_tensor({1, 2});
  const Tensor<int> label({1});
  for (const auto& result :
       {evaluate(Triplet(), one, label), evaluate(CrossEntropy({.class_weights = {0, 1}}), one, label)}) {
    CHECK(result.value == 0);
    CHECK(result.delta == Tensor<float>({1, 2}));
  }
}

TEST_CASE("A sum over many elements loses none to the threads", "[train][threads]") {
  const Tensor<float> outputs = random_tensor({7, 20011});
  const auto result = evaluate(SquaredError(), outputs, Tensor<float>(outputs.shape()));
  CHECK_THAT(result.value, WithinRel(outputs.cast<double>().array().square().sum() / 14, 1e-6));
  CHECK((result.delta.array() * 7 - outputs.array()).abs().maxCoeff() < 1e-5);
}

TEST_CASE("Options and targets that make no sense for a loss are refused", "[train]") {
  const Tensor<float> outputs({2, 3});
  CHECK_THROWS_WITH(CrossEntropy({.label_smoothing = 1.5}), StartsWith("label_smoothing:"));
  CHECK_THROWS_WITH(CrossEntropy({.class_weights = {1, -1}}), StartsWith("class_weights:"));
  CHECK_THROWS_WITH(Huber({.delta = 0}), StartsWith("delta:"));
  CHECK_THROWS_WITH(Triplet({.p = 0.5}), StartsWith("p:"));
  CHECK_THROWS_WITH(evaluate(CrossEntropy({.class_weights = {1, 1}}), outputs, Tensor<int>({2})),
                    EndsWith("each of 3 classes, found 2"));
  CHECK_THROWS_WITH(evaluate(CrossEntropy(), outputs, Tensor<float>({2, 3}, -1)), ContainsSubstring("probabilities"));
  CHECK_THROWS_WITH(evaluate(BinaryCrossEntropy(), outputs, Tensor<float>({2, 3}, 2)),
                    ContainsSubstring("probabilities"));
  CHECK_THROWS_WITH(evaluate(BinaryCrossEntropy(), Tensor<float>({2, 1}), Tensor<int>({2}, 2)),
                    ContainsSubstring("from 0 to 1"));
  CHECK_THROWS_WITH(evaluate(Triplet(), outputs), ContainsSubstring("anchor, positive and negative"));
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
