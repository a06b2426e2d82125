#include "weir/cli/convert/metric_reference.h"

#include <fmt/format.h>

#include <string_view>

#include "weir/agent/daemon/api/metric_table.h"
#include "weir/sdn-controller/drivers/metric_table.h"
#include "weir/service/metrics.h"

namespace weir::cli {
namespace {

constexpr std::string_view kMetricsPage = R"(# Metrics

<!-- Generated from each daemon's metric_table.h by ./dev generate. -->

The agent and the controller serve Prometheus metrics at `/metrics`, on the address that `--metrics`
gives. The switch agent serves none.

## The agent

These come from `weir agent run`. `dev` is an interface, `class` is a class of the policy, and
`kind` is one of the agent's [problems](agent.md#problems). Packet counts last through a restart.
The agent also has [a health check, alert rules and a dashboard](agent-calls.md#metrics).

{}
## The controller

These come from `weir controller`. `figure` is a [key of telemetry](tuners.md#telemetry), and `kind`
is one of the controller's [alarms](controller.md#alarms). Nodes and ports have their names in the
topology, such as `leaf0` and `leaf0-h0`.

{})";

std::string markdown_of(const service::MetricTable& table) {
  std::string text = "| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n";
  for (const service::Metric& metric : table.rows) {
    const std::string labels =
        metric.labels.empty()
            ? ""
            : fmt::format("`{}`", fmt::join(service::label_names(metric), "`, `"));
    text += fmt::format("| `{}_{}` | {} | {} | {} |\n", table.prefix, metric.name,
                        metric.is_counter() ? "counter" : "gauge", labels, metric.help);
  }
  return text;
}

}  // namespace

std::string metric_reference() {
  return fmt::format(kMetricsPage, markdown_of(agent::kMetrics), markdown_of(sdn::kMetrics));
}

}  // namespace weir::cli
