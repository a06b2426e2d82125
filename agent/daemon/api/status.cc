#include "weir/agent/daemon/api/status.h"

#include <algorithm>
#include <fstream>

namespace weir::agent {
namespace {

Json bps_or_null(std::optional<Rate> rate) { return rate ? Json(rate->count()) : Json(); }

int64_t resident_bytes() {
  int64_t size = 0;
  int64_t resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * ::sysconf(_SC_PAGESIZE);
}

Json counts_of(const ManagedNic& nic, const Policy& policy) {
  const weir_counters counts = nic.programs().counters();
  Json classes = Json::array();
  for (const TrafficClass& traffic_class : policy.classes) {
    const weir_class_counters& own = counts.classes[traffic_class.priority];
    classes.push_back({{"name", traffic_class.name},
                       {"dscp", traffic_class.dscp},
                       {"priority", traffic_class.priority},
                       {"max_rate_bps", bps_or_null(traffic_class.max_rate)},
                       {"max_flow_rate_bps", bps_or_null(traffic_class.max_flow_rate)},
                       {"packets", own.packets},
                       {"bytes", own.bytes},
                       {"pacing_delay_s", static_cast<double>(own.delay_ns) / 1e9},
                       {"horizon_drops", own.horizon_drops},
                       {"flow_table_full", own.flow_table_full}});
  }
  return {{"name", nic.name()},
          {"classes", classes},
          {"unclassified_packets", counts.classes[WEIR_NO_CLASS].packets},
          {"unclassified_bytes", counts.classes[WEIR_NO_CLASS].bytes},
          {"rule_searches", counts.rule_searches},
          {"marks_received", counts.marks_received},
          {"unpaired_marks", counts.unpaired_marks},
          {"cnps_sent", nic.programs().cnps_sent()},
          {"cnps_received", counts.cnps_received},
          {"roce_dscp_zero_sent", counts.roce_without_dscp[WEIR_EGRESS]},
          {"roce_dscp_zero_received", counts.roce_without_dscp[WEIR_INGRESS]},
          {"qdisc_drops", nic.qdisc_drops()},
          {"waiting_packets", nic.waiting()}};
}

Json nic_status(const ManagedNic& nic, const Policy& policy) {
  const HostPrograms::MapIds maps = nic.programs().map_ids();
  Json status = counts_of(nic, policy);
  status.update({{"pacer", kPacerNames.at(static_cast<size_t>(nic.pacer_in_use()))},
                 {"line_rate_bps", nic.line_rate().count()},
                 {"is_line_rate_assumed", nic.is_line_rate_assumed()},
                 {"queue_pairs", nic.programs().queue_pairs().in_use().size()},
                 {"repairs", nic.repairs()},
                 {"hardware_settings", nic.hardware().plan().settings.size()},
                 {"hardware_notes", nic.hardware().plan().notes},
                 {"trace_maps",
                  {{"layout", WEIR_MAP_LAYOUT},
                   {"shared", maps.shared},
                   {"event", maps.event},
                   {"tracer", maps.tracer}}}});
  return status;
}

}  // namespace

Json status_of(const PolicyStore& policies, const Policy& in_force,
               const std::list<ManagedNic>& nics, const std::vector<Problem>& problems) {
  Json status{{"version", WEIR_VERSION},
              {"pid", ::getpid()},
              {"resident_bytes", resident_bytes()},
              {"is_healthy", std::ranges::none_of(problems, &Problem::is_fault)},
              {"policy", policies.text().name},
              {"policy_hash", policies.hash()},
              {"is_policy_pushed", policies.text().overridden_file.has_value()},
              {"policy_changes", policies.changes()},
              {"policy_refusals", policies.refusals()},
              {"problems", Json::array()}};
  for (const ManagedNic& nic : nics) status["interfaces"].push_back(nic_status(nic, in_force));
  for (const Problem& problem : problems) {
    status["problems"].push_back({{"kind", Problem::kNames.at(problem.kind)},
                                  {"dev", problem.device},
                                  {"text", problem.text}});
  }
  return status;
}

Json telemetry_of(const PolicyStore& policies, const Policy& in_force,
                  const std::list<ManagedNic>& nics) {
  Json telemetry{{"policy", policies.text().name}, {"queue_pairs", Json::array()}};
  for (const ManagedNic& nic : nics) {
    telemetry["interfaces"].push_back(counts_of(nic, in_force));
    const QueuePairMaps& maps = nic.programs().queue_pairs();
    for (const QueuePairMaps::Slot slot : maps.in_use()) {
      const weir_qp& qp = maps[slot];
      if (maps.peers(slot).empty()) continue;
      telemetry["queue_pairs"].push_back({{"dev", nic.name()},
                                          {"qp", qp.own_qp},
                                          {"peer", to_string(maps.peers(slot).back())},
                                          {"peer_qp", qp.peer_qp},
                                          {"udp_source_port", qp.udp_source_port},
                                          {"sent_bytes", qp.usage.sent_bytes},
                                          {"cnps", qp.usage.cnps},
                                          {"rate_bps", qp.pace.rate_bps},
                                          {"limit_bps", qp.order.limit_bps}});
    }
  }
  return telemetry;
}

}  // namespace weir::agent
