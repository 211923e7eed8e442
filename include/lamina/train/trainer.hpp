// Trainer: a model, a loss and an optimizer, stepped one batch at a time or fitted to a data set.
#pragma once

#include <chrono>
#include <cstdio>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "lamina/kernels/pointwise.hpp"
#include "lamina/train/callback.hpp"
#include "lamina/train/clipping.hpp"
#include "lamina/train/dataset.hpp"
#include "lamina/train/loss.hpp"
#include "lamina/train/progress_bar.hpp"

namespace lamina {

struct TrainerOptions {
  std::uint64_t seed = 0;              ///< of the order of samples, their augmentation, and the layers' noise
  std::optional<double> clip_norm{};   ///< the longest that all gradients together may be
  std::optional<double> clip_value{};  ///< the largest that one element may be; applied before clip_norm
};

template <Scalar T = float>
struct FitOptions {
  Index epochs = 1;
  Index batch = 32;  ///< 1 learns pattern by pattern. A short last batch is trained on too
  Dataset<T> validation{};
  bool shuffle = true;
  std::vector<Callback<T>> callbacks{};
  std::FILE* progress = stderr;  ///< null for silence
};

/// Training always goes on from where it stopped: two fits of one epoch equal one fit of two.
template <Scalar T = float>
class Trainer {
 public:
  /// The model must outlive the trainer. The loss and the optimizer are copied.
  template <LossFor<T> Loss, std::derived_from<Optimizer<T>> Rule>
  Trainer(Model<T>& model, Loss loss, Rule optimizer, const TrainerOptions& options = {})
      : model_(&model),
        loss_(std::move(loss)),
        optimizer_(std::make_unique<Rule>(std::move(optimizer))),
        options_(options) {
    if (options.clip_norm) detail::check_positive("clip_norm", *options.clip_norm);
    if (options.clip_value) detail::check_positive("clip_value", *options.clip_value);
    if constexpr (requires(const Dataset<T>& data) { optimizer.measure_curvature(model, loss_, data, Random()); }) {
      measure_curvature_ = [](Trainer& self, const Dataset<T>& data) {
        static_cast<Rule&>(*self.optimizer_)
            .measure_curvature(*self.model_, self.loss_, data, self.random(curvature, self.position_.steps));
      };
    }
  }

  /// Each step also descends this penalty. Like weight decay, it is not part of the losses that are reported.
  Trainer& add_penalty(std::function<double(Model<T>&)> penalty) {
    penalties_.push_back(std::move(penalty));
    return *this;
  }

  Model<T>& model() { return *model_; }
  Optimizer<T>& optimizer() { return *optimizer_; }
  TrainerPosition& position() { return position_; }

  /// Forward, backward and update on one batch. Returns its loss before the update. If an input, the loss or a gradient
  /// is not finite, or anything else fails, it throws and the model is as it was.
  T step(const TensorArgument<T>& inputs, const Targets<T>& targets = {}, std::span<const int> groups = {}) {
    return static_cast<T>(train_on(inputs, targets, groups, nullptr));
  }

  /// For an optimizer that uses the curvature: measures it, as `fit` does before each epoch. Others need nothing.
  void measure_curvature(const Dataset<T>& data) {
    if (measure_curvature_ != nullptr) measure_curvature_(*this, data);
  }

  /// Trains on every sample once per epoch. An epoch that is cut short does not count: the next fit on as many samples
  /// completes it, as its own first epoch.
  History fit(const Dataset<T>& data, const FitOptions<T>& options = {}) {
    require(!data.empty(), "fit: the data set is empty");
    require(options.epochs >= 0, "fit: epochs: expected at least 0, found ", options.epochs);
    require(options.batch > 0, "fit: batch: expected at least 1, found ", options.batch);
    check_validation(options.validation);
    if (position_.epoch_size != data.size() || position_.epoch.samples() > data.size()) position_.epoch = {};
    position_.epoch_size = data.size();
    History history;
    FitEvent<T> event{*this,
                      *model_,
                      *optimizer_,
                      options.callbacks,
                      history,
                      !options.validation.empty(),
                      options.epochs,
                      (data.size() - 1) / options.batch + 1,
                      position_.epochs,
                      position_.steps};
    try {
      run_epochs(data, options, event, history);
    } catch (...) {
      optimizer_->set_pace({});
      throw;
    }
    optimizer_->set_pace({});
    return history;
  }

