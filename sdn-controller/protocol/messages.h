// Telemetry and plans as JSON, for users' tuners and for the daemon's clients.
// docs/reference/tuners.md is the reference. Each decoder checks what it reads against the fabric,
// and throws RunError.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "weir/core/telemetry/fabric_view.h"
#include "weir/core/telemetry/plan.h"
#include "weir/json/json.h"

namespace weir::sdn {

inline constexpr int kProtocolVersion = 1;

// The keys of samples, by Figure. A sample has none for a figure that is unknown.
inline constexpr std::array<const char*, kFigureCount> kFigureKeys{
    "depth_bytes", "watermark_bytes", "packets",    "waited_over", "marks",
    "drops",       "pause_frames",    "paused_us",  "pausing_us",  "watchdog",
    "pool_used",   "kmax_bytes",      "sent_bytes", "cnps",        "backlogged",
    "rate_bps",    "limit_bps"};
std::vector<std::string> keys_of(Figures figures);

Json encode_fabric(const FabricView& view);

Json encode_telemetry(const FabricView& view, const Telemetry& telemetry);
Telemetry decode_telemetry(const FabricView& view, const Json& message);

// What a tuner answers to `telemetry`. Values that it leaves out stay as they are.
Plan decode_proposals(const FabricView& view, const Json& message, const Telemetry& telemetry);

// Each change has the keys of a proposal, and also its `outcome`, `time_us` and `inputs`.
Json encode_plan(const FabricView& view, const Plan& plan);
Plan decode_plan(const FabricView& view, const Json& message);

}  // namespace weir::sdn
