// Gathering, moving, mirroring and adding noise to samples.
#pragma once

#include <span>

#include "lamina/kernels/math.hpp"
#include "lamina/kernels/rows.hpp"

namespace lamina::kernels {

/// One axis of a window over a sample. The window may reach outside, where it finds zeros.
struct Cut {
  Index from = 1;   ///< the sample's size
  Index to = 1;     ///< the window's
  Index start = 0;  ///< where the window starts in the sample
  bool mirrored = false;

  /// The position in the sample that a position in the result shows.
  Index source(Index position) const { return start + (mirrored ? to - 1 - position : position); }
  /// The positions in the result that show the sample.
  Range inside() const {
    const Index first = std::clamp<Index>(-start, 0, to);
    const Index last = std::clamp<Index>(from - start, first, to);
    return mirrored ? Range{to - last, to - first} : Range{first, last};
  }
};

/// Depth, height and width.
using Cuts = std::array<Cut, 3>;

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/augment.inl"
#include "lamina/kernels/each_target.inl"
