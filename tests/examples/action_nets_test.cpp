#include "action/nets.hpp"
#include "support/catch.hpp"

namespace action_nets_test {

using namespace examples::action;

/// The count of maps in a layer's branches, their height and width, and the layer's parameters.
using Row = std::array<Index, 4>;

Row row_of(const Net& net, const std::string& layer) {
  Shape still = net.input_shape().with(3, 3);
  Shape flow = net.input_shape().with(3, 2).with(0, net.input_shape()[0] - 1);
  Index parameters = 0;
  for (const std::string& name : std::array<std::string, 4>{"C2", "S3", "C4", "S5"}) {
    still = net.layer(name + "_still").output_shape(still);
    flow = net.layer(name + "_flow").output_shape(flow);
    if (name == layer) break;
  }
  for (const auto& [name, tensor] : net.tensors()) parameters += name.starts_with(layer) ? tensor->size() : 0;
  REQUIRE((still[1] == flow[1] && still[2] == flow[2]));
  return {still[0] * still[3] + flow[0] * flow[3], still[1], still[2], parameters};
}

Index hardwired_maps(const Net& net) {
  const Tensor<float> input(net.input_shape());
  const Index both = net.features(input, "H1_still").size() + net.features(input, "H1_flow").size();
  return both / (input.shape()[1] * input.shape()[2]);
}

TEST_CASE("the 7-frame action net has the published maps and parameters") {
  const Net net = make_net(geometry_for(7), variant_named("s332"), 3, 0, 1);
  CHECK(net.input_shape() == Shape{7, 60, 40, 5});
  CHECK(hardwired_maps(net) == 33);
  CHECK(row_of(net, "C2") == Row{46, 54, 34, 1480});
  CHECK(row_of(net, "S3") == Row{46, 27, 17, 92});
  CHECK(row_of(net, "C4") == Row{78, 21, 12, 3810});
  CHECK(row_of(net, "S5") == Row{78, 7, 4, 156});
  CHECK(net.parameter("C6.weight").shape() == Shape{78 * 7 * 4, 128});
  CHECK(net.parameter("output.weight").shape() == Shape{128, 3});
  CHECK(net.parameter_count() == 285602);
  // The paper gives each unit of C6 a bias for each of its 78 maps. Only their sum matters.
  CHECK(net.parameter_count() + Index{128} * (78 - 1) == 295458);
}

TEST_CASE("the 9-frame action net has the published maps and parameters") {
  const Net net = make_net(geometry_for(9), variant_named("s332"), 6, 0, 1);
  CHECK(net.input_shape() == Shape{9, 80, 60, 5});
  CHECK(hardwired_maps(net) == 43);
  CHECK(row_of(net, "C2") == Row{66, 72, 54, 1900});
  CHECK(row_of(net, "S3") == Row{66, 24, 18, 132});
  CHECK(row_of(net, "C4") == Row{138, 18, 12, 4440});
  CHECK(row_of(net, "S5") == Row{138, 6, 4, 276});
  CHECK(net.parameter("C6.weight").shape() == Shape{138 * 6 * 4, 128});
  CHECK(net.parameter_count() == 431580);
}

Tensor<float> noise(const Shape& shape) {
  Tensor<float> values(shape);
  Random random(3);
  for (float& value : values) value = static_cast<float>(random.uniform(-1, 1));
  return values;
}

/// The channels of a layer's output that change with one channel of one frame.
std::vector<Index> reached(const Net& net, const std::string& layer, Index frame, Index channel) {
  Tensor<float> input = noise(net.input_shape());
  const Tensor<float> before = net.features(input, layer);
  input.sample(frame).reshaped({60 * 40, 5}).matrix().col(channel).setZero();
  const Tensor<float> after = net.features(input, layer);
  const Index channels = before.shape().back();
  const Shape rows{before.size() / channels, channels};
  std::vector<Index> changed;
  for (Index c = 0; c < channels; ++c) {
    if (before.reshaped(rows).matrix().col(c) != after.reshaped(rows).matrix().col(c)) changed.push_back(c);
  }
  return changed;
}

TEST_CASE("an action net keeps its channels apart, or mixes them, as its name says") {
  const Net separate = make_net(geometry_for(7), variant_named("s332"), 3, 0, 1);
  CHECK(reached(separate, "S5_still", 3, 1) == std::vector<Index>{6, 7, 8, 9, 10, 11});
  CHECK(reached(separate, "S5_flow", 3, 3) == std::vector<Index>{0, 1, 2, 3, 4, 5});
  CHECK(reached(separate, "C6", 6, 3).empty());  // there is no flow from the last frame

  const auto kernels = [](const char* name) {
    const Net net = make_net(geometry_for(7), variant_named(name), 3, 0, 1);
    return std::pair(net.parameter("C2.weight").shape(), net.parameter("C4.weight").shape());
  };
  CHECK(kernels("m332") == std::pair(Shape{3, 7, 7, 5, 4}, Shape{3, 7, 6, 4, 12}));
  CHECK(kernels("m322") == std::pair(Shape{3, 7, 7, 5, 4}, Shape{1, 7, 6, 4, 12}));
  CHECK(kernels("m222") == std::pair(Shape{1, 7, 7, 5, 4}, Shape{1, 7, 6, 4, 12}));
  CHECK_THROWS_WITH(variant_named("s333"), ContainsSubstring("s333"));
}

TEST_CASE("the 2D action net sees one frame and no motion") {
  const Net net = make_net(geometry_for(7), variant_named("2d"), 3, 0, 1);
  CHECK(reached(net, "output", 3, 0).size() == 3);
  CHECK(reached(net, "output", 2, 0).empty());
  CHECK(reached(net, "output", 3, 3).empty());
}

TEST_CASE("dropping the auxiliary outputs leaves the classes' logits as they were") {
  Net net = make_net(geometry_for(7), variant_named("2d"), 3, 300, 1);
  const Tensor<float> input = noise(net.input_shape());
  const Tensor<float> all = net.predict(input);
  REQUIRE(all.size() == 303);
  drop_auxiliary_outputs(net, 3);
  const Tensor<float> logits = net.predict(input);
  REQUIRE(logits.size() == 3);
  CHECK(logits.array().isApprox(all.array().head(3), 1e-5F));
}

}  // namespace action_nets_test
