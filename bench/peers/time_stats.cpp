// Lamina's side of compare_stats.py: times one method on one file of data, on one thread, and prints JSON.
#include <algorithm>
#include <ctime>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <string>

#include "lamina/io/safetensors.hpp"
#include "lamina/stats/kmeans.hpp"
#include "lamina/stats/knn.hpp"
#include "lamina/stats/lda.hpp"
#include "lamina/stats/naive_bayes.hpp"
#include "lamina/stats/pca.hpp"
#include "lamina/stats/svm.hpp"
#include "lamina/stats/tree.hpp"

namespace {

using namespace lamina;

struct Job {
  Tensor<float> data;
  Tensor<int> labels;
  Tensor<float> queries;
  Tensor<int> answers;
  double seconds;
};

double cpu_seconds() {
  timespec now{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

/// The least CPU time of as many calls as fit in `seconds`, and of at least one. `prepare` is not timed.
double best_time(double seconds, const std::function<void()>& call, const std::function<void()>& prepare = [] {}) {
  double best = std::numeric_limits<double>::max();
  const double end = cpu_seconds() + seconds;
  do {
    prepare();
    const double start = cpu_seconds();
    call();
    best = std::min(best, cpu_seconds() - start);
  } while (cpu_seconds() < end);
  return best;
}

template <class Model>
double quality(const Model& model, const Job& job) {
  if constexpr (std::is_same_v<Model, PCA<>>) {
    return model.explained();
  } else if constexpr (std::is_same_v<Model, KMeans<>>) {
    return model.inertia() / static_cast<double>(job.data.size());
  } else {
    return (model.predict(job.queries).array() == job.answers.array()).template cast<double>().mean();
  }
}

template <class Fit>
void report(const Job& job, const Fit& fit, const std::function<void()>& prepare = [] {}) {
  decltype(fit()) model;
  const auto use = [&](TensorView<const float> queries) {
    if constexpr (std::is_same_v<decltype(model), PCA<>>) {
      model.transform(queries);
    } else {
      model.predict(queries);
    }
  };
  const auto afresh = [&] {
    model = {};
    prepare();
  };
  std::cout << R"({"fit": )"
            << best_time(
                   job.seconds, [&] { model = fit(); }, afresh)
            << R"(, "batch": )" << best_time(job.seconds, [&] { use(job.queries); }) << R"(, "one": )"
            << best_time(job.seconds / 4, [&] { use(job.queries.slice(0, 1)); }) << R"(, "quality": )"
            << quality(model, job) << "}\n";
}

void run(const std::string& method, const Job& job) {
  const auto svm = [&](const SVMOptions& options) { report(job, [&] { return SVM(job.data, job.labels, options); }); };
  const auto tree = [&](SplitCriterion criterion) {
    report(job, [&] { return DecisionTree(job.data, job.labels, {.criterion = criterion}); });
  };
  const Index components = std::min<Index>(50, job.data.shape()[1] / 2);
  Tensor<float> handed;
  if (method == "pca") return report(job, [&] { return PCA(job.data, {.components = components}); });
  if (method == "kmeans") return report(job, [&] { return KMeans(job.data, {.clusters = 32, .max_iterations = 30}); });
  if (method == "lda") return report(job, [&] { return LDA(job.data, job.labels); });
  if (method == "bayes") return report(job, [&] { return NaiveBayes(job.data, job.labels); });
  if (method == "knn")
    return report(job, [&] { return KNN(std::move(handed), job.labels); }, [&] { handed = job.data; });
  if (method == "knn_copy") return report(job, [&] { return KNN(job.data, job.labels); });
  if (method == "tree_gini") return tree(SplitCriterion::gini);
  if (method == "tree_entropy") return tree(SplitCriterion::entropy);
  if (method == "svm_rbf") return svm({});
  if (method == "svm_linear") return svm({.kernel = SVMKernel::linear});
  if (method == "svm_linear_all") return svm({.kernel = SVMKernel::linear, .scheme = SVMScheme::one_against_all});
  fail("there is no method ", method);
}

}  // namespace

int main(int count, char** arguments) try {
  require(count == 4, "usage: time_stats METHOD DATA.safetensors SECONDS");
  set_threads(1);
  auto tensors = read_tensors(arguments[2]);
  run(arguments[1], {std::move(tensors.at("data")), tensors.at("labels").cast<int>(), std::move(tensors.at("queries")),
                     tensors.at("answers").cast<int>(), std::stod(arguments[3])});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
