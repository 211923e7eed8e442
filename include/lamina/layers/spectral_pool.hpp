// SpectralPool: shrinks maps by keeping their lowest frequencies.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "lamina/kernels/separable.hpp"
#include "lamina/layers/layer.hpp"
#include "lamina/layers/sliding.hpp"

namespace lamina {

struct SpectralPoolOptions {
  bool unitary = false;  ///< keeps the energy of what passes, as Rippel's transform does, rather than the mean
  std::string name{};
};

namespace detail {

/// The real matrix, `outputs` x `inputs`, of a DFT, a crop and an inverse DFT. With θ = 2π (o / outputs - i / inputs),
/// an entry is Σ cos kθ over |k| <= outputs / 2. For an even size the two ends share one bin, and each counts half.
template <class T>
void low_pass_matrix(Index outputs, Index inputs, bool unitary, T* matrix) {
  const auto kept = static_cast<double>(outputs);
  const auto all = static_cast<double>(inputs);
  const double scale = 1 / (unitary ? std::sqrt(kept * all) : all);
  for (Index o = 0; o < outputs; ++o) {
    for (Index i = 0; i < inputs; ++i) {
      const Index apart = o * inputs - i * outputs;
      const double half = std::numbers::pi * static_cast<double>(apart) / (kept * all);
      const double sum =
          apart == 0 ? kept : std::sin(kept * half) / (outputs % 2 == 0 ? std::tan(half) : std::sin(half));
      *matrix++ = static_cast<T>(scale * sum);
    }
  }
}

}  // namespace detail

/// Each map's DFT, cropped to the `size` lowest frequencies per axis and transformed back. Any input at least that
/// large fits. The work per value grows with `size`: it is a matrix product along each axis.
template <int Rank, Scalar T = float>
class SpectralPool : public LayerOf<SpectralPool<Rank, T>> {
  static_assert(Rank >= 1 && Rank <= 3, "lamina: pooling has rank 1, 2 or 3");

 public:
  explicit SpectralPool(Extents size = 1, const SpectralPoolOptions& options = {})
      : LayerOf<SpectralPool>(options.name), size_(std::move(size)), unitary_(options.unitary) {}

  std::string_view type() const override { return "spectral_pool"; }
  Traits traits() const override { return {.curvature = Curvature::own}; }
  void list(Fields<T>& fields) override {
    fields.required("size", size_);
    fields.option("unitary", unitary_);
  }

  void build(const Shape& input, Setup& /*setup*/) override {
    size_.check("size", Rank);
    output_shape(input);
    for (int axis = 0; axis < Rank; ++axis) {
      Tensor<T>& matrix = built_[detail::to_size(axis)] = Tensor<T>::uninitialized({size_[axis], input[axis]});
      detail::low_pass_matrix(size_[axis], input[axis], unitary_, matrix.data());
    }
  }

  Shape output_shape(const Shape& input) const override {
    const Shape output = detail::resized_sample(input, Rank, size_);
    for (int axis = 0; axis < Rank; ++axis) {
      require(output[axis] <= input[axis], "size: cannot keep ", output[axis], " frequencies along axis ", axis,
              " of samples of shape ", input);
      require(output[axis] * input[axis] <= most_entries, "size: keeping ", output[axis], " of ", input[axis],
              " frequencies takes a matrix of more than ", most_entries, " entries");
    }
    return output;
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    Matrices& matrices = context.save(Matrices{});
    for (int axis = 0; axis < Rank; ++axis) {
      const Index inputs = input.shape()[axis + 1];
      matrices[detail::to_size(axis)] = {matrix(axis, inputs, context), size_[axis], inputs, inputs, 1};
    }
    kernels::multiply_axes<T>(context.workspace(), input.shape()[0], input.shape().back(), matrices, input.data(),
                              output.data());
  }

  void backward(const Backward<T>& pass, Context<T>& context) override {
    Matrices matrices = context.template saved<Matrices>();
    for (kernels::AxisMatrix<T>& along : matrices) {
      along = along.transposed();
      if (!context.curvature()) continue;
      T* squares = context.scratch(along.results * along.sources);
      std::transform(along.values, along.values + along.results * along.sources, squares, [](T x) { return x * x; });
      along.values = squares;
    }
    kernels::multiply_axes<T>(context.workspace(), pass.input.shape()[0], pass.input.shape().back(), matrices,
                              pass.output_delta.data(), pass.input_delta.data());
  }

 private:
  using Matrices = std::array<kernels::AxisMatrix<T>, Rank>;

  static constexpr Index most_entries = Index{1} << 24;  // so that a short description cannot fill the memory

  /// Only the matrices of the size that the layer was built for are kept.
  const T* matrix(int axis, Index inputs, Context<T>& context) const {
    const Tensor<T>& built = built_[detail::to_size(axis)];
    if (built.shape().back() == inputs) return built.data();
    T* values = context.keep(size_[axis] * inputs);
    detail::low_pass_matrix(size_[axis], inputs, unitary_, values);
    return values;
  }

  Extents size_;
  bool unitary_;
  std::array<Tensor<T>, Rank> built_;
};

}  // namespace lamina
