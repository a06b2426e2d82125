#include "weir/sdn-controller/protocol.h"

namespace weir {

template <class Unit>
void to_json(nlohmann::json& json, const Quantity<Unit>& value) {
  json = value.count();
}

template <class Unit>
void from_json(const nlohmann::json& json, Quantity<Unit>& value) {
  value = Quantity<Unit>(json.get<int64_t>());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Thresholds, kmin, kmax, pmax, pfc_alpha)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(QueueSample, port, traffic_class, depth, watermark, sent, marks,
                                   drops, pause_frames, paused, pausing, pool_used, thresholds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Telemetry, at, queues)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Decision, at, port, traffic_class, before, after, reason)

namespace sdn {

Json encode_telemetry(const Telemetry& telemetry) { return telemetry; }
Telemetry decode_telemetry(const Json& message) { return message.get<Telemetry>(); }
Json encode_decisions(const std::vector<Decision>& decisions) { return decisions; }
std::vector<Decision> decode_decisions(const Json& message) {
  return message.get<std::vector<Decision>>();
}

}  // namespace sdn
}  // namespace weir
