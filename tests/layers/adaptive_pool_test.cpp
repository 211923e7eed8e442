#include "lamina/layers/adaptive_pool.hpp"

#include "support/nets.hpp"
#include "support/windows.hpp"

namespace adaptive_pool_test {

using namespace support;

/// An input belongs to each bin that it overlaps, when both divide the same length evenly.
bool in_bin(Index position, const Shape& inputs, Index bin, const Shape& bins) {
  for (int axis = bins.rank() - 2; axis > 0; position /= inputs[axis], bin /= bins[axis--]) {
    const Index i = position % inputs[axis];
    const Index b = bin % bins[axis];
    if ((i + 1) * bins[axis] <= b * inputs[axis] || i * bins[axis] >= (b + 1) * inputs[axis]) return false;
  }
  return true;
}

/// With the option "size", or else `size` bins per axis.
Array binned(const LayerCall& call, bool largest, Index size = 1) {
  Shape shape = call.input.shape();
  for (int axis = 0; axis < call.rank(); ++axis) shape = shape.with(axis + 1, call.along("size", axis, size));
  Array output(shape);
  const Index maps = call.batch() * call.channels();
  for (Index i = 0; i < output.size(); ++i) {
    std::vector<double> values;
    for (Index position = 0; position < call.input.size() / maps; ++position) {
      if (!in_bin(position, call.input.shape(), i / call.channels(), shape)) continue;
      values.push_back(at(call.input, i / shape.sample().elements(), position, i % call.channels()));
    }
    const Array bin({values.size()}, values);
    output[i] = largest ? bin.array().maxCoeff() : bin.array().mean();
  }
  return output;
}

const Reference adaptive_max("adaptive_max_pool", [](const LayerCall& call) { return binned(call, true); });
const Reference adaptive_avg("adaptive_avg_pool", [](const LayerCall& call) { return binned(call, false); });
const Reference global_max("global_max_pool", [](const LayerCall& call) {
  return Array(binned(call, true).reshaped({call.batch(), call.channels()}));
});

const Reference pyramid("pyramid_pool", [](const LayerCall& call) {
  std::vector<Array> levels;
  for (const Index level : call.options.value("levels", std::vector<Index>{1, 2, 4})) {
    levels.push_back(binned(call, true, level));
  }
  std::vector<double> values;
  for (Index n = 0; n < call.batch(); ++n) {
    for (const Array& level : levels) {
      const Index bins = level.size() / call.batch() / call.channels();
      for (Index i = 0; i < bins * call.channels(); ++i) values.push_back(at(level, n, i % bins, i / bins));
    }
  }
  return Array({call.batch(), std::ssize(values) / call.batch()}, values);
});

TEST_CASE("Adaptive, global and pyramid pooling pass the table's checks", "[layers]") { check_family("adaptive_pool"); }

/// Synthetic: faint noise, whose channel `label` is brighter.
Batch<float> tinted(const Shape& sample, std::uint64_t seed) {
  Batch<float> batch{.inputs = random_tensor(sample.batched(12), seed), .labels = Tensor<int>({12})};
  for (Index i = 0; i < batch.inputs.size(); ++i) {
    const Index n = i / sample.elements();
    batch.labels[n] = static_cast<int>(n % 3);
    batch.inputs[i] = 0.1F * batch.inputs[i] + (i % 3 == n % 3 ? 1.0F : 0.0F);
  }
  return batch;
}

TEST_CASE("A model with pyramid, adaptive or global pooling trains and predicts at any size", "[layers]") {
  const std::string pooling =
      GENERATE(R"({"type": "pyramid_pool", "levels": [1, 2]})", R"({"type": "global_max_pool"})",
               R"({"type": "global_avg_pool"})", R"({"type": "adaptive_max_pool", "size": 2}, {"type": "flatten"})",
               R"({"type": "adaptive_avg_pool", "size": 2}, {"type": "flatten"})");
  // The first is built for, the first three are trained on, and the others are never seen.
  const std::vector<Shape> sizes =
      GENERATE(std::vector<Shape>{{8, 3}, {21, 3}, {3, 3}, {2, 3}, {50, 3}},
               std::vector<Shape>{{6, 8, 3}, {11, 7, 3}, {2, 5, 3}, {3, 2, 3}, {17, 13, 3}},
               std::vector<Shape>{{4, 3, 5, 3}, {3, 6, 4, 3}, {2, 2, 3, 3}, {5, 2, 2, 3}, {7, 5, 6, 3}});
  const auto built_for = [&](const Shape& input) {
    return described(detail::text(R"({"input": )", input, R"(, "layers": [{"type": "conv", "filters": 8, "padding": 1},
        {"type": "relu"}, {"type": "max_pool", "window": 2}, )",
                                  pooling, R"(, {"type": "dense", "units": 3}]})"));
  };
  CAPTURE(pooling, sizes[0]);
  Model<float> model = built_for(sizes[0]);
  Trainer trainer(model, CrossEntropy(), SGD({.rate = 0.1, .momentum = 0.7}));
  for (std::size_t step = 0; step < 30; ++step) {
    const Batch<float> batch = tinted(sizes[step % 3], step);
    trainer.step(batch.inputs, batch.labels);
  }
  trainer.fit(Dataset(tinted(sizes[1], 30)), quietly({.batch = 5, .validation = Dataset(tinted(sizes[2], 31))}));

  const Model<float> loaded = saved_and_loaded(model);
  for (const Shape& size : sizes) {
    CAPTURE(size);
    const Batch<float> batch = tinted(size, 99);
    const Tensor<float> scores = loaded.predict(batch.inputs);
    for (Index n = 0; n < batch.size(); ++n) CHECK(scores(n, batch.labels[n]) == scores.sample(n).array().maxCoeff());

    Model<float> native = built_for(size);
    native.copy_weights_from(model);
    CHECK(native.predict(batch.inputs) == scores);
    CHECK(native.forward(batch.inputs).backward(scores) == model.forward(batch.inputs).backward(scores));
    check_close(gradients_of(model), gradients_of(native), 0);
    model.clear_gradients();
  }
}

TEST_CASE("Pooling to a fixed size refuses bad bins and inputs of another rank", "[layers]") {
  for (const std::vector<Index>& levels : {std::vector<Index>{}, {0, 1}, {2, 2}, {4, 2}, {1, 1 << 20}}) {
    CHECK_THROWS_WITH(Model({4, 4, 2}, PyramidPool<2>(levels)), StartsWith("layer 0 (pyramid_pool): levels: expected"));
  }
  CHECK_THROWS_WITH(Model({4, 4, 2}, AdaptiveMaxPool<2>(0)), ContainsSubstring("size: expected 1 to"));
  CHECK_THROWS_WITH(Model({4, 2}, AdaptiveAvgPool<2>(2)), ContainsSubstring("[height, width, channels]"));
  CHECK_THROWS_WITH(Model({4}, GlobalMaxPool()), ContainsSubstring("[length, channels]"));
}

}  // namespace adaptive_pool_test
