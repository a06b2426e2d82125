#include "weir/agent/daemon/api/metrics.h"

#include <algorithm>
#include <array>
#include <span>

#include "weir/agent/daemon/api/metric_table.h"
#include "weir/agent/daemon/nic/problem.h"
#include "weir/service/metrics.h"

namespace weir::agent {
namespace {

using service::LabelValues;

// A metric whose value is a field of the status.
struct StatusMetric {
  service::MetricRow row;
  const char* key;
  double scale = 1;
};

constexpr auto kAgentMetrics = std::to_array<StatusMetric>({
    {kMetrics["healthy"], "is_healthy"},
    {kMetrics["resident_memory_bytes"], "resident_bytes"},
    {kMetrics["policy_changes_total"], "policy_changes"},
    {kMetrics["policy_refusals_total"], "policy_refusals"},
});

constexpr auto kNicMetrics = std::to_array<StatusMetric>({
    {kMetrics["line_rate_bytes_per_second"], "line_rate_bps", 0.125},
    {kMetrics["unclassified_packets_total"], "unclassified_packets"},
    {kMetrics["unclassified_bytes_total"], "unclassified_bytes"},
    {kMetrics["rule_searches_total"], "rule_searches"},
    {kMetrics["marks_received_total"], "marks_received"},
    {kMetrics["unpaired_marks_total"], "unpaired_marks"},
    {kMetrics["cnps_sent_total"], "cnps_sent"},
    {kMetrics["cnps_received_total"], "cnps_received"},
    {kMetrics["roce_dscp_zero_sent_total"], "roce_dscp_zero_sent"},
    {kMetrics["roce_dscp_zero_received_total"], "roce_dscp_zero_received"},
    {kMetrics["qdisc_drops_total"], "qdisc_drops"},
    {kMetrics["waiting_packets"], "waiting_packets"},
    {kMetrics["queue_pairs"], "queue_pairs"},
    {kMetrics["repairs_total"], "repairs"},
});

constexpr auto kClassMetrics = std::to_array<StatusMetric>({
    {kMetrics["class_packets_total"], "packets"},
    {kMetrics["class_bytes_total"], "bytes"},
    {kMetrics["class_pacing_delay_seconds_total"], "pacing_delay_s"},
    {kMetrics["class_horizon_drops_total"], "horizon_drops"},
    {kMetrics["class_flow_table_full_total"], "flow_table_full"},
    {kMetrics["class_max_rate_bytes_per_second"], "max_rate_bps", 0.125},
});

// Each is some labels, and the part of the status that they stand for.
using Subjects = std::vector<std::pair<LabelValues, const Json*>>;

void add_metrics(service::Scrape& scrape, std::span<const StatusMetric> metrics,
                 const Subjects& subjects) {
  for (const StatusMetric& metric : metrics) {
    scrape.family(metric.row);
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
    scrape.sample(is_active ? 1 : 0, {device, name});
  }
}

}  // namespace

std::string metrics_text(const Json& status) {
  const auto text = [](const Json& subject, const char* key) {
    return subject.at(key).get<std::string>();
  };
  service::Scrape scrape(kMetrics);
  Subjects nics;
  Subjects classes;
  scrape.family(kMetrics["info"]);
  for (const Json& nic : status["interfaces"]) {
    const std::string dev = text(nic, "name");
    scrape.sample(1, {dev, text(nic, "pacer"), text(status, "version")});
    nics.emplace_back(LabelValues{dev}, &nic);
    for (const Json& own : nic["classes"])
      classes.emplace_back(LabelValues{dev, text(own, "name")}, &own);
  }
  scrape.family(kMetrics["policy_info"]);
  scrape.sample(
      1, {text(status, "policy_hash"), status.at("is_policy_pushed") == true ? "call" : "file"});
  scrape.family(kMetrics["problem"]);
  add_problems(scrape, status["problems"], "");
  for (const Json& nic : status["interfaces"])
    add_problems(scrape, status["problems"], text(nic, "name"));
  add_metrics(scrape, kAgentMetrics, {{LabelValues(), &status}});
  add_metrics(scrape, kNicMetrics, nics);
  add_metrics(scrape, kClassMetrics, classes);
  return scrape.text();
}

}  // namespace weir::agent
