// Parts of an image classifier's report: its curves, its score on each class and some of its answers.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/classify.hpp"
#include "common/report.hpp"

namespace examples {

inline void show_curves(Report& report, const lamina::History& history) {
  Chart loss{"Loss", {.label = "epoch"}, {.label = "cross-entropy"}, {{"training", {}, {}}}};
  if (!history.empty() && history.front().validation) loss.curves.push_back({"validation", {}, {}});
  Chart right{"Accuracy", {.label = "epoch"}, {.label = "percent"}, loss.curves};
  Json epochs;
  for (const lamina::Epoch& epoch : history) {
    Json& entry = epochs.emplace_back(Json{{"seconds", epoch.seconds}});
    for (std::size_t part = 0; part < loss.curves.size(); ++part) {
      const lamina::Score score = part == 0 ? epoch.train : epoch.validation.value_or(lamina::Score());
      const double percent = 100 * score.accuracy.value_or(0);
      for (Chart* chart : {&loss, &right}) chart->curves[part].x.push_back(static_cast<double>(epoch.number));
      loss.curves[part].y.push_back(score.loss);
      right.curves[part].y.push_back(percent);
      entry[loss.curves[part].name] = {{"loss", score.loss}, {"accuracy", percent}};
    }
  }
  report.section("Training");
  report.chart(loss);
  report.chart(right);
  report.detail("epochs", epochs);
}

inline void show_classes(Report& report, const lamina::ConfusionMatrix& matrix, const std::vector<std::string>& classes,
                         const std::string& heading = "The test images") {
  Table table({"Class", "Images", "Recall", "Precision"});
  Json rows;
  for (lamina::Index i = 0; i < matrix.classes(); ++i) {
    const std::string& name = classes[static_cast<std::size_t>(i)];
    const lamina::TensorView<const lamina::Index> counts = matrix.counts().sample(i);
    table.add({name, grouped(static_cast<double>(counts.array().sum())), fixed(100 * matrix.recall(i)) + '%',
               fixed(100 * matrix.precision(i)) + '%'});
    rows.push_back({{"name", name},
                    {"recall", 100 * matrix.recall(i)},
                    {"precision", 100 * matrix.precision(i)},
                    {"predicted", std::vector(counts.begin(), counts.end())}});
  }
  report.announce(heading, table);
  report.detail("classes", rows);
}

/// The first right and the first wrong answer for each class, as far as a row holds them.
class Gallery {
 public:
  explicit Gallery(const std::vector<std::string>& classes) : classes_(classes) {}

  void consider(lamina::TensorView<const float> image, int truth, const Answer& answer) {
    const bool correct = answer.label == truth;
    std::map<int, Picture>& pictures = correct ? right_ : wrong_;
    if (pictures.size() == 11 || pictures.contains(truth)) return;
    const std::string said = text(name(answer.label), '\n', fixed(100 * answer.probability, 0), '%');
    pictures[truth] = {lamina::Tensor<float>(image), correct ? said : name(truth) + ", not\n" + said, correct};
  }

  void show(Report& report) const {
    report.section("A right and a wrong answer for each class");
    for (const auto* pictures : {&right_, &wrong_}) {
      std::vector<Picture> row;
      for (const auto& entry : *pictures) row.push_back(entry.second);
      report.gallery(row, 80);
    }
  }

 private:
  const std::string& name(int label) const { return classes_[static_cast<std::size_t>(label)]; }

  const std::vector<std::string>& classes_;
  std::map<int, Picture> right_;
  std::map<int, Picture> wrong_;
};

}  // namespace examples
