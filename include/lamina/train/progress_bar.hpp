// What `fit` shows: a moving bar on a terminal, and one plain line per epoch anywhere.
#pragma once

#include <chrono>
#include <cstdio>
#include <iomanip>
#include <string>

#include "lamina/train/history.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace lamina::detail {

class ProgressBar {
 public:
  /// Shows nothing if `out` is null.
  ProgressBar(std::FILE* out, Index last_epoch)
      : out_(out), last_epoch_(last_epoch), terminal_(out != nullptr && is_terminal(out)) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (drawn_) show("");
  }

  void step(Index epoch, Index done, Index total, const ScoreMeter& meter) {
    if (!terminal_) return;
    const auto now = std::chrono::steady_clock::now();
    if (now < next_) return;
    next_ = now + std::chrono::milliseconds(100);
    constexpr Index width = 20;
    const Index filled = width * done / total;
    show(text(heading(epoch), " [", std::string(to_size(filled), '='), std::string(to_size(width - filled), ' '), "]",
              scores("", meter.score())));
    drawn_ = true;
  }

  void epoch(const Epoch& epoch) {
    if (out_ == nullptr) return;
    show(text(heading(epoch.number), scores("", epoch.train),
              epoch.validation ? scores("validation ", *epoch.validation) : "", "  ", std::fixed, std::setprecision(1),
              epoch.seconds, " s\n"));
  }

 private:
  static bool is_terminal(std::FILE* out) {
#ifdef _WIN32
    return _isatty(_fileno(out)) != 0;
#else
    return isatty(fileno(out)) != 0;
#endif
  }

  std::string heading(Index epoch) const { return text("epoch ", epoch, '/', last_epoch_); }

  static std::string scores(const char* prefix, const Score& score) {
    const std::string loss = text("  ", prefix, "loss ", std::showpoint, std::setprecision(4), score.loss);
    return score.accuracy
               ? text(loss, "  ", prefix, "accuracy ", std::fixed, std::setprecision(2), 100 * *score.accuracy, '%')
               : loss;
  }

  void show(const std::string& line) {
    if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", out_);
    std::fputs(line.c_str(), out_);
    std::fflush(out_);
  }

  std::FILE* out_;
  Index last_epoch_;
  bool terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_{};
};

}  // namespace lamina::detail
