// Line charts and confusion matrices as SVG. The report's style sheet gives them their type and greys.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/text.hpp"
#include "lamina/core/finite.hpp"

namespace examples {

struct Curve {
  std::string name;
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> margin{};  ///< if given, a band of y ± margin
};

struct Axis {
  std::string label;
  std::optional<double> low{};  ///< both ends follow the data unless given
  std::optional<double> high{};
  bool logarithmic = false;
};

struct Chart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Curve> curves{};
};

namespace charts {

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
inline const char* colour(std::size_t curve) {
  constexpr std::array colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#888888"};
  return colours[curve % colours.size()];
}

/// Maps an axis to pixels, and picks round numbers for its ticks.
class Scale {
 public:
  Scale(const Axis& axis, const std::vector<Curve>& curves, std::vector<double> Curve::* values, double from, double to)
      : logarithmic_(axis.logarithmic), from_(from), to_(to) {
    bool whole = true;
    for (const Curve& curve : curves) {
      for (const double value : curve.*values) {
        if (!shows(value)) continue;
        low_ = std::min(low_, linear(value));
        high_ = std::max(high_, linear(value));
        whole = whole && value == std::round(value);
      }
    }
    if (low_ > high_) low_ = high_ = 0;
    if (axis.low) low_ = linear(*axis.low);
    if (axis.high) high_ = linear(*axis.high);
    if (high_ <= low_) high_ = low_ + 1;
    const double rough = (high_ - low_) / 7;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    for (const double multiple : {10, 5, 2, 1}) step_ = multiple * power >= rough ? multiple * power : step_;
    if (whole || logarithmic_) step_ = std::max(step_, 1.0);
    if (!axis.low) low_ = step_ * std::floor(low_ / step_);
    if (!axis.high) high_ = step_ * std::ceil(high_ / step_);
  }

  bool shows(double value) const { return lamina::is_finite(value) && (!logarithmic_ || value > 0); }
  double pixel(double value) const {
    const double at = shows(value) ? std::clamp(linear(value), low_, high_) : low_;
    return std::round(10 * std::lerp(from_, to_, (at - low_) / (high_ - low_))) / 10;
  }
  std::vector<double> ticks() const {
    std::vector<double> values;
    const double first = std::ceil(low_ / step_ - 1e-9);
    for (int i = 0; i < 12 && first + i <= high_ / step_ + 1e-9; ++i) {
      values.push_back(logarithmic_ ? std::pow(10, (first + i) * step_) : (first + i) * step_);
    }
    return values;
  }

 private:
  double linear(double value) const { return logarithmic_ ? std::log10(value) : value; }

  bool logarithmic_;
  double from_;
  double to_;
  double low_ = std::numeric_limits<double>::max();
  double high_ = std::numeric_limits<double>::lowest();
  double step_ = 1;
};

inline std::string label(double x, double y, const char* anchor, const std::string& words, int degrees = 0) {
  return text("<text transform='translate(", x, ' ', y, ") rotate(", degrees, ")' text-anchor='", anchor,
              "' dy='.35em'>", escaped(words), "</text>");
}

inline std::string legend_entry(std::size_t curve, const std::string& name) {
  return text("<span><i style='background:", colour(curve), "'></i>", escaped(name), "</span>");
}

inline std::string draw(const Curve& curve, const char* colour, const Scale& x, const Scale& y) {
  lamina::require(curve.x.size() == curve.y.size() && (curve.margin.empty() || curve.margin.size() == curve.y.size()),
                  "curve \"", curve.name, "\" needs as many x as y values and margins");
  std::string line;
  std::string band;
  std::string dots;
  for (std::size_t i = 0; i < curve.x.size(); ++i) {
    if (!x.shows(curve.x[i]) || !y.shows(curve.y[i])) continue;
    const auto point = [&](double offset) { return text(x.pixel(curve.x[i]), ',', y.pixel(curve.y[i] + offset), ' '); };
    line += point(0);
    if (!curve.margin.empty()) band = text(point(-curve.margin[i]), band, point(curve.margin[i]));
    if (curve.x.size() > 24) continue;
    dots += text("<circle r='3' cx='", x.pixel(curve.x[i]), "' cy='", y.pixel(curve.y[i]), "'><title>",
                 escaped(curve.name), ": ", curve.y[i], "</title></circle>");
  }
  return text("<g fill='", colour, "'><polygon opacity='.12' points='", band, "'/><polyline fill='none' stroke='",
              colour, "' stroke-width='2' stroke-linejoin='round' points='", line, "'/>", dots, "</g>\n");
}

}  // namespace charts

