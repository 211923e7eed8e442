#include "support/nets.hpp"

namespace dropout_test {

using namespace support;

double share_of_zeros(const auto& values) { return (values == 0).template cast<double>().mean(); }

TEST_CASE("Dropout zeroes its rate of the elements, independently, and keeps the mean", "[layers]") {
  const double rate = GENERATE(0.1, 0.5, 0.8);
  const Tensor<float> ones({101, 397}, 1);
  Model model({397}, Dropout(rate));
  const Tensor<float> first = model.forward(ones).output();
  const Tensor<float> second = model.forward(ones).output();
  CHECK_THAT(share_of_zeros(first.array()), WithinAbs(rate, 0.01));  // four deviations or more
  CHECK(((first.array() == 0) || ((first.array() - static_cast<float>(1 / (1 - rate))).abs() < 1e-5F)).all());
  CHECK_THAT(share_of_zeros(first.array() + second.array()), WithinAbs(rate * rate, 0.01));
  for (const Index gap : {1, 16, 397}) {
    const Index count = first.size() - gap;
    CHECK_THAT(share_of_zeros(first.array().head(count) + first.array().tail(count)), WithinAbs(rate * rate, 0.015));
  }
  Model twice({397}, Dropout(rate), Dropout(rate));
  CHECK_THAT(share_of_zeros(twice.forward(ones).output().array()), WithinAbs(1 - (1 - rate) * (1 - rate), 0.01));
}

TEST_CASE("Dropout's backward pass uses its forward pass's mask, as batches grow and shrink", "[layers]") {
  const Isa chosen = isa();
  Model model({37}, Dropout(0.4));
  for (const Isa each : supported_isas()) {
    set_isa(each);
    for (const Index batch : {4, 1, 900, 3}) {
      const Tensor<float> ones({batch, 37}, 1);
      Pass<float> pass = model.forward(ones);
      CHECK(pass.backward(ones) == pass.output());
    }
  }
  set_isa(chosen);
}

TEST_CASE("Dropout at a rate of 1 gives zeros, and other rates than 0 to 1 are refused", "[layers]") {
  CHECK(Model({7}, Dropout(1)).forward(random_tensor({3, 7})).output() == Tensor<float>({3, 7}));
  for (const double rate : {-0.1, 1.5, std::nan("")}) {
    CHECK_THROWS_WITH(Model({7}, Dropout(rate)), StartsWith("layer 0 (dropout): rate: expected 0 to 1"));
  }
}

}  // namespace dropout_test
