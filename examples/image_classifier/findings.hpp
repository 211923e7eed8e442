// What the report shows of a trained net: its accuracy, its curves, its confusions and some of its answers.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "common/classify.hpp"
#include "image_classifier/training.hpp"

namespace examples::image_classifier {

inline void show_curves(Report& report, const History& history) {
  Chart loss{"Loss", {.label = "epoch"}, {.label = "cross-entropy"}, {{"training", {}, {}}, {"validation", {}, {}}}};
  Chart right{"Accuracy", {.label = "epoch"}, {.label = "percent"}, loss.curves};
  Json epochs;
  for (const Epoch& epoch : history) {
    Json& entry = epochs.emplace_back(Json{{"seconds", epoch.seconds}});
    for (const std::size_t part : {0U, 1U}) {
      const Score score = part == 0 ? epoch.train : epoch.validation.value_or(Score());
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

inline void show_classes(Report& report, const ConfusionMatrix& matrix, const std::vector<std::string>& classes) {
  Table table({"Class", "Images", "Recall", "Precision"});
  Json rows;
  for (Index i = 0; i < matrix.classes(); ++i) {
    const std::string& name = classes[static_cast<std::size_t>(i)];
    const TensorView<const Index> counts = matrix.counts().sample(i);
    table.add({name, grouped(static_cast<double>(counts.array().sum())), fixed(100 * matrix.recall(i)) + '%',
               fixed(100 * matrix.precision(i)) + '%'});
    rows.push_back({{"name", name},
                    {"recall", 100 * matrix.recall(i)},
                    {"precision", 100 * matrix.precision(i)},
                    {"predicted", std::vector(counts.begin(), counts.end())}});
  }
  report.announce("The test images", table);
  report.detail("classes", rows);
}

/// The first right and the first wrong answer for each class, as far as a row holds them.
class Gallery {
 public:
  explicit Gallery(const std::vector<std::string>& classes) : classes_(classes) {}

  void consider(TensorView<const float> image, int truth, const Answer& answer) {
    const bool correct = answer.label == truth;
    std::map<int, Picture>& pictures = correct ? right_ : wrong_;
    if (pictures.size() == 11 || pictures.contains(truth)) return;
    const std::string said = text(name(answer.label), '\n', fixed(100 * answer.probability, 0), '%');
    pictures[truth] = {Tensor<float>(image), correct ? said : name(truth) + ", not\n" + said, correct};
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

inline void show_findings(Report& report, const Trained& trained, const Data& data) {
  ConfusionMatrix matrix(std::ssize(data.classes));
  Gallery gallery(data.classes);
  std::vector<int> truth;
  std::vector<int> predicted;
  data.test.for_each_batch(128, [&](const Batch<float>& batch) {
    const Tensor<float> scores = trained.net.predict(batch.inputs);
    matrix.add(scores, batch.labels);
    for (Index i = 0; i < batch.size(); ++i) {
      const Answer answer(scores.sample(i));
      truth.push_back(batch.labels[i]);
      predicted.push_back(answer.label);
      gallery.consider(batch.inputs.sample(i), batch.labels[i], answer);
    }
  });

  const double test = 100 * matrix.accuracy();
  const double validation = 100 * trained.validation_accuracy();
  report.headline("accuracy", test, fixed(test) + '%', "of the test images are right");
  report.headline("validation_accuracy", validation, fixed(validation) + '%', "of the validation images are right");
  report.headline("seconds", trained.seconds(), fixed(trained.seconds()) + " s",
                  text("for ", trained.history.size(), " epochs on ", threads(), " thread(s)"));
  show_curves(report, trained.history);
  show_classes(report, matrix, data.classes);
  report.confusion("Confusions", data.classes, truth, predicted);
  gallery.show(report);
  report.section("The net");
  report.listing(text(trained.net));
}

}  // namespace examples::image_classifier
