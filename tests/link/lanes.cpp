// Runs every row of the table of layers forward and backward. Built as usual it writes the results to a file, and built
// with LAMINA_PLAIN_LANES, as for a compiler without vector types, it compares its own with them.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <string>

#include "lamina/io.hpp"

namespace {

using namespace lamina;
using Results = std::map<std::string, Tensor<float>>;

Tensor<float> noise(const Shape& shape) {
  Tensor<float> values(shape);
  Random random(1);
  for (float& value : values) value = static_cast<float>(random.normal());
  return values;
}

void run_row(const std::string& name, const std::string& description, Results& results) {
  Model<float> model = from_description(description);
  const Tensor<float> inputs = noise(model.input_shape().batched(3));
  results[name + "/prediction"] = model.predict(inputs);
  Pass<float> pass = model.forward(inputs, Mode::predict);
  results[name + "/input_delta"] = pass.backward(noise(pass.output().shape()));
  SGD({.rate = 1}).update(model);
  for (const auto& named : model.parameters()) results[name + "/" + named.name] = Tensor<float>(named.item->value());
}

Results run_table() {
  Results results;
  for (const auto& file : std::filesystem::directory_iterator(LAMINA_TEST_DATA "/layers")) {
    if (file.path().extension() != ".json") continue;
    const auto rows = nlohmann::json::parse(std::ifstream(file.path()));
    for (auto row = rows.begin(); row != rows.end(); ++row) {
      run_row(file.path().stem().string() + "/" + row.key(), row->dump(), results);
    }
  }
  require(!results.empty(), "the table has no rows");
  return results;
}

void compare(const Results& found, const Results& expected) {
  require(found.size() == expected.size(), "expected ", expected.size(), " tensors, found ", found.size());
  for (const auto& [name, values] : expected) {
    const float allowed = 1e-4F * std::max(1.0F, values.array().abs().maxCoeff());
    require(((found.at(name).array() - values.array()).abs() <= allowed).all(), name, " differs with plain lanes");
  }
}

}  // namespace

int main() try {
  const std::filesystem::path path = "lanes.safetensors";
  kernels::lanes_of<float>() == 1 ? compare(run_table(), read_tensors(path)) : write_tensors(path, run_table());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
