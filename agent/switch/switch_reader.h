#pragma once

#include <chrono>

#include "weir/agent/switch/redis.h"
#include "weir/agent/switch/sflow.h"
#include "weir/formats/dumps/switch_tables.h"

namespace weir::agent {

using SwitchClock = std::chrono::steady_clock;

// Reads a SONiC switch: its counters from Redis, and its flows from sFlow. It writes nothing.
class SwitchReader {
 public:
  // Throws InputError.
  SwitchReader(Redis& redis, std::optional<uint16_t> sflow_port);

  // These two throw RunError while Redis is away or has no counters.
  const formats::dumps::SwitchTables& tables();
  SwitchReading read(PriorityMask priorities);

  // Often enough that the socket does not overflow.
  void take_samples();
  // Nothing if sFlow has not shown it lately.
  std::optional<SwitchClock::time_point> last_seen(const FlowKey& flow) const;

 private:
  struct Flow {
    uint8_t dscp = 0;
    uint64_t bytes = 0;
    SwitchClock::time_point last_seen;
  };

  struct Poll {
    uint64_t bytes = 0;
    SwitchClock::time_point seen_at;
  };

  uint64_t guess_poll_time(const SwitchReading& reading, PriorityMask priorities);

  Redis& redis_;
  std::map<PriorityMask, Poll> polls_;
  std::optional<SflowSocket> sflow_;
  std::optional<formats::dumps::SwitchTables> tables_;
  Hash port_oids_;
  SwitchClock::time_point described_at_;
  std::map<uint32_t, uint32_t> ports_;                  // by ifIndex
  std::map<std::pair<FlowKey, uint32_t>, Flow> flows_;  // with the ifIndex
};

}  // namespace weir::agent
