// How a batch is predicted: in parts, which threads either share layer by layer or take through the network alone.
#pragma once

#include "lamina/model/network.hpp"

namespace lamina::detail {

/// Into how many parts to cut a batch so that each thread takes its own, or 0 if they would be too small. A thread's
/// activations then stay in its own cache and it waits for nobody, but every part handles all the weights again.
template <Scalar T>
Index separate_parts(const Network<T>& network, const Shape& batch, int workers) {
  if (workers == 1 || batch[0] < workers) return 0;
  Index weights = 0;
  for (const auto& parameter : network.parameters) weights += parameter.item->size();
  const Index flow = std::max<Index>(1, network.flow * batch.sample().elements() / network.input.elements());
  Index samples = divide_up(std::max<Index>(6 * weights, 64 << 10), flow);
  if (network.widest_channels % 16 != 0) samples = round_up(samples, 16);  // kernels may then give each lane a sample
  const Index parts = batch[0] / samples / workers * workers;
  return parts == 0 ? 0 : std::max(parts, round_up(workers * network.parts_for(batch), workers));
}

template <Scalar T>
void predict(Network<T>& network, TensorView<const T> inputs, TensorView<T> outputs) {
  const int workers = threads();
  const Index separate = separate_parts(network, inputs.shape(), workers);
  const Index parts = separate > 0 ? separate : network.parts_for(inputs.shape());
  const int teams = separate > 0 ? workers : 1;
  parallel_for(teams, teams, [&](Index team, int /*worker*/) {
    Run<T> run(network, {.team = team});
    run.workspace().threads = workers / teams;
    if (parts == 1) return run.forward(inputs, outputs);
    for (Index part = parts * team / teams; part < parts * (team + 1) / teams; ++part) {
      const kernels::Range own = kernels::share(inputs.shape()[0], parts, part);
      if (own.size() > 0) run.forward(inputs.slice(own.first, own.size()), outputs.slice(own.first, own.size()));
    }
  });
}

}  // namespace lamina::detail
