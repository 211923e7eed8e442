// Writes activities down as they end: to a CSV file, to the console, and into a summary of bounded size.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "action/activity_log.hpp"
#include "common/report.hpp"

namespace examples::action {

/// The file is opened for the first entry, so a recording that cannot be read leaves an earlier log as it was.
class Logbook {
 public:
  Logbook(std::filesystem::path csv, const std::vector<std::string>& labels, std::ostream& console)
      : path_(std::move(csv)), console_(&console) {
    for (const std::string& label : labels) accounts_.push_back({label});
  }

  void add(const Activity& activity) {
    if (!csv_.is_open()) {
      csv_.open(path_);
      write_line("start,end,activity,confidence");
      *console_ << "    Start       End   Confidence   Activity\n";
    }
    Account& account = accounts_.at(activity.action);
    write_line(text(fixed(activity.start, 2), ',', fixed(activity.end, 2), ',', cell(account.label), ',',
                    fixed(activity.confidence, 3)));
    *console_ << std::setw(9) << fixed(activity.start, 2) << std::setw(10) << fixed(activity.end, 2) << std::setw(12)
              << fixed(100 * activity.confidence, 0) << "%   " << account.label << std::endl;
    end_ = activity.end;
    ++account.entries;
    account.seconds += activity.end - activity.start;
    account.spans.push_back({activity.start, activity.end, account.label, activity.confidence});
    if (account.spans.size() > 2 * resolution) coarsen(account.spans);
  }

  double seconds() const { return end_; }

  /// At most 800 spans for each activity. Beyond that, those that a chart could hardly tell apart are joined.
  std::vector<Span> spans() const {
    std::vector<Span> all;
    for (const Account& account : accounts_) all.insert(all.end(), account.spans.begin(), account.spans.end());
    return all;
  }

  void show(Report& report) const {
    Table table({"Activity", "Entries", "Seconds", "Share"});
    Json totals = Json::array();
    double entries = 0;
    for (const Account& account : accounts_) {
      if (account.entries == 0) continue;
      entries += account.entries;
      table.add(
          {account.label, grouped(account.entries), fixed(account.seconds), fixed(100 * account.seconds / end_) + '%'});
      totals.push_back({{"activity", account.label}, {"entries", account.entries}, {"seconds", account.seconds}});
    }
    report.headline("entries", entries, grouped(entries), "entries in " + path_.filename().string());
    report.headline("seconds", end_, fixed(end_) + " s", "of recording");
    report.section("Timeline");
    report.timeline({"The paler, the less confident", {{"recognised", spans()}}});
    report.announce("Totals", table);
    report.detail("totals", totals);
  }

 private:
  static constexpr std::size_t resolution = 400;

  struct Account {
    std::string label;
    int entries = 0;
    double seconds = 0;
    std::vector<Span> spans{};
  };

  static std::string cell(const std::string& label) {
    return label.find_first_of(",\"\r\n") == std::string::npos ? label : text(std::quoted(label, '"', '"'));
  }

  /// Each line is flushed, so that the file can be read while the recording goes on.
  void write_line(const std::string& line) {
    csv_ << line << std::endl;
    if (!csv_) lamina::fail(path_.string(), ": cannot write the file: ", lamina::detail::last_system_error());
  }

  void coarsen(std::vector<Span>& spans) const {
    std::vector<Span> fewer;
    for (Span span : spans) {
      if (!fewer.empty() && span.start - fewer.back().end < end_ / resolution) span.start = fewer.back().end;
      extend(fewer, span);
    }
    spans = std::move(fewer);
  }

  std::filesystem::path path_;
  std::ofstream csv_;
  std::ostream* console_;
  std::vector<Account> accounts_;
  double end_ = 0;
};

}  // namespace examples::action
