#include <algorithm>

#include "lamina/layers/flatten.hpp"
#include "lamina/layers/reshape.hpp"
#include "lamina/layers/slice.hpp"
#include "support/layer_table.hpp"
#include "support/one_layer.hpp"

namespace reshaping_test {

using namespace support;

const Reference slice("slice", [](const LayerCall& call) {
  const Shape& shape = call.input.shape();
  const Index axis = 1 + (call.integer("axis", -1) + shape.rank() - 1) % (shape.rank() - 1);
  const Index first = (call.integer("first", 0) + shape[axis]) % shape[axis];
  const Index count = call.integer("count", shape[axis] - first);
  const Index inner = Shape(shape.begin() + axis + 1, shape.end()).elements();
  Array output(shape.with(axis, count));
  Index next = 0;
  for (Index i = 0; i < call.input.size(); ++i) {
    const Index entry = i / inner % shape[axis];
    if (entry >= first && entry < first + count) output[next++] = call.input[i];
  }
  return output;
});

const Reference reshape("reshape", [](const LayerCall& call) {
  const Index size = call.input.size() / call.batch();
  auto sizes = call.options["shape"].get<std::vector<Index>>();
  Index known = 1;
  for (const Index each : sizes) known *= std::abs(each);
  std::ranges::replace(sizes, Index{-1}, size / known);
  Array output(Shape(sizes.begin(), sizes.end()).batched(call.batch()));
  const auto in_memory = [&](Index i, Index channels) {
    const Index positions = size / channels;
    return call.flag("channels_first", true) ? i / size * size + i % positions * channels + i % size / positions : i;
  };
  for (Index i = 0; i < output.size(); ++i)
    output[in_memory(i, sizes.back())] = call.input[in_memory(i, call.channels())];
  return output;
});

TEST_CASE("Slice and Reshape pass the table's checks", "[layers]") { check_family("reshaping"); }

TEST_CASE("Reshape undoes Flatten", "[layers]") {
  const Tensor<float> inputs = random_tensor({2, 3, 4, 5});
  CHECK(Model({3, 4, 5}, Flatten(), Reshape({3, 4, 5}), Reshape({60}), Reshape({3, -1, 5})).predict(inputs) == inputs);
}

TEST_CASE("Slice, and Reshape with an open size, follow the size of the input", "[layers]") {
  const Tensor<float> longer = random_tensor({1, 9, 4});
  const Tensor<float> last_step = Model({5, 4}, Slice(-1, 1, {.axis = 0}), Reshape({4})).predict(longer);
  CHECK(last_step == Tensor<float>(longer.sample(0).slice(8, 1)));
  CHECK(Model({5, 4}, Reshape({-1, 2})).predict(longer).shape() == Shape{1, 18, 2});
}

TEST_CASE("Slice and Reshape refuse what does not fit", "[layers]") {
  CHECK_THROWS_WITH(Model({5, 4}, Slice(4)), ContainsSubstring("first: expected -4 to 3"));
  CHECK_THROWS_WITH(Model({5, 4}, Slice(-5)), ContainsSubstring("first: expected -4 to 3"));
  CHECK_THROWS_WITH(Model({5, 4}, Slice(2, 3)), ContainsSubstring("count: expected at most 2"));
  CHECK_THROWS_WITH(Model({5, 4}, Slice(2, 0)), ContainsSubstring("count: expected at least 1"));
  CHECK_THROWS_WITH(Model({5, 4}, Slice(0, 1, {.axis = 2})), ContainsSubstring("has no axis 2"));
  CHECK_THROWS_WITH(Model({5, 4}, Reshape({3, -1})),
                    ContainsSubstring("cannot reshape samples of shape [5, 4] to [3, -1]"));
  for (const std::string shape : {"[]", "[-1, -1]", "[0, 4]", "[-2, 10]", "[1, 1, 1, 1, 1, 5, 4]"}) {
    CHECK_THROWS_WITH(one_layer({5, 4}, R"("type": "reshape", "shape": )" + shape),
                      ContainsSubstring("shape: expected"));
  }
}

}  // namespace reshaping_test
