// The daemon's metrics. The table is here because the drivers serve some of them.
#pragma once

#include <array>

#include "weir/service/metric_table.h"

namespace weir::sdn {

inline constexpr auto kMetricRows = std::to_array<service::Metric>({
    {"rounds_total", "", "Rounds of telemetry."},
    {"unknown_figure_rounds_total", "figure",
     "Rounds in which a sample lacked this figure, so that the rules which need it waited."},
    {"planning_seconds_total", "", "Time spent in tuners and guards."},
    {"changes_total", "of outcome",
     "Changes that were planned. `of` is `thresholds`, `flows` or `nics`. `outcome` is `applied`, "
     "`shadow` (only proposed), `refused` (by a guard) or `lost` (the write failed)."},
    {"alarms_raised_total", "kind", "Alarms raised."},
    {"alarms_standing", "kind", "Alarms that have not been cleared."},

    {"ovsdb_connected", "", "1 while the daemon is connected to OVSDB. Open vSwitch only."},
    {"ovsdb_connections_total", "", "Connections made to OVSDB. Open vSwitch only."},
    {"agent_up", "node", "1 if this switch's or host's agent answered its last call. SONiC only."},

    {"kmin_bytes", "port class", "ECN's Kmin, as the switch last had it."},
    {"kmax_bytes", "port class", "ECN's Kmax, as the switch last had it."},
    {"pmax_ratio", "port class", "ECN's Pmax, as the switch last had it."},
    {"pfc_alpha_ratio", "port class", "PFC's alpha, as the switch last had it."},
});

inline constexpr service::MetricTable kMetrics{"weir_controller", kMetricRows};

}  // namespace weir::sdn