  /// All that the trainer, its optimizer and these callbacks remember. With the model, it resumes a fit to the bit.
  TrainingState<T> state(std::span<const Callback<T>> callbacks = {}) {
    TrainingState<T> state;
    list(StateList<T>::saving(state), callbacks);
    return state;
  }

  /// Puts back what state() gave. Anything missing, extra or misshapen is an error, which changes nothing.
  void restore(const TrainingState<T>& saved, std::span<const Callback<T>> callbacks = {}) {
    const TrainingState<T> before = state(callbacks);
    try {
      list(StateList<T>::restoring(saved), callbacks);
      const TrainingState<T> after = state(callbacks);
      for (const auto& entry : saved.tensors)
        require(after.tensors.contains(entry.first), "training state: nothing takes ", entry.first);
      for (const auto& entry : saved.numbers)
        require(after.numbers.contains(entry.first), "training state: nothing takes ", entry.first);
    } catch (...) {
      list(StateList<T>::restoring(before), callbacks);
      throw;
    }
  }

  /// The loss and accuracy of the model's predictions.
  Score evaluate(const Dataset<T>& data, Index batch_size = 128) const {
    require(!data.empty(), "evaluate: the data set is empty");
    detail::ScoreMeter meter;
    kernels::Workspace workspace;
    Tensor<T> delta;
    data.for_each_in_parts(detail::all_samples(data.size()), batch_size, Random(), [&](const BatchParts<T>& parts) {
      const auto predict = [&](const Batch<T>& part, TensorView<T> outputs) { model_->predict(part.inputs, outputs); };
      for (const Batch<T>& result : results_of(parts, predict)) {
        delta.resize(result.inputs.shape());
        score(meter, loss_({result.inputs, result.targets(), delta, workspace}), result.inputs, result.targets());
      }
      return true;
    });
    return meter.score();
  }

 private:
  enum Stream { shuffling, augmentation, noise, curvature };
  Random random(Stream stream, Index index) const { return Random(options_.seed).fork(stream).fork(index); }

  void list(const StateList<T>& list, std::span<const Callback<T>> callbacks) {
    std::uint64_t high = options_.seed >> 32;  // a double holds only half
    std::uint64_t low = options_.seed & 0xffffffff;
    list.number("seed.high", high);
    list.number("seed.low", low);
    options_.seed = high << 32 | low;
    list.number("epochs", position_.epochs);
    list.number("steps", position_.steps);
    list.number("epoch.size", position_.epoch_size);
    position_.epoch.list(list.under("epoch"));
    optimizer_->list(list.under("optimizer"), *model_);
    Index count = 0;  // of callbacks with state, so that the others may come and go
    for (const Callback<T>& callback : callbacks) {
      if (callback.list) callback.list(list.under(detail::text("callbacks.", count++)), *model_);
    }
  }

  /// Samples of the wrong shape would otherwise show only after a whole epoch.
  void check_validation(const Dataset<T>& data) {
    if (data.empty()) return;
    Batch<T> batch;
    data.read(std::array<Index, 1>{0}, batch);
    try {
      model_->network().output_shape(batch.inputs.shape());
    } catch (const Error& error) {
      fail("fit: validation: ", error.what());
    }
  }

  static void notify(const FitOptions<T>& options, typename Callback<T>::Function Callback<T>::* moment,
                     FitEvent<T>& event) {
    for (const Callback<T>& callback : options.callbacks) {
      if (callback.*moment) (callback.*moment)(event);
    }
  }

