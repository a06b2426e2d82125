// Descriptions and readings as JSON, on the wire and in a recording. Each decoder throws RunError.
#pragma once

#include <nlohmann/json.hpp>

#include "weir/formats/counters/description.h"

namespace weir::formats::counters {

nlohmann::json encode(const SwitchDescription& description);
SwitchDescription decode_description(const nlohmann::json& message);

nlohmann::json encode(const SwitchReading& reading);
SwitchReading decode_reading(const nlohmann::json& message, Time at);

nlohmann::json encode(const Thresholds& thresholds);
Thresholds decode_thresholds(const nlohmann::json& list);

}  // namespace weir::formats::counters
