#include "lamina/lamina.hpp"
#include "support/allocations.hpp"
#include "support/tensors.hpp"

namespace prediction_test {

using namespace support;

TEST_CASE("Threads that predict parts of a batch alone agree with single samples, and stop allocating",
          "[model][threads]") {
  struct Restore {
    int count = threads();
    ~Restore() { set_threads(count); }
  } const restore;
  set_threads(3);
  const Model<float> model({24, 24, 2}, Conv<2>(16), ReLU(), GlobalAvgPool(), Dense(3));
  const Tensor<float> inputs = random_tensor({41, 24, 24, 2});
  REQUIRE(detail::separate_parts(model.network(), inputs.shape(), 3) > 3);
  Tensor<float> outputs({41, 3});
  CHECK(steady_allocations([&] { model.predict(inputs, outputs); }) == 0);
  for (Index n = 0; n < 41; ++n)
    CHECK(difference(Tensor<float>(outputs.sample(n)), model.predict(inputs.sample(n))) < 1e-5);
}

}  // namespace prediction_test
