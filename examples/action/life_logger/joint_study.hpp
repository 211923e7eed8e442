// The life logger on skeletons, tested on people it has not seen: on cut episodes, and on whole recordings.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "action/life_logger/diary.hpp"
#include "action/life_logger/joint_features.hpp"
#include "action/tally.hpp"
#include "common/report.hpp"

namespace examples::action {

constexpr LoggerSettings joint_settings{
    .components = 100, .phases = 3, .symbols = 128, .hmm = {.tolerance = 1e-3, .restarts = 1}};

struct JointScores {
  Answers episodes;  ///< each cut out by its label
  Tally frames;      ///< of whole recordings: the log names an activity that is labelled there, or "other" if none is
  Tally found;       ///< episodes that an entry of the log matches
  Tally entries;     ///< entries of an activity that match an episode
  std::vector<std::vector<Activity>> logs;  ///< one per recording

  /// An entry matches an episode of its activity if they share over half of the time that either covers. No two
  /// entries can do so for one episode.
  void add_log(const JointRecording& recording, const std::vector<Activity>& log, int other) {
    std::vector<Episode> logged;
    logged.reserve(log.size());
    for (const Activity& entry : log) {
      logged.push_back({static_cast<int>(entry.action), std::lround(entry.start * skeletons_per_second),
                        std::lround(entry.end * skeletons_per_second)});
    }
    const auto is_among = [](const Episode& a, const std::vector<Episode>& others) {
      return std::ranges::any_of(others, [&](const Episode& b) {
        const Index shared = std::min(a.end, b.end) - std::max(a.first, b.first);
        return a.action == b.action && 2 * shared > std::max(a.end, b.end) - std::min(a.first, b.first);
      });
    };
    for (const Episode& episode : recording.episodes) found.add(is_among(episode, logged));
    for (const Episode& entry : logged) {
      if (entry.action < other) entries.add(is_among(entry, recording.episodes));
      for (Index t = entry.first; t < entry.end; ++t) {
        if (recording.skeletons[detail::to_size(t)].empty()) continue;
        const std::vector<int> truth = recording.actions_at(t);
        frames.add(truth.empty() ? entry.action == other : std::ranges::contains(truth, entry.action));
      }
    }
  }
};

/// The features of all recordings of a collection, which must outlive this.
class JointStudy {
 public:
  static constexpr int nobody = -1;

  explicit JointStudy(const JointCollection& data) : data_(&data) {
    for (const JointRecording& recording : data.recordings) {
      JointFeatures plain;
      JointFeatures mirror;
      Frames& frames = frames_.emplace_back();
      Frames mirrored;
      for (const Skeleton& skeleton : recording.skeletons) {
        frames.push_back(plain.add(skeleton));
        mirrored.push_back(mirror.add(mirrored_skeleton(skeleton)));
      }
      for (const Episode& episode : with_pauses(recording)) {
        cuts_.push_back({recording.person, episode.action, cut(frames, episode), cut(mirrored, episode)});
      }
    }
  }

  /// Each episode also trains in a mirror, for people who use the other hand.
  LifeLogger fit(int left_out, std::uint64_t seed, const LoggerSettings& settings = joint_settings) const {
    std::vector<Showing> showings;
    for (const Cut& own : cuts_) {
      if (own.person != left_out) showings.insert(showings.end(), {{own.plain, own.label}, {own.mirrored, own.label}});
    }
    return {LoggerInput::joints, data_->actions, showings, settings, seed};
  }

  /// Leaves out each person in turn.
  JointScores test(std::uint64_t seed, const LoggerSettings& settings = joint_settings) const {
    require(data_->people.size() > 1, "testing on unseen people takes recordings of at least 2 people, found ",
            data_->people.size());
    JointScores scores;
    scores.logs.resize(frames_.size());
    for (int person = 0; person < std::ssize(data_->people); ++person)
      test_on(person, fit(person, seed, settings), scores);
    return scores;
  }

  void test_on(int person, const LifeLogger& logger, JointScores& scores) const {
    for (const Cut& own : cuts_) {
      if (own.person == person && own.label != logger.other())
        scores.episodes.add(own.label, logger.classify(own.plain));
    }
    for (std::size_t i = 0; i < frames_.size(); ++i) {
      if (data_->recordings[i].person != person) continue;
      Diary diary(logger, skeletons_per_second, [&](const Activity& entry) { scores.logs[i].push_back(entry); });
      for (const Tensor<float>& frame : frames_[i]) diary.add(frame);
      diary.finish();
      scores.add_log(data_->recordings[i], scores.logs[i], logger.other());
    }
  }

