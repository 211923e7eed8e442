#include "lamina/layers/hidden_state_conv.hpp"

#include <set>

#include "io/files.hpp"
#include "lamina/io.hpp"
#include "lamina/lamina.hpp"
#include "support/catch.hpp"

namespace hidden_state_conv_test {

using namespace lamina;
using Values = Tensor<double>;

const std::vector<int> identities{0, 1, 2, 0, 1, 2};

template <class T = double>
Tensor<T> noise(const Shape& shape, std::uint64_t seed) {
  return Setup{Random(seed)}.uniform<T>(shape, -1, 1);
}

template <class T>
Dataset<T> step_of(const Tensor<T>& inputs, const std::vector<int>& groups = identities) {
  return Dataset<T>(inputs, Tensor<int>({groups.size()}, groups), groups);
}

/// A model of the layer alone, in its second step, with random weights on the state too.
template <int Rank, class T = double>
Model<T> aged(const Shape& input, StateForm form, HiddenStateOptions options = {}) {
  options.name = "h";
  if (form == StateForm::drift) {
    options.identities = 3;
    options.reach = 2;
  }
  Model<T> model(input, HiddenStateConv<Rank, T>(form == StateForm::b ? input.back() : 4, form, options));
  std::uint64_t seed = 10;
  for (const auto& named : model.parameters())
    named.item->edit().array() = noise<T>(named.item->shape(), ++seed).array();
  advance_state(model, step_of(noise<T>(input.batched(6), 1)));
  measure_drift(model, step_of(noise<T>(input.batched(6), 2)));
  return model;
}

template <class T>
const HiddenState<T>& state_of(const Model<T>& model) {
  return dynamic_cast<const HiddenState<T>&>(*model.layers()[0]);
}

double distance(TensorView<const double> a, TensorView<const double> b) {
  return (a.array() - b.array()).abs().maxCoeff();
}

Values relu(Values x) {
  x.array() = x.array().max(0);
  return x;
}

Values plus(Values a, TensorView<const double> b) {
  a.array() += b.array();
  return a;
}

/// A same-padded convolution of one picture by a layer's weights, in plain loops.
Values convolve(const Model<double>& model, const std::string& prefix, TensorView<const double> x, bool bias) {
  const TensorView<const double> w = model.parameter(prefix + "weight").value();
  Values y(x.shape().with(2, w.shape()[3]));
  for (Index i = 0; i < y.size(); ++i) {
    const Index f = i % y.shape()[2];
    y[i] = bias ? model.parameter(prefix + "bias").value()[f] : 0;
    for (Index tap = 0; tap < w.shape()[0] * w.shape()[1]; ++tap) {
      const Index u = tap / w.shape()[1];
      const Index v = tap % w.shape()[1];
      const Index row = i / y.shape().sample().elements() + u - w.shape()[0] / 2;
      const Index column = i / y.shape()[2] % y.shape()[1] + v - w.shape()[1] / 2;
      if (row < 0 || row >= x.shape()[0] || column < 0 || column >= x.shape()[1]) continue;
      for (Index c = 0; c < x.shape()[2]; ++c) y[i] += w(u, v, c, f) * x(row, column, c);
    }
  }
  return y;
}

Values by_the_equation(const Model<double>& model, const Values& x) {
  const TensorView<const double> s = state_of(model).state().sample(0);
  const StateForm form = state_of(model).form();
  const Values main = convolve(model, "h.", form == StateForm::b ? plus(x, s) : x, true);
  if (form == StateForm::a) return relu(plus(relu(main), convolve(model, "h.state_", s, true)));
  if (form == StateForm::c) return relu(plus(main, convolve(model, "h.state_", s, false)));
  return relu(main);
}

StateForm any_form() { return GENERATE(StateForm::a, StateForm::b, StateForm::c, StateForm::drift); }

TEST_CASE("each form of HiddenStateConv predicts what its equation says", "[layers][hidden_state]") {
  const Model<double> model = aged<2>({5, 7, 2}, any_form(), {.kernel = {3, 5}});
  const Values x = noise({3, 5, 7, 2}, 3);
  const Values y = model.predict(x);
  REQUIRE(state_of(model).state().array().maxCoeff() > 0.1);
  for (Index i = 0; i < 3; ++i) CHECK(distance(y.sample(i), by_the_equation(model, Values(x.sample(i)))) < 1e-11);
  CHECK(distance(model.cast<float>().predict(x.cast<float>()).cast<double>(), y) < 1e-4);
}

TEST_CASE("each form passes the gradient check in ranks 1 to 3", "[layers][hidden_state]") {
  const StateForm form = any_form();
  for (const Model<double>& model : {aged<1>({7, 2}, form, {.kernel = 2, .dilation = 3}), aged<2>({5, 4, 3}, form),
                                     aged<3>({3, 5, 4, 2}, form, {.kernel = {1, 3, 2}})}) {
    const GradientCheck check =
        check_gradients(model, noise(model.input_shape().batched(6), 4), {.groups = identities});
    INFO(check);
    CHECK(check.passed);
  }
}

TEST_CASE("a new layer is a plain rectified convolution, and for A and C a first state causes no jump",
          "[layers][hidden_state]") {
  const StateForm form = any_form();
  Model model({5, 3}, HiddenStateConv<1, double>(3, form, {.identities = form == StateForm::drift ? 3 : 0}));
  const Values x = noise({6, 5, 3}, 1);
  const Values plain = Model({5, 3}, Conv<1, double>(3, {.padding = 1}), ReLU<double>()).predict(x);
  CHECK(distance(model.predict(x), plain) < 1e-12);
  advance_state(model, step_of(x));
  CHECK((distance(model.predict(x), plain) < 1e-12) == (form != StateForm::b));
}

TEST_CASE("the state is frozen within a step, and becomes the mean output when it ends", "[layers][hidden_state]") {
  Model<double> model = aged<1>({5, 2}, any_form());
  const Values before(state_of(model).state());
  const Values x = noise({6, 5, 2}, 2);
  const Values untrained = model.predict(x);
  Trainer(model, SquaredError(), SGD<double>({.rate = 0.01})).step(x, Values(untrained.shape()), identities);
  const Values y = model.predict(x);
  CHECK(y != untrained);
  CHECK(Values(state_of(model).state()) == before);

  advance_state(model, step_of(x));
  Values mean(before.shape());
  const Index groups = mean.shape()[0];
  for (Index i = 0; i < 6; ++i)
    mean.sample(i % groups).array() += y.sample(i).array() * static_cast<double>(groups) / 6;
  CHECK(distance(state_of(model).state(), mean) < 1e-12);
}

TEST_CASE("training moves each sample along its own identity's drift, by a random part of the reach",
          "[layers][hidden_state]") {
  Model<double> model = aged<1>({9, 2}, StateForm::drift);
  const Values x = noise({6, 9, 2}, 2);
  const Values h = model.predict(x);
  const auto pass = model.forward(x, Mode::train, identities);
  std::set<double> multiples;
  for (Index i = 0; i < 6; ++i) {
    const Eigen::ArrayXd d =
        (h.sample(i % 3).array() + h.sample(i % 3 + 3).array()) / 2 - state_of(model).state().sample(i % 3).array();
    Index rising = 0;
    const double steepest = d.maxCoeff(&rising);
    const double k = (pass.output().sample(i)[rising] - h.sample(i)[rising]) / steepest;
    CHECK((k > 0 && k < 2));
    CHECK((pass.output().sample(i).array() - (h.sample(i).array() + k * d).max(0)).abs().maxCoeff() < 1e-10);
    multiples.insert(std::round(k * 1e6));
  }
  CHECK(multiples.size() == 6);
  CHECK(Values(model.forward(x, Mode::predict, identities).output()) == h);
}

/// The reach in the last of some steps, where each of 20 identities has `count` samples around a point that moves.
double measured_reach(int steps, Index count, double trend, double scatter, double shared_scatter = 0) {
  constexpr Index people = 20;
  Model model({30, 2}, HiddenStateConv<1, double>(5, StateForm::drift, {.identities = people}));
  double reach = -1;
  for (int step = 0; step < steps; ++step) {
    const auto seed = static_cast<std::uint64_t>(step);
    Values centres = noise({people, 30, 2}, 1);
    centres.array() +=
        step * trend * noise(centres.shape(), 2).array() + shared_scatter * noise(centres.shape(), 10 + seed).array();
    Values x = noise({people * count, 30, 2}, 20 + seed);
    std::vector<int> groups;
    for (Index i = 0; i < people * count; ++i) {
      x.sample(i).array() = scatter * x.sample(i).array() + centres.sample(i % people).array();
      groups.push_back(static_cast<int>(i % people));
    }
    reach = measure_drift(model, step_of(x, groups));
    advance_state(model, step_of(x, groups));
  }
  return reach;
}

TEST_CASE("reach is the ratio of trend to noise in the training data, up to its limit", "[layers][hidden_state]") {
  CHECK(measured_reach(1, 2, 0.1, 0.001) == 0);
  CHECK(measured_reach(3, 2, 0.1, 0.001) == 8);
  CHECK_THAT(measured_reach(3, 2, 0.06, 0.02), WithinAbs(3, 0.3));
  CHECK(measured_reach(2, 2, 0, 0.1) < 0.4);
  CHECK(measured_reach(3, 2, 0, 0.001, 0.1) < 0.4);  // photos of one step are alike, but the steps lead nowhere
}

TEST_CASE("with one sample per step, reach waits for two drifts that agree", "[layers][hidden_state]") {
  CHECK(measured_reach(2, 1, 0.01, 0) == 0);
  CHECK(measured_reach(3, 1, 0.01, 0) == 8);
  CHECK(measured_reach(3, 1, 0, 0.1) < 0.4);
}

TEST_CASE("an identity that misses a step has no drift in it or in the next", "[layers][hidden_state]") {
  Model<double> model = aged<1>({5, 2}, StateForm::drift);
  const Dataset<double> without = step_of(noise({2, 5, 2}, 5), {0, 2});
  for (const Dataset<double>& next : {without, step_of(noise({6, 5, 2}, 6))}) {
    advance_state(model, next.size() == 2 ? step_of(noise({6, 5, 2}, 2)) : without);
    measure_drift(model, next);
    CHECK(state_of(model).drift().sample(1).array().isZero(0));
    CHECK_FALSE(state_of(model).drift().sample(2).array().isZero(0));
  }
}

TEST_CASE("a model saved in the middle of a step trains on as the original does", "[layers][hidden_state]") {
  Model<float> model = aged<2, float>({5, 4, 2}, any_form(), {.kernel = {3, 1}});
  const io_files::Folder folder;
  save(model, folder / "step.safetensors");
  Model<float> again = load(folder / "step.safetensors");
  const Tensor<float> x = noise<float>({6, 5, 4, 2}, 3);
  for (Model<float>* each : {&model, &again}) {
    Trainer(*each, SquaredError(), SGD({.rate = 0.01}))
        .step(x, Tensor<float>(each->output_shape().batched(6)), identities);
    advance_state(*each, step_of(x));
  }
  CHECK(again.predict(x) == model.predict(x));
  const Dataset<float> next = step_of(noise<float>(x.shape(), 4));
  CHECK(measure_drift(again, next) == measure_drift(model, next));
  CHECK(Tensor<float>(state_of(again).drift()) == Tensor<float>(state_of(model).drift()));
}

TEST_CASE("a slip in the order of calls is an error, and never a drift that does nothing", "[layers][hidden_state]") {
  Model<double> model = aged<1>({5, 2}, StateForm::drift);
  Values x = noise({6, 5, 2}, 2);
  const Values state(state_of(model).state());
  CHECK_THROWS_WITH(model.forward(x), ContainsSubstring("found 0 group ids for 6 samples"));
  CHECK_THROWS_WITH(measure_drift(model, step_of(x)), ContainsSubstring("already has this step's drift"));
  CHECK_THROWS_WITH(advance_state(model, Dataset<double>(x)), ContainsSubstring("group id"));
  CHECK_THROWS_WITH(advance_state(model, step_of(x, {0, 1, 2, 3, 0, 1})), ContainsSubstring("0 to 2, found 3"));
  CHECK_THROWS_WITH(advance_state(model, step_of(Values(x.shape(), std::nan("")))), ContainsSubstring("NaN"));
  CHECK(Values(state_of(model).state()) == state);
  advance_state(model, step_of(x));
  CHECK_THROWS_WITH(model.forward(x, Mode::train, identities), ContainsSubstring("call measure_drift"));
  CHECK(model.predict(x).shape() == Shape{6, 5, 4});

  Model plain({5, 2}, Conv<1, double>(4));
  CHECK_THROWS_WITH(advance_state(plain, step_of(x)), ContainsSubstring("no HiddenStateConv"));
}

TEST_CASE("options that do not fit the form are refused", "[layers][hidden_state]") {
  const auto build = [](StateForm form, const HiddenStateOptions& options) {
    return Model({5, 2}, HiddenStateConv<1>(3, form, options));
  };
  CHECK_THROWS_WITH(build(StateForm::b, {}), ContainsSubstring("expected 2 filters, found 3"));
  CHECK_THROWS_WITH(build(StateForm::drift, {}), ContainsSubstring("identities"));
  CHECK_THROWS_WITH(build(StateForm::c, {.reach = 1}), ContainsSubstring("drift form alone"));
  CHECK_THROWS_WITH(build(StateForm::drift, {.identities = 2, .reach = -1}), ContainsSubstring("found -1"));
  CHECK_THROWS_WITH(build(StateForm::a, {}).predict(Tensor<float>({1, 6, 2})), ContainsSubstring("[5, 2]"));
}

}  // namespace hidden_state_conv_test
