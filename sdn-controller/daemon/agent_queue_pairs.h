#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "weir/core/ip_address.h"
#include "weir/core/telemetry/plan.h"
#include "weir/json/json.h"

namespace weir::sdn {

// The queue pairs that one host's agent tells of, and which flow of the telemetry each is.
class AgentQueuePairs {
 public:
  // From the agent's `telemetry`. With `keeps_limits`, those that wait to be sent stay. Throws
  // RunError.
  void update_counts(const Json& queue_pairs, bool keeps_limits);
  void clear() { by_port_.clear(); }

  // Fills in what one round's flows of this host leave out. A flow gets nothing unless it fits one
  // queue pair, which no other flow fits. Returns whether any of them has a limit.
  bool complete(const Topology& topology, std::span<FlowSample* const> flows);
  // False if the flow is none of the queue pairs.
  bool set_limit(const FlowChange& change);
  // For the agent's `pace`.
  Json take_pending_limits();

 private:
  struct Counts {
    uint64_t sent_bytes = 0;
    uint64_t cnps = 0;
  };
  struct QueuePair {
    std::string device;
    uint32_t number = 0;
    std::optional<IpAddress> peer{};
    std::optional<QpId> flow{};
    Counts counted{};
    std::optional<Counts> reported{};  // at the last round that had new counts
    bool has_new_counts = false;
    uint64_t rounds = 0;  // since then
    Rate rate{};
    Rate limit{};
    Rate resume{};
  };

  QueuePair* find(uint16_t udp_source_port, const std::string& device, uint32_t number);
  static void fill(QueuePair& pair, FlowSample& flow);

  std::multimap<uint16_t, QueuePair> by_port_;  // UDP source ports are not unique
};

}  // namespace weir::sdn
