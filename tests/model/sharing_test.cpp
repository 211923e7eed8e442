#include <future>

#include "support/nets.hpp"

namespace sharing_test {

using namespace support;

/// Large enough for its kernels to use threads.
Model<float> wide_net() {
  return Model({10, 14, 16}, Conv<2>(32, {.padding = 1}), ReLU(), MaxPool<2>(2), Flatten(), Dropout(), Dense(40));
}

Arrays trained_on(int thread_count) {
  const int chosen = threads();
  set_threads(thread_count);
  Model<float> model = wide_net();
  Trainer trainer(model, SquaredError(), SGD({.rate = 1e-3, .momentum = 0.9}));
  for (int step = 0; step < 2; ++step) trainer.step(random_tensor({9, 10, 14, 16}), random_tensor({9, 40}));
  set_threads(chosen);
  return state_of(model);
}

TEST_CASE("Threads share a const model, and get the serial result", "[model][threads]") {
  const Model<float> shared = wide_net();  // its first use, which packs the weights, is contended too
  const auto inputs = [](int caller) { return random_tensor({1 + caller, 10, 14, 16}); };
  std::vector<std::future<Tensor<float>>> results(4);
  for (int caller = 0; caller < 4; ++caller) {
    results[detail::to_size(caller)] = std::async(std::launch::async, [&, caller] {
      for (int i = 0; i < 3; ++i) shared.predict(inputs(caller));
      return shared.predict(inputs(caller));
    });
  }
  for (int caller = 0; caller < 4; ++caller) {
    CHECK(results[detail::to_size(caller)].get() == wide_net().predict(inputs(caller)));
  }
}

TEST_CASE("Copies train on separate threads as they would alone", "[model][threads]") {
  const Model<float> original = small_net();
  const Dataset<float> data(stripes(20));
  const auto train = [&] {
    Model<float> copy = original;
    Trainer(copy, CrossEntropy(), SGD()).fit(data, quietly({.epochs = 2, .batch = 8}));
    return state_of(copy);
  };
  auto other = std::async(std::launch::async, train);
  const Arrays own = train();
  CHECK(other.get() == own);
  CHECK(train() == own);
}

TEST_CASE("One thread count repeats its bits, and another differs only by rounding", "[model][threads]") {
  const Arrays three = trained_on(3);
  CHECK(trained_on(3) == three);
  check_close(trained_on(1), three, 1e-5);
}

}  // namespace sharing_test
