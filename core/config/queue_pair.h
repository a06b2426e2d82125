#pragma once

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

// A datagram is a SEND that nothing acknowledges.
enum class RdmaOperation : uint8_t { write, send, read, datagram };

// What a queue pair is given to do.
struct Message {
  Bytes size;
  RdmaOperation operation = RdmaOperation::write;
  bool has_immediate = false;
};

inline constexpr uint8_t kMostReadsAtOnce = 16;

// One end of a connection. Both ends can send.
struct QueuePairSpec {
  PortId nic;
  PortId peer_nic;
  uint16_t udp_source_port;  // the same in both directions
  ClassId traffic_class;
  bool within_host = false;  // then it uses the fast domain, and no NIC
  RankId rank = 0;
  RankId peer_rank = 0;
  // These three are of a reliable connection.
  Time timeout{};    // 0: the transport's own
  uint16_t mtu = 0;  // likewise
  uint8_t reads_at_once = kMostReadsAtOnce;
  bool is_programs = false;  // a real program connects it, while a lab runs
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
