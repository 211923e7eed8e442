// The built-in synthetic data: shapes of any colour, size and angle, on a noisy slope of colour.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "lamina/core/random.hpp"
#include "lamina/core/tensor.hpp"

namespace examples::image_classifier {

using namespace lamina;

/// An outline of straight edges, whose corners lie in turn at the radii 1 and `inner`.
struct Figure {
  const char* name;
  int points;
  double inner;
  bool hollow = false;

  /// Below 1 inside the outline.
  double reach(double radius, double angle) const {
    const double sector = std::numbers::pi / points;
    const double from_point = std::abs(std::remainder(angle, 2 * sector));
    return radius * (std::sin(from_point) / inner + std::sin(sector - from_point)) / std::sin(sector);
  }
};

inline constexpr std::array<Figure, 8> figures{{{"disc", 16, 1},
                                                {"ring", 16, 1, true},
                                                {"triangle", 3, 0.5},
                                                {"square", 2, 1},
                                                {"frame", 2, 1, true},
                                                {"pentagon", 5, 0.81},
                                                {"four-point star", 4, 0.45},
                                                {"five-point star", 5, 0.45}}};

inline Tensor<float> draw(const Figure& figure, Index side, Random random) {
  const double x = random.uniform(0.35, 0.65);
  const double y = random.uniform(0.35, 0.65);
  const double size = random.uniform(0.18, 0.36);
  const double turn = random.uniform(0, 2 * std::numbers::pi);
  const double slope = random.uniform(-0.3, 0.3);
  std::array<double, 3> ground{};
  std::array<double, 3> contrast{};
  for (std::size_t c = 0; c < 3; ++c) {
    ground[c] = random.uniform(0.2, 0.8);
    contrast[c] = std::copysign(random.uniform(0.1, 0.5), 0.5 - ground[c]);
  }

  const auto pixels = static_cast<double>(side);
  const auto within = [&](double margin) { return std::clamp(0.5 + margin * size * pixels, 0.0, 1.0); };
  auto image = Tensor<float>::uninitialized({side, side, 3});
  float* value = image.data();
  for (Index row = 0; row < side; ++row) {
    for (Index column = 0; column < side; ++column) {
      const double right = (static_cast<double>(column) + 0.5) / pixels - x;
      const double down = (static_cast<double>(row) + 0.5) / pixels - y;
      const double reach = figure.reach(std::hypot(right, down) / size, std::atan2(down, right) + turn);
      const double ink = within(1 - reach) * (figure.hollow ? within(reach - 0.55) : 1);
      for (std::size_t c = 0; c < 3; ++c) {
        const double shade = ground[c] + slope * right + ink * contrast[c] + random.uniform(-0.15, 0.15);
        *value++ = static_cast<float>(std::clamp(shade, 0.0, 1.0));
      }
    }
  }
  return image;
}

}  // namespace examples::image_classifier
