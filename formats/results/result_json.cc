#include "weir/formats/results/result_json.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace weir::formats {
namespace {

using Json = nlohmann::ordered_json;

double rounded(double value) { return std::round(value * 1e6) / 1e6; }
double microseconds(Time time) { return std::round(time.over(1_ns)) / 1e3; }

Json times_json(const TimeSummary& times) {
  return {{"mean", microseconds(times.mean)},
          {"p50", microseconds(times.p50)},
          {"p99", microseconds(times.p99)},
          {"max", microseconds(times.max)}};
}

// Null, or with nulls for its members, unless they are known. A figure of nothing is not 0, and
// must not meet an expectation; nor must one of the few flows that ended before a run failed.
Json if_known(bool are_known, Json figures) {
  if (are_known) return figures;
  if (!figures.is_object()) return nullptr;
  for (Json& figure : figures) figure = if_known(false, figure);
  return figures;
}

Json slowdown_json(const FlowSummary& flows) {
  const auto band_json = [](const SlowdownSummary& band) {
    const auto figure = [&](double value) { return if_known(band.flows > 0, rounded(value)); };
    return Json{{"flows", band.flows}, {"p50", figure(band.p50)}, {"p99", figure(band.p99)}};
  };
  Json json{{"all", band_json(flows.slowdown)}};
  for (size_t band = 0; band < kSizeBands.size(); ++band) {
    const bool is_last = band + 1 == kSizeBands.size();
    const std::string name =
        is_last ? "over_" + to_string(kSizeBands[band - 1]) : "to_" + to_string(kSizeBands[band]);
    json[name] = band_json(flows.slowdown_by_size[band]);
  }
  return json;
}

Json rate_json(std::optional<double> figure, double unit) {
  return figure ? Json(rounded(*figure / unit)) : Json();
}

// A run that was stopped on purpose has the figures of what was done.
Json workload_json(const WorkloadSpec& spec, const WorkloadResult& result, bool was_stopped) {
  const PatternTraits traits = spec.pattern->traits();
  const auto if_done = [&](Json figures, bool has_any = true) {
    return if_known((result.completion || was_stopped) && has_any, std::move(figures));
  };
  const uint32_t iterations = result.iterations_done;
  Json json{{"name", spec.name},
            {"size_bytes", traits.size.count()},
            {"completion_us", result.completion ? Json(microseconds(*result.completion)) : Json()}};
  json.update(
      if_done({{"iteration_us", microseconds(result.iterating / std::max(1U, iterations))},
               {"compute_us", microseconds(result.compute)},
               {"exposed_communication_us", microseconds(result.iterating - result.compute)}},
              iterations > 0));
  json.update(if_done({{"algbw_GBps", rate_json(result.algbw_bytes_per_s, 1e9)},
                       {"busbw_GBps", rate_json(result.busbw_bytes_per_s, 1e9)},
                       {"efficiency", rate_json(result.efficiency, 1)}},
                      result.summary.started > 0));
  json["fct_us"] = if_done(times_json(result.summary.fct), result.summary.completed > 0);
  json["iterations_done"] = iterations;
  json["delivered_bytes"] = result.summary.delivered.count();
  if (!traits.collective.empty()) json["collective"] = traits.collective;
  if (!spec.sweep.empty()) json["sweep"] = spec.sweep;
  if (traits.independent_flows) json["slowdown"] = if_done(slowdown_json(result.summary));
  if (traits.has_requests) {
    const bool has_any = result.requests.completed > 0;
    Json& requests = json["requests"];
    requests = {{"completed", result.requests.completed},
                {"latency_us", if_done(times_json(result.requests.latency), has_any)}};
    if (traits.latency_target)
      requests["within_target"] = if_done(rounded(result.requests.share_within_target), has_any);
  }
  return json;
}

Json congestion_json(const CongestionSummary& summary) {
  return {{"drops", summary.drops},
          {"ecn_marks", summary.ecn_marks},
          {"pause_frames", summary.pause_frames},
          {"pause_share", rounded(summary.pause_share)},
          {"queue_peak_bytes", summary.queue_peak.count()},
          {"queue_delay_p99_us",
           if_known(summary.departures > 0, microseconds(summary.queue_delay_p99))}};
}

Json fabric_json(const RunResult& result) {
  Json fabric = congestion_json(result.fabric);
  fabric["cnps"] = result.cnps;
  fabric["trims"] = result.trims;
  fabric["data_packet_hops"] = result.data_packet_hops;
  fabric["utilisation"] = {{"mean", rounded(result.mean_utilisation)},
                           {"max", rounded(result.max_utilisation)}};
  fabric["retransmissions"] = result.transport.retransmissions;
  fabric["timeouts"] = result.transport.timeouts;
  fabric["queue_pair_errors"] = result.queue_pair_errors;
  fabric["watchdog_storms"] = result.storms.size();
  for (size_t reason = 0; reason < kDropReasonNames.size(); ++reason) {
    fabric["drops_by_reason"][kDropReasonNames[reason]] = result.drops_by_reason[reason];
  }
  return fabric;
}

Json class_json(const TrafficClass& traffic_class, const ClassResult& result, bool valid) {
  Json json{{"name", traffic_class.name}};
  json.update(congestion_json(result.congestion));
  json.update(if_known(result.arrivals > 0,
                       {{"latency_us",
                         {{"p50", microseconds(result.latency_p50)},
                          {"p99", microseconds(result.latency_p99)},
                          {"p999", microseconds(result.latency_p999)},
                          {"max", microseconds(result.latency_max)}}},
                        {"jitter_us", microseconds(result.latency_p99 - result.latency_p50)}}));
  if (const std::optional<Objective>& objective = traffic_class.objective) {
    const bool met = result.congestion.queue_delay_p99 <= objective->queue_delay_p99 &&
                     result.congestion.pause_share <= objective->pause_share;
    // Pauses alone can miss it, but it takes packets to meet it.
    json["objective_met"] = if_known(valid && (!met || result.congestion.departures > 0), met);
  }
  return json;
}

Json controller_json(const ControlLog& log) {
  Json json{{"changes", log.threshold_changes}, {"moves", log.moves}, {"paces", log.paces}};
  for (const Outcome outcome : {Outcome::shadow, Outcome::refused, Outcome::lost}) {
    json[kOutcomeNames[static_cast<size_t>(outcome)]] =
        log.by_outcome[static_cast<size_t>(outcome)];
  }
  json["alarms"] = log.alerts_raised;
  json["rounds"] = log.rounds;
  return json;
}

}  // namespace

