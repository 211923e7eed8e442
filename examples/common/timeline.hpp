// What happened when, as an SVG chart with a row per label.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "common/charts.hpp"

namespace examples {

/// In seconds.
struct Span {
  double start;
  double end;
  std::string label;
  double confidence = 1;  ///< 0 to 1
};

/// Appends a span, or lengthens the last if it has that label and ends where this starts. Its confidence is then the
/// mean over time.
inline void extend(std::vector<Span>& spans, const Span& next) {
  if (spans.empty() || spans.back().label != next.label || next.start > spans.back().end + 1e-9) {
    spans.push_back(next);
  } else if (Span& last = spans.back(); next.end > last.end) {
    last.confidence += (next.confidence - last.confidence) * (next.end - last.end) / (next.end - last.start);
    last.end = next.end;
  }
}

/// One account of a recording, such as the truth or a prediction.
struct Track {
  std::string name;
  std::vector<Span> spans;
};

struct Moment {
  double time;
  std::string label;
};

struct Timeline {
  std::string title;
  std::vector<Track> tracks;
  std::vector<Moment> moments{};  ///< each is a line across all rows
};

namespace charts {

/// In the order of their first appearance.
inline std::vector<std::string> labels_of(const std::vector<Track>& tracks) {
  std::vector<std::string> labels;
  for (const Track& track : tracks) {
    for (const Span& span : track.spans) {
      if (std::find(labels.begin(), labels.end(), span.label) == labels.end()) labels.push_back(span.label);
    }
  }
  return labels;
}

inline std::string draw(const Span& span, const Scale& x, double top, double height, const char* colour) {
  return text("<rect x='", x.pixel(span.start), "' y='", top, "' width='",
              std::max(x.pixel(span.end) - x.pixel(span.start), 0.5), "' height='", height, "' fill='", colour,
              "' opacity='", 0.3 + 0.7 * span.confidence, "'><title>", escaped(span.label), ": ", fixed(span.start),
              " to ", fixed(span.end), " s</title></rect>");
}

}  // namespace charts

/// A figure as wide as the page. Each track has a colour, and a span is the paler the less confident it is.
inline std::string timeline_html(const Timeline& timeline) {
  constexpr double left = 110;
  constexpr double right = 940;
  constexpr double top = 20;
  constexpr double bar = 11;
  const std::vector<std::string> labels = charts::labels_of(timeline.tracks);
  const double row = bar * static_cast<double>(timeline.tracks.size()) + 12;
  const double bottom = top + row * static_cast<double>(labels.size());
  double end = 0;
  for (const Track& track : timeline.tracks) {
    for (const Span& span : track.spans) end = std::max(end, span.end);
  }
  const charts::Scale x({.label = "", .low = 0, .high = end}, {{"", {0, end}, {}}}, &Curve::x, left, right);

  std::string svg = charts::label((left + right) / 2, bottom + 33, "middle", "seconds");
  for (const double tick : x.ticks()) {
    svg += text("<path class='grid' d='M", x.pixel(tick), ' ', top, 'V', bottom, "'/>",
                charts::label(x.pixel(tick), bottom + 13, "middle", text(tick + 0.0)));
  }
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const double y = top + row * static_cast<double>(i + 1);
    svg += text("<path class='grid' d='M", left, ' ', y, 'H', right, "'/>",
                charts::label(left - 7, y - row / 2, "end", labels[i]));
  }
  std::string legend;
  for (std::size_t i = 0; i < timeline.tracks.size(); ++i) {
    for (const Span& span : timeline.tracks[i].spans) {
      const auto index = static_cast<double>(std::find(labels.begin(), labels.end(), span.label) - labels.begin());
      svg += charts::draw(span, x, top + row * index + 6 + bar * static_cast<double>(i), bar, charts::colour(i));
    }
    legend += charts::legend_entry(i, timeline.tracks[i].name);
  }
  for (const Moment& moment : timeline.moments) {
    svg += text("<path stroke='#d55e00' stroke-width='2' d='M", x.pixel(moment.time), ' ', top - 3, 'V', bottom, "'/>",
                charts::label(x.pixel(moment.time), 8, "middle", moment.label));
  }
  return text("<figure style='width:960px'><figcaption>", escaped(timeline.title),
              "</figcaption><svg role='img' viewBox='0 0 960 ", bottom + 44, "'>", svg, "</svg><div class=legend>",
              legend, "</div></figure>\n");
}

}  // namespace examples
