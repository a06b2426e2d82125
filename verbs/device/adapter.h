#pragma once

#include <list>
#include <map>

#include "weir/core/transport/rc/rc_transport.h"
#include "weir/verbs/device/counters.h"
#include "weir/verbs/device/loopback.h"
#include "weir/verbs/device/observer.h"

namespace weir::verbs {

class QueuePair;
struct Context;

// One NIC, as programs see it.
struct Device {
  uint32_t address;
  Rate rate;
  int interface_index = 0;
  HardwareCounters counters{};
  bool was_up = true;
  std::list<const Context*> contexts{};
};

// The RDMA devices of one host. They number their queue pairs together.
class Adapter : Immovable {
 public:
  Adapter(std::vector<Device> devices, TransportContext& context, Network& network,
          Observer& observer);

  // These two are for the network. The first has what the model's header lacks, of the data packet
  // that one of the host's transports has just made.
  const RoceFrame& outgoing() const { return outgoing_; }
  void receive(Time now, const Packet& packet, const RoceFrame& frame);

  // Tells programs of the links that have gone down or come up.
  void follow_links();

  std::vector<Device>& devices() { return devices_; }
  // The largest of InfiniBand's that the fabric carries.
  ibv_mtu active_mtu() const;
  Network& network() const { return network_; }
  Observer& observer() const { return observer_; }

  // The rest is for queue pairs.
  uint32_t add(QueuePair& pair);
  void remove(uint32_t number) { pairs_.erase(number); }
  // Throws Refusal.
  std::unique_ptr<Attachment> attach(const Route& route);
  // Starts the next outgoing frame. Returns its payload, to be filled in.
  std::span<uint8_t> begin_frame(const RoceFrame& fields, Bytes payload);
  void stomp_frame() { outgoing_.is_stomped = true; }
  // They may be in the middle of a call, and the transport's timer may be pending.
  void retire(Time now, std::unique_ptr<Attachment> attachment,
              std::unique_ptr<Transport> transport, Time quiet_from);

 private:
  struct Retired {
    std::unique_ptr<Attachment> attachment;
    std::unique_ptr<Transport> transport;
  };

  std::vector<Device> devices_;
  TransportContext& context_;
  Network& network_;
  Observer& observer_;
  Loopback loopback_;
  std::map<uint32_t, QueuePair*> pairs_;
  uint32_t last_number_;
  RoceFrame outgoing_;
  std::vector<uint8_t> payload_;
  std::multimap<Time, Retired> retired_;
};

constexpr Bytes bytes_of_mtu(uint32_t mtu) { return 128_B * (int64_t{1} << mtu); }

}  // namespace weir::verbs
