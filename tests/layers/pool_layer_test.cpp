#include <algorithm>
#include <numeric>

#include "support/windows.hpp"

namespace pool_layer_test {

using namespace support;

const Reference max_pool("max_pool", [](const LayerCall& call) {
  return each_window(
      call, [](const std::vector<double>& values, Index /*zeros*/) { return *std::ranges::max_element(values); });
});

const Reference avg_pool("avg_pool", [](const LayerCall& call) {
  return each_window(call, [&](const std::vector<double>& values, Index zeros) {
    const Index count = std::ssize(values) + (call.flag("count_include_pad", true) ? zeros : 0);
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count);
  });
});

const Reference global_avg_pool("global_avg_pool", [](const LayerCall& call) {
  Array output({call.batch(), call.channels()});
  const Index positions = call.input.size() / output.size();
  for (Index n = 0; n < call.batch(); ++n) {
    for (Index c = 0; c < call.channels(); ++c) {
      for (Index p = 0; p < positions; ++p) output(n, c) += at(call.input, n, p, c) / static_cast<double>(positions);
    }
  }
  return output;
});

TEST_CASE("Max and mean pooling pass the table's checks", "[layers]") { check_family("pool"); }

}  // namespace pool_layer_test
