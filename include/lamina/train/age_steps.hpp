// Training in steps of age, for models with a HiddenStateConv. Each step, the primary one too, goes:
//
//     measure_drift(model, data);
//     trainer.fit(data, options);   // then test or save the step's model
//     advance_state(model, data);
//
// Both calls take the step's training data. For the drift form its group ids say whom each sample shows.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "lamina/layers/hidden_state.hpp"
#include "lamina/model/model.hpp"
#include "lamina/train/dataset.hpp"

namespace lamina {
namespace detail {

/// A layer with a hidden state, and the summary of its outputs over a data set.
template <Scalar T>
struct StateSurvey {
  const Layer<T>* layer;
  HiddenState<T>* state;
  GroupMeans outputs;
};

template <Scalar T>
std::vector<StateSurvey<T>> find_states(std::string_view caller, Model<T>& model, const Dataset<T>& data) {
  require(!data.empty(), caller, ": the data set is empty");
  std::vector<StateSurvey<T>> surveys;
  for (Layer<T>* layer : model.all_layers()) {
    if (auto* state = dynamic_cast<HiddenState<T>*>(layer)) surveys.push_back({layer, state, state->summary()});
  }
  require(!surveys.empty(), caller, ": the model has no HiddenStateConv layer");
  return surveys;
}

/// Predicts the data and fills the summaries. It changes no state, so a failure leaves the model as it was.
template <Scalar T>
void survey(std::string_view caller, const Model<T>& model, const Dataset<T>& data,
            std::vector<StateSurvey<T>>& surveys) {
  data.for_each_batch(64, [&](const Batch<T>& batch) {
    model.trace(batch.inputs, [&](const Layer<T>& layer, TensorView<const T> /*input*/, TensorView<const T> output) {
      for (StateSurvey<T>& each : surveys) {
        if (each.layer != &layer) continue;
        each.state->summarise(output, batch.groups, each.outputs);
        require(each.outputs.finite(), caller, ": the output of layer ", layer.path(), " is infinite or NaN");
      }
    });
    require(std::all_of(batch.inputs.begin(), batch.inputs.end(), is_finite), caller, ": an input is infinite or NaN");
  });
}

}  // namespace detail

/// Ends a step of age: each hidden state becomes its layer's mean output over `data`. That changes what forms A, B and
/// C predict. Throws if the model has no hidden state.
template <Scalar T>
void advance_state(Model<T>& model, const Dataset<T>& data) {
  auto surveys = detail::find_states("advance_state", model, data);
  detail::survey("advance_state", model, data, surveys);
  for (const auto& each : surveys) each.state->end_step(each.outputs);
}

/// Starts a step of age: measures how far each identity has moved from the previous step to `data`, and how far ahead
/// that can be trusted. Returns that reach (the longest, if several layers drift). An identity that is missing from
/// either step gets no drift. In the primary step, and for forms A, B and C, there is nothing to measure and the reach
/// is 0. A drift layer refuses to train between advance_state() and this call.
template <Scalar T>
double measure_drift(Model<T>& model, const Dataset<T>& data) {
  auto surveys = detail::find_states("measure_drift", model, data);
  for (const auto& each : surveys) {
    require(!each.state->has_drift(), "measure_drift: layer ", each.layer->path(),
            " already has this step's drift; end the step with advance_state(model, data) first");
  }
  std::erase_if(surveys, [](const auto& each) { return !each.state->awaits_drift(); });
  if (!surveys.empty()) detail::survey("measure_drift", model, data, surveys);
  double reach = 0;
  for (const auto& each : surveys) {
    each.state->start_step(each.outputs);
    reach = std::max(reach, each.state->reach());
  }
  return reach;
}

}  // namespace lamina
