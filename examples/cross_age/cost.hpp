// The paper's claim that a hidden state takes half the time and memory of a CNN joined to an LSTM.
#pragma once

#include <ctime>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/report.hpp"
#include "cross_age/experiment.hpp"

namespace examples::cross_age {

/// Of training one net.
struct Cost {
  std::string name;
  Index parameters = 0;
  double seconds = 0;  ///< of CPU time per epoch, summed over the threads
  double bytes = 0;    ///< weights, state, gradients, momentum, activations and scratch memory
  double loss = 0;     ///< of the last epoch
};

/// Each photo of a step, after the same person's latest photo from the step before: as much past as a state holds.
inline Tensor<float> with_previous_photos(const Series& series, int step) {
  const Photos& before = series.photos(step - 1);
  const Photos& now = series.photos(step);
  std::vector<Index> latest(series.people().size());
  for (Index i = 0; i < before.labels.size(); ++i) latest[static_cast<std::size_t>(before.labels[i])] = i;
  Tensor<float> pairs(now.images.shape().sample().batched(2).batched(now.labels.size()));
  for (Index i = 0; i < now.labels.size(); ++i) {
    pairs.sample(i).sample(0).array() = before.images.sample(latest[static_cast<std::size_t>(now.labels[i])]).array();
    pairs.sample(i).sample(1).array() = now.images.sample(i).array();
  }
  return pairs;
}

inline Cost measure_cost(std::string name, Net net, const lamina::Dataset<float>& data, const Settings& settings,
                         lamina::Random random) {
  Cost cost{std::move(name), net.parameter_count()};
  lamina::Trainer<float> trainer = settings.trainer(net, random);
  trainer.fit(data, {.epochs = 2, .batch = settings.batch, .progress = nullptr});  // these allocate
  const std::clock_t start = std::clock();
  cost.loss =
      trainer.fit(data, {.epochs = settings.epochs, .batch = settings.batch, .progress = nullptr}).back().train.loss;
  cost.seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / static_cast<double>(settings.epochs);
  Index values = 2 * cost.parameters;  // a gradient and a momentum for each
  for (const auto& tensor : net.tensors()) values += tensor.item->size();
  cost.bytes = static_cast<double>(values * Index{sizeof(float)} + net.working_bytes());
  return cost;
}

/// Trains each net from scratch on the middle step: the variants in their order, and then the two with an LSTM.
inline std::vector<Cost> measure_costs(const Series& series, const Settings& settings, lamina::Random random) {
  const int step = series.middle_step();
  const Shape& photo = settings.size.input;
  const lamina::Dataset<float> data = series.photos(step).dataset();
  const NetParts parts(settings.size, std::ssize(series.people()));
  const lamina::ModelOptions seeded{.seed = random.bits()};
  std::vector<Cost> costs;
  for (const Variant& variant : variants()) {
    Net net(photo, seeded, parts.cnn(variant.form, settings.reach));
    if (variant.form) {
      advance_state(net, series.photos(step - 1).dataset());
      measure_drift(net, data);
    }
    // A copy holds no working memory, so that of measuring the state is not counted as training's.
    costs.push_back(measure_cost(variant.name, net, data, settings, random));
  }
  costs.push_back(measure_cost("LSTM after CNN", Net(photo.batched(2), seeded, parts.lstm_after_cnn()),
                               {with_previous_photos(series, step), series.photos(step).labels}, settings, random));
  costs.push_back(measure_cost("LSTM beside CNN", Net(photo, seeded, parts.lstm_beside_cnn()), data, settings, random));
  return costs;
}

/// `costs` are as measure_costs() gives them.
inline void write_costs(Report& report, const std::vector<Cost>& costs) {
  Table table({"Net", "Parameters", "CPU ms per epoch", "Memory, MB", "Last loss"});
  Json json;
  for (const Cost& cost : costs) {
    table.add({cost.name, grouped(static_cast<double>(cost.parameters)), fixed(cost.seconds * 1e3, 2),
               fixed(cost.bytes / 1e6, 2), fixed(cost.loss, 2)});
    json[cost.name] = {
        {"parameters", cost.parameters}, {"seconds", cost.seconds}, {"bytes", cost.bytes}, {"loss", cost.loss}};
  }
  report.announce("The cost of training on one step's photos", table);
  report.paragraph(
      "An LSTM after the CNN reads the features of two photos, of the previous step and of this one. An LSTM beside "
      "the CNN reads the rows of one photo. Time is the mean CPU time of an epoch. Memory is what the weights, state, "
      "gradients, momentum, activations and scratch space take.");
  report.detail("cost", json);

  const std::span<const Cost> paper_models = std::span(costs).subspan(1, 3);
  Table claim({"Against", "Time", "Memory", "Paper"});
  for (const auto& [key, rival] : {std::pair("after", costs.rbegin()[1]), std::pair("beside", costs.back())}) {
    Table::Row row{rival.name};
    for (const auto& [what, figure] : {std::pair("time", &Cost::seconds), std::pair("memory", &Cost::bytes)}) {
      double sum = 0;
      for (const Cost& cost : paper_models) sum += cost.*figure;
      const double percent = 100 * sum / static_cast<double>(paper_models.size()) / rival.*figure;
      row.push_back(fixed(percent, 0) + '%');
      report.headline(text(what, "_lstm_", key), percent, row.back(),
                      text("of the ", what, " of an ", rival.name, " is what A, B and C take"));
    }
    row.emplace_back("50%");
    claim.add(row);
  }
  report.announce("What A, B and C take on average, as a share of a CNN with an LSTM", claim);
}

}  // namespace examples::cross_age
