#include "support/allocations.hpp"
#include "support/training.hpp"

namespace optimizers_test {

using namespace support;

TEST_CASE("Adam, AdamW and RMSprop take PyTorch's steps", "[train]") {
  check_optimizer<Adam>("optimizers", "adam", AdamOptions{});
  check_optimizer<Adam>(
      "optimizers", "adam with all",
      AdamOptions{.rate = 0.05, .beta1 = 0.8, .beta2 = 0.6, .epsilon = 1e-3, .weight_decay = 0.1, .amsgrad = true});
  check_optimizer<AdamW>("optimizers", "adamw", AdamOptions{.rate = 0.05});
  check_optimizer<AdamW>("optimizers", "adamw with decay", AdamOptions{.rate = 0.05, .weight_decay = 0.4});
  check_optimizer<RMSprop>("optimizers", "rmsprop", RmsPropOptions{});
  check_optimizer<RMSprop>("optimizers", "rmsprop centered", RmsPropOptions{.centered = true});
  check_optimizer<RMSprop>(
      "optimizers", "rmsprop with all",
      RmsPropOptions{
          .rate = 0.02, .alpha = 0.9, .epsilon = 1e-3, .weight_decay = 0.1, .momentum = 0.7, .centered = true});
}

TEMPLATE_TEST_CASE("Clipping and penalties take PyTorch's steps", "[train]", float, double) {
  using T = TestType;
  const SGD<T> plain({.rate = 0.1});
  check_steps("optimizers", "clipped norm", plain, {.clip_norm = 1.5});
  check_steps("optimizers", "clipped values", plain, {.clip_value = 0.2});
  const auto check_penalty = [&](const std::string& name, const std::function<double(Model<T>&)>& penalty) {
    check_steps("optimizers", name, plain, {}, [&](Trainer<T>& trainer, Index step) {
      if (step == 0) trainer.add_penalty(penalty);
    });
  };
  for (const double p : {1.0, 1.5, 2.0, 3.0})
    check_penalty(detail::text("lp ", p), LpPenalty({.p = p, .strength = 0.03}));
  check_penalty("lp 0.5", LpPenalty({.p = 0.5, .strength = 0.03, .smoothing = 1e-2}));
  check_penalty("tikhonov",
                Tikhonov("0.weight", Tensor<T>({3, 4}, {-1, 1, 0, 0, 0, -1, 1, 0, 0, 0, -1, 1}), {.strength = 0.03}));
}

TEST_CASE("A penalty returns its value, and has no slope at zero", "[train]") {
  Model model({3}, Dense(1));
  Parameter<float>& weight = model.parameter("0.weight");
  std::ranges::copy(std::array{-4.0F, 0.0F, 9.0F}, weight.edit().data());
  CHECK(LpPenalty()(model) == 0);
  weight.edit_gradient();
  CHECK_THAT(LpPenalty({.p = 0.5, .strength = 2, .smoothing = 0})(model), WithinRel(10, 1e-6));
  CHECK(LpPenalty({.p = 1, .strength = 2, .parameters = {"0.weight"}})(model) == 26);
  CHECK(weight.gradient()[1] == 0);
  CHECK(Tikhonov("0.weight", Tensor<float>({1, 3}, 1), {.strength = 2})(model) == 50);
  CHECK_THROWS_WITH(Tikhonov("0.weight", Tensor<float>({3, 2}))(model), ContainsSubstring("each of the 3 weights"));
  CHECK_THROWS_WITH(LpPenalty({.parameters = {"1.weight"}})(model), StartsWith("no parameter"));
  CHECK_THROWS_WITH(LpPenalty({.p = 0}), StartsWith("p:"));
}

TEST_CASE("Below p = 1 the default smoothing bounds the slope near zero", "[train]") {
  const double w = GENERATE(1e-30, -1e-5, 1e-3, -0.7);
  Model model({1}, Dense(1, {.init = Init::uniform(w, w)}));
  const TensorView<float> gradient = model.parameter("0.weight").edit_gradient();
  LpPenalty({.p = 0.5, .strength = 1})(model);
  CHECK_THAT(gradient[0], WithinRel(0.5 * w * std::pow(w * w + 1e-8, -0.75), 1e-5));
}

/// So wide that Trainer::step defers its gradient.
Model<float> wide_layer() { return Model({701}, Dense(755, {.init = Init::uniform(0.01, 0.01)})); }

TEST_CASE("Every rule treats a deferred gradient as it treats a plain one", "[train][threads]") {
  const Batch<float> batch{.inputs = random_tensor({3, 701}), .values = random_tensor({3, 755}, 2)};
  const auto check = [&](const auto& rule) {
    std::vector<Model<float>> models(2, wide_layer());
    for (const bool deferred : {true, false}) {
      Model<float>& model = models[deferred ? 0 : 1];
      Trainer trainer(model, SquaredError(), rule);
      trainer.add_penalty([&](Model<float>& own) {
        if (!deferred) own.parameter("0.weight").gradient();
        CHECK((own.parameter("0.weight").gradient_factors() != nullptr) == deferred);
        return 0.0;
      });
      trainer.measure_curvature(Dataset(batch));
      for (int step = 0; step < 2; ++step) trainer.step(batch.inputs, batch.values);
    }
    const auto weights = [&](std::size_t i) { return models[i].parameter("0.weight").value().array(); };
    CHECK((weights(0) - weights(1)).abs().maxCoeff() <= 1e-6 * (weights(0) - 0.01F).abs().maxCoeff());
    CHECK((weights(0) != 0.01F).count() > 529'000);
  };
  check(SGD({.momentum = 0.9, .weight_decay = 0.1}));
  check(AdamW({.amsgrad = true}));
  check(RMSprop({.momentum = 0.5, .centered = true}));
  check(LevenbergMarquardt());
}

TEST_CASE("A gradient that overflows under a finite loss never reaches the weights", "[train]") {
  const bool deferred = GENERATE(false, true);
  const float input = GENERATE(1e25F, 3e38F);  // the first overflows only when it is squared
  const DenseOptions zeros{.init = Init::uniform(0, 0)};
  Model<float> model = deferred ? Model({701}, Dense(755, zeros)) : Model({3}, Dense(2, zeros));
  Trainer trainer(model, SquaredError(), Adam());
  const Tensor<float> targets(model.output_shape().batched(1), 100);
  CHECK_THROWS_WITH(trainer.step(Tensor<float>(model.input_shape().batched(1), input), targets),
                    StartsWith("training stopped at step 1: the gradient of 0.weight has overflowed"));
  for (const auto& named : model.parameters()) CHECK((named.item->value().array() == 0).all());

  trainer.step(Tensor<float>(model.input_shape().batched(1), 1), targets);
  CHECK_THAT(model.parameter("0.weight").value()[0], WithinRel(1e-3, 1e-5));  // Adam's first step
}

TEST_CASE("Clipping rescues a gradient whose squares overflow, but not an infinite one", "[train]") {
  Model model({3}, Dense(3));
  Parameter<float>& weight = model.parameter("0.weight");
  weight.edit_gradient().array() = 1e30F;
  CHECK_THAT(clip_gradient_norm(model, 6), WithinRel(3e30, 1e-6));
  CHECK_THAT(weight.gradient()[8], WithinRel(2, 1e-6));
  weight.edit_gradient()[0] = std::numeric_limits<float>::infinity();
  clip_gradient_norm(model, 6);
  CHECK_THROWS_WITH(SGD().update(model), ContainsSubstring("overflowed"));
  CHECK(!weight.has_gradient());
}

TEST_CASE("Reading a gradient does not make a parameter learn", "[train]") {
  Model model({3}, Dense(2));
  const Arrays before = state_of(model);
  CHECK((model.parameter("0.weight").gradient().array() == 0).all());
  CHECK(!model.parameter("0.weight").has_gradient());
  SGD({.weight_decay = 1}).update(model);
  CHECK(state_of(model) == before);
}

TEST_CASE("A steady step with clipping and penalties allocates nothing", "[train]") {
  Model model({4}, Dense(5), Tanh(), Dense(3));
  Trainer trainer(model, CrossEntropy({.label_smoothing = 0.1}), AdamW(), {.clip_norm = 0.01, .clip_value = 0.1});
  trainer.add_penalty(LpPenalty({.p = 0.5})).add_penalty(Tikhonov("0.weight", Tensor<float>({2, 4}, 1)));
  const Tensor<float> inputs = random_tensor({6, 4});
  const Tensor<int> labels({6});
  CHECK(steady_allocations([&] { trainer.step(inputs, labels); }) == 0);
}

TEST_CASE("Optimizers refuse settings that cannot work", "[train]") {
  CHECK_THROWS_WITH(Adam({.beta2 = 1}), StartsWith("beta2:"));
  CHECK_THROWS_WITH(Adam({.epsilon = 1e-60}), StartsWith("epsilon:"));
  CHECK_THROWS_WITH(AdamW({.weight_decay = -1}), StartsWith("weight_decay:"));
  CHECK_THROWS_WITH(RMSprop({.alpha = -1}), StartsWith("alpha:"));
  CHECK_THROWS_WITH(LevenbergMarquardt({.damping = 0}), StartsWith("damping:"));
  Model model({1}, Dense(1));
  CHECK_THROWS_WITH(Trainer(model, SquaredError(), SGD(), {.clip_norm = 0}), StartsWith("clip_norm:"));
}

}  // namespace optimizers_test
