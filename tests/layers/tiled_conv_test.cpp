#include "lamina/layers/tiled_conv.hpp"

#include "support/windows.hpp"

namespace tiled_conv_test {

using namespace support;

/// `tile` has a size per spatial axis.
Array banked(const LayerCall& call, const Windows& windows, const Shape& tile) {
  const Index filters = call.integer("filters", 0);
  const Index groups = call.integer("groups", 1);
  const Index reads = call.channels() / groups;
  Array output = windows.output(call.batch(), filters);
  for (Index o = 0; o < windows.count(); ++o) {
    Index bank = 0;
    for (int axis = 0; axis < call.rank(); ++axis) {
      const Index step = Shape(windows.sizes.begin() + axis + 1, windows.sizes.end()).elements();
      bank = bank * tile[axis] + o / step % windows.sizes[axis] % tile[axis];
    }
    for (Index n = 0; n < call.batch(); ++n) {
      const double* w = call.tensor("weight").data() + bank * call.tensor("weight").size() / tile.elements();
      for (Index f = 0; f < filters; ++f) {
        double& sum = at(output, n, o, f) = call.flag("bias", true) ? call.tensor("bias")[bank * filters + f] : 0;
        const Index first = f / (filters / groups) * reads;
        for (Index c = first; c < first + reads; ++c) {
          for (const Index tap : windows[o]) sum += *w++ * (tap < 0 ? 0 : at(call.input, n, tap, c));
        }
      }
    }
  }
  return output;
}

const Reference tiled_conv("tiled_conv", [](const LayerCall& call) {
  Shape tile;
  for (int axis = 0; axis < call.rank(); ++axis) tile.push_back(call.along("tile", axis, 2));
  return banked(call, Windows(call, "kernel"), tile);
});

const Reference locally_connected("locally_connected", [](const LayerCall& call) {
  const Windows windows(call, "kernel");
  return banked(call, windows, windows.sizes);
});

TEST_CASE("Tiled and locally connected layers pass the table's checks", "[layers]") { check_family("tiled_conv"); }

/// The output and every gradient of a layer, flat, after the same seed has drawn its weights and biases.
Arrays behaviour(const Shape& input, const std::string& layer) {
  Model<float> model = described(detail::text(R"({"input": )", input, R"(, "layers": [{"filters": 6, "groups": 2,
      "kernel": 3, "stride": 2, "padding": 1, "init": [-1, 1], )",
                                              layer, "}]}"));
  Pass<float> pass = model.forward(random_tensor(input.batched(3)));
  Arrays all{{"output", pass.output().cast<double>()},
             {"input delta", pass.backward(random_tensor(pass.output().shape(), 2)).cast<double>()}};
  for (const auto& [name, values] : gradients_of(model)) all[name] = Array(values.reshaped({values.size()}));
  return all;
}

TEST_CASE("A tile of 1 is a Conv, and a tile as large as the output is locally connected", "[layers]") {
  for (const auto& [input, output] :
       {std::pair<Shape, Shape>{{9, 4}, {5}}, {{5, 8, 4}, {3, 4}}, {{3, 7, 5, 4}, {2, 4, 3}}}) {
    CAPTURE(input);
    check_close(behaviour(input, R"("type": "tiled_conv", "tile": 1)"), behaviour(input, R"("type": "conv")"), 1e-5);
    check_close(behaviour(input, detail::text(R"("type": "tiled_conv", "tile": )", output)),
                behaviour(input, R"("type": "locally_connected")"), 0);
  }
}

TEST_CASE("A tiled convolution follows shifts by its tile alone, on inputs of any size", "[layers]") {
  const Model model({8, 2}, TiledConv<1>(4, 3));
  const Tensor<float> signal = random_tensor({20, 2});
  const Tensor<float> whole = model.predict(signal);
  for (const Index shift : {1, 2, 3, 6}) {
    const double gap = difference(model.predict(signal.slice(shift, 11)), Tensor<float>(whole.slice(shift, 9)));
    CHECK((shift % 3 == 0 ? gap < 1e-6 : gap > 0.1));
  }
}

TEST_CASE("Tiled and locally connected layers refuse what they have no weights for", "[layers]") {
  CHECK_THROWS_WITH(Model({8, 2}, TiledConv<1>(4, 0)), StartsWith("layer 0 (tiled_conv): tile: expected 1 to"));
  CHECK_THROWS_WITH(Model({8, 2}, TiledConv<1>(3, 2, {.groups = 2})), ContainsSubstring("groups: expected"));
  CHECK_THROWS_WITH(Model({8, 2}, LocallyConnected<1>(4)).predict(random_tensor({1, 9, 2})),
                    ContainsSubstring("the weights are for samples of shape [8, 2], found [9, 2]"));
}

}  // namespace tiled_conv_test
