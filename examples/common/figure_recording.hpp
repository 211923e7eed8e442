// Films of the synthetic figure, from a clip of one action to a long chain of them. Frames are drawn on demand.
//
//     Random random(1);
//     const Person person = Person::random(random);
//     const Recording film(person, Scene::random(random), {{Action::walk, 4}, {Action::fall, 5}});
//     for (Index i = 0; i < film.frames(); ++i) use(film.grey(i), name(film.action(i)));
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include "common/figure_camera.hpp"
#include "common/figure_motion.hpp"

namespace examples::figure {

struct Person {
  Build build{};
  Manner manner{};
  Outfit outfit{};

  static Person random(lamina::Random& random) {
    return {Build::random(random), Manner::random(random), Outfit::random(random)};
  }
};

struct Scene {
  Camera camera{};
  double heading = 90;     ///< at the start, as in Place
  double reach = 1.3;      ///< a walker turns round this many metres from the middle of the room
  double rate = 25;        ///< frames per second
  double noise = 1;        ///< 0 is clean, and 1 about a cheap sensor's
  std::uint64_t seed = 0;  ///< of the room and the noise

  /// The figure faces left or right, turned by up to 45 degrees towards the camera.
  static Scene random(lamina::Random& random, Index height = 120, Index width = 160) {
    Scene scene{Camera::random(random, height, width), random.uniform(45, 90)};
    if (random.uniform() < 0.5) scene.heading = -scene.heading;
    scene.noise = random.uniform(0.5, 1.5);
    scene.seed = random.bits();
    return scene;
  }
};

struct Step {
  Action action;
  double seconds;
};

/// Each step blends into the next. A script should stand_up after sit_down, and get_up after lie_down or fall.
/// All calls are const and thread-safe, and a frame is the same whenever it is drawn.
class Recording {
 public:
  Recording(Person person, const Scene& scene, const std::vector<Step>& script)
      : person_(std::move(person)), scene_(scene), room_(backdrop(scene.camera, lamina::Random(scene.seed))) {
    lamina::require(!script.empty() && scene.rate > 0 && scene.reach >= 0,
                    "a recording needs a step, a frame rate above 0 and a reach of at least 0");
    // Whoever starts by walking starts at the edge, to cross the whole room.
    double travelled = speed(script.front().action) > 0 ? 0 : scene.reach;
    for (const Step& step : script) {
      lamina::require(step.seconds > 0, "the step \"", name(step.action), "\" lasts ", step.seconds, " seconds");
      takes_.push_back({step.action, seconds_, travelled});
      seconds_ += step.seconds;
      travelled += step.seconds * speed(step.action, person_.manner);
    }
  }

  Index frames() const { return std::lround(seconds_ * scene_.rate); }
  double rate() const { return scene_.rate; }
  Action action(Index frame) const { return take_at(frame)->action; }

  Body body(Index frame) const {
    constexpr double blending = 0.3;  // seconds
    const auto take = take_at(frame);
    const double elapsed = time(frame) - take->start;
    Pose pose = pose_at(take->action, elapsed, person_.manner);
    if (take != takes_.begin() && elapsed < blending) {
      const Take& last = take[-1];
      pose =
          blend(pose_at(last.action, time(frame) - last.start, person_.manner), pose, motion::ease(elapsed / blending));
    }
    return {person_.build, pose, place_after(take->travelled + elapsed * speed(take->action, person_.manner))};
  }

  /// Without noise; it has the body parts.
  Rendering rendering(Index frame) const { return {body(frame), scene_.camera}; }

  /// [20, 3], as kinect_joints() gives them.
  Tensor<float> joints(Index frame) const {
    return kinect_joints(body(frame), scene_.camera, 0.01 * scene_.noise, noise_of(frame));
  }
  /// [height, width, 1]: 1 on the figure and 0 beside it.
  Tensor<float> silhouette(Index frame) const {
    return rendering(frame).silhouette(0.08 * scene_.noise, noise_of(frame));
  }
  /// [height, width, 1]: metres on the figure and 0 beside it.
  Tensor<float> depth(Index frame) const {
    Tensor<float> map = rendering(frame).depth();
    lamina::Random random = noise_of(frame);
    for (float& metres : map) metres += metres > 0 ? static_cast<float>(random.normal(0, 0.01 * scene_.noise)) : 0;
    return map;
  }
  /// [height, width, 3] from 0 to 1, in front of the room.
  Tensor<float> colour(Index frame) const { return grainy(rendering(frame).colour(person_.outfit, room_), frame); }
  /// [height, width, 1] likewise.
  Tensor<float> grey(Index frame) const {
    return grainy(lamina::with_channels(rendering(frame).colour(person_.outfit, room_).view(), 1), frame);
  }
  /// The room without the figure, in RGB.
  const Tensor<float>& room() const { return room_; }

 private:
  struct Take {
    Action action;
    double start;
    double travelled;  ///< metres along the track, at the start
  };

  double time(Index frame) const { return static_cast<double>(frame) / scene_.rate; }
  lamina::Random noise_of(Index frame) const { return lamina::Random(scene_.seed).fork(frame); }

  std::vector<Take>::const_iterator take_at(Index frame) const {
    lamina::require(frame >= 0 && frame < frames(), "there is no frame ", frame, " in a recording of ", frames());
    const auto has_begun = [&](const Take& take) { return take.start <= time(frame) + 1e-9; };
    return std::partition_point(takes_.begin(), takes_.end(), has_begun) - 1;
  }

  /// The track runs straight through the middle of the room, round a tight bend, back and round another.
  Place place_after(double metres) const {
    constexpr double radius = 0.25;
    const double straight = 2 * scene_.reach;
    const double half_lap = straight + std::numbers::pi * radius;
    const double along = std::fmod(metres, half_lap);
    const double returning = std::fmod(metres, 2 * half_lap) < half_lap ? 0 : 180;
    const double turned = std::max(along - straight, 0.0) / radius;
    const Vector from_centre(-radius * std::cos(turned), 0,
                             std::min(along, straight) - scene_.reach + radius * std::sin(turned));
    const Vector spot = about(Vector::UnitY(), scene_.heading) *
                        (about(Vector::UnitY(), returning) * from_centre + Vector(radius, 0, 0));
    return {spot.x(), spot.z(), scene_.heading + returning + turned / radians(1)};
  }

  Tensor<float> grainy(Tensor<float> picture, Index frame) const {
    lamina::Random random = noise_of(frame);
    const double grain = 0.02 * scene_.noise;
    for (float& value : picture)
      value = std::clamp(value + static_cast<float>(random.uniform(-grain, grain)), 0.0F, 1.0F);
    return picture;
  }

  Person person_;
  Scene scene_;
  Tensor<float> room_;
  std::vector<Take> takes_;
  double seconds_ = 0;
};

}  // namespace examples::figure
