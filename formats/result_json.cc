#include "weir/formats/result_json.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace weir::formats {
namespace {

using Json = nlohmann::ordered_json;

double rounded(double value) { return std::round(value * 1e6) / 1e6; }
double microseconds(Time time) { return std::round(time.over(1_ns)) / 1e3; }

Json completion_times(const FlowSummary& flows) {
  return {{"mean", microseconds(flows.fct_mean)},
          {"p50", microseconds(flows.fct_p50)},
          {"p99", microseconds(flows.fct_p99)},
          {"max", microseconds(flows.fct_max)}};
}

Json workload_json(const WorkloadSpec& spec, const WorkloadResult& result) {
  return {{"name", spec.name},
          {"completion_us", result.completion ? Json(microseconds(*result.completion)) : Json()},
          {"algbw_GBps", rounded(result.algbw_bytes_per_s / 1e9)},
          {"busbw_GBps", rounded(result.busbw_bytes_per_s / 1e9)},
          {"efficiency", rounded(result.efficiency)},
          {"fct_us", completion_times(result.summary)}};
}

Json congestion_json(const CongestionSummary& summary) {
  return {{"drops", summary.drops},
          {"ecn_marks", summary.ecn_marks},
          {"pause_frames", summary.pause_frames},
          {"pause_share", rounded(summary.pause_share)},
          {"queue_peak_bytes", summary.queue_peak.count()},
          {"queue_delay_p99_us", microseconds(summary.queue_delay_p99)}};
}

Json fabric_json(const RunResult& result) {
  Json fabric = congestion_json(result.fabric);
  fabric["cnps"] = result.cnps;
  fabric["data_packet_hops"] = result.data_packet_hops;
  fabric["retransmissions"] = result.transport.retransmissions;
  fabric["timeouts"] = result.transport.timeouts;
  for (size_t reason = 0; reason < kDropReasonNames.size(); ++reason) {
    fabric["drops_by_reason"][kDropReasonNames[reason]] = result.drops_by_reason[reason];
  }
  return fabric;
}

Json class_json(const TrafficClass& traffic_class, const CongestionSummary& summary) {
  Json json{{"name", traffic_class.name}};
  json.update(congestion_json(summary));
  if (const std::optional<Objective>& objective = traffic_class.objective) {
    json["objective_met"] = summary.queue_delay_p99 <= objective->queue_delay_p99 &&
                            summary.pause_share <= objective->pause_share;
  }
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
  json["warnings"] = result.warnings;
  json["duration_us"] = microseconds(result.duration);
  json["flows"] = {{"started", result.flows.started},
                   {"completed", result.flows.completed},
                   {"payload_bytes", result.flows.payload.count()},
                   {"fct_us", completion_times(result.flows)}};
  for (size_t i = 0; i < scenario.workloads.size(); ++i) {
    json["workloads"].push_back(workload_json(scenario.workloads[i], result.workloads[i]));
  }
  json["fabric"] = fabric_json(result);
  for (size_t i = 0; i < scenario.policy.classes.size(); ++i) {
    json["classes"].push_back(class_json(scenario.policy.classes[i], result.classes[i]));
  }
  json["controller"] = {{"changes", result.decisions.size()}, {"rounds", result.controller_rounds}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace weir::formats
