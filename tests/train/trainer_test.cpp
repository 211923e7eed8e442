#include <numeric>

#include "support/nets.hpp"

namespace trainer_test {

using namespace support;

Trainer<float> trainer_of(Model<float>& model, std::uint64_t seed = 3) {
  return Trainer(model, CrossEntropy(), SGD({.rate = 0.02, .momentum = 0.9}), {.seed = seed});
}

/// Samples 0, 1, 2, ..., each of which is its own target.
Dataset<float> counting(Index count) {
  Tensor<float> numbers({count, 1});
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  return Dataset(numbers, numbers);
}

/// The targets that the loss is shown, batch by batch.
std::vector<std::vector<float>> batches_seen(Index count, const FitOptions<float>& options) {
  std::vector<std::vector<float>> seen;
  const auto spy = [&](const LossCall<float>& call) {
    seen.emplace_back(call.targets.values().begin(), call.targets.values().end());
    CHECK(std::equal(call.outputs.begin(), call.outputs.end(), seen.back().begin()));
    return SquaredError()(call);
  };
  Model<float> identity({1}, Sequence());
  Trainer(identity, spy, SGD()).fit(counting(count), quietly(options));
  return seen;
}

TEST_CASE("A fit learns, and its history records each epoch", "[train]") {
  Model<float> model = small_net();
  Trainer<float> trainer = trainer_of(model);
  const Dataset<float> unseen(stripes(60, 2));
  const History history = trainer.fit(Dataset(stripes(120)), quietly({.epochs = 5, .batch = 8, .validation = unseen}));
  REQUIRE(history.size() == 5);
  CHECK(history[4].number == 5);
  CHECK(history[4].rate == 0.02);
  CHECK(history[4].train.loss < history[0].train.loss / 2);
  CHECK(history[4].validation.value().accuracy.value() > 0.9);
  CHECK(history[4].validation.value().loss == trainer.evaluate(unseen).loss);
}

TEST_CASE("Each sample is seen once per epoch, however the batches divide", "[train]") {
  for (const Index count : {1, 4, 5, 6, 11}) {
    const auto seen = batches_seen(count, {.epochs = 3, .batch = 5});
    REQUIRE(std::ssize(seen) == 3 * ((count + 4) / 5));
    std::vector<float> all;
    for (const auto& batch : seen) all.insert(all.end(), batch.begin(), batch.end());
    REQUIRE(std::ssize(all) == 3 * count);
    std::vector<float> each(detail::to_size(count));
    std::iota(each.begin(), each.end(), 0.0F);
    for (Index epoch = 0; epoch < 3; ++epoch)
      CHECK(std::is_permutation(each.begin(), each.end(), all.begin() + epoch * count));
  }
}

TEST_CASE("Every epoch has a new order, unless shuffling is off", "[train]") {
  const auto shuffled = batches_seen(12, {.epochs = 2, .batch = 12});
  CHECK(shuffled[0] != shuffled[1]);
  CHECK(batches_seen(3, {.batch = 2, .shuffle = false}) == std::vector<std::vector<float>>{{0, 1}, {2}});
}

TEST_CASE("A short last batch is averaged by its true size", "[train]") {
  const auto make = [] { return Model({1}, Dense(1, {.bias = false, .init = Init::uniform(0, 0)})); };
  Model<float> model = make();
  const History history =
      Trainer(model, SquaredError(), SGD({.rate = 0.125})).fit(counting(3), quietly({.batch = 2, .shuffle = false}));
  const double first = 0.125 * (0 + 1) / 2;
  CHECK(model.parameter("0.weight").value()[0] == first + 0.125 * (2 - 2 * first) * 2);
  CHECK_THAT(history[0].train.loss, WithinRel((0 + 0.5 + std::pow(2 - 2 * first, 2) / 2) / 3, 1e-6));
  CHECK(!history[0].train.accuracy);
  CHECK(!history[0].validation);
}

TEST_CASE("Two fits equal one, also when the second starts from a file", "[train]") {
  const Dataset<float> data(stripes(21));
  Model<float> once = small_net();
  trainer_of(once).fit(data, quietly({.epochs = 2, .batch = 8}));

  Model<float> twice = small_net();
  Trainer<float> trainer = trainer_of(twice);
  trainer.fit(data, quietly({.batch = 8}));
  Model<float> loaded = saved_and_loaded(twice);
  Trainer<float> resumed = trainer_of(loaded);
  resumed.optimizer().state() = trainer.optimizer().state();
  resumed.position() = trainer.position();

  CHECK(trainer.fit(data, quietly({.batch = 8})).at(0).number == 2);
  resumed.fit(data, quietly({.batch = 8}));
  CHECK(state_of(twice) == state_of(once));
  CHECK(state_of(loaded) == state_of(once));

  Model<float> reseeded = small_net();
  trainer_of(reseeded, 4).fit(data, quietly({.epochs = 2, .batch = 8}));
  CHECK(state_of(reseeded) != state_of(once));
}

TEST_CASE("A step that is not finite is named, and never reaches the weights", "[train]") {
  Model model({5}, Dense(4), Tanh(), Dense(2));
  Trainer trainer(model, SquaredError(), SGD({.momentum = 0.9}));
  const Tensor<float> inputs = random_tensor({3, 5});
  const Tensor<float> targets = random_tensor({3, 2});
  trainer.step(inputs, targets);
  const Arrays before = state_of(model);
  for (const float bad : {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()}) {
    const auto spoiled = [&](Tensor<float> values) {
      values[4] = bad;
      return values;
    };
    CHECK_THROWS_WITH(trainer.step(spoiled(inputs), targets), StartsWith("training stopped at step 2: an input"));
    CHECK_THROWS_WITH(trainer.step(inputs, spoiled(targets)), StartsWith("training stopped at step 2: the loss"));
  }
  CHECK(state_of(model) == before);
  CHECK(std::isfinite(trainer.step(inputs, targets)));
}

TEST_CASE("A fit that diverges stops with finite weights", "[train]") {
  const double rate = GENERATE(0.3, 3.0, 1e3, 1e10);
  Model model({1}, Dense(3), Dense(1));
  Trainer trainer(model, SquaredError(), SGD({.rate = rate}));
  CHECK_THROWS_WITH(trainer.fit(counting(50), quietly({.epochs = 100})), ContainsSubstring("lower the rate"));
  for (const auto& entry : state_of(model)) CHECK(entry.second.array().allFinite());
}

struct Log {
  std::string* text;
  void on_start(FitEvent<>& event) const { *text += detail::text('<', event.epochs, 'x', event.steps_per_epoch, ' '); }
  void on_step(FitEvent<>& event) const { *text += std::to_string(event.steps_done); }
  void on_epoch(FitEvent<>& event) const { *text += detail::text('(', event.history.back().number, ')'); }
  void on_end(FitEvent<>& /*event*/) const { *text += '>'; }
};

TEST_CASE("Callbacks run at each moment, and may change the rate or stop the fit", "[train]") {
  Model<float> model = small_net();
  const Dataset<float> data(stripes(9));
  std::string log;
  trainer_of(model).fit(data, quietly({.epochs = 3, .batch = 5, .callbacks = {Log{&log}}}));
  CHECK(log == "<3x2 12(1)34(2)56(3)>");

  log.clear();
  const auto steer = [](FitEvent<>& event) {
    event.optimizer.set_rate(0.001);
    event.stop = event.epochs_done == 2;
  };
  const History history = trainer_of(model).fit(data, quietly({.epochs = 9, .callbacks = {steer, Log{&log}}}));
  CHECK(log == "<9x1 1(1)2(2)>");
  CHECK(history.at(1).rate == 0.001);
}

TEST_CASE("An epoch that is cut short does not count, and the next fit completes it", "[train]") {
  const Dataset<float> data(stripes(21));
  Model<float> whole = small_net();
  const History expected = trainer_of(whole).fit(data, quietly({.batch = 4}));

  Model<float> model = small_net();
  Trainer<float> trainer = trainer_of(model);
  Callback<float> stop;
  stop.on_step = [](FitEvent<>& event) { event.stop = true; };
  std::string log;
  for (int step = 1; step < 6; ++step)
    CHECK(trainer.fit(data, quietly({.batch = 4, .callbacks = {stop, Log{&log}}})).empty());
  CHECK(log.find('(') == std::string::npos);
  CHECK(trainer.position().epochs == 0);

  const History history = trainer.fit(data, quietly({.epochs = 2, .batch = 4, .callbacks = {stop}}));
  REQUIRE(history.size() == 1);
  CHECK(history[0].number == 1);
  CHECK(history[0].train.loss == expected[0].train.loss);
  CHECK(state_of(model) == state_of(whole));
}

TEST_CASE("A last batch of one sample never ends a run", "[train]") {
  const Dataset<float> data(random_tensor({9, 4}), Tensor<int>({9}, {0, 1, 0, 1, 0, 1, 0, 1, 2}));
  for (const AnyLoss<float>& loss :
       {AnyLoss<float>(Triplet()), AnyLoss<float>(CrossEntropy({.class_weights = {1, 1, 0}}))}) {
    Model model({4}, Dense(5), BatchNorm(), Dense(3));
    Trainer trainer(model, loss, SGD());
    CHECK(trainer.fit(data, quietly({.epochs = 2, .batch = 4, .shuffle = false})).size() == 2);
    CHECK(trainer.position().steps == 6);
    CHECK(std::isfinite(trainer.evaluate(data, 4).loss));
  }
}

TEST_CASE("Prediction is free of noise inside a callback and after an exception", "[train]") {
  Model<float> model = small_net();
  const Batch<float> batch = stripes(6);
  Tensor<float> inside;
  const auto interrupt = [&](FitEvent<>& event) {
    inside = event.model.predict(batch.inputs);
    throw std::logic_error("interrupted");
  };
  CHECK_THROWS_WITH(trainer_of(model).fit(Dataset(batch), quietly({.callbacks = {interrupt}})), "interrupted");
  CHECK(model.predict(batch.inputs) == inside);
  CHECK(saved_and_loaded(model).predict(batch.inputs) == inside);
}

TEST_CASE("Off a terminal, progress is one plain line per epoch", "[train]") {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  REQUIRE(file);
  Model<float> model = small_net();
  const Dataset<float> data(stripes(9));
  trainer_of(model).fit(data, {.epochs = 2, .batch = 4, .validation = data, .progress = file.get()});
  REQUIRE(std::fseek(file.get(), 0, SEEK_SET) == 0);
  std::string shown(1000, ' ');
  shown.resize(std::fread(shown.data(), 1, shown.size(), file.get()));
  const std::string line =
      R"(epoch [12]/2(  (validation )?loss [\d.]+  (validation )?accuracy [\d.]+%){2}  [\d.]+ s\n)";
  CHECK_THAT(shown, Catch::Matchers::Matches(line + line));
}

TEST_CASE("Data and options that cannot work are refused before any training", "[train]") {
  Model<float> model = small_net();
  Trainer<float> trainer = trainer_of(model);
  const Dataset<float> data(stripes(4));
  CHECK_THROWS_WITH(trainer.fit({}), "fit: the data set is empty");
  CHECK_THROWS_WITH(trainer.fit(data, {.batch = 0}), EndsWith("expected at least 1, found 0"));
  CHECK_THROWS_WITH(trainer.fit(data, {.epochs = -1}), EndsWith("expected at least 0, found -1"));
  CHECK_THROWS_WITH(trainer.fit(counting(4)), ContainsSubstring("samples of shape [6, 8, 2]"));
  CHECK_THROWS_WITH(trainer.fit(data, {.validation = counting(4)}), StartsWith("fit: validation: expected a batch"));
  CHECK_THROWS_WITH(trainer.step(stripes(4).inputs, Tensor<int>({4}, 3)), ContainsSubstring("from 0 to 2"));
  CHECK_THROWS_WITH(Dataset(stripes(4).inputs, Tensor<int>({5})), EndsWith("each of 4 samples, found 5"));
  CHECK(state_of(model) == state_of(small_net()));
}

}  // namespace trainer_test
