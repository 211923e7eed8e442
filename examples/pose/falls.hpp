// From a posture per frame to a timeline, and from a timeline to falls.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "common/timeline.hpp"
#include "lamina/io/folders.hpp"

namespace examples::pose {

/// What one frame shows.
struct Sighting {
  std::string posture;
  double probability = 1;
};

/// Each frame takes the posture with the most probability within 0.2 s of it, so that a stray answer splits no span.
/// Its confidence is that posture's probability, averaged over all those frames.
inline std::vector<Span> timeline_of(const std::vector<Sighting>& frames, double rate) {
  const auto reach = static_cast<lamina::Index>(0.2 * rate);
  std::vector<Span> spans;
  for (lamina::Index i = 0; i < std::ssize(frames); ++i) {
    const auto first = frames.begin() + std::max<lamina::Index>(i - reach, 0);
    const auto last = frames.begin() + std::min(i + reach + 1, std::ssize(frames));
    std::map<std::string, double> votes;
    std::for_each(first, last, [&](const Sighting& frame) { votes[frame.posture] += frame.probability; });
    const auto best = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
    extend(spans, {static_cast<double>(i) / rate, static_cast<double>(i + 1) / rate, best->first,
                   best->second / static_cast<double>(last - first)});
  }
  return spans;
}

/// A fall is a change from upright to down within `within` seconds, and being down for most of the next `stay`.
struct FallRule {
  std::vector<std::string> upright{"standing", "stand", "walking", "upright"};
  std::vector<std::string> down{"lying", "lie", "lying down", "laying", "fallen"};
  double within = 1.2;
  double stay = 2;
};

/// Letter case does not count.
inline bool is_among(const std::vector<std::string>& names, const std::string& posture) {
  return std::ranges::contains(names, lamina::detail::folded(posture), lamina::detail::folded);
}

struct Fall {
  double start;    ///< when the person was last upright
  double landing;  ///< when they were first down
  bool confirmed;  ///< false if the recording ends before they have been down for long enough
};

inline std::vector<Fall> find_falls(const std::vector<Span>& spans, const FallRule& rule = {}) {
  constexpr double most = 0.8;
  constexpr double rounding = 1e-6;
  std::vector<Fall> falls;
  const Span* upright = nullptr;
  for (auto span = spans.begin(); span != spans.end(); ++span) {
    if (is_among(rule.upright, span->label)) upright = &*span;
    if (upright == nullptr || !is_among(rule.down, span->label) || span->start - upright->end > rule.within + rounding)
      continue;
    const double until = std::min(span->start + rule.stay, spans.back().end);
    double down = 0;
    for (auto later = span; later != spans.end() && later->start < until; ++later) {
      if (is_among(rule.down, later->label)) down += std::min(later->end, until) - later->start;
    }
    if (down < most * (until - span->start)) continue;
    falls.push_back({upright->end, span->start, until - span->start > rule.stay - rounding});
    upright = nullptr;
  }
  return falls;
}

inline std::string verdict(const Fall& fall) {
  return text(
      fall.confirmed ? "FALL" : "Possible fall", " at ", fixed(fall.start, 2), " s: down by ", fixed(fall.landing, 2),
      fall.confirmed ? " s, and stayed down." : " s, but the recording ends too soon to tell if they stay down.");
}

}  // namespace examples::pose
