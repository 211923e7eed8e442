#include "support/nets.hpp"
#include "support/training.hpp"

namespace mixed_sizes_test {

using namespace support;

/// Of three sizes, in stretches of one or two.
Example<float> photo(Index index) {
  const Index size = index * 2 / 3 % 3;
  return {.input = random_tensor({5 + size, 8 - size, 2}, detail::to_size(index)),
          .label = static_cast<int>(index % 2)};
}

Tensor<float> batch_of(const Tensor<float>& sample) {
  return Tensor<float>(sample.reshaped(sample.shape().batched(1)));
}

Model<float> any_size_net() { return Model({5, 8, 2}, Conv<2>(4), ReLU(), GlobalAvgPool(), Dense(2)); }

template <class Loss>
void check_one_step(const Loss& loss) {
  constexpr Index count = 7;
  Model<float> by_hand = any_size_net();
  std::vector<Pass<float>> passes;
  Tensor<float> outputs({count, 2});
  Tensor<int> labels({count});
  for (Index i = 0; i < count; ++i) {
    passes.push_back(by_hand.forward(batch_of(photo(i).input)));
    std::copy_n(passes.back().output().data(), 2, outputs.sample(i).data());
    labels[i] = photo(i).label.value_or(0);
  }
  const LossResult<float> whole = evaluate(loss, outputs, labels);
  for (Index i = 0; i < count; ++i) passes[detail::to_size(i)].backward(whole.delta.slice(i, 1));
  SGD({.rate = 0.5}).update(by_hand);

  Model<float> model = any_size_net();
  const Dataset data(count, photo);
  Trainer trainer(model, loss, SGD({.rate = 0.5}));
  CHECK_THAT(trainer.evaluate(data).loss, WithinAbs(whole.value, 1e-5));
  const History history = trainer.fit(data, quietly({.batch = count, .validation = data}));
  CHECK(trainer.position().steps == 1);
  CHECK_THAT(history[0].train.loss, WithinAbs(whole.value, 1e-5));
  check_close(state_of(model), state_of(by_hand), 1e-5);
}

TEST_CASE("A batch of mixed sizes is one step, whose loss sees all its samples", "[train]") {
  check_one_step(CrossEntropy({.class_weights = {1, 4}}));
  check_one_step(Triplet());
}

TEST_CASE("Where outputs differ in size too, each sample weighs the same", "[train]") {
  const auto load = [](Index i) { return Example<float>{.input = photo(i).input, .values = photo(i + 9).input}; };
  Model<float> model({5, 8, 2}, Conv<2>(2, {.padding = 1}));
  Model<float> by_hand = model;
  for (Index i = 0; i < 5; ++i) {
    Pass<float> pass = by_hand.forward(batch_of(load(i).input));
    pass.backward(evaluate(MeanSquaredError(), pass.output(), batch_of(load(i).values)).delta);
  }
  SGD({.rate = 0.1}).update(by_hand);
  Trainer(model, MeanSquaredError(), SGD({.rate = 0.5})).fit(Dataset(5, load), quietly({.batch = 5}));
  check_close(state_of(model), state_of(by_hand), 1e-5);
}

TEST_CASE("Mixed sizes are read in order, and a crop makes them one batch", "[train][threads]") {
  const Dataset data(7, photo);
  Index next = 0;
  data.prefetch().for_each_batch(5, [&](const Batch<float>& batch) {
    for (Index i = 0; i < batch.size(); ++i) CHECK(Tensor<float>(batch.inputs.sample(i)) == photo(next++).input);
  });
  CHECK(next == 7);

  Batch<float> batch;
  CHECK_THROWS_WITH(data.read(detail::all_samples(7), batch), EndsWith("found [5, 8, 2] and [6, 7, 2]"));
  data.augment({.crop = {5, 6}, .center = true}).read(detail::all_samples(7), batch);
  REQUIRE(batch.inputs.shape() == Shape{7, 5, 6, 2});
  CHECK(batch.labels == Tensor<int>({7}, {0, 1, 0, 1, 0, 1, 0}));
  CHECK(batch.inputs(3, 0, 0, 1) == photo(3).input(1, 0, 1));
}

TEST_CASE("A sample of a size that the model cannot take stops the step before any weight moves", "[train]") {
  Model<float> model({5, 8, 2}, Flatten(), Dense(2));
  const Arrays before = state_of(model);
  CHECK_THROWS_WITH(Trainer(model, CrossEntropy(), SGD()).fit(Dataset(3, photo), quietly({})),
                    StartsWith("expected samples of shape [5, 8, 2], found [6, 7, 2]"));
  check_close(state_of(model), before, 0);
}

}  // namespace mixed_sizes_test