 private:
  using Frames = std::vector<Tensor<float>>;
  struct Cut {
    int person;
    int label;
    Tensor<float> plain;
    Tensor<float> mirrored;
  };

  static Tensor<float> cut(const Frames& frames, const Episode& episode) {
    return stacked({frames.begin() + episode.first, frames.begin() + episode.end});
  }

  /// The episodes, and as "other" each stretch in which somebody is tracked but nothing is labelled.
  std::vector<Episode> with_pauses(const JointRecording& recording) const {
    std::vector<Episode> pauses;
    for (Index t = 0; t < std::ssize(recording.skeletons); ++t) {
      if (recording.skeletons[detail::to_size(t)].empty() || !recording.actions_at(t).empty()) continue;
      if (pauses.empty() || pauses.back().end < t) pauses.push_back({static_cast<int>(data_->actions.size()), t, t});
      ++pauses.back().end;
    }
    pauses.insert(pauses.end(), recording.episodes.begin(), recording.episodes.end());
    return pauses;
  }

  const JointCollection* data_;
  std::vector<Frames> frames_;
  std::vector<Cut> cuts_;
};

/// The labels and the log of one recording, without "other".
inline Timeline joint_timeline(const JointRecording& recording, const std::vector<Activity>& log,
                               const LifeLogger& logger) {
  const std::vector<std::string> labels = logger.labels();
  Timeline timeline{recording.name + ", logged without having seen this person", {{"labels", {}}, {"log", {}}}};
  for (const Episode& episode : recording.episodes) {
    timeline.tracks[0].spans.push_back({static_cast<double>(episode.first) / skeletons_per_second,
                                        static_cast<double>(episode.end) / skeletons_per_second,
                                        labels[detail::to_size(episode.action)]});
  }
  for (const Activity& entry : log) {
    if (entry.action == detail::to_size(logger.other())) continue;
    timeline.tracks[1].spans.push_back({entry.start, entry.end, labels[entry.action], entry.confidence});
  }
  return timeline;
}

/// Leaves one person out, and adds a section and the headlines logger_joints and logger_frames to the report. Then it
/// fits a logger to everybody, and saves it in `out` as logger_joints.safetensors.
inline void study_joint_logger(const JointCollection& data, std::uint64_t seed, const std::filesystem::path& out,
                               Report& report) {
  const JointStudy study(data);
  const JointScores scores = study.test(seed);
  const LifeLogger logger = study.fit(JointStudy::nobody, seed);
  save(logger, out / "logger_joints.safetensors");

  const Tally episodes = scores.episodes.right();
  report.headline("logger_joints", episodes.percent(), episodes.shown(), "life logger, joints: cut episodes");
  report.headline("logger_frames", scores.frames.percent(), scores.frames.shown(),
                  "life logger, joints: frames of whole recordings");
  report.detail("logger_log", {{"recall", scores.found.percent()}, {"precision", scores.entries.percent()}});
  Table table({"Leaving one person out", "Count", "Share", "Jalal et al."});
  table.add({"Cut episodes named rightly", episodes.counts(), episodes.shown(), "89.33%"});
  table.add({"Whole recordings: frames named rightly", scores.frames.counts(), scores.frames.shown(), ""});
  table.add({"Whole recordings: episodes found", scores.found.counts(), scores.found.shown(), ""});
  table.add({"Whole recordings: entries that match", scores.entries.counts(), scores.entries.shown(), ""});
  report.announce("The life logger on joints", table);
  report.paragraph(
      "An entry of the log matches an episode of its activity if they share over half of the time that either covers. "
      "Frames without a label count as \"other\". Jalal et al. measured on recordings of their own, so their figure is "
      "no target here.");
  report.confusion("Cut episodes", data.actions, scores.episodes.truth, scores.episodes.predicted);
  for (const std::size_t i : {std::size_t{0}, data.recordings.size() - 1}) {
    report.timeline(joint_timeline(data.recordings[i], scores.logs[i], logger));
  }
}

/// Logs one file of skeletons in constant memory. Times count from its first frame.
inline void log_joint_file(const LifeLogger& logger, const std::filesystem::path& path, ActivityLog::Write write) {
  require(logger.reads_joints(), "this life logger reads pictures, not files of joints");
  Diary diary(logger, skeletons_per_second, std::move(write));
  JointFeatures features;
  read_skeletons(path, [&](const Skeleton& skeleton) { diary.add(features.add(skeleton)); });
  diary.finish();
}

}  // namespace examples::action
