// A model from a description file, with one batch of random inputs and labels to time it on.
#pragma once

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>

#include "lamina/io.hpp"
#include "lamina/lamina.hpp"

namespace lamina::bench {

inline std::string read_description(const std::filesystem::path& path) {
  const std::ifstream file(path);
  std::ostringstream text;
  require(file && text << file.rdbuf(), "cannot read a description from ", path);
  return text.str();
}

class Workload {
 public:
  /// A batch of 0 stands for the description's own. Throws if Lamina cannot build the description.
  Workload(const std::filesystem::path& path, Index batch) : Workload(batch, read_description(path)) {}

  Index batch() const { return inputs_.shape().front(); }

  Tensor<float> predict() const { return model_.predict(inputs_); }

  /// A function that takes one training step per call. The rate is so small that every step does the same work.
  auto stepper() {
    return [this, trainer = Trainer(model_, CrossEntropy(), SGD({.rate = 1e-6, .momentum = 0.9}))]() mutable {
      return trainer.step(inputs_, labels_);
    };
  }

 private:
  Workload(Index batch, const std::string& description) : model_(from_description(description)) {
    if (batch == 0) batch = nlohmann::json::parse(description).value("batch", Index{1});
    Random random;
    inputs_.resize(model_.input_shape().batched(batch));
    for (float& value : inputs_) value = static_cast<float>(random.normal());
    const Shape scores = model_.output_shape().batched(batch);
    labels_.resize(Shape(scores.begin(), scores.end() - 1));
    for (int& label : labels_) label = static_cast<int>(random.below(scores.back()));
  }

  Model<float> model_;
  Tensor<float> inputs_;
  Tensor<int> labels_;
};

}  // namespace lamina::bench
