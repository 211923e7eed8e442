// From the outcomes of the runs to tables, curves, pictures and headline figures.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "common/report.hpp"
#include "common/spread.hpp"
#include "cross_age/experiment.hpp"

namespace examples::cross_age {

/// One of the paper's two experiments.
struct Experiment {
  std::string key;
  std::string title;
  std::vector<double> Scores::* percent;
  int first_step;  ///< the steps whose mean gain is the headline
  int last_step;
  std::vector<std::string> paper;  ///< for each variant, the steps at which the paper has it gain over 10 points
};

class Findings {
 public:
  explicit Findings(std::vector<Outcome> runs) : runs_(std::move(runs)) {}

  void write(Report& report) const {
    const auto steps = static_cast<int>(first().scores[0].target.size()) - 1;
    const auto steps_ahead = static_cast<int>(first().scores[0].ahead.size()) - 1;
    add(report, {"target",
                 "Experiment I: percent right on the target, the oldest photos",
                 &Scores::target,
                 steps >= 3 ? 3 : 1,
                 std::min(steps, 6),
                 {"", "3-5", "4-6", "none", ""}});
    add(report, {"ahead",
                 "Experiment II: percent right on the photos three steps ahead",
                 &Scores::ahead,
                 1,
                 std::min(steps_ahead, 7),
                 {"", "1-3", "1-2", "2-3", ""}});
    if (steps < 3)
      report.announce("The series is too short to look three steps ahead, so experiment II uses the target.");
    for (const std::size_t variant : {std::size_t{0}, drift_}) {
      const Spread last = over_runs([&](const Outcome& run) { return run.scores[variant].target.back(); });
      report.headline("final_" + variants_[variant].name, last.mean, last.str() + '%',
                      variants_[variant].name + " on the target after the last step");
    }
    add_training(report, steps);
    add_warm_start(report);
    add_predictions(report);
  }

 private:
  const Outcome& first() const { return runs_.front(); }

  Spread over_runs(const std::function<double(const Outcome&)>& figure) const {
    std::vector<double> values(runs_.size());
    std::ranges::transform(runs_, values.begin(), figure);
    return Spread(values);
  }
  Spread at(std::size_t variant, std::vector<double> Scores::* figure, std::size_t step) const {
    return over_runs([&](const Outcome& run) { return (run.scores[variant].*figure)[step]; });
  }
  /// Each run's variant is set against the same run's plain net.
  Spread gain(std::size_t variant, const Experiment& experiment) const {
    return over_runs([&](const Outcome& run) {
      double sum = 0;
      for (int step = experiment.first_step; step <= experiment.last_step; ++step) {
        const auto i = static_cast<std::size_t>(step);
        sum += (run.scores[variant].*experiment.percent)[i] - (run.scores[0].*experiment.percent)[i];
      }
      return sum / (experiment.last_step - experiment.first_step + 1);
    });
  }

  static std::string step_name(std::size_t step) { return step == 0 ? "primary" : text(step); }

  /// Adds a column per variant and a row per step to the table, and a curve per variant to the chart.
  Table tabulate(std::vector<double> Scores::* figure, int decimals, Chart& chart) const {
    Table::Row header{"After step"};
    for (const Variant& variant : variants_) {
      header.push_back(variant.name);
      chart.curves.push_back({variant.name, {}, {}});
    }
    Table table(header);
    for (std::size_t step = 0; step < (first().scores[0].*figure).size(); ++step) {
      Table::Row row{step_name(step)};
      for (std::size_t variant = 0; variant < variants_.size(); ++variant) {
        const Spread spread = at(variant, figure, step);
        row.push_back(spread.str(decimals));
        chart.curves[variant].x.push_back(static_cast<double>(step));
        chart.curves[variant].y.push_back(spread.mean);
        chart.curves[variant].margin.push_back(spread.deviation);
      }
      table.add(row);
    }
    return table;
  }

  Json by_variant(std::vector<double> Scores::* figure) const {
    Json json;
    for (std::size_t variant = 0; variant < variants_.size(); ++variant) {
      for (const Outcome& run : runs_) json[variants_[variant].name].push_back(run.scores[variant].*figure);
    }
    return json;
  }

