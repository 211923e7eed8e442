#include <algorithm>

#include "lamina/lamina.hpp"
#include "support/allocations.hpp"
#include "support/layer_table.hpp"

namespace recurrent_test {

using namespace support;
using Vector = std::vector<double>;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

/// weight_<name> x + bias_<name>.
Vector affine(const LayerCall& call, const std::string& name, const double* x) {
  const Array& weight = call.tensor("weight_" + name);
  Vector sums;
  for (Index i = 0; i < weight.shape()[0]; ++i) {
    double& sum = sums.emplace_back(call.flag("bias", true) ? call.tensor("bias_" + name)[i] : 0);
    for (Index j = 0; j < weight.shape()[1]; ++j) sum += weight[i * weight.shape()[1] + j] * x[j];
  }
  return sums;
}

void take_step(const LayerCall& call, const std::string& suffix, const double* x, Vector& h, Vector& c) {
  const Vector a = affine(call, "ih" + suffix, x);
  const Vector b = affine(call, "hh" + suffix, h.data());
  const std::size_t n = h.size();
  const bool lstm = call.options["type"] == "lstm";
  for (std::size_t u = 0; u < n; ++u) {
    const auto sum = [&](std::size_t gate) { return a[gate * n + u] + b[gate * n + u]; };
    if (lstm) {
      c[u] = logistic(sum(1)) * c[u] + logistic(sum(0)) * std::tanh(sum(2));
      h[u] = logistic(sum(3)) * std::tanh(c[u]);
    } else {
      const double z = logistic(sum(1));
      h[u] = (1 - z) * std::tanh(a[2 * n + u] + logistic(sum(0)) * b[2 * n + u]) + z * h[u];
    }
  }
}

Array recurrent(const LayerCall& call) {
  const Index units = call.integer("units", 0);
  const Index directions = call.flag("bidirectional", false) ? 2 : 1;
  const Index steps = call.input.shape()[1];
  Array x = call.input;
  Array last({call.batch(), directions * units});
  for (Index layer = 0; layer < call.integer("num_layers", 1); ++layer) {
    Array y({call.batch(), steps, directions * units});
    for (Index n = 0; n < call.batch(); ++n) {
      for (Index direction = 0; direction < directions; ++direction) {
        Vector h(detail::to_size(units));
        Vector c = h;
        for (Index turn = 0; turn < steps; ++turn) {
          const Index t = direction == 0 ? turn : steps - 1 - turn;
          take_step(call, detail::text("_l", layer, direction == 0 ? "" : "_reverse"), &x(n, t, 0), h, c);
          std::ranges::copy(h, &y(n, t, direction * units));
        }
        std::ranges::copy(h, &last(n, direction * units));
      }
    }
    x = y;
  }
  return call.flag("last", false) ? last : x;
}

const Reference lstm("lstm", recurrent);
const Reference gru("gru", recurrent);

const Reference each_frame("each_frame", [](const LayerCall& call) {
  const Shape sample = call.input.shape().sample();
  const Array frames(call.input.reshaped(sample.with(0, call.batch() * sample[0])));
  const Array outputs = call.run(call.options["layers"], frames);
  return Array(outputs.reshaped(outputs.shape().with(0, sample[0]).batched(call.batch())));
});

TEST_CASE("Recurrent layers and EachFrame pass the table's checks", "[layers]") { check_family("recurrent"); }

Arrays both_passes(Model<float> model, const Tensor<float>& inputs, int thread_count) {
  const int chosen = threads();
  set_threads(thread_count);
  Pass<float> pass = model.forward(inputs);
  const Tensor<float> input_delta = pass.backward(random_tensor(pass.output().shape(), 2));
  Arrays all = gradients_of(model);
  all["output"] = pass.output().cast<double>();
  all["input_delta"] = input_delta.cast<double>();
  all["prediction"] = model.predict(inputs).cast<double>();
  set_threads(chosen);
  return all;
}

TEST_CASE("Threads that share out sequences, units or both agree with one thread", "[layers][threads]") {
  const Model<float> model({4, 3}, LSTM(130, {.bidirectional = true}), GRU(150));
  for (const Index batch : {1, 2, 7}) {
    INFO("batch " << batch);
    const Tensor<float> inputs = random_tensor({batch, 4, 3});
    check_close(both_passes(model, inputs, 6), both_passes(model, inputs, 1), 1e-5);
  }
}

TEST_CASE("An LSTM that predicts with joined products agrees with its training pass", "[layers]") {
  REQUIRE(kernels::recurrent::joins_products(kernels::recurrent::Cell::lstm, {50, 63, 5, 21, false}, false));
  const Tensor<float> inputs = random_tensor({50, 63, 5});
  for (const bool bias : {true, false}) {
    Model model({63, 5}, LSTM(21, {.bidirectional = bias, .bias = bias}));
    CHECK(difference(model.predict(inputs), model.forward(inputs).output()) < 1e-5);
  }
}

TEST_CASE("Sequences of any length train and predict, without allocating", "[layers]") {
  Model model({6, 4, 2}, EachFrame(Flatten(), Dense(5)), LSTM(7, {.num_layers = 2}), GRU(3, {.last = true}));
  Trainer trainer(model, SquaredError(), SGD());
  const Tensor<float> targets = random_tensor({2, 3});
  Tensor<float> outputs({2, 3});
  for (const Index steps : {1, 11}) {
    const Tensor<float> inputs = random_tensor({2, steps, 4, 2});
    CHECK(check_gradients(model, inputs, {.elements = 4}));
    CHECK(steady_allocations([&] { trainer.step(inputs, targets); }) == 0);
    CHECK(steady_allocations([&] { model.predict(inputs, outputs); }) == 0);
  }
}

TEST_CASE("A second backward pass through time adds the same gradients again", "[layers]") {
  Model model({5, 2}, LSTM(4), GRU(6));
  Pass<float> pass = model.forward(random_tensor({3, 5, 2}));
  const Tensor<float> delta = random_tensor({3, 5, 6});
  const Tensor<float> input_delta = pass.backward(delta);
  Arrays twice = gradients_of(model);
  for (auto& entry : twice) entry.second.array() *= 2;
  CHECK(pass.backward(delta) == input_delta);
  check_close(gradients_of(model), twice, 1e-6);
}

TEST_CASE("Recurrent dropout acts between layers, and never on the top one", "[layers]") {
  const Tensor<float> inputs = random_tensor({3, 5, 2});
  Model one({5, 2}, GRU(4, {.dropout = 1}));
  CHECK(one.forward(inputs).output() == one.predict(inputs));
  Model two({5, 2}, GRU(4, {.num_layers = 2, .dropout = 1}));
  const Tensor<float> others = random_tensor({3, 5, 2}, 2);
  CHECK(two.forward(inputs).output() == two.forward(others).output());
  CHECK(two.predict(inputs) != two.predict(others));
}

TEST_CASE("Recurrent weights start within 1 / sqrt(units)", "[layers]") {
  for (const auto& entry : state_of(Model({2, 3}, LSTM(25)))) {
    INFO(entry.first);
    CHECK_THAT(entry.second.array().abs().maxCoeff(), WithinAbs(0.19, 0.01));
  }
}

TEST_CASE("Each frame belongs to its sample's group", "[layers]") {
  struct Spy : LayerOf<Spy> {
    std::string_view type() const override { return "spy"; }
    void list(Fields<float>& /*fields*/) override {}
    void build(const Shape& /*input*/, Setup& /*setup*/) override {}
    Shape output_shape(const Shape& /*input*/) const override { return {1}; }
    void forward(TensorView<const float> /*input*/, TensorView<float> output, Context<float>& context) const override {
      REQUIRE(std::ssize(context.groups()) == output.size());
      for (Index i = 0; i < output.size(); ++i) output[i] = static_cast<float>(context.groups()[detail::to_size(i)]);
    }
    void backward(const Backward<float>& /*pass*/, Context<float>& /*context*/) override {}
  };
  const std::vector groups{7, 4};
  const Tensor<float> inputs({2, 3, 5});
  CHECK(Model({3, 5}, EachFrame(Spy())).forward(inputs, Mode::train, groups).output() ==
        Tensor<float>({2, 3, 1}, {7, 7, 7, 4, 4, 4}));
  CHECK(Model({3, 5}, EachFrame(Dense(2)), Spy()).forward(inputs, Mode::train, groups).output() ==
        Tensor<float>({2, 1}, {7, 4}));
}

TEST_CASE("Recurrent layers and EachFrame name what is wrong", "[layers]") {
  CHECK_THROWS_WITH(Model({5}, LSTM(3)), "layer 0 (lstm): expected samples of shape [steps, channels], found [5]");
  CHECK_THROWS_WITH(Model({5, 2}, GRU(0)), StartsWith("layer 0 (gru): units: expected 1 to"));
  CHECK_THROWS_WITH(Model({5, 2}, GRU(3, {.num_layers = 0})), ContainsSubstring("num_layers: expected 1 to"));
  CHECK_THROWS_WITH(Model({5, 2}, LSTM(3, {.dropout = 1.5})), EndsWith("dropout: expected 0 to 1, found 1.5"));
  CHECK_THROWS_WITH(Model({5, 2}, LSTM(3)).predict(Tensor<float>({1, 5, 4})), ContainsSubstring("expected 2 values"));
  CHECK_THROWS_WITH(Model({5}, EachFrame(Dense(2))), StartsWith("layer 0 (each_frame): expected samples of shape"));
}

}  // namespace recurrent_test
