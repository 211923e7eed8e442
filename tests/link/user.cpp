// Uses and frees a model from another translation unit, which may be built for another instruction set.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "units.hpp"

namespace {

using namespace lamina;

void use_model() {
  Made made = make_model();
  const Tensor<float> outputs = made.model->predict(made.inputs);
  const float error = (outputs.array() - made.outputs.array()).abs().maxCoeff();
  require(error < 1e-5F, "the two units' predictions differ by ", error);

  Trainer trainer(*made.model, CrossEntropy(), SGD({.rate = 0.001}));
  const Tensor<int> labels({2}, {3, 1});
  const auto before = trainer.step(made.inputs, labels);
  const auto after = trainer.step(made.inputs, labels);
  require(after < before, "a step took the loss from ", before, " to ", after);
}

void use_both_copies_of_stb(const std::filesystem::path& path) {
  const std::string image = "P5 3 2 255\nabcdef";
  std::ofstream(path, std::ios::binary) << image;
  require(read_image(path).shape() == Shape{2, 3, 1}, "Lamina misread the image");
  require(width_by_own_stb(std::vector<unsigned char>(image.begin(), image.end())) == 3, "stb misread the image");
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  use_model();
  use_both_copies_of_stb(std::string(argv[0]) + ".pgm");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
