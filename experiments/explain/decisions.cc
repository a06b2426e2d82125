#include "weir/experiments/explain/decisions.h"

#include <map>

#include "weir/experiments/wording.h"
#include "weir/formats/run_folder.h"
#include "weir/formats/table.h"

namespace weir::experiments {
namespace {

using formats::Table;

constexpr size_t kMostKinds = 12;
constexpr size_t kMostAlarms = 20;
constexpr size_t kMostRemarks = 40;

std::string time_of(const Table::Row& row, const char* column = "time_us") {
  return in_words(row.number(column), 1_us);
}

std::string thresholds_of(const Table::Row& row, const std::string& prefix) {
  return fmt::format("{} to {} at {}, alpha {}", in_words(row.number(prefix + "kmin_bytes"), 1_B),
                     in_words(row.number(prefix + "kmax_bytes"), 1_B), row.text(prefix + "pmax"),
                     row.text(prefix + "pfc_alpha"));
}

std::string history_of(const Table& decisions, const std::string& port) {
  std::string out;
  for (const Table::Row& row : decisions.rows()) {
    if (row.text("port") != port) continue;
    out += fmt::format("{}, class '{}', {}: {}\n   was {}\n   why: {}\n", time_of(row),
                       row.text("class"), row.text("outcome"), thresholds_of(row, ""),
                       thresholds_of(row, "old_"), row.text("reason"));
    if (row.text("pool_used").empty()) continue;  // a switch's counters, which counters.jsonl has
    out += fmt::format(
        "   saw at {}: a peak of {}, {} of {} packets late, {} marks, {} drops, paused {:.0f}%, "
        "pausing {:.0f}%\n",
        time_of(row, "sampled_us"), in_words(row.number("watermark_bytes"), 1_B),
        row.text("late_packets").empty() ? "an unknown number" : row.text("late_packets"),
        row.text("packets"), row.text("marks"), row.text("drops"), 100 * row.number("paused_share"),
        100 * row.number("pausing_share"));
  }
  return out.empty() ? fmt::format("The log has no change to {}.\n", port) : out;
}

// A reason opens with its kind, up to a colon.
class Kinds {
 public:
  void add(const Table::Row& row, const std::string& subject) {
    const std::string& reason = row.text("reason");
    const std::string& outcome = row.text("outcome");
    const size_t colon = reason.find(':');
    const std::string name = (colon == std::string::npos ? "other" : reason.substr(0, colon)) +
                             (outcome == "applied" ? "" : " (" + outcome + ")");
    Kind& kind = kinds_[name];
    if (kind.count++ == 0)
      kind.example = fmt::format(
          "first at {}, {}: {}", time_of(row), subject,
          reason.substr(colon == std::string::npos ? 0 : std::min(colon + 2, reason.size())));
  }

  std::string text() const {
    std::vector<std::pair<std::string, Kind>> ranked(kinds_.begin(), kinds_.end());
    std::ranges::stable_sort(ranked, std::greater<>(),
                             [](const auto& kind) { return kind.second.count; });
    size_t left_out = 0;
    for (; ranked.size() > kMostKinds; ranked.pop_back()) left_out += ranked.back().second.count;
    std::string out;
    for (const auto& [name, kind] : ranked)
      out += fmt::format("{:>6} x {}\n         {}\n", kind.count, name, kind.example);
    if (left_out != 0)
      out += fmt::format("{:>6} x {}, in {} and {}\n", left_out,
                         counted(kinds_.size() - kMostKinds, "other reason"),
                         formats::kDecisionsFile, formats::kFlowDecisionsFile);
    return out;
  }

 private:
  struct Kind {
    size_t count = 0;
    std::string example;
  };
  std::map<std::string, Kind> kinds_;
};

std::string alarms_of(const Table& alarms) {
  std::string out;
  const std::vector<Table::Row> rows = alarms.rows();
  for (size_t i = 0; i < std::min(rows.size(), kMostAlarms); ++i) {
    out += fmt::format("  {} at {}: {}\n", rows[i].text("state"), time_of(rows[i]),
                       rows[i].text("text"));
  }
  if (rows.size() > kMostAlarms)
    out += fmt::format("  and {} more, in {}\n", rows.size() - kMostAlarms, formats::kAlarmsFile);
  return out.empty() ? out : "\nAlarms:\n" + out;
}

std::string story_of_learning(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) return "";
  const Table remarks(file);
  const std::vector<Table::Row> rows = remarks.rows();
  std::string out;
  for (size_t i = 0; i < std::min(rows.size(), kMostRemarks); ++i)
    out += fmt::format("{:>9}  {}\n", time_of(rows[i]), rows[i].text("text"));
  if (rows.size() > kMostRemarks)
    out +=
        fmt::format("  and {} more, in {}\n", rows.size() - kMostRemarks, formats::kLearningFile);
  return out.empty() ? out : "What the controller tried:\n" + out + '\n';
}

}  // namespace

std::string explain_decisions(const std::filesystem::path& folder,
                              const std::optional<std::string>& port) {
  const Table decisions(folder / formats::kDecisionsFile);
  if (port) return history_of(decisions, *port);
  const Table flow_decisions(folder / formats::kFlowDecisionsFile);
  Kinds kinds;
  for (const Table::Row& row : decisions.rows()) kinds.add(row, row.text("port"));
  for (const Table::Row& row : flow_decisions.rows())
    kinds.add(row, fmt::format("{} to {}", row.text("src"), row.text("dst")));
  if (std::filesystem::exists(folder / formats::kNicDecisionsFile)) {
    const Table nic_decisions(folder / formats::kNicDecisionsFile);
    for (const Table::Row& row : nic_decisions.rows()) kinds.add(row, row.text("host"));
  }
  const std::string summary = kinds.text();
  return story_of_learning(folder / formats::kLearningFile) +
         (summary.empty() ? "The controller proposed no change.\n"
                          : "The controller's changes:\n" + summary) +
         alarms_of(Table(folder / formats::kAlarmsFile));
}

}  // namespace weir::experiments
