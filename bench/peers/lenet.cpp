// The least that a program needs to train LeNet. It is here to have its build timed.
#include "lamina/lamina.hpp"

int main() {
  using namespace lamina;
  Model model({28, 28, 1}, Conv<2>(6, {.kernel = 5, .padding = 2}), ReLU(), MaxPool<2>(2), Conv<2>(16, {.kernel = 5}),
              ReLU(), MaxPool<2>(2), Flatten(), Dense(120), ReLU(), Dense(84), ReLU(), Dense(10));
  Trainer trainer(model, CrossEntropy(), SGD({.rate = 0.05, .momentum = 0.9}));
  trainer.step(Tensor<float>({64, 28, 28, 1}), Tensor<int>({64}));
}
