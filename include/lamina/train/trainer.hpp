// Trainer: a model, a loss and an optimizer, stepped one batch at a time or fitted to a data set.
#pragma once

#include <chrono>
#include <cstdio>
#include <memory>
#include <numeric>
#include <vector>

#include "lamina/kernels/pointwise.hpp"
#include "lamina/train/callback.hpp"
#include "lamina/train/dataset.hpp"
#include "lamina/train/losses.hpp"
#include "lamina/train/progress_bar.hpp"

namespace lamina {

struct TrainerOptions {
  std::uint64_t seed = 0;  ///< of the order of samples, their augmentation, and the layers' noise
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

/// How far a trainer has come. All its random numbers follow from this and its seed.
struct TrainerPosition {
  Index epochs = 0;
  Index steps = 0;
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
        seed_(options.seed) {}

  Model<T>& model() { return *model_; }
  Optimizer<T>& optimizer() { return *optimizer_; }
  TrainerPosition& position() { return position_; }

  /// Forward, backward and update on one batch. Returns its loss before the update. If an input or the loss is not
  /// finite, or anything else fails, it throws and the model is as it was.
  T step(const TensorArgument<T>& inputs, const Targets<T>& targets = {}, std::span<const int> groups = {}) {
    return static_cast<T>(train_on(inputs, targets, groups, nullptr));
  }

  /// Trains on every sample once per epoch.
  History fit(const Dataset<T>& data, const FitOptions<T>& options = {}) {
    require(!data.empty(), "fit: the data set is empty");
    require(options.epochs >= 0, "fit: epochs: expected at least 0, found ", options.epochs);
    require(options.batch > 0, "fit: batch: expected at least 1, found ", options.batch);
    check_validation(options.validation);
    History history;
    FitEvent<T> event{
        *model_,          *optimizer_,    history, options.epochs, detail::divide_up(data.size(), options.batch),
        position_.epochs, position_.steps};
    detail::ProgressBar bar(options.progress, position_.epochs + options.epochs);
    notify(options, &Callback<T>::on_start, event);
    while (std::ssize(history) < options.epochs && !event.stop) {
      const auto start = std::chrono::steady_clock::now();
      Epoch epoch{
          .number = position_.epochs + 1, .train = train_epoch(data, options, event, bar), .rate = optimizer_->rate()};
      event.epochs_done = ++position_.epochs;
      if (!options.validation.empty())
        epoch.validation = evaluate(options.validation, std::max<Index>(options.batch, 128));
      epoch.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
      history.push_back(epoch);
      bar.epoch(epoch);
      notify(options, &Callback<T>::on_epoch, event);
    }
    notify(options, &Callback<T>::on_end, event);
    return history;
  }

  /// The loss and accuracy of the model's predictions.
  Score evaluate(const Dataset<T>& data, Index batch_size = 128) const {
    require(!data.empty(), "evaluate: the data set is empty");
    detail::ScoreMeter meter;
    kernels::Workspace workspace;
    Tensor<T> outputs;
    Tensor<T> delta;
    data.for_each_batch(batch_size, [&](const Batch<T>& batch) {
      outputs.resize(model_->network().output_shape(batch.inputs.shape()));
      delta.resize(outputs.shape());
      model_->predict(batch.inputs, outputs);
      meter.add<T>(loss_({outputs, batch.targets(), delta, workspace}), outputs, batch.targets());
    });
    return meter.score();
  }

 private:
  enum Stream { shuffling, augmentation, noise };
  Random random(Stream stream, Index index) const { return Random(seed_).fork(stream).fork(index); }

  /// Samples of the wrong shape would otherwise show only after a whole epoch.
  void check_validation(const Dataset<T>& data) {
    if (data.empty()) return;
    data.read(std::array<Index, 1>{0}, batch_);
    try {
      model_->network().output_shape(batch_.inputs.shape());
    } catch (const Error& error) {
      fail("fit: validation: ", error.what());
    }
  }

  static void notify(const FitOptions<T>& options, typename Callback<T>::Function Callback<T>::*moment,
                     FitEvent<T>& event) {
    for (const Callback<T>& callback : options.callbacks) {
      if (callback.*moment) (callback.*moment)(event);
    }
  }

  Score train_epoch(const Dataset<T>& data, const FitOptions<T>& options, FitEvent<T>& event,
                    detail::ProgressBar& bar) {
    order_.resize(detail::to_size(data.size()));
    std::iota(order_.begin(), order_.end(), 0);
    if (options.shuffle) random(shuffling, position_.epochs).shuffle(order_);
    detail::ScoreMeter meter;
    for (Index first = 0; first < data.size() && !event.stop; first += options.batch) {
      const Index count = std::min(options.batch, data.size() - first);
      data.read({order_.data() + first, detail::to_size(count)}, batch_, random(augmentation, position_.epochs));
      event.loss = train_on(batch_.inputs, batch_.targets(), batch_.groups, &meter);
      event.steps_done = position_.steps;
      bar.step(position_.epochs + 1, first + count, data.size(), meter);
      notify(options, &Callback<T>::on_step, event);
    }
    return meter.score();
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
    // An infinite input can give a finite loss, through a saturated unit, and still ruin the weights.
    require(kernels::all_finite(run.workspace(), inputs.size(), inputs.data()), "training stopped at step ",
            position_.steps + 1,
            ": an input is infinite or NaN, which would make the loss or its gradient non-finite. The weights are "
            "unchanged");

    const TensorView<T> outputs = run.buffer(shape);
    const TensorView<T> delta = run.buffer(shape);
    run.forward(inputs, outputs);
    const double loss = loss_({outputs, targets, delta, run.workspace()});
    // A sum in double stays finite long after a model in float has begun to overflow.
    require(is_finite(static_cast<T>(loss)) && kernels::all_finite(run.workspace(), delta.size(), delta.data()),
            "training stopped at step ", position_.steps + 1, ": the loss or its gradient is not finite (loss ",
            static_cast<T>(loss), "). The weights are those of the step before. Check the targets, or lower the rate");
    if (meter != nullptr) meter->add<T>(loss, outputs, targets);

    model_->clear_gradients();
    try {
      run.backward(delta);
      optimizer_->update(*model_);
    } catch (...) {
      model_->clear_gradients();
      throw;
    }
    ++position_.steps;
    return loss;
  }

  Model<T>* model_;
  AnyLoss<T> loss_;
  std::unique_ptr<Optimizer<T>> optimizer_;
  std::uint64_t seed_;
  TrainerPosition position_;
  std::vector<Index> order_;
  Batch<T> batch_;
};

}  // namespace lamina
