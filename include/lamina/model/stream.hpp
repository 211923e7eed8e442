// Stream: prediction for real-time loops, a block of steps at a time.
#pragma once

#include <bit>
#include <memory>
#include <string>
#include <vector>

#include "lamina/model/model.hpp"

namespace lamina {
namespace detail {

/// What a model's layers say about being given a sequence in blocks.
template <Scalar T>
struct StreamSurvey {
  struct Keeper {
    const Layer<T>* layer;
    Index values;  // per sequence
  };

  StreamSurvey(std::vector<AnyLayer<T>>& layers, Shape sample) {
    for (AnyLayer<T>& layer : layers) sample = visit(layer, sample);
  }

  std::vector<Keeper> keepers;
  const Layer<T>* obstacle = nullptr;  // the first layer that needs all steps at once
  bool gives_steps = true;             // false once a layer has summed up the steps so far

 private:
  Shape visit(AnyLayer<T>& layer, const Shape& input) {
    const Shape output = layer.output_shape(input);
    if (!gives_steps) return output;
    const std::optional<Index> state = layer.stream_state(input);
    if (!state && obstacle == nullptr) obstacle = &*layer;
    if (state && *state > 0) keepers.push_back({&*layer, *state});
    const Fields<T> fields = layer->fields();
    if (fields.children() != nullptr && layer->inner_input_shape(input) == input) {
      Shape shape = input;
      for (AnyLayer<T>& child : *fields.children()) {
        if (fields.branches != nullptr) gives_steps = true;
        shape = visit(child, fields.branches != nullptr ? input : shape);
      }
    }
    gives_steps = gives_steps && output.rank() > 1;
    return output;
  }
};

}  // namespace detail

/// Runs a model on the calling thread, with no lock and no allocation from the first call on.
///
/// A sample's first axis is time, and each call continues the sequences of the call before: however they are cut into
/// blocks, the outputs are those that Model::predict gives for the whole. A model without an axis of time, such as an
/// image classifier, takes whole samples instead.
///
/// A stream has its own copy of the model, so the original may train on or end. One thread uses it at a time.
template <Scalar T = float>
class Stream {
 public:
  /// `largest` is the shape of the largest input to come, with or without the batch axis. Throws if a model for
  /// sequences has a layer that cannot stream.
  Stream(Model<T> model, const Shape& largest) : model_(std::move(model)), largest_(batch_of(largest)) {
    require(largest_.elements() > 0, "Stream: expected a largest input with no size of zero, found ", largest);
    largest_output_ = model_.network().output_shape(largest_);
    if (largest_.rank() > 2) plan_sequences();
    pass_->workspace.threads = 1;
    rehearse();
  }

  /// The shape of the output for an input of this shape. Throws if the stream cannot take that.
  Shape output_shape(const Shape& input) const {
    const Shape batch = batch_of(input);
    if (batch.rank() != largest_.rank() || batch[axis_] > most() || batch.with(axis_, most()) != largest_) {
      refuse(input);
    }
    const Shape output = sums_up_ ? largest_output_ : largest_output_.with(axis_, batch[axis_]);
    return input.rank() == batch.rank() ? output : output.sample();
  }

  /// Writes the outputs for the next block, of any number of steps up to the largest. After a recurrent layer with
  /// `last`, they are those of the sequences so far. The two views must not overlap. A refused call changes nothing.
  void run(TensorView<const T> input, TensorView<T> output) {
    const Shape expected = output_shape(input.shape());
    require(output.shape() == expected, "Stream: expected an output of shape ", expected, ", found ", output.shape());
    const Index count = batch_of(input.shape())[axis_];
    require(count > 0 || !sums_up_, "Stream: expected at least one step, since the model gives only its last");
    for (Index first = 0; first < count;) {
      const Index size = piece_of(count - first);
      run_piece(input.data(), output.data(), {first, first + size}, count);
      first += size;
    }
  }

  /// Starts new sequences. It does not allocate either.
  void reset() {
    state_.fill(0);
    for (Carried<T>& each : carried_) each.steps = 0;
  }

 private:
  Shape batch_of(const Shape& input) const {
    return input.rank() == model_.input_shape().rank() ? input.batched(1) : input;
  }
  Index most() const { return largest_[axis_]; }

