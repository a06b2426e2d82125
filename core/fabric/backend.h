// What the simulator and the lab each supply to the model: links, and each host's packet path.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "weir/bpf/cc/rate_control.h"
#include "weir/core/engine/scheduler.h"
#include "weir/core/error.h"
#include "weir/core/packet.h"
#include "weir/core/transport/transport.h"

namespace weir {

// One port's way out. Every packet that a port takes ends in `carry` or `dropped`.
class Wire : Pinned {
 public:
  virtual ~Wire() = default;
  // The first bit leaves now, and the last reaches the far port at `arrival`.
  virtual void carry(Time now, Time arrival, const Packet& packet) = 0;
  virtual void dropped(const Packet& packet, DropReason reason) = 0;
};

// What a host does to packets between the transport and the NIC's port: it classifies and marks
// them, answers congestion with CNPs and runs rate control. In the lab that is the eBPF programs.
class HostPath : Pinned {
 public:
  virtual ~HostPath() = default;
  // Sets the priority and ECN field of data or an ACK that is about to leave.
  virtual void egress(Time now, Packet& packet) = 0;
  // Takes a packet in. True if that caused a CNP, which is then in `cnp`.
  virtual bool ingress(Time now, Packet& packet, Packet& cnp) = 0;
  virtual void run_timer(Time now, QpId qp) = 0;
  virtual weir_pace pace(QpId qp) const = 0;
  virtual weir_usage usage(QpId qp) const = 0;
  virtual void order(Time now, QpId qp, const weir_pace_order& order) = 0;
  // A hint that a packet of this queue pair comes soon.
  virtual void prefetch_state(QpId /*qp*/) const {}
};

class Backend : Pinned {
 public:
  virtual ~Backend() = default;
  virtual Scheduler& scheduler() = 0;
  virtual Wire& wire(PortId port) = 0;
  virtual HostPath& host_path(PortId nic) = 0;
  // The model has no TCP of its own.
  virtual std::unique_ptr<Transport> make_tcp(QpId /*qp*/, const QueuePairSpec& /*spec*/,
                                              TransportContext& /*context*/,
                                              TransportPort& /*port*/) {
    throw InputError("this backend has no TCP; use `weir sim`");
  }
};

}  // namespace weir
