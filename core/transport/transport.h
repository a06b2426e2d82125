// The seam between a NIC and the protocol that its queue pairs speak.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "weir/core/config/queue_pair.h"
#include "weir/core/config/transport.h"
#include "weir/core/engine/timer.h"
#include "weir/core/transport/counters.h"

namespace weir {

// Hears what becomes of messages, in the order in which each queue pair was given them.
class MessageListener : Immovable {
 public:
  virtual ~MessageListener() = default;
  // Its last packet leaves for the first time, or may at any moment from now on.
  virtual void sent(Time now, QpId sender) = 0;
  // Of a READ, the first is when its request arrives, and the second when all of its data has.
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
  virtual bool is_lossy(QpId /*qp*/) const { return false; }
  // This queue pair has timed out, or has lost a packet that it was sending again.
  virtual void report_setback(Time /*now*/, QpId /*qp*/) {}
  // This queue pair has just sent a NAK.
  virtual void report_loss(Time /*now*/, QpId /*qp*/) {}

 protected:
  ~TransportPort() = default;
};

// What the queue pairs of one host share.
struct TransportContext {
  const TransportSettings& settings;
  Scheduler& scheduler;
  MessageListener& listener;
  TransportCounters counters;
};

// What a queue pair's transport is made from.
struct TransportPlace {
  QpId qp;
  const QueuePairSpec& spec;
  Rate line_rate;
  TransportContext& context;
  TransportPort& port;
};

class Transport : Immovable {
 public:
  struct Withdrawn {
    Bytes rest_of_message{};  // of one that is under way, which then ends with its next packet
    std::vector<Bytes> messages{};
  };

  virtual ~Transport() = default;
  virtual void post(Time now, Bytes message) = 0;
  // Only a reliable connection tells a SEND from a WRITE, or can READ.
  virtual void post_message(Time now, const Message& message) {
    WEIR_ASSERT(message.operation != RdmaOperation::read);
    post(now, message.size);
  }
  // Gives back what it has never sent, if it can.
  virtual Withdrawn withdraw() { return {}; }
  // Whether all that was posted has been acknowledged.
  virtual bool is_idle() const = 0;
  // Of the message that is arriving, in order.
  virtual Bytes partly_received() const = 0;
  // `window` is rate control's; 0 means none.
  virtual bool can_send(Bytes window) const = 0;
  // These two are for one that can send.
  virtual Bytes next_payload() const = 0;
  virtual void next_packet(Time now, Bytes window, Packet& packet) = 0;
  virtual void receive(Time now, const Packet& packet) = 0;
  // Carries on through other NICs, and sends again what the old ones may have lost.
  virtual void move(Time now, const QueuePairSpec& spec, TransportPort& port) = 0;
};

// A packet from this queue pair to its peer, with no header or size yet.
Packet addressed_from(QpId qp, const QueuePairSpec& spec, PacketKind kind);
Packet cnp_from(QpId qp, const QueuePairSpec& spec, Priority priority);

// An empty message takes one.
constexpr uint32_t packets_in(Bytes size, Bytes mtu) {
  return static_cast<uint32_t>(std::max<int64_t>(1, (size + mtu - 1_B).count() / mtu.count()));
}

// A message, as the packets that it takes: they are numbered on from the one before.
struct PostedMessage {
  uint64_t first;
  uint64_t end;
  Bytes size;

  static PostedMessage starting_at(uint64_t first, Bytes size, Bytes mtu) {
    return {first, first + packets_in(size, mtu), size};
  }
  Bytes offset_of(uint64_t number, Bytes mtu) const {
    return mtu * static_cast<int64_t>(number - first);
  }
  Bytes payload_of(uint64_t number, Bytes mtu) const {
    return std::min(mtu, size - offset_of(number, mtu));
  }
};

}  // namespace weir