  void plan_sequences() {
    const detail::StreamSurvey<T> survey(model_.network().root.layers(), largest_.sample());
    if (survey.obstacle != nullptr) {
      obstacle_ = detail::text("layer ", survey.obstacle->path(), " (", survey.obstacle->type(),
                               ") cannot stream, since it needs all steps at once");
      const bool for_sequences = !survey.keepers.empty() || (largest_.rank() == 3 && largest_output_.rank() == 3);
      require(!for_sequences, "Stream: ", obstacle_,
              ". Only recurrent layers, convolutions with causal padding and layers that act on each step can");
      return;
    }
    axis_ = 1;
    sums_up_ = !survey.gives_steps;
    Index total = 0;
    for (const auto& keeper : survey.keepers) total += keeper.values * largest_[0];
    state_ = Tensor<T>({total});
    T* values = state_.data();
    for (const auto& keeper : survey.keepers) {
      carried_.push_back({keeper.layer, values, 0});
      values += keeper.values * largest_[0];
    }
    pass_->carried = carried_;
  }

  /// Kernels choose their algorithm by size, so a smaller input may need more memory than a larger one, or weights
  /// packed another way. Inputs are therefore cut into pieces of a few sizes, all of which have been rehearsed.
  Index piece_of(Index left) const {
    constexpr Index any_up_to = 16;
    if (left == most() || left <= any_up_to) return left;
    const auto unit = static_cast<Index>(std::bit_floor(detail::to_size(left))) / 2;
    return left / unit * unit;
  }

  void rehearse() {
    const Tensor<T> input(largest_);
    Tensor<T> output(largest_output_);
    for (int round = 0; round < 2; ++round) {  // the second touches the pages of the merged arena
      pass_->workspace.scratch.reset();
      for (Index size = 1; size <= most(); ++size) {
        if (piece_of(size) == size) run_piece(input.data(), output.data(), {0, size}, most());
      }
    }
    reset();
  }

  /// Runs a part of an input that has `count` entries along the axis that varies.
  void run_piece(const T* input, T* output, kernels::Range part, Index count) {
    kernels::Workspace& workspace = pass_->workspace;
    const Arena::Scope scope(workspace.scratch);
    Context<T> context(*pass_, Mode::predict, Random());
    const Shape input_shape = largest_.with(axis_, part.size());
    const Shape result_shape = sums_up_ ? largest_output_ : largest_output_.with(axis_, part.size());
    const Index rows = axis_ == 0 ? 1 : largest_[0];
    const Index input_size = largest_.elements() / rows / most();
    const Index output_size = sums_up_ ? 0 : largest_output_.elements() / rows / most();
    input += part.first * input_size;
    output += part.first * output_size;

    // The same steps of several sequences lie apart.
    const bool scattered = rows > 1 && part.size() < count;
    if (scattered) {
      T* gathered = context.scratch(input_shape.elements());
      const Index width = part.size() * input_size;
      kernels::copy_rows<T>(workspace, rows, width, {input, count * input_size}, {gathered, width});
      input = gathered;
    }
    T* result = scattered && !sums_up_ ? context.scratch(result_shape.elements()) : output;
    model_.network().root.forward({input, input_shape}, {result, result_shape}, context);
    if (result != output) {
      const Index width = part.size() * output_size;
      kernels::copy_rows<T>(workspace, rows, width, {result, width}, {output, count * output_size});
    }
    for (Carried<T>& each : carried_) each.steps += part.size();
  }

  [[noreturn]] void refuse(const Shape& input) const {
    fail("Stream: expected an input of shape ", largest_, " or with fewer ", axis_ == 0 ? "samples" : "steps",
         ", found ", input, obstacle_.empty() ? "" : "; ", obstacle_);
  }

  Model<T> model_;
  Shape largest_;
  Shape largest_output_;
  int axis_ = 0;          // that varies from call to call: of the steps, or for whole samples of the batch
  bool sums_up_ = false;  // the output has no axis of steps
  std::string obstacle_;
  Tensor<T> state_;
  std::vector<Carried<T>> carried_;
  std::unique_ptr<detail::PassState<T>> pass_ = std::make_unique<detail::PassState<T>>();
};

}  // namespace lamina
