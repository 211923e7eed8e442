// The 3D convolutional nets of Ji, Xu, Yang and Yu (2013), and the frame-by-frame net that they are measured against.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "action/geometry.hpp"
#include "lamina/lamina.hpp"

namespace examples::action {

using Net = Model<float>;

/// In a name, s keeps the five channels separate until C6 and m mixes them from the start. The digits say whether C2,
/// C4 and C6 are 3D or 2D.
struct Variant {
  std::string_view name;
  enum class Channels { separate, mixed, one_frame } channels;
  Index c2_frames;  ///< the kernels' extent in time
  Index c4_frames;
};

constexpr std::array<Variant, 5> variants{{{"s332", Variant::Channels::separate, 3, 3},
                                           {"m332", Variant::Channels::mixed, 3, 3},
                                           {"m322", Variant::Channels::mixed, 3, 1},
                                           {"m222", Variant::Channels::mixed, 1, 1},
                                           {"2d", Variant::Channels::one_frame, 1, 1}}};

inline const Variant& variant_named(std::string_view name) {
  const auto* found = std::ranges::find(variants, name, &Variant::name);
  require(found != variants.end(), "there is no net named ", name);
  return *found;
}

/// Layers C2 to S5, each with its name and this suffix. There are 3 filters in C4 for each of C2.
inline Sequence<float> stages(const Geometry& size, const Variant& variant, const std::string& suffix, Index filters,
                              bool separate) {
  const auto conv = [&](const std::string& name, Index count, Index groups, Index frames, Geometry::Kernel kernel) {
    return Conv<3>(count, {.kernel = {frames, kernel.height, kernel.width}, .groups = groups, .name = name + suffix});
  };
  const auto subsample = [&](const std::string& name, Index window) {
    return Subsample<3>({1, window, window}, {.summary = WindowSummary::max, .per_frame = true, .name = name + suffix});
  };
  return Sequence(conv("C2", filters, separate ? filters / 2 : 1, variant.c2_frames, size.c2), Tanh(),  //
                  subsample("S3", size.s3), Tanh(),                                                     //
                  conv("C4", 3 * filters, separate ? filters : 1, variant.c4_frames, size.c4), Tanh(),  //
                  subsample("S5", 3), Tanh(), Flatten());
}

/// Takes the hardwired maps, and gives a logit per class and then the auxiliary outputs.
inline Net make_net(const Geometry& size, const Variant& variant, Index classes, Index auxiliary, std::uint64_t seed) {
  Net net(size.input(), {.seed = seed}, Standardize());
  if (variant.channels == Variant::Channels::separate) {
    // The flows have one frame fewer than the grey values and gradients, so they take a branch of their own.
    net.add(Concat(Sequence(Slice(0, 3, {.name = "H1_still"}), stages(size, variant, "_still", 6, true)),
                   Sequence(Slice(3, 2), Slice(0, size.frames - 1, {.axis = 0, .name = "H1_flow"}),
                            stages(size, variant, "_flow", 4, true))));
  } else if (variant.channels == Variant::Channels::mixed) {
    net.add(stages(size, variant, "", 4, false));
  } else {
    net.add(Slice(size.frames / 2, 1, {.axis = 0})).add(Slice(0, 3)).add(stages(size, variant, "", 6, true));
  }
  // C6's kernels are as large as its input maps, which makes it a dense layer.
  net.add(Dense(128, {.name = "C6"})).add(Tanh()).add(Dense(classes + auxiliary, {.bias = false, .name = "output"}));
  return net;
}

inline void drop_auxiliary_outputs(Net& net, Index classes) {
  const Tensor<float> weights(net.parameter("output.weight").value().matrix().leftCols(classes));
  net.replace_head("output", Dense(classes, {.bias = false, .name = "output"}));
  std::ranges::copy(weights, net.parameter("output.weight").edit().data());
}

}  // namespace examples::action
