#include <sstream>

#include "support/allocations.hpp"
#include "support/nets.hpp"

namespace model_test {

using namespace support;

TEST_CASE("A model infers every size, and prints them", "[model]") {
  const Model model({9, 12, 3}, Conv<2>(40, {.kernel = {2, 5}, .name = "stem"}), MaxPool<2>(2), Flatten(),
                    Concat(Dense(2), Sequence()));
  CHECK(model.output_shape() == Shape{642});
  std::ostringstream out;
  out << model;
  CHECK(out.str() ==
        "layer      type                           output      parameters\n"
        "           input                          [9, 12, 3]\n"
        "stem       conv filters=40 kernel=[2, 5]  [8, 8, 40]       1,240\n"
        "1          max_pool window=2              [4, 4, 40]\n"
        "2          flatten                        [640]\n"
        "3          concat                         [642]\n"
        "  3.0      sequence                       [2]\n"
        "    3.0.0  dense units=2                  [2]              1,282\n"
        "  3.1      sequence                       [640]\n"
        "total                                                      2,522\n");
}

TEST_CASE("A prediction does not depend on how samples are batched", "[model]") {
  const Model<float> model = small_net();
  const Tensor<float> inputs = stripes(7).inputs;
  const Tensor<float> all = model.predict(inputs);
  CHECK(difference(model.predict(inputs.sample(4)), Tensor<float>(all.sample(4))) < 1e-5);
  CHECK(difference(model.predict(inputs.slice(2, 3)), Tensor<float>(all.slice(2, 3))) < 1e-5);
  CHECK(model.predict(inputs.slice(0, 0)).shape() == Shape{0, 3});
}

TEST_CASE("Eigen matrices go straight in, with a row per sample", "[model]") {
  const Model model({3}, Dense(4));
  const Eigen::MatrixXf rows{{1, 2, 3}, {4, 5, 6}};
  CHECK(model.predict(rows) == model.predict(Tensor<float>({2, 3}, {1, 2, 3, 4, 5, 6})));
}

TEST_CASE("A model that pools globally takes any spatial size", "[model]") {
  const auto make = [](const Shape& input) { return Model(input, Conv<2>(4), ReLU(), GlobalAvgPool(), Dense(3)); };
  const Tensor<float> larger = random_tensor({2, 9, 11, 2});
  CHECK(make({5, 6, 2}).predict(larger) == make({9, 11, 2}).predict(larger));
}

TEST_CASE("A model that grows equals one given all its layers, and survives a layer that does not fit", "[model]") {
  Model<float> grown({5}, {.seed = 2});
  grown.add(Dense(7)).add(Dropout()).add(ReLU()).add(Dense(3, {.name = "head"}));
  CHECK_THROWS_AS(grown.add(Conv<2>(4)), Error);
  CHECK_THROWS_WITH(grown.add(Dense(2, {.name = "head"})), ContainsSubstring("two layers are called \"head\""));
  const Model whole({5}, {.seed = 2}, Dense(7), Dropout(), ReLU(), Dense(3, {.name = "head"}));
  CHECK(state_of(grown) == state_of(whole));
  CHECK(grown.predict(random_tensor({2, 5})) == whole.predict(random_tensor({2, 5})));
}

TEST_CASE("Adding a rectifier keeps weights that have been learned", "[model]") {
  Model model({5}, Dense(7));
  Trainer(model, SquaredError(), SGD()).step(random_tensor({2, 5}), random_tensor({2, 7}));
  const Arrays learned = state_of(model);
  CHECK(state_of(model.add(ReLU())) == learned);
}

TEST_CASE("Training a copy leaves the original unchanged", "[model]") {
  const Model<float> original = small_net();
  const Batch<float> batch = stripes(4);
  const Tensor<float> before = original.predict(batch.inputs);
  Model<float> copy = small_net(2);
  copy = original;
  Trainer(copy, CrossEntropy(), SGD({.rate = 0.1})).step(batch.inputs, batch.labels);
  CHECK(copy.predict(batch.inputs) != before);
  CHECK(original.predict(batch.inputs) == before);
}

TEST_CASE("Predictions follow new weights and a new instruction set, though weights are kept packed", "[model]") {
  const auto make = [](std::uint64_t seed) { return Model({9, 12, 32}, {.seed = seed}, Conv<2>(48), Dense(5)); };
  Model<float> model = make(1);
  const Model<float> other = make(2);
  const Tensor<float> inputs = random_tensor({2, 9, 12, 32});
  CHECK(model.predict(inputs) != other.predict(inputs));
  CHECK(steady_allocations([&] { model.copy_weights_from(other); }) == 0);
  const Isa chosen = isa();
  for (const Isa each : supported_isas()) {
    set_isa(each);
    CHECK(model.predict(inputs) == make(2).predict(inputs));
  }
  set_isa(chosen);
}

TEST_CASE("A layer that does not fit is named, with what it expected and found", "[model]") {
  CHECK_THROWS_WITH(Model({4, 9, 2}, ReLU(), Conv<2>(3, {.kernel = 5})),
                    StartsWith("layer 1 (conv): the window spans 5 along axis 0, but samples of shape [4, 9, 2]"));
  CHECK_THROWS_WITH(Model({9}, Add(Sequence(), Sequence(ReLU(), MaxPool<2>()))),
                    "layer 0.1.1 (max_pool): expected samples of shape [height, width, channels], found [9]");
  CHECK_THROWS_WITH(Model({9}, Add(Dense(4), Dense(5)).named("block")),
                    "layer block (add): expected branches with outputs of one shape, found [4] and [5]");
  CHECK_THROWS_WITH(Model({9, 2}, Concat(Conv<1>(4), Sequence())), EndsWith("found [7, 4] and [9, 2]"));
  CHECK_THROWS_WITH(Model({9, 4}, Conv<1>(6, {.groups = 3})), ContainsSubstring("4 input channels and the 6 filters"));
  CHECK_THROWS_WITH(Model({9, 4}, Conv<1>(6, {.kernel = {3, 2}})), ContainsSubstring("kernel: expected one number"));
  CHECK_THROWS_WITH(Model({9, 4}, Conv<1>(6, {.stride = 0})), ContainsSubstring("stride: expected 1 to"));
  CHECK_THROWS_WITH(Model({9, 4}, MaxPool<1>(2, {.padding = 2})), ContainsSubstring("padding: expected less than"));
  CHECK_THROWS_WITH(Model({9}, Dense(0)), "layer 0 (dense): units: expected at least 1, found 0");
  CHECK_THROWS_WITH(Model({9, 0}, ReLU()), EndsWith("found [9, 0]"));
}

TEST_CASE("Wrong inputs and names are refused with what was expected", "[model]") {
  Model<float> model = small_net();
  CHECK_THROWS_WITH(model.predict(Tensor<float>({4, 6, 8, 3})),
                    StartsWith("expected samples of shape [6, 8, 2], found [6, 8, 3]: layer 0 (conv)"));
  CHECK_THROWS_WITH(model.predict(Tensor<float>({4, 8, 6, 2})), ContainsSubstring("layer 4 (flatten)"));
  CHECK_THROWS_WITH(model.predict(Tensor<float>({4, 96})), EndsWith("[6, 8, 2], found a tensor of shape [4, 96]"));
  CHECK_THROWS_WITH(model.predict(Tensor<float>({4, 6, 8})), ContainsSubstring("or one such sample"));
  Tensor<float> outputs({4, 2});
  CHECK_THROWS_WITH(model.predict(stripes(4).inputs, outputs), EndsWith("[4, 3], found [4, 2]"));
  CHECK_THROWS_WITH(model.parameter("1.weight"), ContainsSubstring("the model has 0.weight, 0.bias, 3.0.0.weight"));
  CHECK_THROWS_WITH(model.copy_weights_from(Model({3}, Dense(2))), EndsWith("expected 6 tensors, found 2"));
}

TEST_CASE("Predicting and stepping allocate nothing once under way", "[model]") {
  Model<float> model = small_net();
  Trainer trainer(model, CrossEntropy(), SGD({.momentum = 0.9}));
  const Batch<float> batch = stripes(40);
  const Batch<float> shorter = stripes(3);
  Tensor<float> outputs({40, 3});
  CHECK(steady_allocations([&] { model.predict(batch.inputs, outputs); }) == 0);
  CHECK(steady_allocations([&] {
          trainer.step(batch.inputs, batch.labels);
          trainer.step(shorter.inputs, shorter.labels);
          model.predict(batch.inputs, outputs);
        }) == 0);
}

TEST_CASE("The caller's denormal numbers survive predictions, steps and failures", "[model]") {
  const auto denormals_work = [] {
    const volatile float least = std::numeric_limits<float>::min();
    const volatile float half = least / 2;
    return half * 2 == least;
  };
  REQUIRE(denormals_work());
  Model<float> model = small_net();
  Trainer trainer(model, CrossEntropy(), SGD());
  const Batch<float> batch = stripes(4);
  model.predict(batch.inputs);
  CHECK(denormals_work());
  trainer.step(batch.inputs, batch.labels);
  CHECK(denormals_work());
  CHECK_THROWS_AS(trainer.step(batch.inputs, Tensor<int>({4}, 7)), Error);
  CHECK(denormals_work());
}

}  // namespace model_test
