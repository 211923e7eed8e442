#include "support/nets.hpp"

namespace state_test {

using namespace support;

/// A fit with all that has state or draws random numbers.
struct Session {
  Session(Model<float> start, bool curvature, std::uint64_t seed)
      : model(std::move(start)),
        trainer(curvature
                    ? Trainer(model, CrossEntropy(), LevenbergMarquardt({.rate = 2e-3, .samples = 5}), {.seed = seed})
                    : Trainer(model, CrossEntropy(), AdamW({.rate = 0.05}), {.seed = seed})) {}

  History finish() {
    // Its labels are wrong, so that the callbacks have cause to act.
    const Dataset<float> validation(stripes(6, 2).inputs, Tensor<int>({6}, {1, 2, 0, 1, 2, 0}));
    return trainer.fit(
        Dataset(stripes(10)).augment({.flip = true, .shift = 1, .noise = 0.1}),
        quietly(
            {.epochs = 5 - trainer.position().epochs, .batch = 4, .validation = validation, .callbacks = callbacks}));
  }

  Model<float> model;
  Trainer<float> trainer;
  std::vector<Callback<float>> callbacks{OneCycle(), Plateau({.patience = 1, .factor = 0.5, .threshold = 0.9}),
                                         EarlyStopping({.patience = 9})};
};

TEST_CASE("A fit resumes to the bit from the model and the named state, after any step or epoch", "[train]") {
  const bool curvature = GENERATE(false, true);
  Session whole(small_net(), curvature, ~std::uint64_t{0});
  std::vector<std::pair<Model<float>, TrainingState<float>>> checkpoints;
  Callback<float> checkpoint;
  checkpoint.on_start = checkpoint.on_step = checkpoint.on_epoch = [&](FitEvent<>& event) {
    checkpoints.emplace_back(event.model, event.trainer.state(event.callbacks));
  };
  whole.callbacks.push_back(checkpoint);
  const History history = whole.finish();
  REQUIRE(checkpoints.size() == 21);
  CHECK(whole.trainer.optimizer().rate() == (curvature ? 2e-3 : 0.05) / 4);

  for (const int moment : {0, 1, 3, 4, 10, 16, 18}) {
    INFO("checkpoint " << moment);
    const auto& [model, state] = checkpoints[detail::to_size(moment)];
    Session resumed(model, curvature, 0);
    resumed.trainer.restore(state, resumed.callbacks);
    const History rest = resumed.finish();
    CHECK(rest.front().train.loss == history[history.size() - rest.size()].train.loss);
    CHECK(state_of(resumed.model) == state_of(whole.model));
    CHECK(resumed.trainer.state(resumed.callbacks) == whole.trainer.state(whole.callbacks));
  }
}

TEST_CASE("State that does not fit is refused by name, and changes nothing", "[train]") {
  Session trained(small_net(), false, 1);
  trained.finish();
  TrainingState<float> state = trained.trainer.state(trained.callbacks);
  Session fresh(small_net(), false, 2);
  const TrainingState<float> before = fresh.trainer.state(fresh.callbacks);
  CHECK_THROWS_WITH(fresh.trainer.restore(state), ContainsSubstring("nothing takes callbacks.1."));
  state.tensors.at("optimizer.6.bias.exp_avg") = Tensor<float>({4});
  CHECK_THROWS_WITH(fresh.trainer.restore(state, fresh.callbacks),
                    EndsWith("6.bias.exp_avg: expected shape [3], found [4]"));
  state.tensors.erase("optimizer.0.weight.exp_avg_sq");
  CHECK_THROWS_WITH(fresh.trainer.restore(state, fresh.callbacks), ContainsSubstring("exp_avg_sq is missing"));
  state.numbers.at("steps") = -1;
  CHECK_THROWS_WITH(fresh.trainer.restore(state, fresh.callbacks), EndsWith("steps: expected a count, found -1"));
  CHECK(fresh.trainer.state(fresh.callbacks) == before);
}

}  // namespace state_test
