#include <set>

#include "weir/experiments/counters/counter_words.h"
#include "weir/experiments/report/blocks.h"
#include "weir/experiments/report/report.h"
#include "weir/experiments/wording.h"

namespace weir::experiments {
namespace report {
namespace {

constexpr size_t kFindingsShown = 20;
constexpr size_t kQueuesPlotted = 12;
constexpr size_t kMostPlottedRounds = 1000;

Json lines_section(const std::string& title, const std::vector<std::string>& lines) {
  Blocks blocks;
  for (const std::string& line : lines) blocks.push_back(paragraph(line));
  return section(title, "", std::move(blocks));
}

Json findings_section(const CounterAnalysis& analysis) {
  const std::vector<Incident>& incidents = analysis.incidents();
  if (incidents.empty()) return nullptr;
  Rows rows{{"incident", "what the counters show"}};
  for (size_t i = 0; i < std::min(kFindingsShown, incidents.size()); ++i) {
    const auto [heading, sentences] = describe(analysis, incidents[i]);
    rows.push_back({heading, fmt::to_string(fmt::join(sentences, " "))});
  }
  return section("Incidents", "",
                 {table("Worst first", rows, {0, 1}),
                  cut_note("worst", rows.size() - 1, incidents.size(), "incidents",
                           "`weir explain --all` lists the others.")});
}

// Each point is the largest of the rounds that it stands for.
Json queue_chart(const CounterAnalysis& analysis, const Incident& incident, const Scale& y,
                 weir::Figure needed, const std::function<double(const QueueSample&)>& value_of) {
  const std::vector<Telemetry>& rounds = analysis.rounds();
  const size_t stride = rounds.size() / kMostPlottedRounds + 1;
  const NodeId owner = analysis.fabric().config().topology.port(incident.port).node;
  Series series(y.label, "line", 0);
  std::optional<double> largest;
  bool is_ever_above_zero = false;
  for (size_t i = 0; i < rounds.size(); ++i) {
    const auto own = std::ranges::find_if(rounds[i].queues, [&](const QueueSample& queue) {
      return queue.port == incident.port && queue.traffic_class == incident.traffic_class;
    });
    if (own != rounds[i].queues.end()) {
      if (own->knows({needed})) largest = std::max(largest.value_or(0), value_of(*own));
    } else if (!std::ranges::binary_search(rounds[i].silent, owner)) {
      largest = largest.value_or(0);
    }
    if (!largest || ((i + 1) % stride != 0 && i + 1 != rounds.size())) continue;
    is_ever_above_zero |= *largest > 0;
    series.add(rounds[i].at.over(1_s), *std::exchange(largest, std::nullopt));
  }
  return is_ever_above_zero ? chart(y.label, {"time (s)", "time_s"}, y, {series}) : Json();
}

Json counters_section(const CounterAnalysis& analysis) {
  Choice choice("queue");
  std::set<std::pair<PortId, ClassId>> plotted;
  for (const Incident& incident : analysis.incidents()) {
    if (plotted.size() == kQueuesPlotted) break;
    if (!plotted.emplace(incident.port, incident.traffic_class).second) continue;
    const auto plot = [&](const Scale& y, weir::Figure needed,
                          double (*value_of)(const QueueSample&)) {
      return queue_chart(analysis, incident, y, needed, value_of);
    };
    choice.add(
        fmt::format("{}, queue {}", analysis.fabric().name_of(incident.port),
                    incident.traffic_class),
        {plot({"sent (Gb/s)", "sent_gbps"}, weir::Figure::sent,
              [](const QueueSample& q) { return 8 * q.sent.over(1_GB) / q.span.over(1_s); }),
         plot({"marks a second", "marks_per_s"}, weir::Figure::marks,
              [](const QueueSample& q) { return static_cast<double>(q.marks) / q.span.over(1_s); }),
         plot({"time paused (%)", "paused_percent"}, weir::Figure::paused,
              [](const QueueSample& q) { return 100 * q.paused_share(); }),
         plot({"watermark (KB)", "watermark_kb"}, weir::Figure::watermark,
              [](const QueueSample& q) { return q.watermark.over(1_KB); })});
  }
  return section("Counters over time", "", {choice.json()});
}

}  // namespace
}  // namespace report

std::string counters_report(const std::string& title, const CounterAnalysis& analysis) {
  const Verdict verdict{.sentence = headline_of(analysis),
                        .has_caveat = !analysis.incidents().empty()};
  return report::page(title, verdict, "",
                      {report::findings_section(analysis), report::counters_section(analysis),
                       report::lines_section("NICs", describe_nics(analysis)),
                       report::lines_section("Missing counters", describe_gaps(analysis)),
                       report::lines_section("What was read", describe_sources(analysis))});
}

}  // namespace weir::experiments
