#include "weir/agent/daemon/api/metrics.h"

#include <algorithm>
#include <array>
#include <span>

#include "weir/agent/daemon/nic/problem.h"
#include "weir/service/metrics.h"

namespace weir::agent {
namespace {

using service::Labels;

struct Metric {
  std::string_view name;
  const char* key;
  const char* help;
  double scale = 1;
};

constexpr auto kAgentMetrics = std::to_array<Metric>({
    {"healthy", "is_healthy", "1 if the policy is in force on every interface."},
    {"resident_memory_bytes", "resident_bytes", "The daemon's memory."},
    {"policy_changes_total", "policy_changes", "Policies taken up since the start."},
    {"policy_refusals_total", "policy_refusals", "Bad policies that were refused."},
});

constexpr auto kNicMetrics = std::to_array<Metric>({
    {"line_rate_bytes_per_second", "line_rate_bps", "The rate at which DCQCN starts.", 0.125},
    {"unclassified_packets_total", "unclassified_packets", "Packets of no class that were sent."},
    {"unclassified_bytes_total", "unclassified_bytes", "Their bytes on the wire."},
    {"rule_searches_total", "rule_searches", "Packets whose class was not in the flow table."},
    {"marks_received_total", "marks_received", "Packets that came in with CE."},
    {"unpaired_marks_total", "unpaired_marks", "Marks on RoCE for a queue pair that is not known."},
    {"cnps_sent_total", "cnps_sent", "CNPs that the eBPF programs sent."},
    {"cnps_received_total", "cnps_received", "CNPs for the queue pairs that are known."},
    {"roce_dscp_zero_sent_total", "roce_dscp_zero_sent", "RoCE packets that went out with DSCP 0."},
    {"roce_dscp_zero_received_total", "roce_dscp_zero_received", "Those that came in with it."},
    {"qdisc_drops_total", "qdisc_drops", "Packets that the agent's qdisc had no room for."},
    {"waiting_packets", "waiting_packets", "Packets in the agent's qdisc."},
    {"queue_pairs", "queue_pairs", "Queue pairs under the agent's rate control."},
    {"repairs_total", "repairs", "Times that the qdisc or the programs were put back."},
});

constexpr auto kClassMetrics = std::to_array<Metric>({
    {"class_packets_total", "packets", "Packets that were sent."},
    {"class_bytes_total", "bytes", "Their bytes on the wire."},
    {"class_pacing_delay_seconds_total", "pacing_delay_s", "The sum of their waits."},
    {"class_horizon_drops_total", "horizon_drops", "Packets that would have waited over 2 s."},
    {"class_flow_table_full_total", "flow_table_full", "Packets held only to their class's rate."},
    {"class_max_rate_bytes_per_second", "max_rate_bps", "The cap that is in force.", 0.125},
});

// Each is some labels, and the part of the status that they stand for.
using Subjects = std::vector<std::pair<Labels, const Json*>>;

void add_metrics(service::Scrape& scrape, std::span<const Metric> metrics,
                 const Subjects& subjects) {
  for (const Metric& metric : metrics) {
    scrape.family(metric.name, metric.help);
    for (const auto& [labels, subject] : subjects) {
      const Json& value = subject->at(metric.key);
      if (value.is_boolean()) scrape.sample(value.get<bool>() ? 1 : 0, labels);
      if (value.is_number()) scrape.sample(value.get<double>() * metric.scale, labels);
    }
  }
}

// Of one interface, or with no name, of the agent as a whole.
void add_problems(service::Scrape& scrape, const Json& problems, const std::string& device) {
  for (size_t kind = 0; kind < Problem::kNames.size(); ++kind) {
    if (device.empty() != (kind >= Problem::policy_refused)) continue;
    const std::string name(Problem::kNames[kind]);
    const bool is_active = std::any_of(problems.begin(), problems.end(), [&](const Json& problem) {
      return problem["kind"] == name && problem["dev"] == device;
    });
    Labels labels;
    if (!device.empty()) labels.push_back({"dev", device});
    labels.push_back({"kind", name});
    scrape.sample(is_active ? 1 : 0, std::move(labels));
  }
}

}  // namespace

std::string metrics_text(const Json& status) {
  const auto text = [](const Json& subject, const char* key) {
    return subject.at(key).get<std::string>();
  };
  service::Scrape scrape("weir_agent");
  Subjects nics;
  Subjects classes;
  scrape.family("info", "The release, and each interface's pacer.");
  for (const Json& nic : status["interfaces"]) {
    const std::string dev = text(nic, "name");
    scrape.sample(
        1, {{"dev", dev}, {"pacer", text(nic, "pacer")}, {"version", text(status, "version")}});
    nics.emplace_back(Labels{{"dev", dev}}, &nic);
    for (const Json& own : nic["classes"])
      classes.emplace_back(Labels{{"dev", dev}, {"class", text(own, "name")}}, &own);
  }
  scrape.family("policy_info", "The SHA-256 hash of the running policy, and its source.");
  scrape.sample(1, {{"hash", text(status, "policy_hash")},
                    {"source", status.at("is_policy_pushed") == true ? "call" : "file"}});
  scrape.family("problem", "1 while `weir agent status` lists a problem of this kind.");
  add_problems(scrape, status["problems"], "");
  for (const Json& nic : status["interfaces"])
    add_problems(scrape, status["problems"], text(nic, "name"));
  add_metrics(scrape, kAgentMetrics, {{Labels(), &status}});
  add_metrics(scrape, kNicMetrics, nics);
  add_metrics(scrape, kClassMetrics, classes);
  return scrape.text();
}

}  // namespace weir::agent