  void add(Report& report, const Experiment& experiment) const {
    Chart chart{"Percent right, with one deviation over the repeats", {"step"}, {"percent", 0, 100}};
    Table table = tabulate(experiment.percent, 1, chart);
    const std::string steps = experiment.first_step == experiment.last_step
                                  ? text("step ", experiment.first_step)
                                  : text("steps ", experiment.first_step, '-', experiment.last_step);
    Table::Row gains{"Gain over plain, " + steps, ""};
    Json gain_by_variant;
    for (std::size_t variant = 1; variant < variants_.size(); ++variant) {
      const Spread spread = gain(variant, experiment);
      gains.push_back(with_sign(spread.mean) + spread.margin());
      gain_by_variant[variants_[variant].name] = {{"mean", spread.mean}, {"deviation", spread.deviation}};
    }
    Table::Row paper = experiment.paper;
    paper.insert(paper.begin(), "Paper: steps with gain over 10");
    table.add(gains);
    table.add(paper);
    report.announce(experiment.title, table);
    report.chart(chart);
    report.headline("gain_" + experiment.key, gain(drift_, experiment).mean, gains.back(),
                    text("points of drift over plain, ", experiment.key, ", ", steps));
    report.detail(experiment.key, {{"gain", gain_by_variant}, {"percent", by_variant(experiment.percent)}});
  }

  void add_training(Report& report, int steps) const {
    Chart losses{"Training loss as each step ends", {"step"}, {.label = "cross-entropy", .logarithmic = true}};
    tabulate(&Scores::loss, 3, losses);
    for (Curve& curve : losses.curves) curve.margin.clear();
    Curve reach{"the drift model's reach", {}, {}};
    std::string reaches = "The drift model's reach in each step:";
    for (int step = 1; step <= steps; ++step) {
      const Spread spread = at(drift_, &Scores::reach, static_cast<std::size_t>(step));
      reach.x.push_back(step);
      reach.y.push_back(spread.mean);
      reach.margin.push_back(spread.deviation);
      reaches += ' ' + fixed(spread.mean);
    }
    report.section("Training");
    if (const double worst = *std::max_element(losses.curves[0].y.begin(), losses.curves[0].y.end());
        worst > goal_loss) {
      report.announce(
          text("The plain net ended a step at a training loss of ", fixed(worst, 2),
               ", so the comparison means little. Try more --epochs or --primary-epochs, or another --rate."));
    }
    report.announce(reaches);
    report.paragraph(
        "Reach is how many steps ahead the drift model extends each person's change. Unless --reach fixes it, it is "
        "measured on the training photos: long where they follow a trend, and near zero where they only vary.");
    report.chart(losses);
    report.chart({"Reach", {"step"}, {.label = "steps", .low = 0}, {reach}});
    report.detail("loss", by_variant(&Scores::loss));
    report.detail("reach", by_variant(&Scores::reach)["drift"]);
  }

  void add_warm_start(Report& report) const {
    Table table({"Start", text("Epochs to a loss of ", goal_loss), "Reached", "Paper"});
    Chart chart{"Training loss in the first repeat", {"epoch"}, {.label = "cross-entropy", .low = 0}};
    Json json;
    const auto add_start = [&](const char* name, std::vector<double> Outcome::* losses, const char* paper) {
      std::vector<double> epochs;
      for (const Outcome& run : runs_) {
        if (const auto count = epochs_to_goal(run.*losses)) epochs.push_back(static_cast<double>(*count));
        json[name].push_back(run.*losses);
      }
      table.add({name, epochs.empty() ? "-" : Spread(epochs).str(), text(epochs.size(), " of ", runs_.size()), paper});
      Curve& curve = chart.curves.emplace_back(Curve{name, {}, first().*losses});
      for (std::size_t epoch = 0; epoch < curve.y.size(); ++epoch) curve.x.push_back(static_cast<double>(epoch));
    };
    add_start("previous step's weights", &Outcome::warm_losses, "40");
    add_start("scratch", &Outcome::scratch_losses, "250");
    report.announce(text("Warm start against training from scratch: the plain net in step ", first().middle_step),
                    table);
    report.paragraph("0 epochs means that the step's first epoch was already at that loss.");
    report.chart(chart);
    report.detail("warm_start_losses", json);
  }

  void add_predictions(Report& report) const {
    const Outcome& run = first();
    report.section(text("The target as seen from step ", run.middle_step, ", in the first repeat"));
    for (const std::size_t variant : {std::size_t{0}, drift_}) {
      report.confusion(variants_[variant].name, run.names, run.target_labels, run.scores[variant].middle_guesses);
    }
    for (const std::size_t variant : {std::size_t{0}, drift_}) {
      std::vector<Picture> pictures;
      for (const auto& [index, image] : run.target_samples) {
        const int guess = run.scores[variant].middle_guesses[index];
        pictures.push_back({image, run.names[static_cast<std::size_t>(guess)], guess == run.target_labels[index]});
      }
      report.paragraph("Whom " + variants_[variant].name + " takes these target photos for:");
      report.gallery(pictures);
    }
    report.section("Some of the people, step by step");
    for (const std::vector<Picture>& life : run.lives) report.gallery(life, 72);
  }

  std::vector<Outcome> runs_;
  std::vector<Variant> variants_ = variants();
  std::size_t drift_ = variants_.size() - 1;
};

}  // namespace examples::cross_age
