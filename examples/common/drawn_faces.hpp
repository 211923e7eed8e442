// Synthetic faces that age, drawn from ellipses and arcs, with their landmarks.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "lamina/core/random.hpp"
#include "lamina/core/tensor.hpp"
#include "lamina/features/resize.hpp"

namespace examples {

/// What differs between two photos of one person at one age. Lengths are in half picture heights.
struct Sitting {
  lamina::Point shift{};
  double roll = 0;  ///< radians
  double zoom = 1;
  double side_light = 0;  ///< how much brighter the right side is
  double smile = 0;       ///< -1 to 1
  double noise = 0;       ///< deviation of the sensor's noise
  std::uint64_t noise_seed = 0;

  /// At a `variation` of 1, about as varied as snapshots that were cropped to the face.
  static Sitting random(lamina::Random& random, double variation) {
    const auto draw = [&](double limit) { return variation * random.uniform(-limit, limit); };
    return {.shift = {draw(0.06), draw(0.06)},
            .roll = draw(0.15),
            .zoom = 1 + draw(0.06),
            .side_light = draw(0.3),
            .smile = draw(1),
            .noise = 0.03 * variation,
            .noise_seed = random.bits()};
  }
};

struct Portrait {
  lamina::Tensor<float> image;  ///< RGB, 0 to 1
  /// From the picture's left: both eyes, the nose tip, the mouth's left corner, middle and right corner, both brows,
  /// then twelve points round the face.
  std::vector<lamina::Point> landmarks;
};

namespace drawing {

using lamina::Point;
using Colour = std::array<double, 3>;

inline Colour mix(const Colour& a, const Colour& b, double amount) {
  return {a[0] + amount * (b[0] - a[0]), a[1] + amount * (b[1] - a[1]), a[2] + amount * (b[2] - a[2])};
}

/// A face at one age. The origin is its centre, y runs down, and the picture is 2 high.
struct Looks {
  double width, height, jaw, hairline, fringe, hair_volume, hair_length;
  double eye_level, eye_spacing, eye_size, brow_lift, brow_weight, brow_slant;
  double nose_length, nose_width, mouth_level, mouth_width, lips, beard, wrinkles;
  Colour skin, hair, iris;
};

/// About the distance from an ellipse's outline, negative inside.
inline double ellipse(Point p, Point centre, double half_width, double half_height) {
  const double x = (p.x - centre.x) / half_width;
  const double y = (p.y - centre.y) / half_height;
  return (std::sqrt(x * x + y * y) - 1) * std::min(half_width, half_height);
}

/// About the distance from a stroke whose ends lie `sag` below its middle.
inline double arc(Point p, Point middle, double half_width, double sag, double thickness) {
  const double along = std::clamp((p.x - middle.x) / half_width, -1.0, 1.0);
  const double x = p.x - middle.x - along * half_width;
  const double y = p.y - middle.y - sag * along * along;
  return std::sqrt(x * x + y * y) - thickness / 2;
}

/// One pixel, painted over shape by shape with soft edges.
struct Brush {
  double pixel_size;
  Colour colour;

