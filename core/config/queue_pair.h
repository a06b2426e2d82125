#pragma once

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

// One end of a connection. Both ends can send.
struct QueuePairSpec {
  PortId nic;
  PortId peer_nic;
  uint16_t udp_source_port;  // the same in both directions
  ClassId traffic_class;
  bool within_host = false;  // then it uses the fast domain, and no NIC
  RankId rank = 0;
  RankId peer_rank = 0;
  Time timeout{};  // of a reliable connection; 0: the transport's own
};

// What holds back a message that stands for many slices of a pipe.
struct TrainLimits {
  Bytes slice{};        // 0: it is no train
  Time turn{};          // between two slices, at the least
  Time preparing{};     // from a slice's grant until it leaves
  uint32_t window = 0;  // slices under way; 0: any number
};

inline constexpr Bytes kLargestMessage = 1024_MiB;

}  // namespace weir
