// Scores the search for falls on synthetic recordings, in each of which a stranger lies down on purpose and later
// falls.
#pragma once

#include <algorithm>
#include <vector>

#include "common/figure_recording.hpp"
#include "common/report.hpp"
#include "pose/watch.hpp"

namespace examples::pose {

/// One recording, and what was seen in it.
struct Drill {
  Drill(const Watcher& watcher, const FallRule& rule, Random random)
      : film(recording(random)), frames(detail::to_size(film.frames())) {
    parallel_for(film.frames(), [&](Index i) { frames[detail::to_size(i)] = watcher.see(film.silhouette(i).view()); });
    spans = timeline_of(frames, film.rate());
    falls = find_falls(spans, rule);
  }

  static figure::Recording recording(Random random) {
    using enum figure::Action;
    const figure::Person person = figure::Person::random(random);
    figure::Scene scene = figure::Scene::random(random);
    scene.reach = 1;
    scene.rate = 10;
    return {
        person,
        scene,
        {{stand, 1.5}, {sit_down, 3}, {stand_up, 2}, {bend, 3}, {lie_down, 7}, {get_up, 4}, {walk, 0.5}, {fall, 5}}};
  }

  /// Whether the figure was really falling, or had fallen, when it was seen to land.
  bool is_real(const Fall& fall) const {
    return film.action(std::lround(fall.landing * film.rate())) == figure::Action::fall;
  }

  figure::Recording film;
  std::vector<Sighting> frames;
  std::vector<Span> spans;
  std::vector<Fall> falls;
};

inline void show_drill(Report& report, const Drill& drill) {
  report.announce("Falls: the first synthetic recording", table_of(drill.spans));
  Timeline timeline{"Postures over time", {{"the CNN", drill.spans}}};
  for (const Fall& fall : drill.falls) {
    report.announce(verdict(fall));
    timeline.moments.push_back({fall.start, "fall"});
  }
  report.timeline(timeline);
  std::vector<Picture> strip;
  const figure::Recording& film = drill.film;
  for (Index i = film.frames() / 32; i < film.frames(); i += film.frames() / 16) {
    strip.push_back({film.silhouette(i), text(fixed(static_cast<double>(i) / film.rate()),
                                              " s: ", drill.frames[detail::to_size(i)].posture)});
  }
  report.gallery(strip, 112);
}

inline void show_drills(Report& report, const Watcher& watcher, const FallRule& rule, Index count, Random random) {
  int found = 0;
  int false_alarms = 0;
  for (Index i = 0; i < count; ++i) {
    const Drill drill(watcher, rule, random.fork(i));
    if (i == 0) show_drill(report, drill);
    const auto real = std::ranges::count_if(drill.falls, [&](const Fall& fall) { return drill.is_real(fall); });
    found += real > 0 && drill.falls.back().confirmed ? 1 : 0;
    false_alarms += static_cast<int>(std::ssize(drill.falls) - real);
  }
  report.announce(
      text("In each synthetic recording a new figure sits, bends, lies down on purpose, gets up and then falls. Falls "
           "found: ",
           found, " of ", count, ". False alarms: ", false_alarms, '.'));
  report.headline("falls_found", found, text(found, " of ", count), "synthetic falls found");
  report.headline("false_alarms", false_alarms, text(false_alarms), "false alarms in those recordings");
}

}  // namespace examples::pose
