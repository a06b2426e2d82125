#include "weir/core/results/figure.h"

#include "weir/core/workload/collectives/training.h"

namespace weir {

FigureSource::FigureSource(const Scenario& its_scenario, const RunResult& its_run)
    : scenario(its_scenario),
      run(its_run),
      slow_ranks(slowest_ranks(run)),
      slow_links(slowest_links(scenario, run)) {}

size_t FigureSource::items_in(std::string_view list) const {
  if (list == "workloads") return scenario.workloads.size();
  if (list == "classes") return scenario.policy.classes.size();
  return list == "slowest_ranks" ? slow_ranks.size() : slow_links.size();
}

namespace figure_parts {

FigureValue if_flows_ended(const FigureSource& of, const FigureValue& value) {
  return if_known(of.run.was_stopped || of.run.flows.completed == of.run.flows.started, value);
}

FigureValue if_workload_ended(const FigureSource& of, const FigureValue& value) {
  return if_known(of.run.was_stopped || of.workload().completion, value);
}

FigureValue time_statistic(const FigureSource& of, const TimeSummary& times, uint64_t samples) {
  return if_known(samples > 0, std::array{times.mean, times.p50, times.p99, times.max}[of.member]);
}

FigureValue latency_statistic(const FigureSource& of) {
  const ClassResult& own = of.traffic_class();
  const std::array times{own.latency_p50, own.latency_p99, own.latency_p999, own.latency_max};
  return if_known(own.arrivals > 0, times[of.member]);
}

FigureValue slowdown_statistic(const FigureSource& of, const FlowSummary& flows) {
  const SlowdownSummary& band =
      of.group == 0 ? flows.slowdown : flows.slowdown_by_size[of.group - 1];
  const std::array<FigureValue, kSlowdownStatistics.size()> values{
      band.flows, if_known(band.flows > 0, band.p50), if_known(band.flows > 0, band.p99)};
  return values[of.member];
}

FigureValue time_of_iterations(const FigureSource& of, Time time) {
  return if_workload_ended(of, if_known(of.workload().iterations_done > 0, time));
}

FigureValue time_in_an_iteration(const FigureSource& of, std::optional<Time> time) {
  if (dynamic_cast<const Training*>(&*of.spec().pattern) == nullptr) return NoFigure();
  return time ? time_of_iterations(of, *time) : nullptr;
}

FigureValue part_of_an_iteration(const FigureSource& of,
                                 Time (*part)(const RankTime& mean, size_t member)) {
  const std::optional<RankTime> mean = mean_iteration(of.workload());
  return time_in_an_iteration(of, mean ? std::optional(part(*mean, of.member)) : std::nullopt);
}

FigureValue rate_of_workload(const FigureSource& of, std::optional<double> rate, double unit) {
  if (!rate || of.workload().summary.started == 0) return nullptr;
  return if_workload_ended(of, *rate / unit);
}

FigureValue queue_delay_p99(const CongestionSummary& congestion) {
  return if_known(congestion.departures > 0, congestion.queue_delay_p99);
}

FigureValue objective_met(const FigureSource& of) {
  const std::optional<Objective>& objective = of.scenario.policy.classes[of.item].objective;
  if (!objective) return NoFigure();
  const CongestionSummary& found = of.traffic_class().congestion;
  const bool is_met = found.queue_delay_p99 <= objective->queue_delay_p99 &&
                      found.pause_share <= objective->pause_share;
  // Pauses alone can miss it, but it takes packets to meet it.
  return if_known(of.run.valid() && (!is_met || found.departures > 0), is_met);
}

FigureValue changes_that_were(const FigureSource& of, Outcome outcome) {
  return of.run.control.by_outcome[static_cast<size_t>(outcome)];
}

}  // namespace figure_parts
}  // namespace weir
