#include <future>

#include "support/allocations.hpp"
#include "support/nets.hpp"

namespace stream_test {

using namespace support;

Model<float> net(const std::string& input, const std::string& layers) {
  return described(R"({"input": )" + input + R"(, "layers": [)" + layers + "]}", 3);
}

const std::map<std::string, std::pair<std::string, std::string>> sequence_nets{
    {"stacked lstm", {"[9, 3]", R"({"type": "lstm", "units": 19, "num_layers": 2}, {"type": "dense", "units": 2})"}},
    {"stacked gru", {"[9, 2]", R"({"type": "gru", "units": 70, "num_layers": 2, "dropout": 0.5})"}},
    {"last step", {"[9, 2]", R"({"type": "gru", "units": 5}, {"type": "lstm", "units": 4, "last": true},
        {"type": "dense", "units": 3}, {"type": "softmax"})"}},
    {"dilated residual convolutions", {"[9, 4]", R"(
        {"type": "conv", "filters": 4, "kernel": 2, "padding": "causal"}, {"type": "batch_norm"}, {"type": "relu"},
        {"type": "add", "branches": [[{"type": "conv", "filters": 4, "dilation": 5, "padding": "causal", "groups": 4},
                                      {"type": "tanh"}, {"type": "dropout"}], []]},
        {"type": "concat", "branches": [[{"type": "conv", "filters": 3, "kernel": 4, "dilation": 23, "padding": "causal"}],
                                        [{"type": "conv", "filters": 2, "kernel": 1}, {"type": "gru", "units": 3}]]})"}},
    {"convolutions wide enough for Winograd", {"[9, 64]", R"({"type": "conv", "filters": 64, "padding": "causal"},
        {"type": "relu"}, {"type": "conv", "filters": 64, "kernel": 5, "dilation": 2, "padding": "causal"})"}},
    {"video", {"[9, 4, 6, 2]", R"({"type": "conv", "filters": 3, "stride": [1, 1, 2], "padding": [[2, 0], 1, 1]},
        {"type": "each_frame", "layers": [{"type": "max_pool", "window": [2, 1]}, {"type": "flatten"}]},
        {"type": "lstm", "units": 5})"}},
    {"a recurrence within each frame", {"[9, 3, 2]", R"({"type": "each_frame", "layers": [
        {"type": "conv", "filters": 2, "padding": "causal"}, {"type": "gru", "units": 4, "last": true}]})"}}};

/// Some steps of each sequence.
Tensor<float> steps_of(const Tensor<float>& batch, Index first, Index count) {
  Tensor<float> block(batch.shape().with(1, count));
  for (Index n = 0; n < batch.shape()[0]; ++n) block.sample(n).array() = batch.sample(n).slice(first, count).array();
  return block;
}

/// Runs a block, and checks that nothing is allocated.
Tensor<float> next(Stream<float>& stream, const Tensor<float>& block) {
  Tensor<float> output(stream.output_shape(block.shape()));
  const long before = allocations_so_far();
  stream.run(block, output);
  const long made = allocations_so_far() - before;
  CHECK(made == 0);
  return output;
}

TEST_CASE("A stream gives the whole sequence's outputs for any split, and never allocates", "[model][stream]") {
  const std::vector<std::vector<Index>> splits{{1, 1, 1, 2, 3, 5, 37, 4, 50, 17}, {50, 50, 21}, {49, 1, 23, 32, 16}};
  for (const auto& entry : sequence_nets) {
    const Model<float> model = net(entry.second.first, entry.second.second);
    for (const Index batch : {1, 3}) {
      const Tensor<float> inputs = random_tensor(model.input_shape().with(0, 121).batched(batch));
      const Tensor<float> whole = model.predict(inputs);
      Stream stream(model, inputs.shape().with(1, 50));
      for (const std::vector<Index>& split : splits) {
        Index done = 0;
        for (const Index count : split) {
          INFO(entry.first << ", batch " << batch << ": " << count << " steps after " << done);
          const Tensor<float> expected = whole.shape().rank() > 2 ? steps_of(whole, done, count)
                                                                  : model.predict(steps_of(inputs, 0, done + count));
          CHECK(difference(next(stream, steps_of(inputs, done, count)), expected) < 1e-4);
          done += count;
        }
        const long before = allocations_so_far();
        stream.reset();
        const long made = allocations_so_far() - before;
        CHECK(made == 0);
      }
    }
  }
}

TEST_CASE("No length of block makes a stream allocate", "[model][stream]") {
  const auto& [input, layers] = sequence_nets.at("convolutions wide enough for Winograd");
  Stream stream(net(input, layers), {2, 75, 64});
  for (Index count = 0; count <= 75; ++count) next(stream, Tensor<float>({2, count, 64}));
}

TEST_CASE("A stream takes one sequence without the batch axis, in double too", "[model][stream]") {
  const Model<double> model = described_in_double(R"({"input": [6, 2], "layers": [
      {"type": "conv", "filters": 3, "dilation": 2, "padding": "causal"}, {"type": "lstm", "units": 4}]})");
  const Array inputs = random_tensor<double>({11, 2});
  Array outputs({11, 4});
  Stream stream(model, {8, 2});
  stream.run(inputs.slice(0, 3), outputs.slice(0, 3));
  stream.run(inputs.slice(3, 8), outputs.slice(3, 8));
  CHECK(difference(outputs, model.predict(inputs)) < 1e-13);
}

TEST_CASE("A model without an axis of time streams whole samples", "[model][stream]") {
  for (const Model<float>& model : {small_net(), Model({5}, Dense(4), Tanh())}) {
    Stream stream(model, model.input_shape().batched(21));
    for (const Index count : {1, 19, 21}) {
      const Tensor<float> inputs = random_tensor(model.input_shape().batched(count));
      CHECK(difference(next(stream, inputs), model.predict(inputs)) < 1e-5);
    }
  }
  CHECK_THROWS_WITH(Stream(small_net(), {6, 8, 2}).output_shape({3, 8, 2}),
                    EndsWith("found [3, 8, 2]; layer 0 (conv) cannot stream, since it needs all steps at once"));
}

TEST_CASE("Layers that cannot stream are named", "[model][stream]") {
  const auto stream = [](const std::string& layers) { return Stream(net("[8, 2]", layers), {8, 2}); };
  CHECK_THROWS_WITH(stream(R"({"type": "gru", "units": 3, "bidirectional": true, "last": true})"),
                    StartsWith("layer 0 (gru): it cannot stream, since a bidirectional layer"));
  CHECK_THROWS_WITH(stream(R"({"type": "conv", "filters": 3, "stride": 2, "padding": "causal"})"),
                    StartsWith("layer 0 (conv): it cannot stream with a stride of 2"));
  CHECK_THROWS_WITH(stream(R"({"type": "add", "branches": [[], [{"type": "conv", "filters": 2, "padding": "same"}]]})"),
                    StartsWith("Stream: layer 0.1.0 (conv) cannot stream"));
  CHECK_THROWS_WITH(stream(R"({"type": "lstm", "units": 3}, {"type": "global_avg_pool", "name": "mean"})"),
                    StartsWith("Stream: layer mean (global_avg_pool) cannot stream"));
}

TEST_CASE("A stream refuses what it was not planned for, and keeps its state", "[model][stream]") {
  const Model<float> model = net("[4, 2]", R"({"type": "gru", "units": 3})");
  CHECK_THROWS_WITH(Stream(model, {0, 4, 2}), ContainsSubstring("no size of zero"));
  CHECK_THROWS_WITH(Stream(model, {4, 5}), ContainsSubstring("expected 2 values on the last axis"));

  const Tensor<float> inputs = random_tensor({2, 7, 2});
  Stream stream(model, {2, 4, 2});
  next(stream, steps_of(inputs, 0, 3));
  for (const Shape& wrong : {Shape{2, 5, 2}, Shape{1, 4, 2}, Shape{2, 4, 3}, Shape{2}}) {
    CHECK_THROWS_WITH(next(stream, Tensor<float>(wrong)),
                      StartsWith("Stream: expected an input of shape [2, 4, 2] or with fewer steps"));
  }
  Tensor<float> small({2, 3, 3});
  CHECK_THROWS_WITH(stream.run(steps_of(inputs, 3, 4), small),
                    "Stream: expected an output of shape [2, 4, 3], found [2, 3, 3]");
  Stream<float> moved = std::move(stream);
  CHECK(difference(next(moved, steps_of(inputs, 3, 4)), steps_of(model.predict(inputs), 3, 4)) < 1e-5);
}

TEST_CASE("A stream runs on while its model trains on another thread", "[model][stream][threads]") {
  Model<float> model = net("[4, 2]", R"({"type": "lstm", "units": 3})");
  const Tensor<float> inputs = random_tensor({2, 4, 2});
  const Tensor<float> before = model.predict(inputs);
  Stream stream(model, inputs.shape());
  auto training = std::async(std::launch::async, [&] {
    Trainer trainer(model, SquaredError(), SGD({.rate = 0.1}));
    for (int step = 0; step < 5; ++step) trainer.step(inputs, random_tensor({2, 4, 3}));
  });
  Tensor<float> outputs(before.shape());
  stream.run(inputs, outputs);
  training.get();
  CHECK(outputs == before);
  CHECK(model.predict(inputs) != before);
  stream.reset();
  CHECK(next(stream, inputs) == before);
}

}  // namespace stream_test
