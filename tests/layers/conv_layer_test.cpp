#include "support/windows.hpp"

namespace conv_layer_test {

using namespace support;

const Reference conv("conv", [](const LayerCall& call) {
  const Windows windows(call, "kernel");
  const Index filters = call.integer("filters", 0);
  const Index groups = call.integer("groups", 1);
  const Index reads = call.channels() / groups;
  const Array& weight = call.tensor("weight");
  Array output = windows.output(call.batch(), filters);
  for (Index n = 0; n < call.batch(); ++n) {
    for (Index o = 0; o < windows.count(); ++o) {
      const double* w = weight.data();
      for (Index f = 0; f < filters; ++f) {
        double& sum = at(output, n, o, f) = call.flag("bias", true) ? call.tensor("bias")[f] : 0;
        const Index first = f / (filters / groups) * reads;
        for (Index c = first; c < first + reads; ++c) {
          for (const Index tap : windows[o]) sum += *w++ * (tap < 0 ? 0 : at(call.input, n, tap, c));
        }
      }
    }
  }
  return output;
});

TEST_CASE("Convolutions pass the table's checks", "[layers]") { check_family("conv"); }

}  // namespace conv_layer_test
