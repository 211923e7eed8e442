#include "cross_age/findings.hpp"
#include "support/catch.hpp"

namespace cross_age_findings_test {

using namespace examples;
using namespace examples::cross_age;

/// A run in which plain scores 10 throughout, and drift leads it by `lead` times the number of the step.
Outcome made_up_run(int steps, int steps_ahead, double lead) {
  Outcome run;
  for (const Variant& variant : variants()) {
    Scores& scores = run.scores.emplace_back();
    for (int step = 0; step <= steps; ++step) {
      scores.target.push_back(10 + (variant.name == "drift" ? lead * step : 0));
      if (step <= steps_ahead) scores.ahead.push_back(scores.target.back());
      scores.loss.push_back(0.1);
      scores.reach.push_back(1);
    }
  }
  return run;
}

Json headline_of(std::vector<Outcome> runs) {
  std::ostringstream console;
  Report report("", "", console);
  Findings(std::move(runs)).write(report);
  return Json::parse(report.json())["headline"];
}

TEST_CASE("the gains are means over steps 3-6 and 1-7, and over the repeats", "[examples][cross_age]") {
  CHECK(headline_of({made_up_run(10, 8, 1), made_up_run(10, 8, 3)}) ==
        Json{{"gain_target", 9}, {"gain_ahead", 8}, {"final_plain", 10}, {"final_drift", 30}});
}

TEST_CASE("a shorter series has its gains from the steps that it has", "[examples][cross_age]") {
  CHECK(headline_of({made_up_run(4, 2, 2)})["gain_target"] == 7);
  CHECK(headline_of({made_up_run(4, 2, 2)})["gain_ahead"] == 3);
  CHECK(headline_of({made_up_run(2, 1, 2)})["gain_target"] == 3);
}

}  // namespace cross_age_findings_test
