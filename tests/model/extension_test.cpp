// A layer and a loss that only this file knows.
#include "io/files.hpp"
#include "lamina/io.hpp"
#include "support/nets.hpp"

namespace extension_test {

using namespace support;

/// y[t] = x[t] + a y[t - 1] on samples [steps, channels], with a learned a per channel.
template <class T = float>
class Integrator : public LayerOf<Integrator<T>> {
 public:
  explicit Integrator(double largest = 0.5) : largest_(largest) {}

  std::string_view type() const override { return "integrator"; }
  void list(Fields<T>& fields) override {
    fields.option("largest", largest_);
    fields.parameter("weight", decay_);
  }
  void build(const Shape& input, Setup& setup) override {
    decay_ = Parameter<T>(setup.uniform<T>({input.back()}, 0, largest_));
  }
  Shape output_shape(const Shape& input) const override { return input; }
  std::optional<Index> stream_state(const Shape& input) const override { return input.back(); }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const Carried<T>* carried = context.carried(this);
    const Index channels = decay_.size();
    for (Index i = 0; i < input.shape()[0] * channels; ++i) {
      const Index n = i / channels;
      const Index c = i % channels;
      T y = carried == nullptr ? 0 : carried->values[i];
      for (Index t = 0; t < input.shape()[1]; ++t) output(n, t, c) = y = input(n, t, c) + decay_.data()[c] * y;
      if (carried != nullptr) carried->values[i] = y;
    }
  }

  void backward(const Backward<T>& pass, Context<T>& /*context*/) override {
    const Index channels = decay_.size();
    for (Index i = 0; i < pass.input.shape()[0] * channels; ++i) {
      const Index n = i / channels;
      const Index c = i % channels;
      T delta = 0;
      for (Index t = pass.input.shape()[1]; t-- > 0;) {
        pass.input_delta(n, t, c) = delta = pass.output_delta(n, t, c) + decay_.data()[c] * delta;
        if (t > 0) decay_.edit_gradient()[c] += delta * pass.output(n, t - 1, c);
      }
    }
  }

 private:
  double largest_;
  Parameter<T> decay_;
};

/// The mean of ln(1 + error²).
struct Cauchy {
  template <class T>
  double operator()(const LossCall<T>& call) const {
    const auto error = call.outputs.array() - call.targets.values().array();
    call.delta.array() = 2 * error / (1 + error.square()) / static_cast<T>(call.outputs.size());
    return static_cast<double>(error.square().log1p().mean());
  }
};

TEST_CASE("A user's layer and loss pass the gradient check, train, load, stream and freeze", "[model]") {
  const Tensor<float> inputs = random_tensor({4, 6, 2});
  Model teacher({6, 2}, Integrator());
  teacher.parameter("0.weight").edit().array() = 0.7F;
  const Tensor<float> targets = teacher.predict(inputs);

  Model model({6, 2}, Integrator(0.25).named("memory"));
  CHECK(check_gradients(model, Cauchy(), inputs, targets));
  Trainer trainer(model, Cauchy(), SGD({.rate = 0.1}));
  for (int step = 0; step < 80; ++step) trainer.step(inputs, targets);
  for (const float decay : model.parameter("memory.weight").value()) CHECK_THAT(decay, WithinAbs(0.7, 1e-3));

  const io_files::Folder folder;
  save(model, folder / "model");
  const Model<float> again = load(folder / "model", Registry<float>().add<Integrator>());
  CHECK(describe(again) == describe(model));
  CHECK(again.predict(inputs) == model.predict(inputs));

  Stream stream(again, {4, 2});
  Tensor<float> outputs({6, 2});
  stream.run(inputs.sample(0).slice(0, 2), outputs.slice(0, 2));
  stream.run(inputs.sample(0).slice(2, 4), outputs.slice(2, 4));
  CHECK(outputs == model.predict(inputs.sample(0)));

  model.freeze();  // the layer never asks, and still computes its gradient
  model.forward(inputs).backward(targets);
  SGD({.rate = 1, .weight_decay = 1}).update(model);
  CHECK(state_of(model) == state_of(again));
}

}  // namespace extension_test
