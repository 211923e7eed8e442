// The layer contract. A layer derives from LayerOf<Itself>; docs/architecture.md explains the parts.
#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "lamina/layers/classes.hpp"
#include "lamina/layers/context.hpp"
#include "lamina/layers/fields.hpp"
#include "lamina/layers/init.hpp"

namespace lamina {

/// How a layer passes back the diagonal Gauss-Newton curvature c: c(x_j) = Σ_i (∂y_i/∂x_j)² c(y_i), and likewise for
/// its parameters. In every case the backward pass does the work, with c in place of δ.
enum class Curvature {
  none,       ///< it cannot, and a curvature pass through it is an error
  routing,    ///< every derivative is 0 or 1, so the backward pass is right as it is
  pointwise,  ///< without parameters, and each output depends on one input: the backward pass runs twice
  linear,     ///< linear in the input and in the weights: the backward pass runs on the squares of both
  own         ///< the backward pass asks Context::curvature()
};

/// What a Sequence may assume of a layer. All false is right for any layer; each true one saves work.
struct Traits {
  bool weighted = false;           ///< sums weighted inputs, so the layers before it do not feed what follows it
  bool rectifier = false;          ///< of the ReLU family: the weights before it start by He's rule
  bool relu = false;               ///< exactly max(x, 0), which a neighbour may compute in its place
  bool fuses_relu = false;         ///< honours Context::rectify, and needs no unrectified output for its backward pass
  bool gates_delta = false;        ///< honours Context::gate
  bool skips_input_delta = false;  ///< accepts an empty Backward::input_delta when nobody needs that δ
  bool idle_in_training = false;   ///< in training, the output is the input under another shape or the same
  bool idle_in_prediction = false;
  bool positionwise = false;  ///< in prediction, each position's output depends on that position's channels alone
  Curvature curvature = Curvature::none;
  bool takes_addend = false;        ///< honours Context::addend, and needs no output for its backward pass
  bool takes_delta_addend = false;  ///< honours Context::delta_addend
  bool takes_scaling = false;       ///< honours Context::scale and Context::shift
  bool scaling = false;             ///< in prediction, a scale and a shift per channel, which Layer::scaling gives
  bool relays_output =
      false;  ///< treats samples apart, draws and saves nothing, and needs no output for its backward pass
  bool relays_input =
      false;  ///< treats samples apart, draws nothing, and needs no input for its backward pass, even to gate
  bool constant_buffers = false;  ///< no backward pass changes its buffers, so none need run for their sake
};

/// The options of a layer that has no others.
struct NameOption {
  std::string name{};
};

template <Scalar T>
class Layer {
 public:
  using scalar_type = T;
  using OtherScalar = std::conditional_t<std::same_as<T, float>, double, float>;

  virtual ~Layer() = default;

  /// The layer's "type" in descriptions.
  virtual std::string_view type() const = 0;
  /// Lists all options (but the name), parameters, buffers and inner layers. Changes nothing.
  virtual void list(Fields<T>& fields) = 0;
  /// Checks the options and makes the parameters, for samples of this shape. Throws if the layer cannot take them.
  virtual void build(const Shape& input, Setup& setup) = 0;
  /// The shape of an output sample. It is asked before each pass, and throws if the built layer cannot take the input.
  virtual Shape output_shape(const Shape& input) const = 0;
  /// Writes all of the output batch.
  virtual void forward(TensorView<const T> input, TensorView<T> output, Context<T>& context) const = 0;
  /// The generalized delta rule: from δ at the output, writes δ at the input and adds to the parameters' gradients.
  virtual void backward(const Backward<T>& pass, Context<T>& context) = 0;
  virtual Traits traits() const { return {}; }
  /// For a layer whose traits say `scaling`: writes a value of each per channel.
  virtual void scaling(T* /*scale*/, T* /*shift*/) const {}
  /// For a container: the shape of the samples that its first layer, or each branch, reads.
  virtual Shape inner_input_shape(const Shape& input) const { return input; }
  /// For a Stream, whose samples are blocks of steps along their first axis: the number of values per sequence that
  /// Context::carried must hold for the layer. Empty if it needs whole samples. A layer that is made for sequences
  /// throws instead, with the option that is in the way.
  virtual std::optional<Index> stream_state(const Shape& /*input*/) const {
    return traits().positionwise ? std::optional<Index>(0) : std::nullopt;
  }

