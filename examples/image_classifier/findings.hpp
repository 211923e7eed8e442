// What the report shows of a trained net: its accuracy, its curves, its confusions and some of its answers.
#pragma once

#include <vector>

#include "common/findings.hpp"
#include "image_classifier/training.hpp"

namespace examples::image_classifier {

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
