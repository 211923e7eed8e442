#include "support/layer_table.hpp"

namespace nesting_test {

using namespace support;

std::vector<Array> branch_outputs(const LayerCall& call) {
  std::vector<Array> outputs;
  for (const auto& branch : call.options["branches"]) {
    outputs.push_back(call.run(branch, call.input, static_cast<int>(outputs.size())));
  }
  return outputs;
}

const Reference sequence("sequence",
                         [](const LayerCall& call) { return call.run(call.options["layers"], call.input); });

const Reference add("add", [](const LayerCall& call) {
  const std::vector<Array> terms = branch_outputs(call);
  Array sum(terms[0].shape());
  for (const Array& term : terms) sum.array() += term.array();
  return sum;
});

const Reference concat("concat", [](const LayerCall& call) {
  const std::vector<Array> parts = branch_outputs(call);
  const Index rows = parts[0].size() / parts[0].shape().back();
  std::vector<double> values;
  for (Index row = 0; row < rows; ++row) {
    for (const Array& part : parts) {
      const Index width = part.shape().back();
      values.insert(values.end(), part.begin() + row * width, part.begin() + (row + 1) * width);
    }
  }
  return Array(parts[0].shape().with(-1, std::ssize(values) / rows), values);
});

TEST_CASE("Sequences and branches pass the table's checks", "[layers]") { check_family("nesting"); }

}  // namespace nesting_test
