#include <sstream>

#include "io/files.hpp"
#include "lamina/io.hpp"
#include "support/nets.hpp"

namespace public_api_test {

using namespace support;

TEST_CASE("The calls that programs are written against work together", "[model]") {
  const io_files::Folder folder;
  const Tensor<float> inputs = random_tensor({4, 28, 28, 1});
  const Tensor<int> targets({4}, {3, 1, 4, 9});
  const Dataset train(inputs, targets);
  const Dataset test(inputs, targets);

  Model model({28, 28, 1}, Conv<2>(32, {.kernel = 3, .padding = 1}), ReLU(), MaxPool<2>(2),
              Conv<2>(64, {.kernel = {3, 5}, .dilation = 2}), ReLU(), Flatten(), Dropout(0.3), Dense(10));
  Trainer trainer(model, CrossEntropy(), SGD({.rate = 0.05, .momentum = 0.9}));
  const History history = trainer.fit(train, {.epochs = 5, .batch = 64, .validation = test, .progress = nullptr});
  CHECK(history.size() == 5);
  const float loss = trainer.step(inputs, targets);
  CHECK(std::isfinite(loss));

  const Arrays before = state_of(model);
  SGD optimizer;
  auto pass = model.forward(inputs, Mode::train);
  const Tensor<float> input_delta = pass.backward(random_tensor({4, 10}));
  optimizer.update(model);
  CHECK(input_delta.shape() == inputs.shape());
  CHECK(state_of(model) != before);

  const Tensor<float> scores = model.predict(inputs);
  std::ostringstream out;
  out << model;
  CHECK_THAT(out.str(), ContainsSubstring("[10, 6, 64]"));

  save(model, folder / "digits.safetensors");
  const Model<float> again = load(folder / "digits.safetensors");
  CHECK(again.predict(inputs) == scores);
  Model<float> fresh = from_description(describe(model));
  CHECK(fresh.predict(inputs) != scores);
  const std::map<std::string, Tensor<float>> tensors = read_tensors(folder / "digits.safetensors");
  write_tensors(folder / "state_dict.safetensors", tensors);
  load_weights(fresh, folder / "state_dict.safetensors");
  CHECK(fresh.predict(inputs) == scores);
}

}  // namespace public_api_test
