#include "lamina/lamina.hpp"
#include "support/windows.hpp"

namespace conv_transpose_test {

using namespace support;

/// The sample that a layer writes, and the convolution that reads such samples as the layer writes them.
std::pair<Shape, nlohmann::json> reversed(const LayerCall& call) {
  const nlohmann::json rule = call.options.value("padding", nlohmann::json(0));
  nlohmann::json conv = call.options;
  conv["padding"] = nlohmann::json::array();
  Shape sample;
  for (int axis = 0; axis < call.rank(); ++axis) {
    const Index size = call.input.shape()[axis + 1];
    const Index stride = call.along("stride", axis, 1);
    const Index reach = (size - 1) * stride + (call.along("kernel", axis, 3) - 1) * call.along("dilation", axis, 1) + 1;
    const nlohmann::json& own = rule.is_array() ? rule[detail::to_size(axis)] : rule;
    Index before = own == "same" ? std::max<Index>(0, reach - size * stride) / 2 : 0;
    Index length = size * stride;
    if (!own.is_string()) {
      before = own.front().get<Index>();
      length = reach - before - own.back().get<Index>();
    }
    sample.push_back(length + call.along("output_padding", axis, 0));
    conv["padding"].push_back({before, reach - before - sample.back()});
  }
  sample.push_back(call.integer("filters", 0));
  return {sample, conv};
}

const Reference conv_transpose("conv_transpose", [](const LayerCall& call) {
  const auto [sample, conv] = reversed(call);
  Array output(sample.batched(call.batch()));
  const Windows windows({conv, output, call.training, call.path, call.state}, "kernel");
  const Index writes = sample.back() / call.integer("groups", 1);
  const Index reads = call.channels() / call.integer("groups", 1);
  for (Index i = 0; i < output.size() && call.flag("bias", true); ++i)
    output[i] = call.tensor("bias")[i % sample.back()];
  for (Index n = 0; n < call.batch(); ++n) {
    for (Index i = 0; i < windows.count(); ++i) {
      const double* w = call.tensor("weight").data();
      for (Index c = 0; c < call.channels(); ++c) {
        for (Index f = c / reads * writes; f < (c / reads + 1) * writes; ++f) {
          for (const Index tap : windows[i]) {
            if (tap >= 0) at(output, n, tap, f) += *w * at(call.input, n, i, c);
            ++w;
          }
        }
      }
    }
  }
  return output;
});

TEST_CASE("Transposed convolutions pass the table's checks", "[layers]") { check_family("conv_transpose"); }

TEST_CASE("A transposed convolution is the adjoint of the convolution with its weights", "[layers]") {
  Random random(3);
  for (int trial = 0; trial < 60; ++trial) {
    const auto draw = [&](Index least, Index most) { return least + random.below(most - least + 1); };
    const Index kernel = draw(1, 4);
    const Index stride = draw(1, 3);
    const Index padding = draw(0, 2);
    const Index dilation = draw(1, 2);
    const Index groups = draw(1, 3);
    const Shape input{draw(7, 12), draw(7, 12), groups * draw(1, 3)};
    const auto left_over = [&](int axis) { return (input[axis] + 2 * padding - (kernel - 1) * dilation - 1) % stride; };
    Model<double> conv(input, Conv<2, double>(groups * draw(1, 3), {kernel, stride, padding, dilation, groups, false}));
    Model<double> transposed(
        conv.output_shape(),
        ConvTranspose<2, double>(input.back(),
                                 {kernel, stride, padding, dilation, groups, false, {left_over(0), left_over(1)}}));
    REQUIRE(transposed.output_shape() == input);
    set_state(transposed, state_of(conv));
    const Array x = random_tensor<double>(input.batched(2));
    const Array y = random_tensor<double>(conv.output_shape().batched(2), 2);
    const double difference =
        (conv.predict(x).array() * y.array()).sum() - (transposed.predict(y).array() * x.array()).sum();
    CHECK(std::abs(difference) < 1e-11);
  }
}

TEST_CASE("A transposed convolution refuses paddings that leave no meaning", "[layers]") {
  CHECK_THROWS_WITH(Model({4, 1}, ConvTranspose<1>(2, {.stride = 2, .output_padding = 2})),
                    ContainsSubstring("output_padding"));
  CHECK_THROWS_WITH(Model({2, 1}, ConvTranspose<1>(2, {.padding = 2})), ContainsSubstring("cuts off all 4 outputs"));
}

}  // namespace conv_transpose_test
