// The seam between a NIC and the protocol that its queue pairs speak.
#pragma once

#include <algorithm>
#include <string>

#include "weir/core/framing.h"
#include "weir/core/scheduler.h"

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
};

struct TransportSettings {
  Bytes mtu = 4096_B;  // payload
  uint32_t ack_every = 8;
  Bytes window;  // 0: none
  Time timeout = 10_ms;
  uint32_t retries = 7;
  Framing framing{};

  Bytes largest_frame() const {
    return std::max(framing.data_frame(mtu, true), framing.data_frame(mtu, false));
  }
};

inline constexpr Bytes kLargestMessage = 1024_MiB;

// Hears what becomes of messages, in the order in which each queue pair was given them.
class MessageListener : Pinned {
 public:
  virtual ~MessageListener() = default;
  virtual void delivered(Time now, QpId sender, Bytes size) = 0;
  virtual void acknowledged(Time now, QpId sender) = 0;
  virtual void failed(Time now, QpId sender, const std::string& why) = 0;
};

// What a transport needs from its NIC.
class TransportPort {
 public:
  // Sends ahead of data, unpaced.
  virtual void reply(Time now, const Packet& packet) = 0;
  virtual void has_more_to_send(Time now, QpId qp) = 0;

 protected:
  ~TransportPort() = default;
};

struct TransportCounters {
  uint64_t retransmissions = 0;
  uint64_t timeouts = 0;
  Bytes received;  // in order
};

class Transport : Pinned {
 public:
  virtual ~Transport() = default;
  virtual void post(Time now, Bytes message) = 0;
  // Whether all that was posted has been acknowledged.
  virtual bool is_idle() const = 0;
  // `window` is rate control's; 0 means none.
  virtual bool can_send(Bytes window) const = 0;
  virtual void next_packet(Time now, Bytes window, Packet& packet) = 0;
  virtual void receive(Time now, const Packet& packet) = 0;
  // Carries on through other NICs, and sends again what the old ones may have lost.
  virtual void move(Time now, const QueuePairSpec& spec, TransportPort& port) = 0;
};

uint32_t path_hash_of(const QueuePairSpec& spec);

// A packet from this queue pair to its peer, with no header or size yet.
Packet addressed_from(QpId qp, const QueuePairSpec& spec, PacketKind kind);

}  // namespace weir
