#pragma once

#include "weir/formats/counters/nic_counters.h"
#include "weir/sdn-controller/drivers/sonic/agent_link.h"

namespace weir::sdn {

// Reads a host's NICs through its agent.
class NicClient : public AgentLink {
 public:
  struct Reading {
    std::map<std::string, formats::counters::NicCounters> counters;  // by interface
    std::optional<uint64_t> cnps;                                    // since the reading before
    std::optional<DcqcnTuning> tuning;
  };

  using AgentLink::AgentLink;

  // Unless its last reading is still under way.
  void start_reading();
  // The newest that has come since the last call.
  std::optional<Reading> take_reading() { return std::exchange(reading_, std::nullopt); }

 private:
  void take(const Json& reply);

  std::optional<Reading> reading_;
  std::map<std::string, uint64_t> cnps_;  // by interface, as last read
};

}  // namespace weir::sdn