  virtual std::unique_ptr<Layer> clone() const = 0;
  /// A default-constructed layer of the same class; null if there is no such constructor.
  virtual std::unique_ptr<Layer> with_defaults() const = 0;
  /// For detail::twin_of: the class's place among Lamina's own, or else 0 and a way to its other scalar type. What a
  /// virtual function names is compiled into every program that has the layer, so Lamina's own name no twin.
  virtual int own_place() const = 0;
  virtual std::unique_ptr<Layer<OtherScalar>> foreign_twin() const = 0;

  /// Empty unless the user gave one.
  const std::string& name() const { return name_; }
  void set_name(std::string name) { name_ = std::move(name); }
  /// Once built: the name, or else the position. It is the prefix of the layer's tensors' names.
  const std::string& path() const { return path_; }
  /// Set by Model::freeze. Whatever a frozen layer adds to its gradients or stages in its buffers is ignored, so it
  /// need ask only to spare that work, or to use its stored statistics in training too.
  bool frozen() const { return frozen_; }

  Fields<T> fields() {
    Fields<T> result;
    list(result);
    return result;
  }

 protected:
  explicit Layer(std::string name) : name_(std::move(name)) {}
  Layer(const Layer&) = default;
  Layer(Layer&&) noexcept = default;
  Layer& operator=(const Layer&) = default;
  Layer& operator=(Layer&&) noexcept = default;

 private:
  friend class AnyLayer<T>;
  std::string name_;
  std::string path_;
  bool frozen_ = false;
};

namespace detail {

/// The scalar type of a layer class, and the class for another scalar type.
template <class Class>
struct LayerClass {
  using scalar_type = float;
  template <class U>
  using With = void;
};
template <template <class> class Template, Scalar T>
struct LayerClass<Template<T>> {
  using scalar_type = T;
  template <class U>
  using With = Template<U>;
};
template <template <int, class> class Template, int Rank, Scalar T>
struct LayerClass<Template<Rank, T>> {
  using scalar_type = T;
  template <class U>
  using With = Template<Rank, U>;
};

}  // namespace detail

/// The base of every layer: it supplies copying and casting. `Derived` is default-constructible, and is either a plain
/// class that computes in float or a template on `<class T>` or `<int Rank, class T>`.
template <class Derived, Scalar T = typename detail::LayerClass<Derived>::scalar_type>
class LayerOf : public Layer<T> {
 public:
  explicit LayerOf(std::string name = {}) : Layer<T>(std::move(name)) {}

  /// This layer under a name: `Add(...).named("block1")`.
  Derived named(std::string name) && {
    this->set_name(std::move(name));
    return std::move(static_cast<Derived&>(*this));
  }

  [[gnu::cold]] std::unique_ptr<Layer<T>> clone() const final {
    return std::unique_ptr<Layer<T>>(new Derived(static_cast<const Derived&>(*this)));
  }

  [[gnu::cold]] std::unique_ptr<Layer<T>> with_defaults() const final {
    if constexpr (std::default_initializable<Derived>) {
      return std::unique_ptr<Layer<T>>(new Derived());
    } else {
      return nullptr;
    }
  }

  int own_place() const final { return place; }

  [[gnu::cold]] std::unique_ptr<Layer<typename Layer<T>::OtherScalar>> foreign_twin() const final {
    using Other = typename Layer<T>::OtherScalar;
    using Twin = typename detail::LayerClass<Derived>::template With<Other>;
    if constexpr (place != 0 || std::is_void_v<Twin>) {
      return nullptr;
    } else {
      return std::unique_ptr<Layer<Other>>(new Twin());
    }
  }

 private:
  static constexpr int place = detail::place_in<Derived>(detail::OwnClasses<T>());
};

/// Any layer class, whatever its scalar type.
template <class Class>
concept LayerType = requires {
  typename std::remove_cvref_t<Class>::scalar_type;
} && std::derived_from<std::remove_cvref_t<Class>, Layer<typename std::remove_cvref_t<Class>::scalar_type>>;

}  // namespace lamina
