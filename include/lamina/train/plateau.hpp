// Callbacks that act when a score no longer improves: Plateau lowers the rate, and EarlyStopping ends the fit.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "lamina/train/callback.hpp"

namespace lamina {

enum class Watch { validation_loss, validation_accuracy, train_loss };

namespace detail {

/// The best score so far, and the epochs since.
struct BestScore {
  Watch watch;
  double threshold;
  bool known = false;
  double best = 0;
  Index waited = 0;

  void check(const char* name, bool validates) const {
    require(validates || watch == Watch::train_loss, name, ": expected validation data, or .watch = Watch::train_loss");
  }

  double score(const Epoch& epoch) const {
    if (watch == Watch::train_loss) return epoch.train.loss;
    const Score validation = epoch.validation.value();
    if (watch == Watch::validation_loss) return validation.loss;
    require(validation.accuracy.has_value(), "watch: there is no accuracy without class indices as targets");
    return validation.accuracy.value_or(0);
  }

  /// Returns whether the score is the new best.
  bool observe(double score) {
    const double gain = watch == Watch::validation_accuracy ? score - best : best - score;
    const bool better = is_finite(score) && (!known || gain > threshold * std::abs(best));
    waited = better ? 0 : waited + 1;
    known = known || better;
    if (better) best = score;
    return better;
  }

  template <Scalar T>
  void list(const StateList<T>& list) {
    list.number("known", known);
    list.number("best", best);
    list.number("waited", waited);
  }
};

}  // namespace detail

struct PlateauOptions {
  Watch watch = Watch::validation_loss;
  Index patience = 10;  ///< epochs without a gain that are let pass
  double factor = 0.1;
  double threshold = 1e-4;  ///< the least gain that counts, as a share of the best score
  Index cooldown = 0;       ///< epochs after a cut that are not counted
  double min_rate = 0;
};

/// Multiplies the optimizer's rate by `factor` when patience runs out. It can be combined with a schedule.
class Plateau {
 public:
  explicit Plateau(const PlateauOptions& options = {}) : options_(options), score_{options.watch, options.threshold} {
    require(options.patience >= 0, "patience: expected at least 0, found ", options.patience);
    require(options.factor > 0 && options.factor < 1, "factor: expected above 0 and below 1, found ", options.factor);
    detail::check_fraction("threshold", options.threshold);
    require(options.cooldown >= 0, "cooldown: expected at least 0, found ", options.cooldown);
    detail::check_not_negative("min_rate", options.min_rate);
  }

  /// For a loop of one's own: takes an epoch's score.
  template <Scalar T>
  void observe(double score, Optimizer<T>& optimizer) {
    score_.observe(score);
    if (cooling_ > 0) {
      --cooling_;
      score_.waited = 0;
    }
    if (score_.waited <= options_.patience) return;
    optimizer.set_rate(std::min(optimizer.rate(), std::max(optimizer.rate() * options_.factor, options_.min_rate)));
    cooling_ = options_.cooldown;
    score_.waited = 0;
  }

  template <Scalar T>
  void on_start(FitEvent<T>& event) const {
    score_.check("Plateau", event.validates);
  }
  template <Scalar T>
  void on_epoch(FitEvent<T>& event) {
    observe(score_.score(event.history.back()), event.optimizer);
  }
  template <Scalar T>
  void list(const StateList<T>& list, Model<T>& /*model*/) {
    score_.list(list);
    list.number("cooling", cooling_);
  }

 private:
  PlateauOptions options_;
  detail::BestScore score_;
  Index cooling_ = 0;
};

struct EarlyStoppingOptions {
  Watch watch = Watch::validation_loss;
  Index patience = 5;    ///< epochs in a row without a gain that end the fit
  double threshold = 0;  ///< the least gain that counts, as a share of the best score
  bool restore = true;   ///< however the fit ends, short of an exception, the model gets the best epoch's weights
};

/// Ends a fit when patience runs out. The weights that it keeps include buffers, such as running statistics.
template <Scalar T = float>
class EarlyStopping {
 public:
  explicit EarlyStopping(const EarlyStoppingOptions& options = {})
      : options_(options), score_{options.watch, options.threshold} {
    require(options.patience > 0, "patience: expected at least 1, found ", options.patience);
    detail::check_fraction("threshold", options.threshold);
  }

  void on_start(FitEvent<T>& event) const { score_.check("EarlyStopping", event.validates); }

  void on_epoch(FitEvent<T>& event) {
    if (score_.observe(score_.score(event.history.back())) && options_.restore) {
      for_each_tensor(event.model, [](const std::string& /*name*/, Stored<T>& tensor, Tensor<T>& best) {
        best.resize(tensor.shape());
        std::copy_n(tensor.data(), tensor.size(), best.data());
      });
    }
    if (score_.waited >= options_.patience) event.stop = true;
  }

  void on_end(FitEvent<T>& event) {
    if (!score_.known || !options_.restore) return;
    for_each_tensor(event.model, [](const std::string& name, Stored<T>& tensor, Tensor<T>& best) {
      require(best.shape() == tensor.shape(), "EarlyStopping: ", name, " is not from the model of the best epoch");
    });
    for_each_tensor(event.model, [](const std::string& /*name*/, Stored<T>& tensor, Tensor<T>& best) {
      std::copy(best.begin(), best.end(), tensor.edit().data());
    });
  }

  void list(const StateList<T>& list, Model<T>& model) {
    score_.list(list);
    if (!score_.known || !options_.restore) return;
    for_each_tensor(model, [&](const std::string& name, Stored<T>& tensor, Tensor<T>& best) {
      list.tensor(name, best, tensor.shape());
    });
  }

 private:
  void for_each_tensor(Model<T>& model, const auto& function) {
    best_.resize(model.parameters().size() + model.buffers().size());
    auto best = best_.begin();
    for (const auto& named : model.parameters()) function(named.name, *named.item, *best++);
    for (const auto& named : model.buffers()) function(named.name, *named.item, *best++);
  }

  EarlyStoppingOptions options_;
  detail::BestScore score_;
  std::vector<Tensor<T>> best_;
};

}  // namespace lamina
