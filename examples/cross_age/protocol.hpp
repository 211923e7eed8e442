// The paper's protocol, for series of any length: which photos each step trains on, and which are only tested.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "cross_age/people.hpp"
#include "lamina/core/threads.hpp"
#include "lamina/features/resize.hpp"
#include "lamina/train/dataset.hpp"

namespace examples::cross_age {

/// As many steps of two photos as the median person has between two primary and two target photos, up to ten.
inline int count_steps(const std::vector<Person>& people) {
  std::vector<Index> counts(people.size());
  std::ranges::transform(people, counts.begin(), [](const Person& person) { return person.photos; });
  std::ranges::sort(counts);
  const Index median = counts[counts.size() / 2];
  require(median >= 3, "most people need three photos or more (primary, a step and the target), found ", median);
  return static_cast<int>(std::clamp<Index>((median - 4) / 2, 1, 10));
}

/// One person's photos for the primary step, each later step, and the target. The first tenth is primary and the last
/// two are the target. The rest is cut into a block per step, which gives the `per_step` photos in its middle.
/// For 102 photos, counted from 1, that is 1-10; 15 and 16; 24 and 25; ... 96 and 97; 101 and 102.
inline std::vector<std::vector<Index>> pick_photos(Index photos, int steps, Index per_step) {
  require(photos >= 2, "a person needs a photo to learn from and one to be tested on");
  const auto run = [](Index first, Index count) {
    std::vector<Index> picks(static_cast<std::size_t>(count));
    std::ranges::iota(picks, first);
    return picks;
  };
  const Index target = photos >= 6 ? 2 : 1;
  const Index primary = std::max<Index>(photos / 10, photos >= 5 ? 2 : 1);
  const Index middle = photos - primary - target;
  std::vector<std::vector<Index>> stages{run(0, primary)};
  for (int step = 0; step < steps; ++step) {
    const Index first = primary + middle * step / steps;
    const Index block = primary + middle * (step + 1) / steps - first;
    const Index count = std::min(block, per_step);
    stages.push_back(run(first + (block - count + 1) / 2, count));
  }
  stages.push_back(run(photos - target, target));
  return stages;
}

/// A photo as the net sees it: of its size, with mean 0 and deviation 1.
inline Tensor<float> prepare(const Tensor<float>& photo, const Shape& input) {
  Tensor<float> result = lamina::fit_image(photo, input);
  result.array() -= result.array().mean();
  result.array() /= std::max(std::sqrt(result.array().square().mean()), 1e-3F);
  return result;
}

struct Shot {
  int person;
  Index photo;
};

/// Prepared photos and whom they show.
struct Photos {
  Photos(const std::vector<Person>& people, std::vector<Shot> chosen, const Shape& input)
      : shots(std::move(chosen)), images(input.batched(std::ssize(shots))), labels({shots.size()}) {
    lamina::parallel_for(std::ssize(shots), [&](Index i) {
      const Shot& shot = shots[static_cast<std::size_t>(i)];
      images.sample(i).array() =
          prepare(people[static_cast<std::size_t>(shot.person)].photo(shot.photo), input).array();
      labels[i] = shot.person;
    });
  }

  /// The person is both a photo's class and, for the drift model, its group.
  lamina::Dataset<float> dataset() const { return {images, labels, std::vector(labels.begin(), labels.end())}; }

  std::vector<Shot> shots;
  Tensor<float> images;
  Tensor<int> labels;
};

/// All photos of one run. Stage 0 is the primary step, and the last stage is the target.
class Series {
 public:
  Series(std::vector<Person> people, const Shape& input, Index per_step)
      : people_(std::move(people)), steps_(count_steps(people_)) {
    std::vector<std::vector<Shot>> fresh(static_cast<std::size_t>(steps_) + 2);
    std::vector<std::vector<Shot>> repeated(fresh.size());
    for (std::size_t person = 0; person < people_.size(); ++person) {
      const auto picks = pick_photos(people_[person].photos, steps_, per_step);
      Shot latest{static_cast<int>(person), 0};
      for (std::size_t stage = 0; stage < picks.size(); ++stage) {
        // Whoever has no photo of this age stays in training with the latest one, or the net would forget them.
        if (picks[stage].empty()) repeated[stage].push_back(latest);
        for (const Index photo : picks[stage]) fresh[stage].push_back(latest = {latest.person, photo});
      }
    }
    for (std::size_t stage = 0; stage < fresh.size(); ++stage) {
      fresh_.push_back(std::ssize(fresh[stage]));
      fresh[stage].insert(fresh[stage].end(), repeated[stage].begin(), repeated[stage].end());
      stages_.emplace_back(people_, fresh[stage], input);
    }
  }

  const std::vector<Person>& people() const { return people_; }
  std::vector<std::string> names() const {
    std::vector<std::string> names(people_.size());
    std::ranges::transform(people_, names.begin(), [](const Person& person) { return person.name; });
    return names;
  }
  /// The steps after the primary one.
  int steps() const { return steps_; }
  int middle_step() const { return (steps_ + 1) / 2; }
  int target() const { return steps_ + 1; }
  const Photos& photos(int stage) const { return stages_.at(static_cast<std::size_t>(stage)); }
  /// How many of a stage's photos, from the first on, are in no earlier stage. Only those are fit for a test.
  Index fresh(int stage) const { return fresh_.at(static_cast<std::size_t>(stage)); }

  /// Experiment II looks three steps ahead, where the target counts as one more step. This is the last step that can,
  /// though a series that is shorter than that still has step 1 look at the target.
  int last_step_ahead() const { return std::max(1, target() - 3); }
  int stage_ahead(int step) const { return std::min(step + 3, target()); }

 private:
  std::vector<Person> people_;
  int steps_;
  std::vector<Photos> stages_;
  std::vector<Index> fresh_;
};

}  // namespace examples::cross_age
