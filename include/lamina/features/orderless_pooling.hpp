// Multi-scale orderless pooling (Gong, Wang, Guo and Lazebnik, 2014): a net's features of a whole picture, joined with
// VLAD codes of its features of smaller patches, which do not depend on where in the picture a patch lies.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "lamina/features/resize.hpp"
#include "lamina/features/vlad.hpp"
#include "lamina/stats/pca.hpp"

namespace lamina {

struct OrderlessOptions {
  /// A level for each: the sides of its patches, as a share of the picture's. The whole picture always comes first.
  std::vector<double> scales{0.5, 0.25};
  /// The step between patches, as a share of the picture's sides. The defaults give 25 and 49 patches.
  double stride = 0.125;
  /// PCA reduces a patch's features to at most this many, before VLAD.
  Index patch_components = 500;
  VLADOptions vlad{};
  /// PCA reduces a level's VLAD code to at most this many values, and to fewer than there are training pictures.
  Index components = 4096;
};

/// A borrowed net: a model, or a callable from a batch of pictures to a Tensor<float> with an entry for each.
class PatchNet {
 public:
  template <std::invocable<TensorView<const float>> Function>
  PatchNet(const Function& function) : run_(std::cref(function)) {}
  template <class Net>
    requires requires(const Net& net, TensorView<const float> batch) { net.predict(batch); }
  PatchNet(const Net& net) : run_([&net](TensorView<const float> batch) { return net.predict(batch); }) {}

  /// pictures x features.
  Tensor<float> operator()(TensorView<const float> batch) const {
    const Tensor<float> features = run_(batch);
    const Index count = batch.shape()[0];
    require(features.shape().rank() >= 1 && features.shape()[0] == count && !features.empty(),
            "OrderlessPooling: expected the net's features of ", count, " patches, found ", features.shape());
    require(detail::all_finite(features), "OrderlessPooling: the net's features hold an infinity or a NaN");
    return Tensor<float>(features.reshaped({count, features.size() / count}));
  }

 private:
  std::function<Tensor<float>(TensorView<const float>)> run_;
};

/// Borrowed pictures of height x width x channels: one, a batch, or a list of any sizes.
class Pictures {
 public:
  Pictures(TensorView<const float> pictures) {
    if (pictures.shape().rank() != 4) {
      views_.push_back(pictures);
    } else {
      for (Index i = 0; i < pictures.shape()[0]; ++i) views_.push_back(pictures.sample(i));
    }
  }
  Pictures(TensorView<float> pictures) : Pictures(TensorView<const float>(pictures)) {}
  Pictures(const Tensor<float>& pictures) : Pictures(pictures.view()) {}
  Pictures(const std::vector<Tensor<float>>& pictures) : views_(pictures.begin(), pictures.end()) {}

  std::span<const TensorView<const float>> views() const { return views_; }

 private:
  std::vector<TensorView<const float>> views_;
};

namespace detail {

/// Where a level's patches lie: the same grid on each axis, centred, in shares of the picture's side.
struct PatchGrid {
  double scale = 1;
  double stride = 1;

  Index per_axis() const { return 1 + static_cast<Index>((1 - scale) / stride + 1e-9); }
  Index count() const { return per_axis() * per_axis(); }

  void check() const {
    require(scale > 0 && scale <= 1, "OrderlessPooling: expected scales above 0 and up to 1, found ", scale);
    require(stride >= 1e-3 && stride <= 1, "OrderlessPooling: expected a stride from 0.001 to 1, found ", stride);
  }

  /// Stretches each patch to the shape of an entry of `patches`, row by row.
  void cut(TensorView<const float> picture, TensorView<float> patches) const {
    const Index steps = per_axis();
    const auto extent = [&](int axis, Index step) {
      const double start = (1 - scale + stride * static_cast<double>(2 * step - (steps - 1))) / 2;
      const auto side = static_cast<double>(picture.shape()[axis]);
      return Extent{start * side, scale * side};
    };
    for (Index row = 0; row < steps; ++row) {
      const Tensor<float> band = resample_axis(picture, 0, extent(0, row), patches.shape()[1]);
      for (Index column = 0; column < steps; ++column) {
        patches.sample(row * steps + column).array() =
            resample_axis(band, 1, extent(1, column), patches.shape()[2]).array();
      }
    }
  }
};

/// From the features of a grid's patches to one vector per picture: PCA, VLAD, and PCA again.
class OrderlessLevel {
 public:
  OrderlessLevel() = default;
  OrderlessLevel(const PatchGrid& grid, const Tensor<float>& features, const OrderlessOptions& options) : grid_(grid) {
    const auto reduction = [&](const Tensor<float>& data, Index wanted) {
      const Index components = std::min({wanted, data.shape()[0] - 1, data.shape()[1]});
      return PCA<float>(data, {.components = components, .seed = options.vlad.seed});
    };
    patch_pca_ = reduction(features, options.patch_components);
    const Tensor<float> descriptors = patch_pca_.transform(features);
    vlad_ = VLAD(descriptors, options.vlad);
    code_pca_ = reduction(codes(descriptors), options.components);
  }

  const PatchGrid& grid() const { return grid_; }
  Index inputs() const { return patch_pca_.inputs(); }
  Index outputs() const { return code_pca_.outputs(); }
  Tensor<float> pool(const Tensor<float>& features) const {
    return code_pca_.transform(codes(patch_pca_.transform(features)));
  }

