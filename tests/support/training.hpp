// Losses and optimizers against PyTorch's results, which the scripts in tests/data/train store.
#pragma once

#include "lamina/lamina.hpp"
#include "support/tensors.hpp"

namespace support {

inline void on_each_isa(const std::function<void()>& check) {
  struct Restore {
    Isa chosen = isa();
    ~Restore() { set_isa(chosen); }
  } const restore;
  for (const Isa each : supported_isas()) {
    INFO(to_string(each));
    set_isa(each);
    check();
  }
}

template <class T, class Loss>
void check_loss_in(const Arrays& stored, const Loss& loss, double tolerance) {
  const Tensor<T> outputs = stored.at("outputs").cast<T>();
  const LossResult<T> result = stored.contains("labels")   ? evaluate(loss, outputs, stored.at("labels").cast<int>())
                               : stored.contains("values") ? evaluate(loss, outputs, stored.at("values").cast<T>())
                                                           : evaluate(loss, outputs);
  CHECK(difference(Array({1}, result.value), stored.at("loss")) <= tolerance);
  CHECK(difference(result.delta, stored.at("delta")) <= tolerance);
}

/// The value and the δ of a case that `loss_case` stored in tests/data/train/<family>.safetensors.
template <class Loss>
void check_loss(const std::string& family, const std::string& name, const Loss& loss) {
  INFO(name);
  const Arrays stored = fixture("train/" + family, name);
  check_loss_in<double>(stored, loss, 1e-11);
  on_each_isa([&] { check_loss_in<float>(stored, loss, 1e-5); });
}

/// The weights after each step of a case that `optimizer_case` stored. `before_step` gets the trainer and the step.
template <class Rule, Scalar T = typename Rule::scalar_type>
void check_steps(const std::string& family, const std::string& name, Rule optimizer, const TrainerOptions& options = {},
                 const std::type_identity_t<std::function<void(Trainer<T>&, Index)>>& before_step = {}) {
  INFO(name << ", in " << sizeof(T) * 8 << " bits");
  const Arrays stored = fixture("train/" + family, name);
  const Tensor<T> inputs = stored.at("inputs").cast<T>();
  const Tensor<T> targets = stored.at("targets").cast<T>();
  Model<T> model({4}, Dense<T>(5), Tanh<T>(), Dense<T>(3));
  set_state(model, under(stored, "start/"));
  Trainer<T> trainer(model, SquaredError(), std::move(optimizer), options);
  for (Index step = 0; step < inputs.shape()[0]; ++step) {
    INFO("step " << step);
    if (before_step) before_step(trainer, step);
    trainer.step(inputs.sample(step), targets.sample(step));

    Arrays expected = under(stored, "steps/");
    for (auto& entry : expected) entry.second = Array(entry.second.sample(step));
    REQUIRE(expected.size() == model.parameters().size());
    check_close(state_of(model), expected, std::same_as<T, double> ? 1e-11 : 2e-5);
  }
}

/// The same in both scalar types: `check_optimizer<SGD>("sgd", "plain", SgdOptions{.rate = 0.1})`.
template <template <class> class Rule, class Options>
void check_optimizer(const std::string& family, const std::string& name, const Options& options) {
  check_steps(family, name, Rule<double>(options));
  on_each_isa([&] { check_steps(family, name, Rule<float>(options)); });
}

}  // namespace support
