// Synthetic Kinect recordings, for trying the joint logger without data.
#pragma once

#include <cstdint>
#include <vector>

#include "action/life_logger/joint_files.hpp"
#include "common/figure_recording.hpp"

namespace examples::action {

/// Each person does six things in an order of their own, and stands between them, which has no label.
inline JointCollection synthetic_joints(std::uint64_t seed, int people) {
  using figure::Action;
  JointCollection data{detail::text("Synthetic skeletons of ", people, " people.")};
  for (int person = 0; person < people; ++person) {
    Random random = Random(seed).fork(person);
    std::vector<Action> order{Action::walk, Action::wave, Action::clap, Action::bend, Action::sit_down};
    random.shuffle(order);
    std::vector<figure::Step> script;
    for (const Action action : order) {
      script.push_back({action, random.uniform(2, 3)});
      if (action == Action::sit_down) script.push_back({Action::stand_up, 1.5});
      script.push_back({Action::stand, random.uniform(1, 2)});
    }
    figure::Scene scene = figure::Scene::random(random, 8, 8);  // no picture is drawn
    scene.rate = skeletons_per_second;
    const figure::Recording film(figure::Person::random(random), scene, script);

    JointRecording recording{data.people.emplace_back(detail::text("person ", person + 1)), person};
    for (Index frame = 0; frame < film.frames(); ++frame) {
      recording.skeletons.push_back(film.joints(frame));
      const Action action = film.action(frame);
      if (action == Action::stand) continue;
      if (frame == 0 || action != film.action(frame - 1)) {
        recording.episodes.push_back({enrol(data.actions, name(action)), frame, frame});
      }
      ++recording.episodes.back().end;
    }
    data.recordings.push_back(std::move(recording));
  }
  return data;
}

}  // namespace examples::action
