// Freezing layers, reading features and replacing heads.
#include "support/nets.hpp"

namespace transfer_test {

using namespace support;

Model<float> named_net() {
  return described(R"({"input": [6, 8, 2], "layers": [
      {"type": "conv", "filters": 4, "padding": 1, "name": "stem"}, {"type": "relu"},
      {"type": "add", "name": "block", "branches": [[{"type": "conv", "filters": 4, "kernel": 1, "name": "inner"},
                                                     {"type": "batch_norm", "name": "norm"}], []]},
      {"type": "each_frame", "layers": [{"type": "flatten"}, {"type": "dense", "units": 5, "name": "frame"}]},
      {"type": "gru", "units": 7, "last": true, "name": "summary"}, {"type": "dropout", "name": "noise"},
      {"type": "dense", "units": 3, "name": "head"}]})");
}

/// The layers whose tensors change in two steps.
std::set<std::string> moved_by(Trainer<float>& trainer, const Model<float>& model) {
  const Arrays before = state_of(model);
  const Batch<float> batch = stripes(5);
  for (int step = 0; step < 2; ++step) trainer.step(batch.inputs, batch.labels);
  std::set<std::string> moved;
  for (const auto& [name, values] : state_of(model)) {
    if (values != before.at(name)) moved.insert(name.substr(0, name.rfind('.')));
  }
  return moved;
}

TEST_CASE("Neither gradients, decay nor momentum move a frozen layer", "[model]") {
  using Names = std::set<std::string>;
  Model<float> model = named_net();
  Trainer trainer(model, CrossEntropy(), SGD({.rate = 0.1, .momentum = 0.9, .weight_decay = 0.1}));
  const Names all{"stem", "inner", "norm", "frame", "summary", "head"};
  CHECK(moved_by(trainer, model) == all);
  model.freeze("block").freeze("summary");
  CHECK(moved_by(trainer, model) == Names{"stem", "frame", "head"});
  model.unfreeze().freeze_up_to("3").unfreeze("norm");
  CHECK(moved_by(trainer, model) == Names{"norm", "summary", "head"});
  model.freeze();
  CHECK(moved_by(trainer, model).empty());
  model.unfreeze();
  CHECK(moved_by(trainer, model) == all);
}

TEST_CASE("Frozen layers pass δ on, and a frozen batch norm trains as it predicts", "[model]") {
  Model<float> model = named_net().up_to("summary");
  const Tensor<float> inputs = stripes(3).inputs;
  CHECK(model.forward(inputs).output() != model.predict(inputs));
  model.freeze().unfreeze("stem");
  CHECK(difference(model.forward(inputs).output(), model.predict(inputs)) < 1e-6);
  CHECK(check_gradients(model, inputs, {.elements = 8}));
}

TEST_CASE("Nothing runs backward through frozen layers at the bottom", "[model]") {
  struct Counter : LayerOf<Counter> {
    explicit Counter(int* count = nullptr) : calls(count) {}
    std::string_view type() const override { return "counter"; }
    void list(Fields<float>& /*fields*/) override {}
    void build(const Shape& /*input*/, Setup& /*setup*/) override {}
    Shape output_shape(const Shape& input) const override { return input; }
    void forward(TensorView<const float> input, TensorView<float> output, Context<float>& /*context*/) const override {
      output.array() = input.array();
    }
    void backward(const Backward<float>& pass, Context<float>& /*context*/) override {
      pass.input_delta.array() = pass.output_delta.array();
      ++*calls;
    }
    int* calls;
  };
  int calls = 0;
  Model model({4}, Sequence(Dense(5), Counter(&calls)), Dense(2));
  Trainer trainer(model, SquaredError(), SGD());
  trainer.step(random_tensor({3, 4}), random_tensor({3, 2}));
  CHECK(calls == 1);
  model.freeze("0.0");
  trainer.step(random_tensor({3, 4}), random_tensor({3, 2}));
  CHECK(calls == 1);
}

