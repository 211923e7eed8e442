#include "lamina/stats/hmm.hpp"

#include <cmath>
#include <vector>

#include "stats/damage.hpp"

namespace hmm_test {

using namespace lamina;
using support::Array;
using support::difference;
using Sequences = std::vector<Tensor<int>>;

HMM three_states() {
  return HMM::from_probabilities(Array({3}, {0.5, 0.3, 0.2}),
                                 Array({3, 3}, {0.7, 0.3, 0, 0.1, 0.5, 0.4, 0.25, 0, 0.75}),
                                 Array({3, 2}, {0.9, 0.1, 0.45, 0.55, 0.2, 0.8}));
}

HMM forwards_or_backwards(bool forwards) {
  Array emissions({3, 5}, 0.05);
  for (int i = 0; i < 3; ++i) emissions(i, forwards ? i : 2 - i) = 0.8;
  return HMM::from_probabilities(Array({3}, {1, 0, 0}), Array({3, 3}, {0.9, 0.1, 0, 0, 0.8, 0.2, 0, 0, 1}), emissions);
}

Sequences draw(const HMM& model, Index count, Index length, std::uint64_t seed = 1) {
  Random random(seed);
  const auto choose = [&](TensorView<const double> row) {
    int chosen = 0;
    for (double left = random.uniform() - row[0]; left > 0;) left -= row[++chosen];
    return chosen;
  };
  Sequences sequences;
  for (Index i = 0; i < count; ++i) {
    int state = choose(model.start());
    for (int& symbol : sequences.emplace_back(Shape{length + i % 7})) {
      symbol = choose(model.emissions().sample(state));
      state = choose(model.transitions().sample(state));
    }
  }
  return sequences;
}

/// Calls visit(states, p(sequence, states)) for every path, and returns p(sequence).
template <class Visit>
double for_each_path(const HMM& model, const Tensor<int>& sequence, const Visit& visit) {
  double total = 0;
  Tensor<int> path(sequence.shape());
  for (int code = 0; code < std::pow(3, path.size()); ++code) {
    double p = 1;
    for (int t = 0, rest = code; t < path.size(); ++t, rest /= 3) {
      path[t] = rest % 3;
      p *= t == 0 ? model.start()[path[0]] : model.transitions()(path[t - 1], path[t]);
      p *= model.emissions()(path[t], sequence[t]);
    }
    visit(path, p);
    total += p;
  }
  return total;
}

const Sequences few = {Tensor<int>({5}, {0, 1, 1, 0, 1}), Tensor<int>({1}, 1), Tensor<int>({4}, {1, 0, 0, 0})};

TEST_CASE("an HMM's likelihood, posteriors and best path are those of all paths", "[stats][hmm]") {
  const HMM model = three_states();
  const Tensor<int>& sequence = few[GENERATE(0U, 1U, 2U)];
  Array posteriors({sequence.size(), 3});
  HMMPath best{{}, -1e9};
  const double total = for_each_path(model, sequence, [&](const Tensor<int>& path, double p) {
    for (Index t = 0; t < path.size(); ++t) posteriors(t, path[t]) += p;
    if (std::log(p) > best.log_probability) best = {path, std::log(p)};
  });
  posteriors.array() /= total;
  CHECK_THAT(model.log_likelihood(sequence), WithinRel(std::log(total), 1e-13));
  CHECK(difference(model.posteriors(sequence), posteriors) < 1e-13);
  CHECK(model.viterbi(sequence).states == best.states);
  CHECK_THAT(model.viterbi(sequence).log_probability, WithinRel(best.log_probability, 1e-13));
}

TEST_CASE("a step of Baum-Welch counts the events of all paths of all sequences", "[stats][hmm]") {
  const HMM model = three_states();
  Array start({3});
  Array transitions({3, 3});
  Array emissions({3, 2});
  for (const Tensor<int>& sequence : few) {
    const double total = std::exp(model.log_likelihood(sequence));
    for_each_path(model, sequence, [&](const Tensor<int>& path, double p) {
      start[path[0]] += p / total / 3;
      for (Index t = 0; t < path.size(); ++t) emissions(path[t], sequence[t]) += p / total;
      for (Index t = 1; t < path.size(); ++t) transitions(path[t - 1], path[t]) += p / total;
    });
  }
  for (Index i = 0; i < 3; ++i) {
    for (Array* rows : {&transitions, &emissions}) rows->sample(i).array() /= rows->sample(i).array().sum();
  }
  const HMM stepped = model.refined(few, {.floor = 0, .max_iterations = 1});
  CHECK(difference(stepped.start(), start) < 1e-13);
  CHECK(difference(stepped.transitions(), transitions) < 1e-13);
  CHECK(difference(stepped.emissions(), emissions) < 1e-13);
}

TEST_CASE("Baum-Welch recovers a left-to-right model, whatever the threads", "[stats][hmm][threads]") {
  const HMM truth = forwards_or_backwards(true);
  const Sequences sequences = draw(truth, 100, 25);
  const int before = threads();
  set_threads(3);
  const HMM found(sequences, {.states = 3});
  set_threads(1);
  CHECK(HMM(sequences, {.states = 3}).emissions() == found.emissions());
  set_threads(before);
  CHECK(found.start() == truth.start());
  CHECK(((found.transitions().array() == 0) == (truth.transitions().array() == 0)).all());
  CHECK(difference(found.transitions(), truth.transitions()) < 0.05);
  CHECK(difference(found.emissions(), truth.emissions(), 1) < 0.05);
}

TEST_CASE("an ergodic HMM explains its data at least as well as their source", "[stats][hmm]") {
  const HMM truth = HMM::from_probabilities(Array({2}, 0.5), Array({2, 2}, {0.1, 0.9, 0.7, 0.3}),
                                            Array({2, 3}, {0.8, 0.2, 0, 0.1, 0.1, 0.8}));
  const Sequences sequences = draw(truth, 6, 50);
  const HMM found(sequences, {.states = 2, .topology = HMMTopology::ergodic, .floor = 0});
  double theirs = 0;
  double ours = 0;
  for (const Tensor<int>& sequence : sequences) {
    theirs += truth.log_likelihood(sequence);
    ours += found.log_likelihood(sequence);
  }
  CHECK(ours >= theirs);
  CHECK_THAT(found.training_log_likelihood(), WithinRel(ours, 1e-12));
}

TEST_CASE("the floor holds exactly, and no iteration loses likelihood under it", "[stats][hmm]") {
  const Sequences one = {Tensor<int>({10}, {0, 0, 0, 0, 0, 0, 1, 1, 1, 2})};
  const HMM floored(one, {.states = 1, .symbols = 5, .floor = 0.5});
  CHECK(difference(floored.emissions(), Array({1, 5}, {0.7 * 6 / 9, 0.7 * 3 / 9, 0.1, 0.1, 0.1})) < 1e-13);

  const Sequences sequences = draw(forwards_or_backwards(true), 4, 2);
  HMM model(sequences, {.states = 5, .symbols = 9, .floor = 0.3, .max_iterations = 1});
  for (int i = 0; i < 10; ++i) {
    const double before = model.training_log_likelihood();
    model = model.refined(sequences, {.floor = 0.3, .max_iterations = 1});
    CHECK(model.training_log_likelihood() >= before - 1e-12);
  }
  CHECK(model.emissions().array().minCoeff() == 0.3 / 9);
}

TEST_CASE("long sequences neither underflow nor overflow", "[stats][hmm]") {
  const HMM coin = HMM::from_probabilities(Array({1}, 1), Array({1, 1}, 1), Array({1, 2}, {0.25, 0.75}));
  CHECK_THAT(coin.log_likelihood(Tensor<int>({5000})), WithinRel(5000 * std::log(0.25), 1e-12));
  Tensor<int> there_and_back({1500}, 0);
  there_and_back.slice(0, 1000).array() = 2;
  const Array posteriors = forwards_or_backwards(true).posteriors(there_and_back);
  CHECK(difference(Array(posteriors.matrix().rowwise().sum()), Array({1500}, 1)) < 1e-12);
}

TEST_CASE("an HMM per class tells orders apart, is saved, and survives a damaged file", "[stats][hmm][io]") {
  const auto both = [](std::uint64_t seed) {
    Sequences sequences = draw(forwards_or_backwards(true), 8, 30, seed);
    for (const Tensor<int>& other : draw(forwards_or_backwards(false), 8, 30, seed)) sequences.push_back(other);
    return sequences;
  };
  Tensor<int> labels({16}, 70);
  labels.slice(8, 8).array() = -1;
  const HMMClassifier fitted(both(1), labels, {.states = 3});
  CHECK(fitted.predict(both(2)) == labels);

  const io_files::Folder folder;
  save(fitted, folder / "saved");
  CHECK(load<HMMClassifier>(folder / "saved").scores(few) == fitted.scores(few));
  save(fitted.models()[0], folder / "one");
  const auto use = [](const std::filesystem::path& path) { load<HMM>(path).viterbi(few[0]); };
  CHECK(damage::refusals(folder / "one", HMM::type, use) >= 20);
}

TEST_CASE("an HMM names what is wrong with its input", "[stats][hmm]") {
  const HMM model = three_states();
  CHECK_THROWS_WITH(model.log_likelihood(Tensor<int>({2}, {0, 2})), ContainsSubstring("from 0 to 1, found 2"));
  CHECK_THROWS_WITH(model.viterbi(Tensor<int>({2}, {-1, 0})), ContainsSubstring("found -1"));
  CHECK_THROWS_WITH(model.posteriors(Tensor<int>({0})), ContainsSubstring("at least one symbol"));
  CHECK_THROWS_WITH(HMM().viterbi(few[0]), ContainsSubstring("not been fitted"));
  CHECK_THROWS_WITH(HMM(Sequences()), ContainsSubstring("at least one sequence"));
  CHECK_THROWS_WITH(HMM(few, {.states = 0}), ContainsSubstring("found 0, 4 and 100"));
  CHECK_THROWS_WITH(HMM(few, {.floor = 2}), ContainsSubstring("floor from 0 to 1"));
  CHECK_THROWS_WITH(HMMClassifier(few, Tensor<int>({2})), ContainsSubstring("each of 3 samples"));
  CHECK_THROWS_WITH(HMM::from_probabilities(Array({1}, 1), Array({1, 1}, 0.5), Array({1, 1}, 1)),
                    ContainsSubstring("transitions to sum to 1, found 0.5"));
  const HMM strict(few, {.symbols = 3, .floor = 0});
  CHECK(strict.log_likelihood(Tensor<int>({1}, 2)) == -std::numeric_limits<double>::infinity());
  CHECK_THROWS_WITH(strict.viterbi(Tensor<int>({1}, 2)), ContainsSubstring("cannot emit"));
  CHECK_THROWS_WITH(strict.posteriors(Tensor<int>({1}, 2)), ContainsSubstring("cannot emit"));
}

}  // namespace hmm_test
