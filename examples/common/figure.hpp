// A synthetic person: a build, a pose as joint angles, and the Kinect's 20 joints that follow from both.
// figure_motion.hpp poses it, figure_camera.hpp looks at it, and figure_recording.hpp films it.
#pragma once

#include <Eigen/Geometry>
#include <algorithm>
#include <array>
#include <cstddef>
#include <numbers>
#include <vector>

#include "lamina/core/random.hpp"

namespace examples::figure {

/// Metres. In the room y runs up from the floor, z towards the camera and x to the camera's right.
using Vector = Eigen::Vector3d;
using Rotation = Eigen::Matrix3d;

/// All angles are in degrees.
inline double radians(double degrees) { return degrees * std::numbers::pi / 180; }

inline Rotation about(const Vector& axis, double degrees) {
  return Eigen::AngleAxisd(radians(degrees), axis).toRotationMatrix();
}

/// In the order of the first Kinect.
enum Joint : std::size_t {
  // clang-format off
  hip_centre, spine, shoulder_centre, head,
  left_shoulder, left_elbow, left_wrist, left_hand, right_shoulder, right_elbow, right_wrist, right_hand,
  left_hip, left_knee, left_ankle, left_foot, right_hip, right_knee, right_ankle, right_foot, joint_count
  // clang-format on
};

/// The joint that each one hangs from.
inline constexpr std::array<std::size_t, joint_count> parents{0, 0,  1, 2,  2,  4,  5, 6,  2,  8,
                                                              9, 10, 0, 12, 13, 14, 0, 16, 17, 18};

enum class Part { none, face, hair, torso, upper_arm, forearm, hand, thigh, shin, foot };
inline constexpr std::size_t part_count = 10;

/// A height in metres, and proportions as multiples of the usual ones.
struct Build {
  double height = 1.72;
  double girth = 1;
  double shoulders = 1;
  double arms = 1;
  double legs = 1;
  double hair = 0.3;  ///< its length, from 0 (cropped) to 1 (down to the shoulders)

  static Build random(lamina::Random& random) {
    return {random.uniform(1.5, 1.95),  random.uniform(0.8, 1.35),  random.uniform(0.88, 1.12),
            random.uniform(0.94, 1.06), random.uniform(0.94, 1.06), random.uniform()};
  }
};

struct Arm {
  double swing = 0;  ///< forwards
  double raise = 6;  ///< sideways
  double turn = 0;   ///< about the upper arm, outwards
  double elbow = 10;
};

struct Leg {
  double swing = 0;
  double spread = 2;
  double knee = 0;
};

/// The default stands at ease.
struct Pose {
  double pitch = 0;           ///< of the whole body, forwards: -90 lies on its back
  double roll = 0;            ///< of the whole body, about its length
  double bend = 0;            ///< of the back, forwards
  double twist = 0;           ///< of the shoulders against the hips
  double lift = 0;            ///< metres between the floor and the lowest point
  std::array<Arm, 2> arms{};  ///< left, right
  std::array<Leg, 2> legs{};
};

/// `from` at 0 and `to` at 1.
inline Pose blend(Pose from, const Pose& to, double amount) {
  const auto move = [amount](auto& part, const auto& goal, auto... fields) {
    ((part.*fields += amount * (goal.*fields - part.*fields)), ...);
  };
  move(from, to, &Pose::pitch, &Pose::roll, &Pose::bend, &Pose::twist, &Pose::lift);
  for (const std::size_t side : {0U, 1U}) {
    move(from.arms[side], to.arms[side], &Arm::swing, &Arm::raise, &Arm::turn, &Arm::elbow);
    move(from.legs[side], to.legs[side], &Leg::swing, &Leg::spread, &Leg::knee);
  }
  return from;
}

/// A spot on the floor, and a direction.
struct Place {
  double x = 0;
  double z = 0;
  double heading = 0;  ///< 0 faces the camera, 90 the picture's right, 180 away and 270 the picture's left
};

/// A tapering rod with round ends.
struct Limb {
  Part part;
  Vector from;
  Vector to;
  double from_radius;
  double to_radius;
};

/// A posed figure in the room, resting on the floor.
class Body {
 public:
  Body(const Build& build, const Pose& pose, const Place& place = {}) : build_(build) {
    const Rotation hips =
        about(Vector::UnitY(), place.heading) * about(Vector::UnitX(), pose.pitch) * about(Vector::UnitY(), pose.roll);
    const Rotation waist = hips * about(Vector::UnitX(), 0.6 * pose.bend);
    const Rotation chest = hips * about(Vector::UnitX(), pose.bend) * about(Vector::UnitY(), pose.twist);
    joints_[hip_centre].setZero();
    grow(spine, waist, {0, 0.08, 0});
    grow(shoulder_centre, chest, {0, 0.21, 0});
    grow(head, chest, {0, 0.105, 0.008});
    add_head(chest);
    for (const std::size_t side : {0U, 1U}) {
      const double outwards = side == 0 ? 1 : -1;
      add_arm(left_shoulder + 4 * side, outwards, chest, pose.arms[side]);
      add_leg(left_hip + 4 * side, outwards, hips, pose.legs[side]);
      add_flank(side);
    }
    settle(place, pose.lift);
  }

