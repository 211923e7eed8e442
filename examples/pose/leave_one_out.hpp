// Four classifiers of joints, each scored on people it has not seen, with settings chosen on the other people alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <ranges>
#include <string>
#include <vector>

#include "lamina/lamina.hpp"
#include "lamina/stats/naive_bayes.hpp"
#include "lamina/stats/svm.hpp"
#include "lamina/stats/tree.hpp"
#include "pose/skeletons.hpp"

namespace examples::pose {

/// The backpropagation net. It z-scores its inputs, and in training drops some, as a tracker loses joints.
inline Model<float> train_joint_net(const Batch<float>& train, Index classes, double dropout, std::uint64_t seed) {
  Model<float> net(train.inputs.shape().sample(), {.seed = seed}, Standardize(), Dropout(dropout), Dense(32), Tanh(),
                   Dense(classes));
  const Dataset<float> data(train);
  fit_standardize(net, data);
  Trainer trainer(net, CrossEntropy({.label_smoothing = 0.1}), AdamW({.rate = 0.01, .weight_decay = 0.1}),
                  {.seed = seed});
  trainer.fit(data, {.epochs = 20, .batch = 32, .callbacks = {OneCycle()}, .progress = nullptr});
  return net;
}

/// Learns from `train` with a value of the method's setting, and labels `test`.
using Learn = std::function<Tensor<int>(const Batch<float>& train, double setting, const Tensor<float>& test)>;

struct Method {
  std::string key;
  std::string name;
  std::string setting;
  std::vector<double> values;
  Learn learn;
};

/// fit(z-scored inputs, labels, setting) gives something that predicts.
Learn on_z_scores(auto fit) {
  return [fit](const Batch<float>& train, double setting, const Tensor<float>& test) {
    Model<float> z_score(train.inputs.shape().sample(), Standardize());
    fit_standardize(z_score, Dataset<float>(train));
    return fit(z_score.predict(train.inputs), train.labels, setting).predict(z_score.predict(test));
  };
}

/// The net comes first.
inline std::vector<Method> joint_methods(Index classes, std::uint64_t seed) {
  const auto net = [=](const Batch<float>& train, double dropout, const Tensor<float>& test) {
    const Tensor<float> scores = train_joint_net(train, classes, dropout, seed).predict(test);
    Tensor<int> labels({test.shape()[0]});
    for (Index i = 0; i < labels.size(); ++i) scores.matrix().row(i).maxCoeff(&labels[i]);
    return labels;
  };
  const auto svm = [](const Tensor<float>& x, const Tensor<int>& y, double c) { return SVM<float>(x, y, {.c = c}); };
  const auto tree = [](const Tensor<float>& x, const Tensor<int>& y, double depth) {
    return DecisionTree<float>(x, y, {.criterion = SplitCriterion::gain_ratio, .max_depth = static_cast<Index>(depth)});
  };
  const auto bayes = [](const Tensor<float>& x, const Tensor<int>& y, double smoothing) {
    return NaiveBayes<float>(x, y, {.smoothing = smoothing});
  };
  return {{"net", "Backpropagation net", "dropout", {0.5, 0.2}, net},
          {"svm", "SVM (RBF)", "C", {1, 10}, on_z_scores(svm)},
          {"tree", "Decision tree", "depth", {4, 16}, on_z_scores(tree)},
          {"bayes", "Naive Bayes", "smoothing", {1e-9, 0.1}, on_z_scores(bayes)}};
}

struct Choice {
  Description description;
  double setting;
};

/// People, by their numbers in rising order.
using Group = std::vector<int>;

inline Group everyone(const Skeletons& data) {
  return std::views::iota(0, static_cast<int>(data.people.size())) | std::ranges::to<Group>();
}

inline Group without(Group group, const Group& others) {
  std::erase_if(group, [&](int person) { return std::ranges::binary_search(others, person); });
  return group;
}

/// The group's frames, in the table's order.
inline Batch<float> frames_of(const Skeletons& data, const Group& group, Description description) {
  std::vector<Index> rows;
  for (const auto [row, person] : std::views::enumerate(data.person)) {
    if (std::ranges::binary_search(group, person)) rows.push_back(row);
  }
  Tensor<float> joints({rows.size(), joint_count, 3});
  Tensor<int> labels({rows.size()});
  for (const auto [i, row] : std::views::enumerate(rows)) {
    joints.sample(i).array() = data.joints.sample(row).array();
    labels[i] = data.labels[detail::to_size(row)];
  }
  return {.inputs = described(joints, description), .labels = std::move(labels)};
}

struct Trial {
  Tensor<int> truth;
  Tensor<int> predicted;

  Index right() const { return (truth.array() == predicted.array()).count(); }
};

inline Trial trial(const Skeletons& data, const Method& method, const Choice& choice, const Group& train,
                   const Group& test) {
  const Batch<float> known = frames_of(data, train, choice.description);
  const Batch<float> unknown = frames_of(data, test, choice.description);
  if ((known.labels.array() == known.labels[0]).all())
    return {unknown.labels, Tensor<int>({unknown.size()}, known.labels[0])};
  return {unknown.labels, method.learn(known, choice.setting, unknown.inputs)};
}

/// The description and setting that do best when the group is cross-validated by person, in up to ten folds. Of equals
/// the first is taken.
inline Choice choose(const Skeletons& data, const Method& method, const Group& group) {
  std::vector<Group> folds(std::min<std::size_t>(group.size(), 10));
  for (std::size_t i = 0; i < group.size(); ++i) folds[i % folds.size()].push_back(group[i]);
  Choice best{};
  Index most = -1;
  for (const Description description : descriptions) {
    for (const double setting : method.values) {
      Index right = 0;
      for (const Group& fold : folds)
        right += trial(data, method, {description, setting}, without(group, fold), fold).right();
      if (right > most) best = {description, setting};
      most = std::max(most, right);
    }
  }
  return best;
}

struct Turn {
  Choice choice;
  Trial trial;
};

/// A turn for each person, who is left out of both the choice and the training.
inline std::vector<Turn> leave_one_out(const Skeletons& data, const Method& method) {
  std::vector<Turn> turns(data.people.size());
  parallel_for(std::ssize(turns), [&](Index person) {
    const Group left_out{static_cast<int>(person)};
    const Group others = without(everyone(data), left_out);
    const Choice choice = choose(data, method, others);
    turns[detail::to_size(person)] = {choice, trial(data, method, choice, others, left_out)};
  });
  return turns;
}

}  // namespace examples::pose
