// Maxout and Probout: one output from each group of neighbouring channels.
#pragma once

#include "lamina/kernels/maxout.hpp"
#include "lamina/layers/layer.hpp"

namespace lamina {
namespace detail {

/// Output channel c has the input channels c * pieces to c * pieces + pieces - 1.
template <class Derived, Scalar T = typename LayerClass<Derived>::scalar_type>
class PiecesLayer : public LayerOf<Derived, T> {
 public:
  PiecesLayer(std::string name, Index pieces) : LayerOf<Derived, T>(std::move(name)), pieces_(pieces) {}

  void list(Fields<T>& fields) override { fields.option("pieces", pieces_); }
  void build(const Shape& /*input*/, Setup& /*setup*/) override {
    constexpr Index most = kernels::Pieces<T>::most;
    require(pieces_ >= 1 && pieces_ <= most, "pieces: expected 1 to ", most, ", found ", pieces_);
  }
  Shape output_shape(const Shape& input) const final {
    require(input.back() % pieces_ == 0, "expected a multiple of ", pieces_,
            " values on the last axis, found samples of shape ", input);
    return input.with(-1, input.back() / pieces_);
  }

 protected:
  kernels::Pieces<T> pieces(const TensorView<const T>& input) const {
    return {input.data(), input.size() / pieces_, pieces_};
  }
  /// `cost` is per piece.
  void run(const auto& operation, Index cost, Context<T>& context) const {
    kernels::pointwise<T>(context.workspace(), operation.input.outputs, operation, pieces_ * (cost + pieces_));
  }
  /// Room for the chosen pieces' numbers, if to_chosen may follow.
  T* keep_chosen(const TensorView<T>& output, Context<T>& context) const {
    return context.keeps() ? context.save(context.keep(output.size())) : nullptr;
  }
  void to_chosen(const Backward<T>& pass, Context<T>& context) const {
    run(kernels::ChosenPieceDelta<T>{pieces(pass.input), context.template saved<T*>(), pass.output_delta.data(),
                                     pass.input_delta.data()},
        8, context);
  }

 private:
  Index pieces_;
};

}  // namespace detail

/// The largest of each `pieces` neighbouring channels. Of equal ones, the first gets the δ.
template <Scalar T = float>
class Maxout : public detail::PiecesLayer<Maxout<T>> {
 public:
  explicit Maxout(Index pieces = 2, const NameOption& options = {}) : Maxout::PiecesLayer(options.name, pieces) {}

  std::string_view type() const override { return "maxout"; }
  Traits traits() const override { return {.positionwise = true, .curvature = Curvature::routing}; }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    T* chosen = this->keep_chosen(output, context);
    this->run(kernels::LargestPiece<T>{this->pieces(input), output.data(), chosen}, 8, context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) override { this->to_chosen(pass, context); }
};

struct ProboutOptions {
  double lambda = 1;  ///< 0 draws evenly, and large values give Maxout
  std::string name{};
};

/// In training, one of each `pieces` neighbouring channels z, drawn with the probabilities p = softmax(lambda z). In
/// prediction their mean, Σ p z.
template <Scalar T = float>
class Probout : public detail::PiecesLayer<Probout<T>> {
 public:
  explicit Probout(Index pieces = 2, const ProboutOptions& options = {})
      : Probout::PiecesLayer(options.name, pieces), lambda_(options.lambda) {}

  std::string_view type() const override { return "probout"; }
  Traits traits() const override { return {.positionwise = true, .curvature = Curvature::own}; }

  void list(Fields<T>& fields) override {
    Probout::PiecesLayer::list(fields);
    fields.option("lambda", lambda_);
  }
  void build(const Shape& input, Setup& setup) override {
    Probout::PiecesLayer::build(input, setup);
    require(lambda_ >= 0 && lambda_ <= 1e30, "lambda: expected 0 to 1e30, found ", lambda_);
  }

  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const override {
    const kernels::Pieces<T> all = this->pieces(input);
    if (!context.training()) return this->run(kernels::MeanPiece<T>{all, lambda(), output.data()}, 24, context);
    T* chosen = this->keep_chosen(output, context);
    this->run(kernels::DrawnPiece<T>{all, lambda(), context.random().bits(), output.data(), chosen}, 40, context);
  }
  void backward(const Backward<T>& pass, Context<T>& context) override {
    if (context.training()) return this->to_chosen(pass, context);
    this->run(kernels::MeanPieceDelta<T>{this->pieces(pass.input), lambda(), context.curvature(),
                                         pass.output_delta.data(), pass.input_delta.data()},
              56, context);
  }

 private:
  T lambda() const { return static_cast<T>(lambda_); }

  double lambda_;
};

}  // namespace lamina
