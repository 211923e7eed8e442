// What the synthetic figure does: postures that it holds, and actions as poses over time.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <numbers>
#include <string>

#include "common/figure.hpp"

namespace examples::figure {

enum class Posture { bending, lying, sitting, standing };
inline constexpr std::array postures{Posture::bending, Posture::lying, Posture::sitting, Posture::standing};

/// Those up to `bend` repeat. Those from `sit_down` on happen once, and then hold their last pose.
enum class Action { stand, walk, run, wave, box, clap, jump, bend, sit_down, stand_up, lie_down, fall, get_up };

inline std::string name(Posture posture) {
  return std::array{"bending", "lying", "sitting", "standing"}[static_cast<std::size_t>(posture)];
}
inline std::string name(Action action) {
  return std::array{"stand", "walk",     "run",      "wave",     "box",  "clap",  "jump",
                    "bend",  "sit down", "stand up", "lie down", "fall", "get up"}[static_cast<std::size_t>(action)];
}

/// How one person moves.
struct Manner {
  double tempo = 1;
  double vigour = 1;  ///< scales the swing of the limbs
  double stoop = 0;
  double phase = 0;  ///< where repeating actions start, in cycles

  static Manner random(lamina::Random& random) {
    return {random.uniform(0.85, 1.15), random.uniform(0.8, 1.15), random.uniform(-2, 8), random.uniform()};
  }
};

namespace motion {

/// From 0 to 1, with a gentle start and end.
inline double ease(double amount) {
  amount = std::clamp(amount, 0.0, 1.0);
  return amount * amount * (3 - 2 * amount);
}

inline double sine(double cycles) { return std::sin(2 * std::numbers::pi * cycles); }

inline Pose symmetric(double pitch, double bend, const Arm& arm, const Leg& leg) {
  return {.pitch = pitch, .bend = bend, .arms = {arm, arm}, .legs = {leg, leg}};
}

inline Pose seated() { return symmetric(-5, 10, {20, 8, -15, 50}, {83, 8, 88}); }
inline Pose stooping() { return symmetric(50, 42, {78, 6, 0, 10}, {60, 4, 14}); }
inline Pose crouching() { return symmetric(25, 20, {55, 10, 0, 25}, {85, 8, 85}); }
inline Pose on_the_floor() { return symmetric(-20, 25, {-20, 15, 0, 10}, {100, 8, 65}); }
inline Pose flat() { return symmetric(-90, 2, {0, 14, 0, 10}, {4, 5, 8}); }

struct Key {
  double seconds;
  Pose pose;
};

/// Starts from `pose`, passes through the keys and holds the last.
inline Pose through(Pose pose, std::initializer_list<Key> keys, double seconds) {
  double start = 0;
  for (const Key& key : keys) {
    pose = blend(pose, key.pose, ease((seconds - start) / (key.seconds - start)));
    start = key.seconds;
  }
  return pose;
}

/// Walking at a `haste` of 0, and running at 1.
inline Pose gait(double cycles, double haste, double vigour) {
  Pose pose{.pitch = 2 + 8 * haste, .twist = 6 * sine(cycles)};
  pose.lift = 0.07 * haste * std::pow(sine(cycles), 2);
  for (const std::size_t side : {0U, 1U}) {
    const double own = cycles + 0.5 * static_cast<double>(side);
    const double forwards = vigour * sine(own);
    const double airborne = std::pow(0.5 + 0.5 * sine(own + 0.33), 2);  // the knee folds as the leg comes forward
    pose.legs[side] = {10 + 14 * haste + (23 + 14 * haste) * forwards, 2,
                       5 + 12 * haste + (52 + 36 * haste) * airborne};
    pose.arms[side] = {-(22 + 20 * haste) * forwards, 7, 0, 18 + 68 * haste - 8 * forwards};
  }
  return pose;
}

inline Pose boxing(double cycles, double vigour) {
  Pose pose{.bend = 8, .twist = -18 * sine(cycles), .legs = {Leg{18, 6, 18}, Leg{-6, 6, 12}}};
  for (const std::size_t side : {0U, 1U}) {
    const double reach = vigour * std::pow(std::max(sine(cycles + 0.5 * static_cast<double>(side)), 0.0), 2);
    pose.arms[side] = {30 + 62 * reach, 8, -12, std::max(125 - 118 * reach, 0.0)};
  }
  return pose;
}

inline Pose jumping(double cycles, double vigour) {
  const double up = vigour * std::max(sine(cycles), 0.0);
  const double down = vigour * std::max(-sine(cycles), 0.0);
  Pose pose = symmetric(14 * down, 10 * down, {35 * up - 20 * down, 10, 0, 25}, {52 * down, 3, 4 + 68 * down});
  pose.lift = 0.22 * up;
  return pose;
}

inline Pose plain_pose(Action action, double t, double phase, double vigour) {
  const auto swing = [&](double hertz) { return vigour * sine(hertz * t + phase); };
  switch (action) {
    case Action::stand:
      return {.bend = swing(0.25), .twist = 3 * swing(0.15)};
    case Action::walk:
      return gait(0.95 * t + phase, 0, vigour);
    case Action::run:
      return gait(1.4 * t + phase, 1, vigour);
    case Action::wave:
      return symmetric(0, 0, {0, 112 + 42 * swing(0.9), 90, 35 + 20 * swing(0.9)}, {0, 4, 0});
    case Action::box:
      return boxing(1.1 * t + phase, vigour);
    case Action::clap:
      return symmetric(0, 0, {62, 22 + 22 * swing(1.5), -25, 40}, {0, 4, 0});
    case Action::jump:
      return jumping(1.3 * t + phase, vigour);
    case Action::bend:
      return blend({}, stooping(), std::min(vigour, 1.05) * ease(0.6 - 0.7 * sine(t / 3 + 0.25)));
    case Action::sit_down:
      return through({}, {{0.8, blend(crouching(), {}, 0.25)}, {1.5, seated()}}, t);
    case Action::stand_up:
      return through(seated(), {{0.6, blend(crouching(), {}, 0.25)}, {1.4, {}}}, t);
    case Action::lie_down:
      return through({}, {{1.2, crouching()}, {2.2, on_the_floor()}, {3.2, on_the_floor()}, {4.5, flat()}}, t);
    case Action::fall:
      return through({}, {{0.4, symmetric(-25, 10, {70, 40, 0, 30}, {15, 6, 35})}, {0.8, flat()}}, t);
    case Action::get_up:
      return through(flat(), {{1.0, on_the_floor()}, {2.0, crouching()}, {3.0, {}}}, t);
  }
  lamina::fail("there is no action number ", static_cast<int>(action));
}

}  // namespace motion

/// The pose so many seconds into an action. At the usual tempo a fall takes 0.8 s, sitting down and standing up 1.5,
/// one bend and getting up from the floor 3, and lying down 4.5.
inline Pose pose_at(Action action, double seconds, const Manner& manner = {}) {
  Pose pose = motion::plain_pose(action, manner.tempo * seconds, manner.phase, manner.vigour);
  pose.bend += manner.stoop;
  return pose;
}

/// Metres per second over the floor.
inline double speed(Action action, const Manner& manner = {}) {
  if (action != Action::walk && action != Action::run) return 0;
  return (action == Action::walk ? 1.2 : 2.6) * manner.tempo * manner.vigour;
}

/// One of the many ways to hold a posture.
inline Pose random_pose(Posture posture, lamina::Random& random) {
  Pose pose;
  switch (posture) {
    case Posture::bending:
      pose = blend({}, motion::stooping(), random.uniform(0.6, 1.2));
      break;
    case Posture::lying:
      pose = blend(motion::flat(), motion::on_the_floor(), random.uniform(0, 0.25));
      pose.pitch = random.uniform(-92, -86);
      pose.roll = random.uniform(-120, 120);
      break;
    case Posture::sitting:
      pose = random.uniform() < 0.7 ? motion::seated() : motion::on_the_floor();
      break;
    case Posture::standing:
      pose = motion::plain_pose(static_cast<Action>(random.below(6)), random.uniform(0, 9), 0, random.uniform(0.3, 1));
      break;
  }
  pose.bend += random.normal(0, 4);
  pose.twist += random.normal(0, 8);
  for (Arm& arm : pose.arms) {
    arm = {arm.swing + random.normal(0, 12), arm.raise + random.uniform(0, 15), arm.turn,
           arm.elbow + random.uniform(0, 35)};
  }
  for (Leg& leg : pose.legs) {
    leg = {leg.swing + random.normal(0, 4), leg.spread + random.uniform(-1, 6), leg.knee + random.uniform(0, 10)};
  }
  return pose;
}

}  // namespace examples::figure
