#include "support/nets.hpp"
#include "support/training.hpp"

namespace schedules_test {

using namespace support;

/// The rate of each step, in fits of so many epochs of 4 steps.
Array rates_under(const Callback<float>& schedule, const std::vector<Index>& fits = {6}) {
  Model model({1}, Dense(1));
  Trainer trainer(model, SquaredError(), SGD({.rate = 0.5}));
  std::vector<double> rates;
  Callback<float> record;
  record.on_step = [&](FitEvent<>& event) { rates.push_back(event.optimizer.current_rate()); };
  const Dataset<float> data(Tensor<float>({7, 1}), Tensor<float>({7, 1}));
  for (const Index epochs : fits) {
    const History history = trainer.fit(data, quietly({.epochs = epochs, .batch = 2, .callbacks = {schedule, record}}));
    CHECK(history.back().rate == rates.back());
    CHECK(trainer.optimizer().current_rate() == 0.5);
  }
  return Array({rates.size()}, rates);
}

TEST_CASE("Schedules give PyTorch's rates, also over several fits", "[train]") {
  const auto check = [](const char* name, const Array& rates) {
    INFO(name);
    CHECK(difference(rates, fixture("train/schedules", name).at("rates")) < 1e-12);
  };
  check("step", rates_under(StepDecay({.every = 2, .factor = 0.3}), {1, 2, 3}));
  check("cosine", rates_under(Cosine({.last = 0.1})));
  check("cosine", rates_under(Cosine({.epochs = 6, .last = 0.1}), {2, 4}));
  check("one cycle", rates_under(OneCycle()));
  check("other cycle", rates_under(OneCycle({.epochs = 6, .warmup = 0.5, .first = 0.1, .last = 0.02}), {5, 1}));
}

TEST_CASE("A schedule warms up along a line, holds its last rate, and copes with a single step", "[train]") {
  const Array rates = rates_under(Cosine({.epochs = 3, .warmup = 0.25, .last = 0.5}));
  CHECK(Array(rates.slice(0, 4)) == Array({4}, {0.125, 0.25, 0.375, 0.5}));
  CHECK((rates.slice(12, 12).array() == 0.25).all());
  CHECK(OneCycle().at(99, 10).factor == 4e-6);
  CHECK(OneCycle().at(0, 1).factor == 4e-6);
  CHECK(Cosine({.warmup = 0.9}).at(0, 1).factor == 1);
}

TEST_CASE("One cycle moves each rule's momentum as PyTorch's does", "[train]") {
  const auto pace = [](Trainer<double>& trainer, Index step) { trainer.optimizer().set_pace(OneCycle().at(step, 10)); };
  check_steps("schedules", "cycled sgd", SGD<double>({.rate = 0.05, .momentum = 0.9}), {}, pace);
  check_steps("schedules", "cycled adam", Adam<double>({.rate = 0.05}), {}, pace);
  check_steps("schedules", "cycled rmsprop", RMSprop<double>({.rate = 0.05, .momentum = 0.9}), {}, pace);
}

TEST_CASE("On a plateau the rate falls as PyTorch's does", "[train]") {
  const Watch watch = GENERATE(Watch::validation_loss, Watch::validation_accuracy);
  const Arrays stored =
      fixture("train/schedules", watch == Watch::validation_loss ? "plateau of a loss" : "plateau of an accuracy");
  Plateau plateau({.watch = watch, .patience = 1, .factor = 0.5, .threshold = 0.01, .cooldown = 2, .min_rate = 0.04});
  SGD optimizer({.rate = 0.5});
  for (Index epoch = 0; epoch < stored.at("scores").size(); ++epoch) {
    plateau.observe(stored.at("scores")[epoch], optimizer);
    CHECK(optimizer.rate() == stored.at("rates")[epoch]);
  }
}

TEST_CASE("Early stopping ends a fit that overshoots, and restores the best weights and buffers", "[train]") {
  const bool restore = GENERATE(true, false);
  const Index epochs = GENERATE(4, 50);
  const Tensor<float> inputs({2, 1}, {-1, 1});
  Model model({1}, BatchNorm(), Dense(1, {.init = Init::uniform(0, 0)}));
  std::vector<Arrays> states;
  const auto record = [&](FitEvent<>& event) { states.push_back(state_of(event.model)); };
  // The bias passes the validation's 3 on its way to 10.
  const History history =
      Trainer(model, SquaredError(), SGD({.rate = 0.1}))
          .fit(Dataset(inputs, Tensor<float>({2}, 10)),
               quietly({.epochs = epochs,
                        .validation = Dataset(inputs, Tensor<float>({2}, 3)),
                        .callbacks = {record, EarlyStopping({.patience = 2, .restore = restore})}}));
  REQUIRE(std::ssize(history) == std::min<Index>(epochs, 5));
  CHECK(states[2].at("0.running_var") != states.back().at("0.running_var"));
  CHECK(state_of(model) == (restore ? states[2] : states.back()));
}

TEST_CASE("Schedules refuse settings that cannot work", "[train]") {
  CHECK_THROWS_WITH(StepDecay({.every = 0}), StartsWith("every:"));
  CHECK_THROWS_WITH(Cosine({.warmup = 5}), StartsWith("warmup:"));
  CHECK_THROWS_WITH(OneCycle({.high_momentum = 1}), StartsWith("high_momentum:"));
  CHECK_THROWS_WITH(Plateau({.factor = 1}), StartsWith("factor:"));
  CHECK_THROWS_WITH(EarlyStopping({.patience = 0}), StartsWith("patience:"));
  CHECK_THROWS_WITH(rates_under(EarlyStopping()), StartsWith("EarlyStopping: expected validation data"));
  CHECK_THROWS_WITH(rates_under(Plateau()), StartsWith("Plateau: expected validation data"));
}

}  // namespace schedules_test