/// A figure with its title and legend. Points that the axes cannot show, such as NaN, are left out.
inline std::string chart_html(const Chart& chart) {
  constexpr double left = 58;
  constexpr double right = 452;
  constexpr double top = 10;
  constexpr double bottom = 250;
  const charts::Scale x(chart.x, chart.curves, &Curve::x, left, right);
  const charts::Scale y(chart.y, chart.curves, &Curve::y, bottom, top);
  const auto number = [](double tick) { return std::abs(tick) >= 1000 ? grouped(tick) : text(tick + 0.0); };
  std::string svg;
  for (const double tick : x.ticks()) {
    svg += text("<path class='grid' d='M", x.pixel(tick), ' ', top, 'V', bottom, "'/>",
                charts::label(x.pixel(tick), bottom + 13, "middle", number(tick)));
  }
  for (const double tick : y.ticks()) {
    svg += text("<path class='grid' d='M", left, ' ', y.pixel(tick), 'H', right, "'/>",
                charts::label(left - 7, y.pixel(tick), "end", number(tick)));
  }
  svg += charts::label((left + right) / 2, bottom + 33, "middle", chart.x.label);
  svg += charts::label(8, (top + bottom) / 2, "middle", chart.y.label, -90);
  std::string legend;
  for (std::size_t i = 0; i < chart.curves.size(); ++i) {
    svg += charts::draw(chart.curves[i], charts::colour(i), x, y);
    legend += charts::legend_entry(i, chart.curves[i].name);
  }
  return text("<figure><figcaption>", escaped(chart.title), "</figcaption><svg role='img' viewBox='0 0 480 294'>", svg,
              "</svg><div class=legend>", legend, "</div></figure>\n");
}

/// A figure with a row per true class and a column per predicted one, each cell shaded by its share of its row.
inline std::string confusion_html(const std::string& title, const std::vector<std::string>& classes,
                                  const std::vector<int>& truth, const std::vector<int>& predicted) {
  lamina::require(truth.size() == predicted.size(), truth.size(), " labels for ", predicted.size(), " predictions");
  std::map<std::pair<std::size_t, std::size_t>, int> cells;
  std::vector<double> totals(classes.size());
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const std::pair<std::size_t, std::size_t> cell(truth[i], predicted[i]);
    lamina::require(std::max(cell.first, cell.second) < classes.size(), "sample ", i, " has a class that has no name");
    ++cells[cell];
    ++totals[cell.first];
  }
  constexpr double margin = 100;
  constexpr double side = 360;
  const double size = side / static_cast<double>(std::max<std::size_t>(classes.size(), 1));
  const auto at = [&](std::size_t index, double part) { return margin + size * (static_cast<double>(index) + part); };
  std::string svg = text("<path class='grid' d='M", margin, ' ', margin, 'h', side, 'v', side, 'H', margin, "z'/>",
                         charts::label(margin + side / 2, 8, "middle", "predicted"),
                         charts::label(8, margin + side / 2, "middle", "true", -90), "<g font-size='",
                         std::min(0.8 * size, 12.0), "'>");
  for (std::size_t i = 0; i < classes.size(); ++i) {
    svg += charts::label(margin - 5, at(i, 0.5), "end", classes[i]);
    svg += charts::label(at(i, 0.5), margin - 5, "start", classes[i], -90);
  }
  for (const auto& [cell, count] : cells) {
    const auto [row, column] = cell;
    svg += text("<rect x='", at(column, 0), "' y='", at(row, 0), "' width='", size, "' height='", size, "' fill='",
                row == column ? "#56b4e9" : "#e69f00", "' opacity='", 0.15 + 0.75 * count / totals[row], "'><title>",
                escaped(classes[row]), " taken for ", escaped(classes[column]), ": ", count, "</title></rect>",
                charts::label(at(column, 0.5), at(row, 0.5), "middle", text(count)));
  }
  return text("<figure><figcaption>", escaped(title), "</figcaption><svg role='img' viewBox='0 0 480 470'>", svg,
              "</g></svg></figure>\n");
}

}  // namespace examples
