#include "support/nets.hpp"

namespace pass_test {

using namespace support;

TEST_CASE("Saliency is the slope of a predicted score by each input", "[model]") {
  Model<float> model = small_net();
  const Tensor<float> image = stripes(1).inputs;
  const Tensor<float> saliency = model.forward(image, Mode::predict).backward(Tensor<float>({1, 3}, {0, 1, 0}));
  const Model<double> precise = model.cast<double>();
  Array slopes(image.shape());
  for (Index i = 0; i < image.size(); ++i) {
    Array moved = image.cast<double>();
    const double before = precise.predict(moved)[1];
    moved[i] += 1e-7;
    slopes[i] = (precise.predict(moved)[1] - before) / 1e-7;
  }
  CHECK(difference(saliency, slopes) < 1e-5);
}

TEST_CASE("Inputs that no window touches get a δ of exactly zero", "[model]") {
  Model model({6, 8, 2}, Conv<2>(5, {.stride = 2}));
  const Tensor<float> delta = model.forward(random_tensor({1, 6, 8, 2})).backward(random_tensor({1, 2, 3, 5}));
  for (Index y = 0; y < 6; ++y) {
    for (Index x = 0; x < 8; ++x) CHECK((delta(0, y, x, 1) == 0) == (y == 5 || x == 7));
  }
}

TEST_CASE("A Siamese net's two live passes add up to the gradient of their distance", "[model]") {
  Model<double> model({5}, Dense<double>(7), Tanh<double>(), Dense<double>(4));
  const Array left = random_tensor<double>({3, 5}, 1);
  const Array right = random_tensor<double>({3, 5}, 2);
  Pass<double> first = model.forward(left);
  Pass<double> second = model.forward(right);
  first.backward(evaluate(SquaredError(), first.output(), second.output()).delta);
  second.backward(evaluate(SquaredError(), second.output(), first.output()).delta);

  const auto distance = [&] { return evaluate(SquaredError(), model.predict(left), model.predict(right)).value; };
  Parameter<double>& weight = model.parameter("0.weight");
  for (Index i = 0; i < weight.size(); ++i) {
    const double before = distance();
    weight.edit()[i] += 1e-7;
    CHECK_THAT(weight.gradient()[i], WithinAbs((distance() - before) / 1e-7, 1e-5));
    weight.edit()[i] -= 1e-7;
  }
}

TEST_CASE("Gradients of several passes accumulate to those of one batch, until an update clears them", "[model]") {
  Model<float> whole = small_net();
  Model<float> parts = small_net();
  const Tensor<float> inputs = stripes(7).inputs;
  const Tensor<float> delta = random_tensor({7, 3});
  whole.forward(inputs, Mode::predict).backward(delta);
  parts.forward(inputs.slice(0, 2), Mode::predict).backward(delta.slice(0, 2));
  parts.forward(inputs.slice(2, 5), Mode::predict).backward(delta.slice(2, 5));
  check_close(gradients_of(parts), gradients_of(whole), 1e-5);
  SGD().update(parts);
  for (const auto& entry : gradients_of(parts)) CHECK(entry.second.array().isZero(0));
}

TEST_CASE("A pass keeps its own inputs and noise, and may outlive its model", "[model]") {
  const Tensor<float> delta = random_tensor({4, 3});
  const Tensor<float> expected = small_net().forward(stripes(4).inputs).backward(delta);
  auto model = std::make_unique<Model<float>>(small_net());
  Pass<float> pass = model->forward(stripes(4).inputs);
  model->forward(stripes(9, 2).inputs);
  model.reset();
  CHECK(pass.backward(delta) == expected);
  CHECK(pass.backward(delta) == expected);
}

TEST_CASE("A pass refuses a δ of another shape, and weights that have changed", "[model]") {
  Model<float> model = small_net();
  Pass<float> pass = model.forward(stripes(4).inputs);
  CHECK_THROWS_WITH(pass.backward(Tensor<float>({3, 4})), EndsWith("[4, 3], found [3, 4]"));
  pass.backward(random_tensor({4, 3}));
  SGD().update(model);
  CHECK_THROWS_WITH(pass.backward(random_tensor({4, 3})), ContainsSubstring("the model has changed"));
}

}  // namespace pass_test