  void paint(double distance, const Colour& paint, double opacity = 1) {
    if (distance < pixel_size / 2) colour = mix(colour, paint, opacity * std::min(0.5 - distance / pixel_size, 1.0));
  }
};

inline double face_width_at(const Looks& f, double y) { return f.width * (1 - f.jaw * std::clamp(y, 0.0, 1.0)); }

inline void paint_features(Brush& brush, const Looks& f, Point p, double smile) {
  const Colour shadow = mix(f.skin, {0.15, 0.06, 0.04}, 0.55);
  const Point q{std::abs(p.x), p.y};
  const Point eye{f.eye_spacing, f.eye_level};
  const double brow = f.eye_level - f.brow_lift;
  const double nose = f.eye_level + f.nose_length;
  for (const double above : {0.09, 0.16}) brush.paint(arc(p, {0, brow - above}, 0.3, 0.02, 0.02), shadow, f.wrinkles);
  brush.paint(arc(q, {eye.x, eye.y + 0.11}, 0.1, -0.04, 0.02), shadow, f.wrinkles);
  brush.paint(arc({q.y, q.x}, {nose + 0.14, f.mouth_width + 0.06}, 0.14, -0.04, 0.02), shadow, f.wrinkles);
  const double lids = ellipse(q, eye, f.eye_size, 0.58 * f.eye_size);
  brush.paint(lids - 0.012, shadow);
  brush.paint(lids, {0.95, 0.94, 0.92});
  brush.paint(std::max(lids, ellipse(q, eye, 0.5 * f.eye_size, 0.5 * f.eye_size)), f.iris);
  brush.paint(ellipse(q, eye, 0.022, 0.022), {0.03, 0.03, 0.03});
  brush.paint(arc({q.x, q.y - f.brow_slant * (q.x - eye.x)}, {eye.x, brow}, 0.12, 0.025, f.brow_weight),
              mix(f.hair, shadow, 0.3));
  brush.paint(ellipse(p, {0.03, nose - f.nose_length / 2}, 0.03, f.nose_length / 2), shadow, 0.3);
  brush.paint(arc(p, {0, nose + 0.02}, f.nose_width, -0.035, 0.035), shadow);
  const Point mouth{0, f.mouth_level + 0.02 * smile};
  brush.paint(arc(p, mouth, f.mouth_width - f.lips / 2, -0.04 * smile, f.lips), mix(f.skin, {0.65, 0.15, 0.2}, 0.6));
  brush.paint(arc(p, mouth, f.mouth_width, -0.04 * smile, 0.014), {0.25, 0.07, 0.08});
}

inline Colour colour_at(const Looks& f, Point p, double smile, double pixel_size) {
  Brush brush{pixel_size, {0.36, 0.43, 0.5}};
  const double hair = ellipse(p, {0, -0.04}, f.width + f.hair_volume, f.height + f.hair_volume);
  const double face = ellipse(p, {}, face_width_at(f, p.y), f.height);
  brush.paint(std::max(hair, p.y - f.hair_length), f.hair);
  brush.paint(ellipse(p, {0, 0.9}, 0.55 * f.width, 0.6), mix(f.skin, {}, 0.25));
  brush.paint(ellipse({std::abs(p.x), p.y}, {f.width, f.eye_level + 0.12}, 0.07, 0.14), mix(f.skin, {}, 0.15));
  brush.paint(face, mix(f.skin, {}, 0.2 * p.x * p.x / (f.width * f.width)));
  if (face < pixel_size) {
    brush.paint(std::max(face, f.mouth_level - 0.12 - 0.9 * p.x * p.x - p.y), f.hair, f.beard);
    paint_features(brush, f, p, smile);
  }
  brush.paint(std::max(hair, p.y - f.hairline - 0.9 * p.x * p.x * p.x * p.x - f.fringe * p.x), f.hair);
  return brush.colour;
}

inline std::vector<Point> landmarks_of(const Looks& f, double smile) {
  const double corner = f.mouth_level - 0.02 * smile;
  const double brow = f.eye_level - f.brow_lift;
  std::vector<Point> points{{-f.eye_spacing, f.eye_level},
                            {f.eye_spacing, f.eye_level},
                            {0, f.eye_level + f.nose_length},
                            {-f.mouth_width, corner},
                            {0, f.mouth_level + 0.02 * smile},
                            {f.mouth_width, corner},
                            {-f.eye_spacing, brow},
                            {f.eye_spacing, brow}};
  for (int hour = 0; hour < 12; ++hour) {
    const double angle = hour * std::numbers::pi / 6;
    const double y = -f.height * std::cos(angle);
    points.push_back({face_width_at(f, y) * std::sin(angle), y});
  }
  return points;
}

}  // namespace drawing

/// A made-up person. Everyone ages in some ways alike (a longer face, greyer hair, wrinkles) and in some their own way.
class DrawnPerson {
 public:
  explicit DrawnPerson(lamina::Random random) : traits_(random) {}

