// The targets of the auxiliary outputs: fixed features of twice as long a time as the net sees.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "action/cubes.hpp"
#include "lamina/features/bag_of_words.hpp"
#include "lamina/features/dense_descriptors.hpp"
#include "lamina/features/motion_history.hpp"
#include "lamina/stats/pca.hpp"

namespace examples::action {
namespace auxiliary {

using Pictures = std::vector<Tensor<float>>;
constexpr std::array<Index, 2> patches{7, 16};

inline Pictures grey_frames(const Window& window, Index reach) {
  Pictures frames;
  for (Index offset = -2 * reach; offset <= 2 * reach; offset += reach) frames.push_back(window.frame(offset));
  return frames;
}

inline Pictures motion_edges(const Window& window, Index reach) {
  MotionEdgeHistory history;
  for (Index offset = -2 * reach; offset < 2 * reach; offset += Geometry::step) history.add(window.frame(offset));
  return {history.add(window.frame(2 * reach))};
}

/// Up to 512 words, from the descriptors of the first few windows.
BagOfWords codebook(const std::vector<Window>& windows, const auto& pictures_of, std::uint64_t seed) {
  constexpr Index length = 128;
  constexpr std::size_t enough = 6000 * length;
  Random random(seed);
  std::vector<float> values;
  for (std::size_t i = 0; i < windows.size() && values.size() < enough; ++i) {
    const Pictures pictures = pictures_of(windows[i]);
    const Tensor<float>& picture = pictures[detail::to_size(random.below(std::ssize(pictures)))];
    for (const Index patch : patches) {
      const Tensor<float> found = dense_descriptors(picture, {.patch = patch});
      for (const float* first = found.begin(); first != found.end(); first += length) {
        if (random.below(4) == 0) values.insert(values.end(), first, first + length);
      }
    }
  }
  const Index count = std::ssize(values) / length;
  return BagOfWords(TensorView<const float>(values.data(), {count, length}),
                    {.words = std::clamp<Index>(count / 8, 1, 512), .grids = {{2, 2}, {3, 4}}, .seed = seed});
}

/// Windows x up to 150, each column with a variance of 1.
Tensor<float> features(const std::vector<Window>& windows, const auto& pictures_of, std::uint64_t seed) {
  const BagOfWords words = codebook(windows, pictures_of, seed);
  constexpr Index part = 2048;  // a code takes 32 KB, so they are not all held at once
  const auto codes_from = [&](Index first) {
    Tensor<float> codes({std::min(part, std::ssize(windows) - first), words.outputs()});
    parallel_for(codes.shape()[0], [&](Index i) {
      for (const Tensor<float>& picture : pictures_of(windows[detail::to_size(first + i)])) {
        for (const Index patch : patches)
          codes.sample(i).array() += words.encode(dense_descriptors(picture, {.patch = patch})).array();
      }
    });
    return codes;
  };
  Tensor<float> codes = codes_from(0);
  const Index components = std::clamp<Index>(std::min(codes.shape()[0], words.outputs()) / 2, 1, 150);
  const PCA<float> pca(codes, {.components = components, .whiten = true, .seed = seed});
  Tensor<float> reduced({std::ssize(windows), components});
  for (Index first = 0; first < std::ssize(windows); first += part) {
    if (first > 0) codes = codes_from(first);
    reduced.slice(first, codes.shape()[0]).array() = pca.transform(codes).array();
  }
  return reduced;
}

}  // namespace auxiliary

/// Windows x 300, or fewer columns for under 300 windows: bags of words on the grey frames and on their motion-edge
/// history, each reduced by PCA. Both are fitted to the first of these windows, so give training data in random order.
inline Tensor<float> auxiliary_targets(const std::vector<Window>& windows, Index reach, std::uint64_t seed) {
  const auto features_of = [&](auto* pictures) {
    return auxiliary::features(windows, [&](const Window& window) { return pictures(window, reach); }, seed);
  };
  const Tensor<float> grey = features_of(auxiliary::grey_frames);
  const Tensor<float> motion = features_of(auxiliary::motion_edges);
  Tensor<float> both({std::ssize(windows), grey.shape()[1] + motion.shape()[1]});
  both.matrix() << grey.matrix(), motion.matrix();
  return both;
}

}  // namespace examples::action
