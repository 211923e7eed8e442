// Counting right answers.
#pragma once

#include <string>
#include <vector>

#include "common/text.hpp"
#include "lamina/core/shape.hpp"

namespace examples::action {

struct Tally {
  lamina::Index hits = 0;
  lamina::Index total = 0;

  void add(lamina::Index more_hits, lamina::Index among) {
    hits += more_hits;
    total += among;
  }
  void add(bool hit) { add(hit ? 1 : 0, 1); }
  double percent() const { return total == 0 ? 0 : 100 * static_cast<double>(hits) / static_cast<double>(total); }
  std::string shown() const { return fixed(percent()) + '%'; }
  std::string counts() const {
    return grouped(static_cast<double>(hits)) + " of " + grouped(static_cast<double>(total));
  }
};

struct Answers {
  std::vector<int> truth;
  std::vector<int> predicted;

  void add(int expected, int found) {
    truth.push_back(expected);
    predicted.push_back(found);
  }
  Tally right() const {
    Tally tally;
    for (std::size_t i = 0; i < truth.size(); ++i) tally.add(truth[i] == predicted[i]);
    return tally;
  }
};

}  // namespace examples::action