  static constexpr std::string_view type = "orderless_level";
  static void list(auto& self, auto& field) {
    field("scale", self.grid_.scale);
    field("stride", self.grid_.stride);
    field("patch_pca", self.patch_pca_);
    field("vlad", self.vlad_);
    field("code_pca", self.code_pca_);
  }
  void check() const {
    grid_.check();
    require(patch_pca_.outputs() == vlad_.codebook().features() && vlad_.outputs() == code_pca_.inputs(),
            "its PCAs do not fit its codebook of shape ", vlad_.codebook().centres().shape());
  }

 private:
  Tensor<float> codes(const Tensor<float>& descriptors) const {
    const Index patches = grid_.count();
    auto result = Tensor<float>::uninitialized({descriptors.shape()[0] / patches, vlad_.outputs()});
    parallel_for(result.shape()[0], [&](Index i) {
      result.sample(i).array() = vlad_.encode(descriptors.slice(i * patches, patches)).array();
    });
    return result;
  }

  PatchGrid grid_;
  PCA<float> patch_pca_;
  VLAD vlad_;
  PCA<float> code_pca_;
};

}  // namespace detail

/// Holds what is fitted, but not the net: save that beside it, and give the same net to every call.
class OrderlessPooling {
 public:
  OrderlessPooling() = default;

  /// Fits each level to two or more training pictures. Patches are stretched to `input`, the shape of the net's
  /// samples. One level's features of all patches are in memory at once.
  OrderlessPooling(const PatchNet& net, const Shape& input, const Pictures& pictures,
                   const OrderlessOptions& options = {})
      : input_(input) {
    detail::require_picture("OrderlessPooling: the net's input", input);
    const Views views = pictures.views();
    require(views.size() >= 2, "OrderlessPooling: expected at least 2 training pictures, found ", views.size());
    require(options.patch_components >= 1 && options.components >= 1,
            "OrderlessPooling: expected patch_components and components of at least 1, found ",
            options.patch_components, " and ", options.components);
    for (const double scale : options.scales) {
      const detail::PatchGrid grid{scale, options.stride};
      grid.check();
      require(grid.count() * std::ssize(views) >= options.vlad.words, "OrderlessPooling: ", views.size(),
              " pictures of ", grid.count(), " patches are too few for ", options.vlad.words, " words");
    }
    features_ = net(cut({}, views.first(1))).size();
    for (const double scale : options.scales) {
      const detail::PatchGrid grid{scale, options.stride};
      levels_.emplace_back(grid, describe(net, grid, views), options);
    }
  }

  /// The net's features, and then each level's components.
  Index outputs() const {
    Index count = features_;
    for (const detail::OrderlessLevel& level : levels_) count += level.outputs();
    return count;
  }

  /// pictures x outputs. The part that each level gives has length 1.
  Tensor<float> transform(const PatchNet& net, const Pictures& pictures) const {
    require(features_ > 0, "OrderlessPooling: it has not been fitted");
    constexpr Index block = 64;  // pictures whose codes are in memory at once
    const Index count = std::ssize(pictures.views());
    auto result = Tensor<float>::uninitialized({count, outputs()});
    for (Index first = 0; first < count; first += block) {
      const Index rows = std::min(block, count - first);
      const Views views = pictures.views().subspan(detail::to_size(first), detail::to_size(rows));
      Index column = 0;
      const auto append = [&](Tensor<float> part) {
        for (auto row : part.matrix().rowwise()) row.normalize();
        result.matrix().block(first, column, rows, part.shape()[1]) = part.matrix();
        column += part.shape()[1];
      };
      append(describe(net, {}, views));
      for (const detail::OrderlessLevel& level : levels_) append(level.pool(describe(net, level.grid(), views)));
    }
    return result;
  }

  static constexpr std::string_view type = "orderless_pooling";
  static void list(auto& self, auto& field) {
    field("input", self.input_);
    field("features", self.features_);
    field("levels", self.levels_);
  }
  void check() const {
    require(features_ > 0, "the OrderlessPooling has not been fitted");
    detail::require_picture("input", input_);
    for (const detail::OrderlessLevel& level : levels_) {
      require(level.inputs() == features_, "a level takes ", level.inputs(), " features, and the net gives ",
              features_);
    }
  }

 private:
  using Views = std::span<const TensorView<const float>>;

  Tensor<float> cut(const detail::PatchGrid& grid, Views pictures) const {
    auto patches = Tensor<float>::uninitialized(input_.batched(std::ssize(pictures) * grid.count()));
    parallel_for(std::ssize(pictures), [&](Index i) {
      const TensorView<const float> picture = pictures[detail::to_size(i)];
      detail::require_picture("OrderlessPooling", picture.shape());
      require(picture.shape()[2] == input_[2], "OrderlessPooling: expected pictures of ", input_[2],
              " channels, found ", picture.shape());
      grid.cut(picture, patches.slice(i * grid.count(), grid.count()));
    });
    return patches;
  }

  /// The net's features of every patch of every picture.
  Tensor<float> describe(const PatchNet& net, const detail::PatchGrid& grid, Views pictures) const {
    constexpr Index batch_values = Index{1} << 20;
    const std::size_t step = detail::to_size(std::max<Index>(1, batch_values / input_.elements() / grid.count()));
    auto result = Tensor<float>::uninitialized({std::ssize(pictures) * grid.count(), features_});
    float* end = result.data();
    for (std::size_t first = 0; first < pictures.size(); first += step) {
      const Tensor<float> features = net(cut(grid, pictures.subspan(first, std::min(step, pictures.size() - first))));
      require(features.shape()[1] == features_, "OrderlessPooling: it was fitted with a net of ", features_,
              " features, found one of ", features.shape()[1]);
      end = std::copy(features.begin(), features.end(), end);
    }
    return result;
  }

  Shape input_;
  Index features_ = 0;
  std::vector<detail::OrderlessLevel> levels_;
};

}  // namespace lamina
