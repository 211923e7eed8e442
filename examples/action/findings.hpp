// What the report shows of an experiment.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "action/experiment.hpp"
#include "action/tally.hpp"
#include "common/findings.hpp"

namespace examples::action {

class Findings {
 public:
  Findings(const Experiment& experiment, const Outcome& outcome)
      : experiment_(experiment), data_(experiment.data), outcome_(outcome), answer_(experiment.recipes.size()) {}

  void show_scores(Report& report) const {
    const auto [clips, cubes] = score(answer_);
    report.headline("accuracy", clips.percent(), clips.shown(),
                    "of unseen people's clips are right: " + clips.counts());
    report.headline("cube_accuracy", cubes.percent(), cubes.shown(), "of their single cubes are right");
    show_nets(report);
    show_actions(report);
  }

  void show_details(Report& report) const {
    Answers answers;
    Gallery gallery(data_.actions);
    Json clips;
    for (const Verdict& verdict : outcome_.verdicts) {
      const Clip& clip = data_.clips[verdict.clip];
      const Votes& votes = verdict.votes[answer_];
      answers.add(clip.action, votes.answer().label);
      gallery.consider(strobe(clip), clip.action, votes.answer());
      clips.push_back({{"fold", experiment_.folds[verdict.fold].name},
                       {"clip", clip.name},
                       {"action", data_.actions[detail::to_size(clip.action)]},
                       {"answer", data_.actions[detail::to_size(votes.answer().label)]},
                       {"cubes", votes.cubes()},
                       {"right_cubes", votes.cubes_for(clip.action)}});
    }
    report.detail("clips", clips);
    report.confusion("Confusions of clips", data_.actions, answers.truth, answers.predicted);
    gallery.show(report);
    show_hardwired(report);
    const Trained& saved = first_saved();
    show_curves(report, saved.history);
    report.paragraph("These are of the saved net, which learned from everyone. The loss includes any auxiliary loss.");
    report.section("The net");
    report.listing(text(saved.net));
  }

 private:
  struct Score {
    Tally clips;
    Tally cubes;
  };

  /// Of one recipe or their combination, on the clips of one action or of all.
  Score score(std::size_t row, std::optional<int> action = {}) const {
    Score sum;
    for (const Verdict& verdict : outcome_.verdicts) {
      const int truth = data_.clips[verdict.clip].action;
      if (action.value_or(truth) != truth) continue;
      const Votes& votes = verdict.votes[row];
      sum.clips.add(votes.answer().label == truth);
      sum.cubes.add(votes.cubes_for(truth), votes.cubes());
    }
    return sum;
  }

  const Trained& first_saved() const {
    std::size_t i = 0;
    while (!experiment_.recipes[i].combined) ++i;
    return outcome_.trained[i];
  }

  /// Each row's gain is over the first.
  void show_nets(Report& report) const {
    Table table({"Net", "Parameters", "Clips", "Accuracy", "Cubes", "Gain on cubes"});
    Json rows;
    const auto add = [&](std::size_t row, const std::string& name, Index parameters) {
      const auto [clips, cubes] = score(row);
      table.add({name, grouped(static_cast<double>(parameters)), clips.counts(), clips.shown(), cubes.shown(),
                 row == 0 ? "" : with_sign(cubes.percent() - score(0).cubes.percent())});
      rows.push_back({{"net", name},
                      {"parameters", parameters},
                      {"accuracy", clips.percent()},
                      {"cube_accuracy", cubes.percent()}});
    };
    int members = 0;
    Index parameters = 0;
    for (std::size_t i = 0; i < answer_; ++i) {
      const Recipe& recipe = experiment_.recipes[i];
      add(i, recipe.name(), outcome_.trained[i].net.parameter_count());
      members += recipe.combined ? 1 : 0;
      parameters += recipe.combined ? outcome_.trained[i].net.parameter_count() : 0;
    }
    if (members > 1) add(answer_, text("the last ", members, " combined"), parameters);
    if (answer_ > 1) report.announce("The nets", table);
    report.detail("nets", rows);
  }

  void show_actions(Report& report) const {
    Table table({"Action", "Clips", "Accuracy", "Cubes", "Ji et al. on KTH"});
    const std::map<std::string, std::string> published{{"boxing", "90%"},     {"handclapping", "94%"},
                                                       {"handwaving", "97%"}, {"jogging", "84%"},
                                                       {"running", "79%"},    {"walking", "97%"}};
    const auto add = [&](const std::string& name, const Score& own, const std::string& theirs) {
      if (own.clips.total > 0) table.add({name, own.clips.counts(), own.clips.shown(), own.cubes.shown(), theirs});
    };
    for (int action = 0; const std::string& name : data_.actions)
      add(name, score(answer_, action++), published.contains(name) ? published.at(name) : "");
    add("all", score(answer_), "90.2%");
    report.announce("People that the nets have not seen", table);
    report.announce(
        "The paper's figures are for all of KTH, with the 9-frame net and 5 random choices of 16 training people. They "
        "are no yardstick for other data.");
    if (const std::string warning = untaught_warning(data_, experiment_.folds); !warning.empty())
      report.announce(warning);
  }

  Window middle_window(const Clip& clip) const {
    const Geometry& size = experiment_.settings.size;
    const std::vector<Index> middles = middles_of(clip, size.reach());
    return {clip.frames, {.middle = middles[middles.size() / 2]}, size};
  }

  /// A cube's first, middle and last frame on top of each other, the later the brighter, in their true proportions.
  Tensor<float> strobe(const Clip& clip) const {
    const Window window = middle_window(clip);
    const Index reach = experiment_.settings.size.reach();
    Tensor<float> picture = window.frame(reach);
    picture.array() = picture.array().max(0.55F * window.frame(0).array()).max(0.3F * window.frame(-reach).array());
    return resize(picture, picture.shape()[0], picture.shape()[0]);
  }

  void show_hardwired(Report& report) const {
    const Geometry& size = experiment_.settings.size;
    const Clip& clip = data_.clips.front();
    Tensor<float> maps(size.input());
    middle_window(clip).hardwire(maps);
    const auto channels = maps.sample(size.frames / 2).reshaped({size.height * size.width, 5}).matrix();
    std::vector<Picture> pictures;
    for (Index channel = 0; const char* name : {"grey", "gradient x", "gradient y", "flow x", "flow y"}) {
      Tensor<float> picture({size.height, size.width, 1});
      picture.array() = channels.col(channel);
      if (channel++ > 0) picture.array() = 0.5F + picture.array() / (2 * picture.array().abs().maxCoeff() + 1e-6F);
      pictures.push_back({picture, name});
    }
    report.section("The hardwired layer");
    report.paragraph("The middle frame of a cube from " + clip.name + '.');
    report.gallery(pictures, 100);
  }

  const Experiment& experiment_;
  const Collection& data_;
  const Outcome& outcome_;
  std::size_t answer_;  // the place of the combination among a verdict's votes
};

}  // namespace examples::action
