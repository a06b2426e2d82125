// The keys and fields of SONiC's databases that Weir reads and writes.
#pragma once

#include <fmt/format.h>

#include <string>

#include "weir/core/telemetry/readings.h"

namespace weir::formats::dumps {

inline constexpr const char* kPortOids = "COUNTERS_PORT_NAME_MAP";
inline constexpr const char* kQueueOids = "COUNTERS_QUEUE_NAME_MAP";
inline constexpr const char* kGroupOids = "COUNTERS_PG_NAME_MAP";
inline constexpr const char* kTimeStamps = "COUNTERS:TIME_STAMP";
inline constexpr const char* kQueueTimeStamp = "QUEUE_STAT_COUNTER_Queue_Counter_time_stamp";
inline constexpr const char* kMetadata = "DEVICE_METADATA|localhost";

// Where a counter is: in its port's hash or its queue's. "{}" stands for the priority.
struct CounterField {
  SwitchCounter counter;
  bool is_of_port;
  std::string_view field;
};

// Of two for one counter, the first that a switch has counts. The watchdog's state is a word.
inline constexpr auto kCounterFields = std::to_array<CounterField>({
    {SwitchCounter::sent_bytes, false, "SAI_QUEUE_STAT_BYTES"},
    {SwitchCounter::sent_packets, false, "SAI_QUEUE_STAT_PACKETS"},
    {SwitchCounter::drops, false, "SAI_QUEUE_STAT_DROPPED_PACKETS"},
    {SwitchCounter::marks, false, "SAI_QUEUE_STAT_WRED_ECN_MARKED_PACKETS"},
    {SwitchCounter::pauses_received, true, "SAI_PORT_STAT_PFC_{}_RX_PKTS"},
    {SwitchCounter::pauses_sent, true, "SAI_PORT_STAT_PFC_{}_TX_PKTS"},
    {SwitchCounter::paused_us, true, "SAI_PORT_STAT_PFC_{}_RX_PAUSE_DURATION_US"},
    {SwitchCounter::paused_us, true, "SAI_PORT_STAT_PFC_{}_RX_PAUSE_DURATION"},
    {SwitchCounter::paused_us, true, "EST_PORT_STAT_PFC_{}_RX_PAUSE_DURATION_US"},
    {SwitchCounter::occupancy, false, "SAI_QUEUE_STAT_CURR_OCCUPANCY_BYTES"},
    {SwitchCounter::watermark, false, "SAI_QUEUE_STAT_SHARED_WATERMARK_BYTES"},
});
inline std::string name_of(const CounterField& field, Priority priority) {
  return fmt::format(fmt::runtime(field.field), priority);
}
inline constexpr const char* kWatchdogState = "PFC_WD_STATUS";
inline constexpr const char* kIngressDrops = "SAI_INGRESS_PRIORITY_GROUP_STAT_DROPPED_PACKETS";

// In ASIC_DB.
inline std::string asic_key(std::string_view type, std::string_view oid) {
  return fmt::format("ASIC_STATE:SAI_OBJECT_TYPE_{}:{}", type, oid);
}
inline constexpr const char* kWredOfQueue = "SAI_QUEUE_ATTR_WRED_PROFILE_ID";
inline constexpr const char* kProfileOfGroup = "SAI_INGRESS_PRIORITY_GROUP_ATTR_BUFFER_PROFILE";
inline constexpr const char* kAsicKmin = "SAI_WRED_ATTR_GREEN_MIN_THRESHOLD";
inline constexpr const char* kAsicKmax = "SAI_WRED_ATTR_GREEN_MAX_THRESHOLD";
inline constexpr const char* kAsicPmax = "SAI_WRED_ATTR_GREEN_DROP_PROBABILITY";
inline constexpr const char* kAsicAlpha = "SAI_BUFFER_PROFILE_ATTR_SHARED_DYNAMIC_TH";
inline constexpr const char* kAsicSource = "SAI_ACL_ENTRY_ATTR_FIELD_SRC_IP";
inline constexpr const char* kAsicDestination = "SAI_ACL_ENTRY_ATTR_FIELD_DST_IP";
inline constexpr const char* kAsicSourcePort = "SAI_ACL_ENTRY_ATTR_FIELD_L4_SRC_PORT";
inline constexpr const char* kAsicRedirect = "SAI_ACL_ENTRY_ATTR_ACTION_REDIRECT";
inline constexpr const char* kAsicNextHop = "SAI_NEXT_HOP_ATTR_IP";

// In CONFIG_DB.
inline constexpr const char* kConfigKmin = "green_min_threshold";
inline constexpr const char* kConfigKmax = "green_max_threshold";
inline constexpr const char* kConfigPmax = "green_drop_probability";
inline constexpr const char* kConfigAlpha = "dynamic_th";

}  // namespace weir::formats::dumps
