// What a camera sees of the synthetic figure: its joints, body parts, silhouette, depth and colours.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "common/figure.hpp"
#include "lamina/core/tensor.hpp"
#include "lamina/features/resize.hpp"

namespace examples::figure {

using lamina::Index;
using lamina::Tensor;

/// A pinhole camera with the Kinect's field of view, aimed at a point 0.9 m above the middle of the floor.
struct Camera {
  Index height = 120;
  Index width = 160;
  double distance = 4.5;  ///< metres from that point
  double elevation = 5;   ///< how steeply it looks down
  double field = 43;      ///< from the picture's top to its bottom

  static Camera random(lamina::Random& random, Index height = 120, Index width = 160) {
    return {height, width, random.uniform(4, 5), random.uniform(0, 15)};
  }

  /// A point of the room as the Kinect gives it: x to the camera's left, y up and z away from it.
  Vector see(const Vector& point) const {
    const Vector turned = about(Vector::UnitX(), elevation) * (point - Vector(0, 0.9, 0));
    return {-turned.x(), turned.y(), distance - turned.z()};
  }
  /// Pixels per metre, at a depth of one metre.
  double focal_length() const { return static_cast<double>(height) / (2 * std::tan(radians(field) / 2)); }
  /// Where a result of see() lies in the picture.
  lamina::Point project(const Vector& seen) const {
    const double scale = focal_length() / seen.z();
    return {static_cast<double>(width - 1) / 2 - scale * seen.x(),
            static_cast<double>(height - 1) / 2 - scale * seen.y()};
  }
};

/// [20, 3] in the camera's coordinates, with a tracker's error: normal, of `noise` metres, and twice that at the
/// wrists, hands, ankles and feet.
inline Tensor<float> kinect_joints(const Body& body, const Camera& camera, double noise = 0,
                                   lamina::Random random = lamina::Random()) {
  Tensor<float> joints({joint_count + 0, 3});
  for (std::size_t joint = 0; joint < joint_count; ++joint) {
    const Vector seen = camera.see(body.joints()[joint]);
    const double deviation = joint > head && joint % 4 >= 2 ? 2 * noise : noise;
    for (Index axis = 0; axis < 3; ++axis)
      joints(joint, axis) = static_cast<float>(random.normal(seen[axis], deviation));
  }
  return joints;
}

/// Red, green and blue, from 0 to 1.
using Colour = Eigen::Array3f;

inline Colour random_colour(lamina::Random& random, double low, double high) {
  Colour colour;
  for (float& channel : colour) channel = static_cast<float>(random.uniform(low, high));
  return colour;
}

struct Outfit {
  Colour skin{0.85F, 0.65F, 0.52F};
  Colour hair{0.2F, 0.13F, 0.08F};
  Colour shirt{0.6F, 0.15F, 0.15F};
  Colour trousers{0.12F, 0.17F, 0.35F};
  Colour shoes{0.1F, 0.1F, 0.1F};
  bool long_sleeves = true;

  static Outfit random(lamina::Random& random) {
    const Outfit usual;
    return {usual.skin * static_cast<float>(random.uniform(0.45, 1.1)),
            usual.hair * static_cast<float>(random.uniform(0.3, 2.5)),
            random_colour(random, 0.02, 0.7),
            random_colour(random, 0.02, 0.4),
            random_colour(random, 0.02, 0.25),
            random.uniform() < 0.6};
  }

  Colour colour(Part part) const {
    const std::array<Colour, part_count> colours{
        Colour::Zero(), skin, hair, shirt, shirt, long_sleeves ? shirt : skin, skin, trousers, trousers, shoes};
    return colours[static_cast<std::size_t>(part)];
  }
};

/// An empty room in RGB: a pale wall with a few panels, and a mottled floor.
inline Tensor<float> backdrop(const Camera& camera, lamina::Random random) {
  const auto row_of = [&](const Vector& point) { return static_cast<Index>(camera.project(camera.see(point)).y); };
  const Index skirting = std::clamp<Index>(row_of({0, 0, -2.5}), 1, camera.height);
  Tensor<float> mottle({9, 12, 1});
  for (float& value : mottle) value = static_cast<float>(random.uniform(0.92, 1.08));
  mottle = lamina::resize(mottle, camera.height, camera.width);

  Tensor<float> room({camera.height, camera.width, 3});
  const auto paint = [&](Index top, Index bottom, Index left, Index right, const Colour& colour) {
    for (Index row = top; row < bottom; ++row) {
      for (Index at = row * camera.width + left; at < row * camera.width + std::min(right, camera.width); ++at) {
        for (Index channel = 0; channel < 3; ++channel) room[3 * at + channel] = mottle[at] * colour[channel];
      }
    }
  };
  paint(0, skirting, 0, camera.width, random_colour(random, 0.75, 0.9));
  paint(skirting, camera.height, 0, camera.width, random_colour(random, 0.58, 0.72));
  for (int panel = 0; panel < 3; ++panel) {
    const Index top = random.below(skirting);
    const Index left = random.below(camera.width);
    paint(top, std::min(top + camera.height / 3, skirting), left, left + camera.width / 7,
          random_colour(random, 0.55, 0.9));
  }
  return room;
}

/// One look at a body. Every picture is height x width x channels.
class Rendering {
 public:
  Rendering(const Body& body, const Camera& camera)
      : parts_({camera.height, camera.width, 1}), depth_(parts_.shape()), light_(parts_.shape()) {
    for (const Limb& limb : body.limbs()) draw(limb, camera);
  }

