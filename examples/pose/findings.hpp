// What the report shows of the scores on silhouettes and on joints.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "common/findings.hpp"
#include "lamina/features/radon.hpp"
#include "lamina/stats/lda.hpp"
#include "lamina/stats/pca.hpp"
#include "pose/cnn.hpp"
#include "pose/leave_one_out.hpp"

namespace examples::pose {

inline double percent(Index part, Index whole) { return 100 * static_cast<double>(part) / static_cast<double>(whole); }

/// The classic route: the R transform of each crop, its first principal components, and LDA.
inline Trial r_transform_trial(const Crops& train, const Crops& test) {
  constexpr Index angles = 180;
  const auto transformed = [](const Crops& crops) {
    Tensor<float> all({crops.size(), angles});
    parallel_for(crops.size(),
                 [&](Index i) { all.sample(i).array() = r_transform(crops.images.sample(i), angles).array(); });
    return all;
  };
  const Tensor<float> known = transformed(train);
  const PCA<float> pca(known, {.components = std::min<Index>(30, (train.size() + 1) / 2)});
  return {test.labels, LDA<float>(pca.transform(known), train.labels).predict(pca.transform(transformed(test)))};
}

/// `part` says what data.test is: "test" or "validation".
inline void show_silhouettes(Report& report, const Net& net, const History& history, const Silhouettes& data,
                             const std::string& part) {
  ConfusionMatrix matrix(std::ssize(data.classes));
  Gallery gallery(data.classes);
  const std::vector<int> truth(data.test.labels.begin(), data.test.labels.end());
  std::vector<int> predicted;
  for (Index i = 0; i < data.test.size(); ++i) {
    const Answer answer(scores_of(net, data.test.images.sample(i)).view());
    matrix.add(data.test.labels[i], answer.label);
    predicted.push_back(answer.label);
    gallery.consider(data.test.images.sample(i), data.test.labels[i], answer);
  }
  const double cnn = 100 * matrix.accuracy();
  const double classic = percent(r_transform_trial(data.train, data.test).right(), data.test.size());
  report.headline(part == "test" ? "accuracy" : "validation_accuracy", cnn, fixed(cnn) + '%',
                  "of the " + part + " silhouettes, by the CNN");
  report.headline("r_transform", classic, fixed(classic) + '%', "of them by R transform, PCA and LDA");

  Table methods({"Method", "Accuracy"});
  methods.add({"CNN", fixed(cnn) + '%'});
  methods.add({"R transform + PCA + LDA", fixed(classic) + '%'});
  report.announce("Postures from silhouettes", methods);
  show_classes(report, matrix, data.classes, "The CNN on the " + part + " silhouettes");
  report.confusion("Confusions", data.classes, truth, predicted);
  gallery.show(report);
  show_curves(report, history);
  report.listing(text(net));
}

inline std::string shown(const Method& method, const Choice& choice) {
  return text(name(choice.description), ", ", method.setting, ' ', choice.setting);
}

/// A method's turns taken together.
struct Outcome {
  Outcome(const Method& method, const std::vector<Turn>& turns) {
    std::map<std::string, int> counts;
    Index right = 0;
    for (const auto& [choice, trial] : turns) {
      truth.append_range(trial.truth);
      predicted.append_range(trial.predicted);
      right += trial.right();
      by_person.push_back(percent(trial.right(), trial.truth.size()));
      choices.push_back(shown(method, choice));
      if (const int count = ++counts[choices.back()]; count >= counts[usual_choice]) usual_choice = choices.back();
    }
    accuracy = percent(right, std::ssize(truth));
  }

  double accuracy = 0;
  std::vector<double> by_person;
  std::vector<std::string> choices;
  std::string usual_choice;
  std::vector<int> truth;
  std::vector<int> predicted;
};

/// The net's outcome comes first.
inline void show_joints(Report& report, const Skeletons& data, const std::vector<Method>& methods,
                        const std::vector<Outcome>& outcomes) {
  Table table({"Method", "Accuracy", "Paper", "Most often chosen"});
  Table::Row header{"Person"};
  Json details{{"people", data.people}};
  double mean = 0;
  for (std::size_t i = 0; i < methods.size(); ++i) {
    const Outcome& outcome = outcomes[i];
    report.headline(methods[i].key, outcome.accuracy, fixed(outcome.accuracy) + '%',
                    methods[i].name + ", from the joints of unseen people");
    table.add({methods[i].name, fixed(outcome.accuracy, 2) + '%', i == 0 ? "100%" : "", outcome.usual_choice});
    details[methods[i].key] = {{"accuracy", outcome.by_person}, {"choices", outcome.choices}};
    header.push_back(methods[i].name);
    mean += outcome.accuracy / static_cast<double>(methods.size());
  }
  table.add({"Mean of the four", fixed(mean, 2) + '%', "93.72%", ""});
  report.announce("Postures from joints, leaving one person out", table);
  report.announce("Patsadu, Nukoolkit and Watanapa measured the paper's figures on recordings of their own.");
  report.detail("joints", details);

  Table people(header);
  for (std::size_t person = 0; person < data.people.size(); ++person) {
    Table::Row row{data.people[person]};
    for (const Outcome& outcome : outcomes) row.push_back(fixed(outcome.by_person[person]) + '%');
    people.add(row);
  }
  report.table(people);
  report.confusion("The net's confusions", data.classes, outcomes[0].truth, outcomes[0].predicted);
}

}  // namespace examples::pose
