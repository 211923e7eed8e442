// The life logger on silhouettes: their principal components against their R transform.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "action/clips.hpp"
#include "action/life_logger/diary.hpp"
#include "action/tally.hpp"
#include "common/report.hpp"
#include "common/silhouette.hpp"
#include "lamina/features/radon.hpp"

namespace examples::action {

/// One axis of features, or none if nobody is in view. Neither kind depends on the person's place or size.
inline Tensor<float> silhouette_features(LoggerInput input, const Sighting& sighting) {
  if (sighting.empty()) return {};
  if (input == LoggerInput::r_transform) return r_transform(crop_to_figure(sighting.silhouette(), 64, 64));
  const Tensor<float> pixels = crop_to_figure(sighting.silhouette(), 24, 24);
  return Tensor<float>(pixels.reshaped({pixels.size()}));
}

/// The features of frames as they would be in a mirror, which takes θ to 180° - θ.
inline Tensor<float> mirrored_features(LoggerInput input, Tensor<float> frames) {
  if (input == LoggerInput::r_transform) {
    frames.matrix().rightCols(frames.shape()[1] - 1).rowwise().reverseInPlace();
  } else {
    frames.reshaped({frames.size() / 24, 24}).matrix().rowwise().reverseInPlace();
  }
  return frames;
}

/// Any state may follow any other, since a clip of a repeated movement may begin anywhere in its cycle.
constexpr LoggerSettings silhouette_settings{
    .hmm = {.topology = HMMTopology::ergodic, .tolerance = 1e-3, .restarts = 1}};

/// The features of all clips of a collection, which must outlive this. With `mirror`, each clip also trains in a
/// mirror, since people cross a room both ways.
class SilhouetteStudy {
 public:
  SilhouetteStudy(const Collection& data, LoggerInput input, bool mirror = true)
      : data_(&data), input_(input), plain_(data.clips.size()), mirrored_(data.clips.size()) {
    parallel_for(std::ssize(data.clips), [&](Index task) {
      const std::size_t clip = detail::to_size(task);
      std::vector<Tensor<float>> frames;
      for (const Sighting& sighting : data.clips[clip].frames) frames.push_back(silhouette_features(input, sighting));
      plain_[clip] = stacked(frames);
      require(!plain_[clip].empty(), data.clips[clip].name, ": nobody is in view");
      if (mirror) mirrored_[clip] = mirrored_features(input, plain_[clip]);
    });
  }

  LifeLogger fit(const std::vector<std::size_t>& clips, std::uint64_t seed,
                 const LoggerSettings& settings = silhouette_settings) const {
    std::vector<Showing> showings;
    for (const std::size_t clip : clips) {
      showings.push_back({plain_[clip], data_->clips[clip].action});
      if (!mirrored_[clip].empty()) showings.push_back({mirrored_[clip], data_->clips[clip].action});
    }
    return {input_, data_->actions, showings, settings, seed};
  }

  Answers test(const std::vector<Fold>& folds, std::uint64_t seed,
               const LoggerSettings& settings = silhouette_settings) const {
    Answers answers;
    for (const Fold& fold : folds) {
      const LifeLogger logger = fit(fold.train, seed, settings);
      for (const std::size_t clip : fold.test) answers.add(data_->clips[clip].action, logger.classify(plain_[clip]));
    }
    return answers;
  }

 private:
  const Collection* data_;
  LoggerInput input_;
  std::vector<Tensor<float>> plain_;
  std::vector<Tensor<float>> mirrored_;
};

/// Tests both loggers on the folds, and adds a section and the headlines logger_pc and logger_r to the report. Then it
/// fits both to all clips, and saves them in `out` as logger_pc.safetensors and logger_r.safetensors.
inline void compare_life_loggers(const Collection& data, const std::vector<Fold>& folds, bool mirror,
                                 std::uint64_t seed, const std::filesystem::path& out, Report& report) {
  if (std::ranges::any_of(folds, [&](const Fold& fold) { return actions_in(data, fold.train).size() < 2; })) {
    report.announce("The life logger is left out: it needs at least 2 actions among each fold's training people.");
    return;
  }
  struct Route {
    LoggerInput input;
    std::string key;
    std::string name;
    std::string paper;
  };
  const std::vector<Route> routes{{LoggerInput::pixels, "logger_pc", "principal components", "74.83%"},
                                  {LoggerInput::r_transform, "logger_r", "R transform", "67.08%"}};
  Table table({"Features", "Clips right", "Accuracy", "Jalal et al."});
  std::vector<Answers> answers;
  for (const Route& route : routes) {
    const SilhouetteStudy study(data, route.input, mirror);
    const Answers& found = answers.emplace_back(study.test(folds, seed));
    table.add({route.name, found.right().counts(), found.right().shown(), route.paper});
    report.headline(route.key, found.right().percent(), found.right().shown(), "life logger, " + route.name);
    save(study.fit(all_clips(data), seed), out / (route.key + ".safetensors"));
  }
  report.announce("The life logger: PCA, LDA, a codebook and an HMM per activity", table);
  report.paragraph(
      "Jalal et al. measured on six activities of their own, so their figures are no target here. Their R transform "
      "reached 93.16% once it had the depth within the silhouette; these silhouettes are binary.");
  for (std::size_t i = 0; i < routes.size(); ++i) {
    report.confusion("Life logger, " + routes[i].name, data.actions, answers[i].truth, answers[i].predicted);
  }
}

/// A Diary that takes sightings at `frames_per_second`.
class SilhouetteDiary {
 public:
  SilhouetteDiary(const LifeLogger& logger, ActivityLog::Write write)
      : input_(logger.input()), diary_(logger, frames_per_second, std::move(write)) {
    require(!logger.reads_joints(), "this life logger reads files of joints, not pictures");
  }

  void add(const Sighting& sighting) { diary_.add(silhouette_features(input_, sighting)); }
  void finish() { diary_.finish(); }

 private:
  LoggerInput input_;
  Diary diary_;
};

}  // namespace examples::action
