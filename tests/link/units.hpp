// What the units of the link tests offer each other.
#pragma once

#include <memory>
#include <span>

#include "lamina/io.hpp"
#include "lamina/lamina.hpp"

/// A model that has already predicted, so that its buffers and packed weights come from the unit that made it.
struct Made {
  std::unique_ptr<lamina::Model<float>> model;
  lamina::Tensor<float> inputs;
  lamina::Tensor<float> outputs;
};

Made make_model();

/// The width of an encoded image, by the program's own copy of stb_image.
int width_by_own_stb(std::span<const unsigned char> image);