  /// The Part at each pixel, as a number. Part::none is 0.
  const Tensor<int>& parts() const { return parts_; }

  /// Metres along the camera's axis, and 0 beside the figure.
  const Tensor<float>& depth() const { return depth_; }

  /// 1 on the figure and 0 beside it. Each pixel along the outline is wrong with the probability `fraying`.
  Tensor<float> silhouette(double fraying = 0, lamina::Random random = lamina::Random()) const {
    Tensor<float> mask(parts_.shape());
    const Index width = mask.shape()[1];
    const auto covered = [&](Index at) { return parts_[at] != 0; };
    for (Index at = 0; at < mask.size(); ++at) {
      const auto differs = [&](Index other) {
        return other >= 0 && other < mask.size() && covered(other) != covered(at);
      };
      const bool outline =
          fraying > 0 && ((at % width > 0 && differs(at - 1)) || ((at + 1) % width > 0 && differs(at + 1)) ||
                          differs(at - width) || differs(at + width));
      mask[at] = covered(at) != (outline && random.uniform() < fraying) ? 1 : 0;
    }
    return mask;
  }

  /// The dressed and lit figure in front of an RGB picture of the camera's size.
  Tensor<float> colour(const Outfit& outfit, Tensor<float> background) const {
    lamina::require(background.shape() == parts_.shape().with(2, 3), "expected a background of shape ",
                    parts_.shape().with(2, 3), ", found ", background.shape());
    for (Index at = 0; at < parts_.size(); ++at) {
      if (parts_[at] == 0) continue;
      const Colour lit = light_[at] * outfit.colour(static_cast<Part>(parts_[at]));
      std::copy(lit.begin(), lit.end(), &background[3 * at]);
    }
    return background;
  }

 private:
  /// Each pixel sees the ball about the nearest point of the limb's axis in the picture.
  void draw(const Limb& limb, const Camera& camera) {
    const Vector from = camera.see(limb.from);
    const Vector to = camera.see(limb.to);
    const double nearest = std::min(from.z(), to.z());
    if (nearest < 0.3) return;
    const double focal = camera.focal_length();
    const lamina::Point a = camera.project(from);
    const lamina::Point b = camera.project(to);
    const lamina::Point along{b.x - a.x, b.y - a.y};
    const double squared_length = std::max(along.x * along.x + along.y * along.y, 1e-12);
    const double reach = std::max(limb.from_radius, limb.to_radius) * focal / nearest + 1;
    const auto span = [&](double p, double q, Index size) {
      return std::pair(std::max<Index>(static_cast<Index>(std::min(p, q) - reach), 0),
                       std::min(static_cast<Index>(std::max(p, q) + reach), size - 1));
    };
    const auto [top, bottom] = span(a.y, b.y, camera.height);
    const auto [left, right] = span(a.x, b.x, camera.width);
    const double start = from.z();
    const double recession = to.z() - start;
    for (Index row = top; row <= bottom; ++row) {
      for (Index column = left; column <= right; ++column) {
        const lamina::Point p{static_cast<double>(column) - a.x, static_cast<double>(row) - a.y};
        const double t = std::clamp((p.x * along.x + p.y * along.y) / squared_length, 0.0, 1.0);
        const double z = start + t * recession;
        const double radius = limb.from_radius + t * (limb.to_radius - limb.from_radius);
        const double scale = z / (focal * radius);
        cover(row * camera.width + column, limb.part, {scale * (p.x - t * along.x), scale * (p.y - t * along.y)}, z,
              radius);
      }
    }
  }

  /// `offset` leads from the centre of a ball at depth z to the pixel, in radii. The light comes from the upper left.
  void cover(Index at, Part part, lamina::Point offset, double z, double radius) {
    const double inside = 1 - offset.x * offset.x - offset.y * offset.y;
    if (inside < 0) return;
    const double bulge = std::sqrt(inside);
    const auto depth = static_cast<float>(z - radius * bulge);
    if (parts_[at] != 0 && depth >= depth_[at]) return;
    parts_[at] = static_cast<int>(part);
    depth_[at] = depth;
    light_[at] = static_cast<float>(0.55 + 0.45 * std::max(0.8 * bulge - 0.36 * offset.x - 0.48 * offset.y, 0.0));
  }

  Tensor<int> parts_;
  Tensor<float> depth_;
  Tensor<float> light_;
};

}  // namespace examples::figure