  void run_epochs(const Dataset<T>& data, const FitOptions<T>& options, FitEvent<T>& event, History& history) {
    detail::ProgressBar bar(options.progress, position_.epochs + options.epochs);
    notify(options, &Callback<T>::on_start, event);
    while (std::ssize(history) < options.epochs && !event.stop) {
      const auto start = std::chrono::steady_clock::now();
      train_epoch(data, options, event, bar);
      if (position_.epoch.samples() < data.size()) break;
      Epoch epoch{.number = position_.epochs + 1, .train = position_.epoch.score(), .rate = optimizer_->current_rate()};
      if (event.validates) epoch.validation = evaluate(options.validation, std::max<Index>(options.batch, 128));
      epoch.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      position_.epoch = {};
      event.epochs_done = ++position_.epochs;
      event.steps_in_epoch = 0;
      history.push_back(epoch);
      bar.epoch(epoch);
      notify(options, &Callback<T>::on_epoch, event);
    }
    notify(options, &Callback<T>::on_end, event);
  }

  /// Trains on the samples that the epoch under way has left, unless a callback stops it.
  void train_epoch(const Dataset<T>& data, const FitOptions<T>& options, FitEvent<T>& event, detail::ProgressBar& bar) {
    detail::ScoreMeter& meter = position_.epoch;
    if (meter.samples() == 0) measure_curvature(data);
    const std::vector<Index> order = options.shuffle
                                         ? detail::shuffled_samples(data.size(), random(shuffling, position_.epochs))
                                         : detail::all_samples(data.size());
    event.steps_in_epoch = meter.samples() / options.batch;
    const auto left = std::span(order).subspan(detail::to_size(meter.samples()));
    data.for_each_in_parts(
        left, options.batch, random(augmentation, position_.epochs), [&](const BatchParts<T>& parts) {
          notify(options, &Callback<T>::before_step, event);
          if (event.stop) return false;
          event.loss = parts.size() == 1 ? train_on(parts[0].inputs, parts[0].targets(), parts[0].groups, &meter)
                                         : train_on_parts(detail::by_size(parts), meter);
          event.steps_done = position_.steps;
          ++event.steps_in_epoch;
          bar.step(position_.epochs + 1, meter.samples(), data.size(), meter);
          notify(options, &Callback<T>::on_step, event);
          return !event.stop;
        });
  }

  double train_on(TensorView<const T> inputs, const Targets<T>& targets, std::span<const int> groups,
                  detail::ScoreMeter* meter) {
    const Shape shape = model_->network().output_shape(inputs.shape());
    require(shape[0] > 0, "step: the batch is empty");
    require(groups.empty() || std::ssize(groups) == shape[0], "step: expected a group for each of ", shape[0],
            " samples, found ", groups.size());
    detail::Run<T> run(model_->network(), {.mode = Mode::train,
                                           .keeps = true,
                                           .updates = true,
                                           .random = random(noise, position_.steps),
                                           .groups = groups});
    const TensorView<T> outputs = run.buffer(shape);
    const TensorView<T> delta = run.buffer(shape);
    checked_forward(run, inputs, outputs);
    const double loss = checked_loss({outputs, targets, delta, run.workspace()});
    learn([&] { run.backward(delta); });
    if (meter != nullptr) score(*meter, loss, outputs, targets);
    return loss;
  }

