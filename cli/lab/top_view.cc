#include "weir/cli/lab/top_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "weir/cli/lab/running_lab.h"

namespace weir::cli {
namespace {

constexpr size_t kFewFlows = 5;

struct QueueRow {
  const Json* now;
  const Json* before;

  double level(const char* key) const { return now->value(key, 0.0); }
  double growth(const char* key) const { return level(key) - before->value(key, 0.0); }
  auto urgency() const {
    return std::tuple(level("depth_bytes"), growth("paused_us"), growth("sent_bytes"),
                      level("sent_bytes"));
  }
  // A dash where the queue has no such figure, or no time has passed to give a rate.
  std::string show(const char* key, double value, int decimals = 0) const {
    return now->contains(key) && std::isfinite(value) ? fmt::format("{:.{}f}", value, decimals)
                                                      : "-";
  }
};

std::vector<QueueRow> queue_rows(const Json& earlier, const Json& later) {
  static const Json unused = Json::object();
  const auto key_of = [](const Json& queue) {
    return std::pair(queue.value("port", ""), queue.value("class", ""));
  };
  std::map<std::pair<std::string, std::string>, const Json*> before;
  for (const Json& queue : earlier.at("queues")) before[key_of(queue)] = &queue;
  std::vector<QueueRow> rows;
  for (const Json& queue : later.at("queues"))
    rows.push_back({&queue, before.try_emplace(key_of(queue), &unused).first->second});
  std::ranges::stable_sort(rows, std::greater(), &QueueRow::urgency);
  return rows;
}

std::string queue_table(std::span<const QueueRow> rows, double span_us) {
  size_t width = 4;
  for (const QueueRow& row : rows) width = std::max(width, row.now->value("port", "").size());
  constexpr const char* kLayout =
      "{:<{}} {:<8.8} {:>5} {:>5} {:>5} {:>5} {:>5} {:>5} {:>5} {:>5} {:>4} {:>5}\n";
  std::string table = fmt::format(kLayout, "PORT", width, "CLASS", "Gb/s", "KB", "MARKS", "XOFFS",
                                  "HELD%", "DROPS", "KMIN", "KMAX", "PMAX", "PFC");
  for (const QueueRow& row : rows) {
    const std::string pfc = row.now->contains("pfc_threshold_bytes")
                                ? fmt::format("{:.0f}KB", row.level("pfc_threshold_bytes") / 1e3)
                                : row.show("pfc_alpha", row.level("pfc_alpha"), 3);
    table += fmt::format(kLayout, row.now->value("port", ""), width, row.now->value("class", ""),
                         row.show("sent_bytes", row.growth("sent_bytes") * 8e-3 / span_us, 1),
                         row.show("depth_bytes", row.level("depth_bytes") / 1e3),
                         row.show("marks", row.growth("marks")),
                         row.show("pause_frames", row.growth("pause_frames")),
                         row.show("paused_us", 100 * row.growth("paused_us") / span_us, 1),
                         row.show("drops", row.growth("drops")),
                         row.show("kmin_bytes", row.level("kmin_bytes") / 1e3),
                         row.show("kmax_bytes", row.level("kmax_bytes") / 1e3),
                         row.show("pmax", row.level("pmax"), 2), pfc);
  }
  return table;
}

std::string flow_table(const Json& flows, size_t count, size_t all) {
  constexpr const char* kLayout = "{:<20} {:<8.8} {:>9} {:>8}\n";
  const std::string title =
      count == all ? "SLOWEST FLOWS" : fmt::format("SLOWEST {} OF {}", count, all);
  std::string table = fmt::format(kLayout, title, "CLASS", "PACE Gb/s", "CNPS");
  for (size_t i = 0; i < count; ++i) {
    const Json& flow = flows[i];
    table += fmt::format(
        kLayout, flow.value("from", "") + " to " + flow.value("to", ""), flow.value("class", ""),
        fmt::format("{:.1f}", flow.value("pace_bps", 0.0) / 1e9), flow.value("cnps", 0));
  }
  return table;
}

}  // namespace

std::string top_view(const Json& earlier, const Json& later, size_t rows) {
  std::vector<QueueRow> queues = queue_rows(earlier, later);
  const auto total = [&](const char* key) {
    double sum = 0;
    for (const QueueRow& queue : queues) sum += queue.level(key);
    return sum;
  };
  const double span_us = later.value("now_us", 0.0) - earlier.value("now_us", 0.0);
  const std::string failure = later.at("failure");
  const std::string text = fmt::format(
      "{} {}\n{}In all {:.0f} marks, {:.0f} pauses, {:.0f} drops. Below: the last {:.0f} us.\n\n",
      later.value("name", ""), clock_line(later),
      failure.empty() ? "" : "NOT VALID: " + failure.substr(0, failure.find('\n')) + '\n',
      total("marks"), total("pause_frames"), total("drops"), span_us);

  // Traffic of no class has no thresholds to show, and so nothing while it is idle.
  std::erase_if(queues, [](const QueueRow& queue) {
    return !queue.now->value("has_class", false) &&
           queue.level("depth_bytes") + queue.growth("sent_bytes") + queue.growth("drops") == 0;
  });
  constexpr size_t kOtherLines = 7;
  const size_t room = std::max(rows, kOtherLines + 1) - kOtherLines;
  const Json& flows = later.at("flows");
  const size_t flows_shown = std::min(
      flows.size(), std::max(std::min(kFewFlows, room / 2), room - std::min(room, queues.size())));
  const size_t queues_shown = std::min(queues.size(), room - flows_shown);
  // It takes the place of the blank line between the tables.
  const std::string rest =
      queues_shown == queues.size()
          ? ""
          : fmt::format("and {} more, which --once shows", queues.size() - queues_shown);
  return text + queue_table(std::span(queues).first(queues_shown), span_us) + rest +
         (rest.empty() && flows_shown == 0 ? "" : "\n") +
         (flows_shown == 0
              ? ""
              : flow_table(flows, flows_shown, later.value("active_flows", flows.size())));
}

}  // namespace weir::cli
