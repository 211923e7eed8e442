// Labelled clips of one person each, and how they are split into training and test by person.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/core/random.hpp"
#include "lamina/core/tensor.hpp"

namespace examples::action {

using namespace lamina;

/// The person in one frame: the part of the picture within their box, without the background.
struct Sighting {
  /// Height x width x 1, or empty if nobody is in view. The background is 0, a silhouette 255, and a person in grey
  /// video anything above 0.
  Tensor<std::uint8_t> pixels{};
  Index top = 0;  ///< where the box lies in the frame
  Index left = 0;

  bool empty() const { return pixels.empty(); }
  /// The box with 1 on the person and 0 elsewhere.
  Tensor<float> silhouette() const {
    Tensor<float> mask = pixels.cast<float>();
    mask.array() = mask.array().min(1.0F);
    return mask;
  }
};

/// One person who does one thing.
struct Clip {
  std::string name;
  int action = 0;  ///< indices into the collection's names
  int person = 0;
  std::vector<Sighting> frames{};  ///< at `frames_per_second`. Some may be empty, but not all
};

/// All recordings are brought to this rate, which is that of KTH and Weizmann.
constexpr double frames_per_second = 25;

struct Collection {
  std::string summary{};  ///< a sentence on what the data is
  std::vector<std::string> actions{};
  std::vector<std::string> people{};
  std::vector<Clip> clips{};
};

/// Indices of clips. Nobody is on both sides.
struct Fold {
  std::string name;
  std::vector<std::size_t> train{};
  std::vector<std::size_t> test{};
};

/// Tests on these people, and trains on all others.
inline Fold fold_for(const Collection& data, const std::vector<int>& tested, std::string name) {
  Fold fold{std::move(name)};
  for (std::size_t i = 0; i < data.clips.size(); ++i) {
    const bool held_out = std::ranges::contains(tested, data.clips[i].person);
    (held_out ? fold.test : fold.train).push_back(i);
  }
  return fold;
}

inline std::vector<std::size_t> all_clips(const Collection& data) { return fold_for(data, {}, "").train; }

inline std::set<int> actions_in(const Collection& data, const std::vector<std::size_t>& clips) {
  std::set<int> actions;
  for (const std::size_t clip : clips) actions.insert(data.clips[clip].action);
  return actions;
}

inline void require_two_people(const Collection& data) {
  require(data.people.size() > 1, "testing on unseen people takes clips of at least 2 people, found only \"",
          data.people.at(0), "\". A clip's name up to its first underscore names the person, as in anna_2.mp4");
}

/// Names the actions that some fold tests without having trained on them. Empty if there are none.
inline std::string untaught_warning(const Collection& data, const std::vector<Fold>& folds) {
  std::set<std::string> untaught;
  for (const Fold& fold : folds) {
    const std::set<int> taught = actions_in(data, fold.train);
    for (const int action : actions_in(data, fold.test)) {
      if (!taught.contains(action)) untaught.insert(data.actions[detail::to_size(action)]);
    }
  }
  if (untaught.empty()) return "";
  const auto names = untaught | std::views::join_with(std::string_view(", ")) | std::ranges::to<std::string>();
  return detail::text("Warning: test clips of ", names, " cannot be right where none of the training ",
                      "people did that action. Record it with more people. A clip's name up to its first underscore ",
                      "names the person.");
}

inline std::vector<Fold> leave_one_person_out(const Collection& data) {
  require_two_people(data);
  std::vector<Fold> folds;
  folds.reserve(data.people.size());
  for (const std::string& person : data.people)
    folds.push_back(fold_for(data, {static_cast<int>(folds.size())}, person));
  return folds;
}

/// Ji's protocol for KTH: in each trial a random 16 of 25 people train, or that share of another number.
inline std::vector<Fold> random_trials(const Collection& data, Index trials, Random random) {
  require_two_people(data);
  std::vector<Fold> folds;
  for (Index trial = 1; trial <= trials; ++trial) {
    auto tested = std::views::iota(0, static_cast<int>(data.people.size())) | std::ranges::to<std::vector>();
    random.shuffle(tested);
    tested.resize((9 * tested.size() + 12) / 25);
    folds.push_back(fold_for(data, tested, detail::text("trial ", trial)));
  }
  return folds;
}

}  // namespace examples::action
