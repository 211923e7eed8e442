// What an example leaves behind: report.html, which needs no other file, and results.json.
#pragma once

#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/charts.hpp"
#include "common/table.hpp"
#include "common/text.hpp"
#include "common/timeline.hpp"
#include "lamina/io/file.hpp"
#include "lamina/io/image.hpp"

namespace examples {

using Json = nlohmann::ordered_json;

/// File names need not be UTF-8, which JSON demands. This puts U+FFFD in place of the bytes that are not.
inline std::string as_utf8(const std::string& name) {
  return Json::parse(Json(name).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
}

struct Picture {
  lamina::Tensor<float> image;  ///< 0 to 1
  std::string caption;
  std::optional<bool> correct{};  ///< marks the caption as a right or wrong prediction
};

/// Parts appear in the order in which they are added, and figures that follow each other stand side by side.
/// All text is plain text.
class Report {
 public:
  Report(std::string title, std::string summary, std::ostream& console = std::cout)
      : title_(std::move(title)), summary_(std::move(summary)), console_(&console) {}

  /// A main figure: `key` in the "headline" of results.json, and a card at the top of the page.
  void headline(const std::string& key, double value, const std::string& shown, const std::string& meaning) {
    lamina::require(lamina::is_finite(value), "the headline figure ", key, " is not a number");
    headline_[key] = value;
    cards_ += text("<div><b>", escaped(shown), "</b>", escaped(meaning), "<code>", escaped(key), "</code></div>");
  }
  /// The rest of results.json.
  void detail(const std::string& key, Json value) { details_[key] = std::move(value); }

  void section(const std::string& heading) { body_ += text("<h2>", escaped(heading), "</h2>\n"); }
  void paragraph(const std::string& words) { body_ += text("<p>", escaped(words), "</p>\n"); }
  void listing(const std::string& lines) { body_ += text("<pre>", escaped(lines), "</pre>\n"); }
  void table(const Table& table) { body_ += table.html(); }
  /// A section with a table, which is also printed to the console.
  void announce(const std::string& heading, const Table& rows) {
    *console_ << '\n' << heading << "\n\n" << rows;
    section(heading);
    table(rows);
  }
  /// A paragraph, which is also printed to the console.
  void announce(const std::string& words) {
    *console_ << '\n' << words << '\n';
    paragraph(words);
  }
  void chart(const Chart& chart) { body_ += chart_html(chart); }
  void timeline(const Timeline& timeline) { body_ += timeline_html(timeline); }
  void confusion(const std::string& title, const std::vector<std::string>& classes, const std::vector<int>& truth,
                 const std::vector<int>& predicted) {
    body_ += confusion_html(title, classes, truth, predicted);
  }
  /// A row of pictures, each shown `width` pixels wide.
  void gallery(const std::vector<Picture>& pictures, int width = 72) {
    body_ += text("<div class=gallery style='--width:", width, "px'>");
    for (const Picture& picture : pictures) {
      const char* verdict = picture.correct.value_or(false) ? " class=right" : " class=wrong";
      body_ += text("<div", picture.correct ? verdict : "", "><img alt='' src='data:image/png;base64,",
                    base64(lamina::encode_png(picture.image)), "'>", escaped(picture.caption), "</div>\n");
    }
    body_ += "</div>\n";
  }

  std::string html() const {
    return text("<!doctype html>\n<html lang=en><meta charset=utf-8>",
                "<meta name=viewport content='width=device-width,initial-scale=1'><title>", escaped(title_),
                "</title>\n<style>", style, "</style>\n<main><h1>", escaped(title_), "</h1><p class=summary>",
                escaped(summary_), "</p>\n<div class=cards>", cards_, "</div>\n", body_, "</main></html>\n");
  }
  std::string json() const {
    Json results{{"headline", headline_}};
    results.update(details_);
    return results.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
  }

  /// Writes both files into an existing folder, and prints the headline and where to look.
  void write(const std::filesystem::path& folder) const {
    write_file(folder / "report.html", html());
    write_file(folder / "results.json", json());
    *console_ << '\n';
    for (const auto& item : headline_.items()) *console_ << item.key() << " = " << fixed(item.value()) << '\n';
    *console_ << "\nThe report is " << (folder / "report.html").string() << '\n';
  }

 private:
  static void write_file(const std::filesystem::path& path, const std::string& content) {
    lamina::detail::naming(path.string(), [&] {
      lamina::detail::AtomicFile file(path);
      file.write(content.data(), std::ssize(content));
      file.commit();
    });
  }

  static constexpr std::string_view style = R"(
:root { color-scheme: light dark; --page: #fff; --ink: #1c2430; --soft: #5b6675; --rule: #dfe3e9; --card: #f3f5f8 }
@media (prefers-color-scheme: dark) {
  :root { --page: #14181e; --ink: #e4e8ee; --soft: #9aa5b4; --rule: #323a46; --card: #1e242d }
}
body { margin: 0; background: var(--page); color: var(--ink); font: 16px/1.5 system-ui, sans-serif }
main { max-width: 1000px; margin: auto; padding: 24px 20px 64px }
h1 { margin-bottom: 0; font-size: 30px; line-height: 1.2 }
h2 { margin: 40px 0 12px; padding-top: 16px; border-top: 1px solid var(--rule); font-size: 20px }
p { max-width: 780px }
.summary, .cards, .legend, .gallery, th { color: var(--soft) }
.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(220px, 1fr)); gap: 12px; font-size: 14px }
.cards div, pre { padding: 14px 16px; border-radius: 8px; background: var(--card) }
.cards b { display: block; color: var(--ink); font-size: 26px }
.cards code { display: block; margin-top: 4px; font-size: 12px }
.scroll, pre { overflow-x: auto }
pre { font-size: 13px }
table { margin-bottom: 16px; border-collapse: collapse; font-size: 15px; font-variant-numeric: tabular-nums }
th, td { padding: 4px 0 4px 28px; border-bottom: 1px solid var(--rule); text-align: right; white-space: nowrap }
tr > :first-child { padding-left: 0; text-align: left }
figure { display: inline-block; width: 480px; max-width: 100%; margin: 12px 12px 12px 0; vertical-align: top }
figcaption { margin-bottom: 6px; font-size: 15px; font-weight: 600 }
svg { font-size: 12px }
svg text { fill: var(--ink); pointer-events: none }
.grid { fill: none; stroke: var(--rule) }
.legend { display: flex; flex-wrap: wrap; justify-content: center; gap: 0 16px; font-size: 13px }
.legend i { display: inline-block; width: 14px; height: 4px; margin-right: 5px; vertical-align: middle }
.gallery { display: flex; flex-wrap: wrap; gap: 10px; margin: 12px 0; font-size: 12px; line-height: 1.3 }
.gallery div { width: var(--width); text-align: center; white-space: pre-line; overflow-wrap: anywhere }
.gallery img { display: block; width: 100%; margin-bottom: 4px; border-radius: 4px }
.right { color: #00875f } .right::after { content: " ✓" }
.wrong { color: #d55e00 } .wrong::after { content: " ✗" }
)";

  std::string title_;
  std::string summary_;
  std::ostream* console_;
  std::string cards_;
  std::string body_;
  Json headline_ = Json::object();
  Json details_ = Json::object();
};

}  // namespace examples
