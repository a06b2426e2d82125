#pragma once

#include <array>

#include "weir/service/metric_table.h"

namespace weir::agent {

inline constexpr auto kMetricRows = std::to_array<service::Metric>({
    {"info", "dev pacer version", "Always 1. It names the interface's pacer and Weir's release."},
    {"policy_info", "hash source",
     "Always 1. `hash` is the SHA-256 of the running policy's text, and `source` is `file` or "
     "`call`."},
    {"problem", "dev kind",
     "1 while `weir agent status` lists a problem of this kind. A problem of the whole agent has "
     "no `dev`."},
    {"healthy", "", "1 if the policy is in force on every interface."},
    {"resident_memory_bytes", "", "The daemon's resident memory."},
    {"policy_changes_total", "", "Policy changes since the agent started."},
    {"policy_refusals_total", "", "Invalid policies that the agent refused."},

    {"line_rate_bytes_per_second", "dev", "The rate at which DCQCN starts."},
    {"unclassified_packets_total", "dev", "Packets sent that matched no class."},
    {"unclassified_bytes_total", "dev", "Bytes on the wire of packets that matched no class."},
    {"rule_searches_total", "dev",
     "Searches of the policy's rules, for packets whose class was not in the flow table."},
    {"marks_received_total", "dev", "Packets received with an ECN mark (CE)."},
    {"unpaired_marks_total", "dev",
     "Marked RoCE packets that got no CNP, because their queue pair is unknown."},
    {"cnps_sent_total", "dev", "CNPs that the eBPF programs sent."},
    {"cnps_received_total", "dev", "CNPs received for known queue pairs."},
    {"roce_dscp_zero_sent_total", "dev", "RoCE packets sent with DSCP 0."},
    {"roce_dscp_zero_received_total", "dev", "RoCE packets received with DSCP 0."},
    {"qdisc_drops_total", "dev", "Packets that the agent's qdisc had no room for."},
    {"waiting_packets", "dev", "Packets waiting in the agent's qdisc."},
    {"queue_pairs", "dev", "Queue pairs under the agent's rate control."},
    {"repairs_total", "dev",
     "Times that the agent put back its qdisc or programs, after something displaced them."},

    {"class_packets_total", "dev class", "Packets that the class sent."},
    {"class_bytes_total", "dev class", "Bytes that the class sent, as counted on the wire."},
    {"class_pacing_delay_seconds_total", "dev class",
     "The sum of the times for which pacing held the class's packets."},
    {"class_horizon_drops_total", "dev class",
     "Packets dropped because pacing would have held them for over 2 s."},
    {"class_flow_table_full_total", "dev class",
     "Packets paced only at their class's rate, because the flow table was full."},
    {"class_max_rate_bytes_per_second", "dev class",
     "The class's rate cap that is in force. A class without a cap has no sample."},
});

inline constexpr service::MetricTable kMetrics{"weir_agent", kMetricRows};

}  // namespace weir::agent