  const std::array<Vector, joint_count>& joints() const { return joints_; }
  const std::vector<Limb>& limbs() const { return limbs_; }

 private:
  // Offsets and radii are in body heights.
  void grow(std::size_t joint, const Rotation& frame, const Vector& offset) {
    joints_[joint] = joints_[parents[joint]] + build_.height * (frame * offset);
  }
  void add_limb(Part part, const Vector& from, const Vector& to, double from_radius, double to_radius) {
    limbs_.push_back({part, from, to, build_.height * from_radius, build_.height * to_radius});
  }
  void add_bone(Part part, std::size_t joint, double from_radius, double to_radius) {
    add_limb(part, joints_[parents[joint]], joints_[joint], build_.girth * from_radius, build_.girth * to_radius);
  }

  void add_head(const Rotation& chest) {
    const auto near_head = [&](double up, double forwards) -> Vector {
      return joints_[head] + build_.height * (chest * Vector(0, up, forwards));
    };
    add_limb(Part::face, joints_[shoulder_centre], joints_[head], 0.03, 0.03);
    add_limb(Part::face, near_head(-0.022, 0.012), near_head(0.004, 0.004), 0.04, 0.051);
    add_limb(Part::hair, near_head(0.014, -0.008), near_head(-0.01 - 0.07 * build_.hair, -0.024), 0.055, 0.042);
  }

  void add_arm(std::size_t shoulder, double outwards, const Rotation& chest, const Arm& arm) {
    const Rotation upper = chest * about(Vector::UnitX(), -arm.swing) * about(Vector::UnitZ(), outwards * arm.raise) *
                           about(Vector::UnitY(), outwards * arm.turn);
    const Rotation lower = upper * about(Vector::UnitX(), -arm.elbow);
    grow(shoulder, chest, {outwards * 0.105 * build_.shoulders, -0.025, 0});
    grow(shoulder + 1, upper, {0, -0.17 * build_.arms, 0});
    grow(shoulder + 2, lower, {0, -0.145 * build_.arms, 0});
    grow(shoulder + 3, lower, {0, -0.05, 0});
    add_bone(Part::torso, shoulder, 0.032, 0.032);
    add_bone(Part::upper_arm, shoulder + 1, 0.03, 0.024);
    add_bone(Part::forearm, shoulder + 2, 0.023, 0.017);
    add_bone(Part::hand, shoulder + 3, 0.016, 0.021);
  }

  void add_leg(std::size_t hip, double outwards, const Rotation& hips, const Leg& leg) {
    const Rotation upper = hips * about(Vector::UnitX(), -leg.swing) * about(Vector::UnitZ(), outwards * leg.spread);
    const Rotation lower = upper * about(Vector::UnitX(), leg.knee);
    grow(hip, hips, {outwards * 0.048, -0.035, 0});
    grow(hip + 1, upper, {0, -0.235 * build_.legs, 0});
    grow(hip + 2, lower, {0, -0.225 * build_.legs, 0});
    grow(hip + 3, lower, {0, -0.025, 0.075});
    add_bone(Part::thigh, hip + 1, 0.052, 0.035);
    add_bone(Part::shin, hip + 2, 0.034, 0.022);
    add_bone(Part::foot, hip + 3, 0.026, 0.018);
  }

  /// The trunk is a left and a right half, which makes it wider than deep.
  void add_flank(std::size_t side) {
    const Vector pelvis = (joints_[hip_centre] + 2 * joints_[left_hip + 4 * side]) / 3;
    const Vector waist = pelvis + 1.3 * (joints_[spine] - joints_[hip_centre]);
    const Vector breast =
        0.45 * joints_[left_shoulder + 4 * side] + 0.35 * joints_[shoulder_centre] + 0.2 * joints_[spine];
    const double girth = build_.girth;
    add_limb(Part::torso, pelvis, waist, 0.06 * girth, 0.054 * girth * girth);
    add_limb(Part::torso, waist, breast, 0.054 * girth * girth, 0.058 * girth);
  }

  void settle(const Place& place, double lift) {
    double lowest = 0;
    for (const Limb& limb : limbs_) {
      lowest = std::min({lowest, limb.from.y() - limb.from_radius, limb.to.y() - limb.to_radius});
    }
    // The spot lies halfway between the hips and the feet, so that neither slides far when the figure sits or falls.
    const Vector middle = (joints_[left_ankle] + joints_[right_ankle]) / 4;
    const Vector shift(place.x - middle.x(), lift - lowest, place.z - middle.z());
    for (Vector& joint : joints_) joint += shift;
    for (Limb& limb : limbs_) {
      limb.from += shift;
      limb.to += shift;
    }
  }

  Build build_;
  std::array<Vector, joint_count> joints_;
  std::vector<Limb> limbs_;
};

}  // namespace examples::figure
