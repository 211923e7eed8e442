// What the life logger sees of a skeleton: its pose and motion, whatever the person's place, heading and size.
#pragma once

#include <Eigen/Geometry>
#include <cmath>
#include <utility>

#include "action/life_logger/joint_files.hpp"
#include "common/figure.hpp"

namespace examples::action {

/// For a stream of skeletons at `skeletons_per_second`. Each joint gives its position from the hips, its velocity and
/// its speed. The axes turn about the vertical with the shoulders and hips, and the unit is the bones' total length.
class JointFeatures {
 public:
  static constexpr Index count = 7 * figure::joint_count;

  /// Empty for an empty skeleton.
  Tensor<float> add(const Skeleton& skeleton) {
    if (skeleton.empty()) {
      last_ = {};
      return {};
    }
    if (last_.empty()) before_last_ = last_ = skeleton;
    const auto joint = [&](std::size_t index) { return skeleton.matrix().row(static_cast<Index>(index)); };
    float bones = 0;
    for (std::size_t index = 1; index < figure::joint_count; ++index) {
      bones += (joint(index) - joint(figure::parents[index])).norm();
    }
    const Eigen::RowVector3f across = joint(figure::right_shoulder) + joint(figure::right_hip) -
                                      joint(figure::left_shoulder) - joint(figure::left_hip);
    const Eigen::Matrix3f to_body =
        Eigen::AngleAxisf(-std::atan2(across.z(), across.x()), Eigen::Vector3f::UnitY()).toRotationMatrix() / bones;

    Tensor<float> features({count});
    auto rows = features.reshaped({figure::joint_count + 0, 7}).matrix();
    rows.leftCols(3) = (skeleton.matrix().rowwise() - joint(figure::hip_centre)) * to_body;
    rows.middleCols(3, 3) = (skeleton.matrix() - before_last_.matrix()) * to_body;  // two frames halve the jitter
    rows.col(6) = rows.middleCols(3, 3).rowwise().norm();
    before_last_ = std::exchange(last_, skeleton);
    return features;
  }

 private:
  Skeleton last_;
  Skeleton before_last_;
};

/// The skeleton in a mirror, in which left and right change places.
inline Skeleton mirrored_skeleton(Skeleton skeleton) {
  if (skeleton.empty()) return skeleton;
  auto joints = skeleton.matrix();
  joints.col(0) *= -1;
  joints.middleRows(figure::left_shoulder, 4).swap(joints.middleRows(figure::right_shoulder, 4));
  joints.middleRows(figure::left_hip, 4).swap(joints.middleRows(figure::right_hip, 4));
  return skeleton;
}

}  // namespace examples::action
