// Makes a model for another translation unit to use and free.
#include "units.hpp"

Made make_model() {
  using namespace lamina;
  Model model({9, 7, 3}, Conv<2>(5, {.kernel = 3}), ReLU(), Flatten(), Dense(4));
  Made made{std::make_unique<Model<float>>(std::move(model)), Tensor<float>({2, 9, 7, 3}), {}};
  Random random(1);
  for (float& value : made.inputs) value = static_cast<float>(random.normal());
  made.outputs = made.model->predict(made.inputs);
  return made;
}