  /// One step on samples of several sizes, with a pass for each size. Each loss weighs by its share of the samples.
  double train_on_parts(const BatchParts<T>& parts, detail::ScoreMeter& meter) {
    std::list<detail::Run<T>> runs;
    std::vector<Shape> shapes;
    Index samples = 0;
    Index values = 0;
    const BatchParts<T> results = results_of(parts, [&](const Batch<T>& part, TensorView<T> outputs) {
      const Random own = random(noise, position_.steps).fork(std::ssize(runs));
      detail::Run<T>& run = runs.emplace_back(
          model_->network(),
          detail::RunOptions<T>{.mode = Mode::train, .keeps = true, .random = own, .groups = part.groups});
      const TensorView<T> kept = run.buffer(shapes.emplace_back(outputs.shape()));
      checked_forward(run, part.inputs, kept);
      std::copy(kept.begin(), kept.end(), outputs.begin());
      samples += part.size();
      values += outputs.size();
    });

    T* const deltas = runs.front().buffer({values}).data();
    T* next = deltas;
    double mean = 0;
    detail::ScoreMeter scored = meter;
    for (const Batch<T>& result : results) {
      const TensorView<T> delta{std::exchange(next, next + result.inputs.size()), result.inputs.shape()};
      const double loss = checked_loss({result.inputs, result.targets(), delta, runs.front().workspace()});
      const double share = static_cast<double>(result.size()) / static_cast<double>(samples);
      for (T& value : delta) value *= static_cast<T>(share);
      mean += share * loss;
      score(scored, loss, result.inputs, result.targets());
    }
    learn([&] {
      next = deltas;
      auto run = runs.begin();
      for (const Shape& shape : shapes) run++->backward({std::exchange(next, next + shape.elements()), shape});
    });
    meter = scored;
    return mean;
  }

  /// The parts with what forward(part, outputs) writes in place of their inputs, joined as far as they then can be. So
  /// the loss sees the whole batch if the model's output has a fixed size.
  BatchParts<T> results_of(const BatchParts<T>& parts, const auto& forward) const {
    BatchParts<T> results;
    for (const Batch<T>& part : parts) {
      auto outputs = Tensor<T>::uninitialized(model_->network().output_shape(part.inputs.shape()));
      forward(part, outputs.view());
      results.push_back({std::move(outputs), part.labels, part.values});
    }
    detail::join_neighbours(results);
    return results;
  }

  void checked_forward(detail::Run<T>& run, TensorView<const T> inputs, TensorView<T> outputs) const {
    // An infinite input can give a finite loss, through a saturated unit, and still ruin the weights.
    require(kernels::all_finite(run.workspace(), inputs.size(), inputs.data()), "training stopped at step ",
            position_.steps + 1,
            ": an input is infinite or NaN, which would make the loss or its gradient non-finite. The weights are "
            "unchanged");
    run.forward(inputs, outputs);
  }

  double checked_loss(const LossCall<T>& call) const {
    const double loss = loss_(call);
    // A sum in double stays finite long after a model in float has begun to overflow.
    require(
        is_finite(static_cast<T>(loss)) && kernels::all_finite(call.workspace, call.delta.size(), call.delta.data()),
        "training stopped at step ", position_.steps + 1, ": the loss or its gradient is not finite (loss ",
        static_cast<T>(loss), "). The weights are those of the step before. Check the targets, or lower the rate");
    return loss;
  }

  /// Ends a step, or leaves the model as it was.
  void learn(const auto& backward) {
    model_->clear_gradients();
    try {
      backward();
      update();
    } catch (...) {
      model_->clear_gradients();
      throw;
    }
    ++position_.steps;
  }

  void score(detail::ScoreMeter& meter, double loss, TensorView<const T> outputs, const Targets<T>& targets) const {
    meter.add<T>(loss, outputs, targets, loss_.classes(outputs.shape().back()));
  }

  void update() try {
    for (const auto& penalty : penalties_) penalty(*model_);
    if (options_.clip_value) clip_gradient_values(*model_, *options_.clip_value);
    if (options_.clip_norm) clip_gradient_norm(*model_, *options_.clip_norm);
    optimizer_->update(*model_);
  } catch (const Error& error) {
    fail("training stopped at step ", position_.steps + 1, ": ", error.what());
  }

  Model<T>* model_;
  AnyLoss<T> loss_;
  std::unique_ptr<Optimizer<T>> optimizer_;
  TrainerOptions options_;
  TrainerPosition position_;
  std::vector<std::function<double(Model<T>&)>> penalties_;
  void (*measure_curvature_)(Trainer&, const Dataset<T>&) = nullptr;
};

}  // namespace lamina
