// The 2-1-1 net, and learning one pattern at a time until every output is near its target.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "common/csv.hpp"
#include "lamina/lamina.hpp"

namespace examples::delta_rule {

using namespace lamina;

/// A row per pattern.
struct Patterns {
  Tensor<float> inputs;   ///< two columns
  Tensor<float> targets;  ///< one column

  Index size() const { return inputs.shape()[0]; }
};

/// The targets for 00, 01, 10 and 11.
inline Patterns truth_table(std::initializer_list<float> targets) {
  return {Tensor<float>({4, 2}, {0, 0, 0, 1, 1, 0, 1, 1}), Tensor<float>({4, 1}, targets)};
}

/// Rows of two inputs and a target from 0 to 1. Leading rows with no number in them are a title or a header.
inline Patterns patterns_in(const std::vector<CsvRow>& rows) {
  std::vector<float> inputs;
  std::vector<float> targets;
  for (const CsvRow& row : rows) {
    const auto is_number = [](const std::string& cell) { return parse_number(cell).has_value(); };
    if (targets.empty() && std::ranges::none_of(row.cells, is_number)) continue;
    require(row.cells.size() == 3, "line ", row.line, ": expected two inputs and a target, found ", row.cells.size(),
            " cells");
    const double target = number_at(row, 2);
    require(target >= 0 && target <= 1, "line ", row.line, ": expected a target from 0 to 1, found ", target);
    inputs.insert(inputs.end(), {static_cast<float>(number_at(row, 0)), static_cast<float>(number_at(row, 1))});
    targets.push_back(static_cast<float>(target));
  }
  require(!targets.empty(), "found no patterns; expected rows such as 0,1,1");
  return {Tensor<float>({targets.size(), 2}, inputs), Tensor<float>({targets.size(), 1}, targets)};
}

inline Dense<float> unit() { return Dense<float>(1, {.init = Init::uniform(-0.3, 0.3)}); }

/// The output unit sees the hidden unit and, through the empty branch, both inputs: five weights and two biases.
inline Model<float> direct_net(std::uint64_t seed) {
  return Model<float>({2}, {.seed = seed}, Concat(Sequence(), Sequence(unit(), Sigmoid())), unit(), Sigmoid());
}

/// No hidden unit and no sigmoid: the generalized delta rule is then the linear one.
inline Model<float> linear_net(std::uint64_t seed) { return Model<float>({2}, {.seed = seed}, unit()); }

struct Schedule {
  double rate;
  double momentum = 0;
  double tolerance = 0.1;
  Index max_cycles = 1'000'000;
};

/// Presents the patterns in order, with an update after each: one pattern is one cycle. Returns the cycles up to the
/// end of the first pass in which every output was within the tolerance, or nothing if there was no such pass.
/// `errors`, if given, receives each pass's summed error.
inline std::optional<Index> learn(Model<float>& net, const Patterns& patterns, const Schedule& schedule,
                                  std::vector<double>* errors = nullptr) {
  Trainer trainer(net, SquaredError(), SGD({.rate = schedule.rate, .momentum = schedule.momentum}));
  for (Index cycles = patterns.size(); cycles <= schedule.max_cycles; cycles += patterns.size()) {
    double worst = 0;
    double total = 0;
    for (Index i = 0; i < patterns.size(); ++i) {
      const double error = trainer.step(patterns.inputs.slice(i, 1), patterns.targets.slice(i, 1));  // ½(t - o)²
      worst = std::max(worst, error);
      total += error;
    }
    if (errors != nullptr) errors->push_back(total);
    if (worst <= schedule.tolerance * schedule.tolerance / 2) return cycles;
  }
  return std::nullopt;
}

}  // namespace examples::delta_rule
