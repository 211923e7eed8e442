// Upsample: resizes maps by nearest or linear interpolation, as PyTorch does.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "lamina/kernels/interpolation.hpp"
#include "lamina/layers/layer.hpp"
#include "lamina/layers/sliding.hpp"

namespace lamina {

/// One real factor for every axis, `2`, or a factor per axis, `{1, 1.5}`.
class ScaleFactors {
 public:
  ScaleFactors() = default;
  ScaleFactors(double factor) : factors_{factor} {}
  ScaleFactors(std::initializer_list<double> factors) : factors_(factors) {}

  bool empty() const { return factors_.empty(); }
  double operator[](int axis) const { return factors_[factors_.size() == 1 ? 0 : detail::to_size(axis)]; }

  void check(int rank) const {
    const auto valid = [](double factor) { return factor > 0 && factor <= double{Extents::limit}; };
    require(
        (factors_.size() == 1 || std::ssize(factors_) == rank) && std::all_of(factors_.begin(), factors_.end(), valid),
        "scale_factor: expected one number or ", rank, " of them, above 0 and up to ", Extents::limit, ", found ",
        to_value(*this));
  }

  friend Value to_value(const ScaleFactors& scale) {
    if (scale.empty()) return {};
    return scale.factors_.size() == 1 ? lamina::to_value(scale[0]) : lamina::to_value(scale.factors_);
  }
  friend void from_value(const Value& value, ScaleFactors& scale) {
    scale.factors_.clear();
    if (value.kind == Value::Kind::list) return lamina::from_value(value, scale.factors_);
    if (value.kind != Value::Kind::none) lamina::from_value(value, scale.factors_.emplace_back());
  }

 private:
  std::vector<double> factors_;
};

/// Linear is along every axis: PyTorch's linear, bilinear and trilinear.
enum class UpsampleMode { nearest, linear };

inline std::array<std::string_view, 2> option_words(UpsampleMode /*mode*/) { return {"nearest", "linear"}; }

struct UpsampleOptions {
  ScaleFactors scale_factor{};  ///< the output has ⌊size · factor⌋ positions. Without this or a size, it is 2
  Extents size{};               ///< of the output, in place of a factor
  UpsampleMode mode = UpsampleMode::nearest;
  bool align_corners =
      false;  ///< linear: the first and last positions' centres coincide, rather than their outer edges
  std::string name{};
};

/// Output o reads the input at ⌊o / factor⌋, or if linear around (o + ½) / factor - ½. Maps may shrink too, unfiltered.
template <int Rank, Scalar T = float>
class Upsample : public LayerOf<Upsample<Rank, T>> {
  static_assert(Rank >= 1 && Rank <= 3, "lamina: upsampling has rank 1, 2 or 3");

 public:
  explicit Upsample(UpsampleOptions options = {}) : LayerOf<Upsample>(options.name), options_(std::move(options)) {}

  std::string_view type() const override { return "upsample"; }
  Traits traits() const override { return {.gates_delta = true, .curvature = Curvature::own}; }
  void list(Fields<T>& fields) override {
    fields.option("scale_factor", options_.scale_factor);
    fields.option("size", options_.size);
    fields.option("mode", options_.mode);
    fields.option("align_corners", options_.align_corners);
  }

  void build(const Shape& /*input*/, Setup& /*setup*/) override {
    require(options_.scale_factor.empty() || options_.size.empty(), "expected a scale_factor or a size, found both");
    require(!options_.align_corners || options_.mode == UpsampleMode::linear,
            "align_corners is an option of the linear mode alone");
    if (!options_.scale_factor.empty()) options_.scale_factor.check(Rank);
    if (!options_.size.empty()) options_.size.check("size", Rank);
  }

  Shape output_shape(const Shape& input) const override {
    if (!options_.size.empty()) return detail::resized_sample(input, Rank, options_.size);
    detail::check_spatial(input, Rank);
    Shape output = input;
    for (int axis = 0; axis < Rank; ++axis) {
      const double size = std::floor(static_cast<double>(input[axis]) * factor(axis));
      require(size >= 1 && size < 0x1p53, "a scale_factor of ", factor(axis), " leaves ", size,
              " positions along axis ", axis, " of samples of shape ", input);
      output = output.with(axis, static_cast<Index>(size));
    }
    return output;
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    kernels::blend(context.workspace(), blending(input.shape(), output.shape(), false, context), input.data(),
                   output.data());
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    kernels::blend(context.workspace(), blending(pass.input.shape(), pass.output.shape(), true, context),
                   pass.output_delta.data(), pass.input_delta.data(), context.gate ? pass.input.data() : nullptr);
  }

 private:
  double factor(int axis) const { return options_.scale_factor.empty() ? 2 : options_.scale_factor[axis]; }

  /// The inputs from one output to the next.
  double step(int axis, const kernels::Axis& sizes) const {
    const auto ratio = [](Index a, Index b) { return static_cast<double>(a) / static_cast<double>(b); };
    if (sizes.input == sizes.output) return 1;
    if (options_.align_corners) return sizes.output == 1 ? 0 : ratio(sizes.input - 1, sizes.output - 1);
    return options_.size.empty() ? 1 / factor(axis) : ratio(sizes.input, sizes.output);
  }

  kernels::PoolAxis::Span neighbours(Index output, double step, Index inputs) const {
    if (options_.mode == UpsampleMode::nearest) {
      // PyTorch rounds in float, which decides the input wherever an output falls on a border.
      const auto at = static_cast<Index>(static_cast<float>(output) * static_cast<float>(step));
      return {{std::min(at, inputs - 1), std::min(at + 1, inputs)}, 1};
    }
    const double half = options_.align_corners ? 0 : 0.5;
    const double at =
        std::clamp((static_cast<double>(output) + half) * step - half, 0.0, static_cast<double>(inputs - 1));
    const auto first = static_cast<Index>(at);
    const double beyond = at - static_cast<double>(first);
    return {{first, first + (beyond > 0 ? 2 : 1)}, 1 - beyond};
  }

  kernels::Blending<T> blending(const Shape& input, const Shape& output, bool backward, Context<T>& context) const {
    Arena& arena = context.workspace().scratch;
    const kernels::Window sizes = detail::between(input.sample(), output.sample());
    const auto along = [&](int axis) {
      const Index inputs = sizes[axis].input;
      const auto spans = kernels::PoolAxis::make(
          arena, inputs, sizes[axis].output,
          [&, by = step(axis - (3 - Rank), sizes[axis])](Index o) { return neighbours(o, by, inputs); });
      return backward ? kernels::BlendAxis<T>::adjoint(arena, spans, context.curvature())
                      : kernels::BlendAxis<T>::forward(arena, spans);
    };
    return {input[0], input.back(), along(0), along(1), along(2)};
  }

  UpsampleOptions options_;
};

}  // namespace lamina
