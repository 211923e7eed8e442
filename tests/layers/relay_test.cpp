#include "lamina/lamina.hpp"
#include "support/tensors.hpp"

namespace relay_test {

using namespace support;

/// A nested sequence hides the pooling from the convolution, so the two then take the whole batch in turn.
Model<float> pooled(bool relayed) {
  Sequence<float> branch(Conv<2>(32, {.padding = 1, .name = "conv"}), ReLU());
  relayed ? branch.add(MaxPool<2>(3, {.stride = 2})) : branch.add(Sequence(MaxPool<2>(3, {.stride = 2})));
  return Model({90, 90, 2}, ReLU(), Add(branch, Sequence(Conv<2>(32, {.stride = 2, .name = "skip"}))));
}

TEST_CASE("A batch that is relayed in turns gives the results of the whole batch, in less memory", "[layers]") {
  const Tensor<float> inputs = random_tensor<float>({14, 90, 90, 2});
  Model<float> relayed = pooled(true);
  Model<float> whole = pooled(false);
  set_state(whole, state_of(relayed));
  const auto results = [&](Model<float>& model) {
    Pass<float> pass = model.forward(inputs);
    const Tensor<float> input_delta = pass.backward(random_tensor<float>(pass.output().shape(), 2));
    Arrays all = gradients_of(model);
    all["input_delta"] = input_delta.cast<double>();
    all["output"] = pass.output().cast<double>();
    all["prediction"] = model.predict(inputs).cast<double>();
    return all;
  };
  check_close(results(relayed), results(whole), 3e-5);
  CHECK(relayed.working_bytes() < whole.working_bytes() * 3 / 4);
}

}  // namespace relay_test