TEST_CASE("Copies and casts stay frozen, files do not, and open passes end", "[model]") {
  Model<float> model = named_net();
  Pass<float> pass = model.forward(stripes(2).inputs);
  pass.backward(random_tensor({2, 3}));
  model.freeze("block");
  CHECK_THROWS_WITH(pass.backward(random_tensor({2, 3})), ContainsSubstring("the model has changed"));
  CHECK(Model(model).parameter("inner.weight").frozen());
  CHECK(model.cast<double>().parameter("norm.bias").frozen());
  CHECK(!model.cast<double>().layer("stem").frozen());
  CHECK(!saved_and_loaded(model).layer("inner").frozen());
  CHECK_THAT(detail::text(model), ContainsSubstring("batch_norm (frozen)"));
  CHECK(!model.unfreeze().parameter("inner.weight").has_gradient());
  CHECK(model.parameter("stem.weight").has_gradient());
}

TEST_CASE("Features are a layer's output in prediction, at any depth", "[model]") {
  const Model<float> model = named_net();
  const Tensor<float> inputs = stripes(3).inputs;
  std::map<std::string, Tensor<float>> traced;
  model.trace(inputs, [&](const Layer<float>& layer, auto /*input*/, auto output) {
    traced[layer.path()] = Tensor<float>(output);
  });
  for (const auto& entry : traced) CHECK(model.features(inputs, entry.first) == entry.second);
  CHECK(traced.at("frame").shape() == Shape{18, 5});
  CHECK(traced.at("stem").array().minCoeff() < 0);  // although a ReLU follows
  CHECK(difference(model.features(inputs.sample(1), "noise"), Tensor<float>(traced.at("summary").sample(1))) < 1e-5);
  CHECK(difference(model.up_to("block").predict(inputs), traced.at("block")) < 1e-6);

  CHECK_THROWS_WITH(model.features(inputs, "fc7"), StartsWith("no layer \"fc7\"; the model has stem, 1, block"));
  CHECK_THROWS_WITH(model.features(Tensor<float>({4}), "stem"), StartsWith("expected a batch of samples"));
}

TEST_CASE("Features of a batch that goes through in parts keep their order", "[model]") {
  const Model<float> model({2}, Dense(1), Dense(1 << 19));
  const Tensor<float> inputs = random_tensor({50, 2});
  REQUIRE(model.network().parts_for(inputs.shape()) == 3);
  CHECK(difference(model.features(inputs, "0"), model.up_to("0").predict(inputs)) < 1e-6);
}

TEST_CASE("A new head learns on a frozen body that keeps its weights", "[model]") {
  Model<float> model = named_net();
  const Tensor<float> inputs = stripes(3).inputs;
  const Tensor<float> features = model.features(inputs, "summary");
  model.freeze().replace_head("noise", Dense(6, {.name = "hidden"}), ReLU(), Dense(4, {.name = "head"}));
  CHECK(model.output_shape() == Shape{4});
  Trainer trainer(model, CrossEntropy(), SGD({.rate = 0.1}));
  CHECK(moved_by(trainer, model) == std::set<std::string>{"hidden", "head"});
  CHECK(saved_and_loaded(model).predict(inputs) == model.predict(inputs));
  CHECK(model.replace_head("hidden").predict(inputs) == features);
}

TEST_CASE("A head that does not fit changes nothing", "[model]") {
  Model<float> model = named_net();
  const Tensor<float> inputs = stripes(3).inputs;
  const Tensor<float> before = model.predict(inputs);
  CHECK_THROWS_WITH(model.replace_head("head", Conv<2>(3)), StartsWith("layer 6 (conv): expected samples"));
  CHECK_THROWS_WITH(model.replace_head("head", Dense(2, {.name = "inner"})), ContainsSubstring("must be unique"));
  CHECK_THROWS_WITH(model.replace_head("inner", Dense(2)),
                    "expected a top-level layer, but \"inner\" is inside layer block");
  CHECK(model.predict(inputs) == before);
  CHECK(model.layer("head").type() == "dense");
}

}  // namespace transfer_test