  /// The person at an `age` from 0 (young) to 1 (old), in a picture of any size.
  Portrait draw(double age, const Sitting& sitting, lamina::Index height, lamina::Index width) const {
    lamina::require(age >= 0 && age <= 1, "a drawn face's age runs from 0 to 1, found ", age);
    const drawing::Looks looks = looks_at(age);
    const double unit = static_cast<double>(height) / 2;
    const double scale = unit * sitting.zoom;
    const lamina::Point centre{static_cast<double>(width - 1) / 2 + unit * sitting.shift.x,
                               static_cast<double>(height - 1) / 2 + unit * sitting.shift.y};
    const double cos = std::cos(sitting.roll);
    const double sin = std::sin(sitting.roll);

    Portrait portrait{lamina::Tensor<float>({height, width, 3}), drawing::landmarks_of(looks, sitting.smile)};
    for (lamina::Point& p : portrait.landmarks) {
      p = {centre.x + scale * (cos * p.x - sin * p.y), centre.y + scale * (sin * p.x + cos * p.y)};
    }
    lamina::Random sensor(sitting.noise_seed);
    float* value = portrait.image.data();
    for (lamina::Index row = 0; row < height; ++row) {
      for (lamina::Index column = 0; column < width; ++column) {
        const double x = (static_cast<double>(column) - centre.x) / scale;
        const double y = (static_cast<double>(row) - centre.y) / scale;
        const double grain = sitting.noise * std::numbers::sqrt3 * sensor.uniform(-1, 1);
        for (const double channel :
             drawing::colour_at(looks, {cos * x + sin * y, cos * y - sin * x}, sitting.smile, 1 / scale)) {
          *value++ = static_cast<float>(std::clamp(channel * (1 + sitting.side_light * x) + grain, 0.0, 1.0));
        }
      }
    }
    return portrait;
  }

 private:
  drawing::Looks looks_at(double age) const {
    lamina::Random random = traits_;
    // A trait starts within [low, high], moves most of the way to another such value, and adds everyone's trend.
    const auto trait = [&](double low, double high, double trend = 0) {
      const double young = random.uniform(low, high);
      return std::lerp(young, random.uniform(low, high), 0.8 * age) + trend * age;
    };
    using drawing::mix;
    return {.width = trait(0.5, 0.68),
            .height = trait(0.7, 0.82, 0.05),
            .jaw = trait(0.05, 0.4, -0.08),
            .hairline = trait(-0.6, -0.38, -0.1),
            .fringe = trait(-0.25, 0.25),
            .hair_volume = trait(0.05, 0.16, -0.02),
            .hair_length = trait(-0.15, 0.7),
            .eye_level = trait(-0.14, 0.02, -0.02),
            .eye_spacing = trait(0.2, 0.3),
            .eye_size = trait(0.09, 0.13, -0.015),
            .brow_lift = trait(0.11, 0.19, -0.01),
            .brow_weight = trait(0.025, 0.07),
            .brow_slant = trait(-0.25, 0.25),
            .nose_length = trait(0.2, 0.29, 0.03),
            .nose_width = trait(0.05, 0.11, 0.015),
            .mouth_level = trait(0.43, 0.53, 0.02),
            .mouth_width = trait(0.14, 0.26),
            .lips = trait(0.05, 0.11, -0.02),
            .beard = std::clamp(trait(-1.2, 0.7, 0.2), 0.0, 0.85),
            .wrinkles = age * trait(0.4, 0.9),
            .skin = mix({0.97, 0.8, 0.68}, {0.47, 0.31, 0.21}, random.uniform()),
            .hair = mix(mix({0.08, 0.06, 0.05}, {0.7, 0.5, 0.25}, std::pow(random.uniform(), 2)), {0.82, 0.82, 0.82},
                        age * 0.6),
            .iris = mix({0.28, 0.16, 0.08}, {0.25, 0.45, 0.6}, random.uniform())};
  }

  lamina::Random traits_;
};

}  // namespace examples
