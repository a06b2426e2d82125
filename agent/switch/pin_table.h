#pragma once

#include "weir/agent/switch/threshold_writer.h"

namespace weir::agent {

inline constexpr const char* kPinTable = "ACL_TABLE|WEIR_PINS";
inline constexpr const char* kPinRules = "ACL_RULE|WEIR_PINS|";

// An ACL rule that redirects one flow to a next hop.
struct PinRule {
  FlowKey flow;
  std::string next_hop;  // its IP address
  std::string port;

  // Nothing if the row is not such a rule.
  static std::optional<PinRule> of(const Hash& row);
  bool operator==(const PinRule&) const = default;
};

// The switch's pinned flows. A redirect outlives its next hop and would then drop the flow, so this
// releases a pin when its port goes down, its neighbour goes, or its route no longer leads that
// way. That needs no controller.
class PinTable {
 public:
  PinTable(Redis& redis, SwitchReader& reader, SwitchClock::duration confirm_within,
           Complain complain)
      : redis_(redis),
        reader_(reader),
        confirm_within_(confirm_within),
        complain_(std::move(complain)) {}

  // These throw RunError. With `is_dry`, it only checks.
  void pin(const FlowKey& flow, const std::string& port, bool is_dry);
  void release(const FlowKey& flow);
  // It also takes over the rules that an earlier agent left.
  void tend();

 private:
  struct Pin {
    PinRule rule;
    SwitchClock::time_point last_use;
    std::optional<SwitchClock::time_point> deadline{};  // until it is seen in the chip
    std::string route{};                                // the key of the last that was found
  };

  void adopt();
  Hash route_of(Pin& pin);
  std::optional<std::string> why_dead(Pin& pin);
  void confirm();

  Redis& redis_;
  SwitchReader& reader_;
  SwitchClock::duration confirm_within_;
  Complain complain_;
  std::map<FlowKey, Pin> pins_;
  SwitchClock::time_point next_adoption_;
  std::string cursor_ = "0";  // of the search of ASIC_DB
  SwitchClock::time_point search_began_;
  SwitchClock::time_point last_whole_search_began_;
};

}  // namespace weir::agent