std::string result_json(const Scenario& scenario, const RunResult& result,
                        std::string_view backend) {
  Json json{{"format", kResultFormat},
            {"backend", backend},
            {"seed", scenario.seed},
            {"valid", result.valid()}};
  if (!result.valid()) json["failure"] = result.failure;
  if (result.was_stopped) json["stopped"] = true;
  json["warnings"] = result.warnings;
  json["duration_us"] = microseconds(result.duration);
  const bool is_whole = result.was_stopped || result.flows.completed == result.flows.started;
  json["flows"] = {
      {"started", result.flows.started},
      {"completed", result.flows.completed},
      {"payload_bytes", result.flows.payload.count()},
      {"delivered_bytes", result.flows.delivered.count()},
      {"fct_us", if_known(is_whole && result.flows.completed > 0, times_json(result.flows.fct))},
      {"slowdown", if_known(is_whole, slowdown_json(result.flows))}};
  json["workloads"] = Json::array();
  for (size_t i = 0; i < scenario.workloads.size(); ++i) {
    json["workloads"].push_back(
        workload_json(scenario.workloads[i], result.workloads[i], result.was_stopped));
  }
  json["fabric"] = fabric_json(result);
  for (size_t i = 0; i < scenario.policy.classes.size(); ++i) {
    json["classes"].push_back(
        class_json(scenario.policy.classes[i], result.classes[i], result.valid()));
  }
  json["controller"] = controller_json(result.control);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace weir::formats
