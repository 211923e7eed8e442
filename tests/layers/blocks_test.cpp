#include "lamina/layers/blocks.hpp"

#include "support/layer_table.hpp"

namespace blocks_test {

using namespace support;
using Json = nlohmann::json;

/// Appends a convolution that keeps the size, and a ReLU.
Json then_conv(Json layers, const Json& filters, int kernel, bool bias = true) {
  layers.push_back({{"type", "conv"}, {"filters", filters}, {"kernel", kernel}, {"padding", "same"}, {"bias", bias}});
  layers.push_back({{"type", "relu"}});
  return layers;
}

const Reference network_in_network("network_in_network", [](const LayerCall& call) {
  Json layers = Json::array();
  for (const Json& filters : call.options["filters"]) layers = then_conv(layers, filters, 1, call.flag("bias", true));
  layers[0] = call.options;
  layers[0].update({{"type", "conv"}, {"filters", call.options["filters"][0]}});
  return call.run(layers, call.input);
});

const Reference inception("inception", [](const LayerCall& call) {
  const Json& options = call.options;
  const Json none = Json::array();
  const Json pool = Json::parse(R"([{"type": "max_pool", "window": 3, "stride": 1, "padding": "same"}])");
  const Json branches = Json::array({then_conv(none, options["filters_1"], 1),
                                     then_conv(then_conv(none, options["reduce_3"], 1), options["filters_3"], 3),
                                     then_conv(then_conv(none, options["reduce_5"], 1), options["filters_5"], 5),
                                     then_conv(pool, options["pool_filters"], 1)});
  return call.run(Json::array({{{"type", "concat"}, {"name", call.path}, {"branches", branches}}}), call.input);
});

TEST_CASE("Network-in-Network and Inception blocks pass the table's checks", "[layers]") { check_family("blocks"); }

TEST_CASE("The default Inception block is GoogLeNet's 3a", "[layers]") {
  const Model model({4, 5, 192}, Inception<2>());
  CHECK(model.output_shape() == Shape{4, 5, 256});
  CHECK(model.parameter_count() == 163'696);
}

TEST_CASE("A block starts with the weights, under the names, that its layers would have", "[layers]") {
  const NetworkInNetwork<1> first({5, 4, 3}, {.kernel = 2, .name = "mlp"});
  const Inception<1> second({2, 3, 4, 1, 2, 3});
  const Model blocks({9, 2}, Conv<1>(3), first, second);
  const Model layers({9, 2}, Conv<1>(3), first.assemble().named("mlp"), second.assemble());
  CHECK(state_of(blocks) == state_of(layers));
  CHECK(blocks.parameter("mlp.4.weight").shape() == Shape{1, 4, 3});
}

TEST_CASE("An error inside a block names the layer there", "[layers]") {
  CHECK_THROWS_WITH(Model({9, 2}, NetworkInNetwork<1>()),
                    StartsWith("layer 0 (network_in_network): filters: expected"));
  CHECK_THROWS_WITH(Model({9, 2}, Inception<1>({.filters_5 = 0})), StartsWith("layer 0.2.2 (conv): filters: expected"));
}

}  // namespace blocks_test
