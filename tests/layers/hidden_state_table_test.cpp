#include "support/layer_table.hpp"

namespace hidden_state_table_test {

using namespace support;

/// The reference convolution, by the layer's tensors that have this prefix.
Array convolved(const LayerCall& call, const std::string& prefix, const Array& batch, bool bias) {
  nlohmann::json conv = call.options;
  conv.update({{"type", "conv"}, {"name", "conv"}, {"padding", "same"}, {"bias", bias}});
  Arrays state{{"conv.weight", call.tensor(prefix + "weight")}};
  if (bias) state["conv.bias"] = call.tensor(prefix + "bias");
  return LayerCall{conv, batch, false, "", state}.run(nlohmann::json::array({conv}), batch);
}

Array plus_each(Array batch, const Array& map) {
  for (Index i = 0; i < batch.size(); ++i) batch[i] += map[i % map.size()];
  return batch;
}

Array relu(const Array& values) {
  return each_element(values, [](double x) { return std::max(x, 0.0); });
}

/// The drift form is in its primary step here. Its later steps need group ids, and hidden_state_conv_test has them.
const Reference hidden_state_conv("hidden_state_conv", [](const LayerCall& call) {
  const std::string form = call.options["form"];
  const Index filters = call.integer("filters", 0);
  Array state(call.input.shape().with(0, 1).with(-1, filters));  // files hold it channels first
  const Index positions = state.size() / filters;
  for (Index i = 0; i < state.size(); ++i) state[i] = call.tensor("state")[i % filters * positions + i / filters];

  const Array own = convolved(call, "", form == "B" ? plus_each(call.input, state) : call.input, true);
  if (form == "A") return relu(plus_each(relu(own), convolved(call, "state_", state, true)));
  if (form == "C") return relu(plus_each(own, convolved(call, "state_", state, false)));
  return relu(own);
});

TEST_CASE("Each form of HiddenStateConv passes the table's checks at each rank", "[layers][hidden_state]") {
  check_family("hidden_state");
}

}  // namespace hidden_state_table_test
