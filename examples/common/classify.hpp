// Using a saved image classifier, whose note "classes" names its outputs.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "common/table.hpp"
#include "common/text.hpp"
#include "lamina/io.hpp"

namespace examples {

/// The class with the highest logit.
struct Answer {
  explicit Answer(lamina::TensorView<const float> scores)
      : label(static_cast<int>(std::max_element(scores.begin(), scores.end()) - scores.begin())),
        probability(1 / (scores.array() - scores[label]).exp().sum()) {}

  int label;
  double probability;
};

inline void require_classifier(const lamina::Model<float>& net, std::size_t classes) {
  const lamina::Shape& input = net.input_shape();
  lamina::require(input.rank() == 3 && (input[2] == 1 || input[2] == 3),
                  "expected a net whose input is [height, width, 1 or 3], found ", input);
  lamina::require(net.output_shape() == lamina::Shape{classes}, "expected a net with an output for each of ", classes,
                  " classes, found outputs of shape ", net.output_shape());
  lamina::require(net.layers().back()->type() != "softmax", "the loss takes logits, so leave out the final softmax");
}

/// Each image's class and its probability. prepare(image, input shape) makes an image what the net was trained on.
Table classify(const std::string& model, const std::vector<std::string>& images, const auto& prepare) {
  const lamina::Model<float> net = lamina::load(model);
  const auto classes = lamina::detail::naming(model, [&] {
    auto names = lamina::note<std::vector<std::string>>(net, "classes");
    require_classifier(net, names.size());
    return names;
  });
  Table table({"Image", "Class", "Probability"});
  for (const std::string& image : images) {
    const lamina::Tensor<float> scores = net.predict(prepare(lamina::read_image(image), net.input_shape()));
    const Answer answer(scores);
    table.add({image, classes[static_cast<std::size_t>(answer.label)], fixed(100 * answer.probability) + '%'});
  }
  return table;
}

}  // namespace examples
