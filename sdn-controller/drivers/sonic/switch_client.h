#pragma once

#include "weir/formats/counters/description.h"
#include "weir/sdn-controller/drivers/sonic/agent_link.h"

namespace weir::sdn {

// Reads one switch through its agent, and keeps its description current.
class SwitchClient : public AgentLink {
 public:
  using AgentLink::AgentLink;

  // Unless its last reading is still under way.
  void start_reading(Time now, PriorityMask priorities);
  // The newest that has come since the last call.
  std::optional<SwitchReading> take_reading() { return std::exchange(reading_, std::nullopt); }
  // Nothing until it has answered.
  const std::optional<formats::counters::SwitchDescription>& description() const {
    return description_;
  }
  // Whether its ports have other places or neighbours than at the last call.
  bool take_new_layout() { return std::exchange(has_new_layout_, false); }

 private:
  void take(const Json& reply, Time at);
  void log_gaps(const SwitchReading& reading) const;

  std::optional<formats::counters::SwitchDescription> description_;
  uint64_t layout_ = 0;
  bool is_described_ = false;
  bool has_new_layout_ = false;
  bool has_logged_gaps_ = false;
  std::optional<SwitchReading> reading_;
  Json last_complaint_;
};

}  // namespace weir::sdn
