// The sizes of the two published nets.
#pragma once

#include "lamina/core/shape.hpp"

namespace examples::action {

using lamina::Index;

struct Geometry {
  struct Kernel {
    Index height;
    Index width;
  };
  static constexpr Index step = 2;  ///< a cube takes every second frame

  Index frames;
  Index height;
  Index width;
  Kernel c2;
  Index s3;  ///< the side of its window
  Kernel c4;

  /// Grey, two gradients and two flows for each frame.
  lamina::Shape input() const { return {frames, height, width, 5}; }
  /// The frames of the recording between a cube's middle and either end.
  Index reach() const { return frames / 2 * step; }
};

/// The net for TRECVID has 7 frames, and the one for KTH 9.
inline Geometry geometry_for(Index frames) {
  lamina::require(frames == 7 || frames == 9, "expected a net of 7 or 9 frames, found ", frames);
  return frames == 7 ? Geometry{7, 60, 40, {7, 7}, 2, {7, 6}} : Geometry{9, 80, 60, {9, 7}, 3, {7, 7}};
}

}  // namespace examples::action
