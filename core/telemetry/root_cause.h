// Traces the congestion in one round of telemetry back to where it starts.
#pragma once

#include <map>
#include <utility>

#include "weir/core/telemetry/fabric_view.h"
#include "weir/core/telemetry/link_loads.h"
#include "weir/core/telemetry/link_state.h"

namespace weir {

// From the gravest down.
enum class Cause : uint8_t {
  deadlock,
  storm,
  slow_receiver,
  link_failure,
  incast,
  hash_collision,
  oversubscription
};
inline constexpr std::array<std::string_view, 7> kCauseNames{
    "deadlock", "storm",          "slow receiver",   "link failure",
    "incast",   "hash collision", "oversubscription"};

// Its pointers lead into the telemetry.
struct Congestion {
  struct Pause {
    PortId port;   // that was paused
    PortId after;  // the next on the way to the root
    Time duration;
  };

  Cause cause = Cause::oversubscription;
  const QueueSample* root = nullptr;
  std::vector<Pause> pauses{};             // in a deadlock, the circle is among them
  std::vector<const FlowSample*> flows{};  // through the root
  // Flows that were paused on their way elsewhere, and for how long.
  std::vector<std::pair<const FlowSample*, Time>> victims{};
};

class RootCauseFinder {
 public:
  explicit RootCauseFinder(const FabricView& view) : view_(view) {}

  std::vector<Congestion> find(const Telemetry& telemetry);

 private:
  class Round;

  const FabricView& view_;
  std::optional<LinkState> links_;  // made when first needed, since most runs never need it
  std::optional<LinkLoads> loads_;  // likewise, and only for telemetry from switches
};

}  // namespace weir
