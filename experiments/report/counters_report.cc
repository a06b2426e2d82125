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

Json spread_of(const CounterAnalysis& analysis, const Incident& incident) {
  const ObservedFabric& fabric = analysis.fabric();
  std::vector<IncidentStory::Pause> pauses;
  for (const auto& [port, pause] : incident.pauses) {
    if (port != far_port(incident.port))
      pauses.push_back({fabric.name_of(port), fabric.name_of(pause.after),
                        analysis.has_only_totals() ? 0 : to_us(pause.duration)});
  }
  return pauses.empty() ? Json() : pause_tree(fabric.name_of(incident.port), pauses);
}

Json findings_section(const CounterAnalysis& analysis) {
  const std::vector<Incident>& incidents = analysis.incidents();
  Rows rows{{"incident", "what the counters show"}};
  Choice trees("Incident");
  for (const Incident& incident :
       std::span(incidents).first(std::min(kFindingsShown, incidents.size()))) {
    const auto [heading, sentences] = describe(analysis, incident);
    rows.push_back({heading, fmt::to_string(fmt::join(sentences, " "))});
    trees.add(heading, {spread_of(analysis, incident)});
  }
  return section("Incidents", "The worst comes first.",
                 {records("Incidents", rows),
                  cut_note("worst", rows.size() - 1, incidents.size(), "incidents",
                           "`weir explain --all` lists the others."),
                  trees.json()});
}

struct CounterCurve {
  Scale scale;
  weir::Figure needed;
  double (*value_of)(const QueueSample&);
};

// Each point is the largest of the rounds that it stands for. Nothing if it never leaves zero.
std::optional<Series> curve_of(const CounterAnalysis& analysis, const Incident& incident,
                               const CounterCurve& curve, size_t colour) {
  const std::vector<Telemetry>& rounds = analysis.rounds();
  const size_t stride = rounds.size() / kMostPlottedRounds + 1;
  const NodeId owner = analysis.fabric().config().topology.port(incident.port).node;
  Series series(
      fmt::format("{}, queue {}", analysis.fabric().name_of(incident.port), incident.traffic_class),
      "line", colour);
  std::optional<double> largest;
  bool is_ever_above_zero = false;
  for (size_t i = 0; i < rounds.size(); ++i) {
    const auto own = std::ranges::find_if(rounds[i].queues, [&](const QueueSample& queue) {
      return queue.port == incident.port && queue.traffic_class == incident.traffic_class;
    });
    if (own != rounds[i].queues.end()) {
      if (own->knows({curve.needed})) largest = std::max(largest.value_or(0), curve.value_of(*own));
    } else if (!std::ranges::binary_search(rounds[i].silent, owner)) {
      largest = largest.value_or(0);
    }
    if (!largest || ((i + 1) % stride != 0 && i + 1 != rounds.size())) continue;
    is_ever_above_zero |= *largest > 0;
    series.add(rounds[i].at.over(1_s), *std::exchange(largest, std::nullopt));
  }
  return is_ever_above_zero ? std::optional(series) : std::nullopt;
}

Json counters_section(const CounterAnalysis& analysis) {
  const std::vector<CounterCurve> curves{
      {{"sent (Gb/s)", "sent_gbps"},
       weir::Figure::sent,
       [](const QueueSample& q) { return 8 * q.sent.over(1_GB) / q.span.over(1_s); }},
      {{"marks a second", "marks_per_s"},
       weir::Figure::marks,
       [](const QueueSample& q) { return static_cast<double>(q.marks) / q.span.over(1_s); }},
      {{"time paused (%)", "paused_percent"},
       weir::Figure::paused,
       [](const QueueSample& q) { return 100 * q.paused_share(); }},
      {{"watermark (KB)", "watermark_kb"}, weir::Figure::watermark, [](const QueueSample& q) {
         return q.watermark.over(1_KB);
       }}};
  Blocks charts;
  for (const CounterCurve& curve : curves) {
    std::set<std::pair<PortId, ClassId>> plotted;
    std::vector<Series> series;
    for (const Incident& incident : analysis.incidents()) {
      if (plotted.size() == kQueuesPlotted) break;
      if (!plotted.emplace(incident.port, incident.traffic_class).second) continue;
      if (std::optional<Series> own = curve_of(analysis, incident, curve, plotted.size() - 1))
        series.push_back(std::move(*own));
    }
    charts.push_back(with_choice_of_series(
        chart("Each queue: " + curve.scale.label, {"time (s)", "time_s"}, curve.scale, series)));
  }
  return section("Counters over time",
                 fmt::format("Of the queues with the worst incidents, up to {}. A queue whose "
                             "counter stayed at zero is left out.",
                             kQueuesPlotted),
                 std::move(charts));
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
