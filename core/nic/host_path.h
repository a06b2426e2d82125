#pragma once

#include "weir/bpf/cc/rate_control.h"
#include "weir/core/config/dcqcn_tuning.h"
#include "weir/core/immovable.h"
#include "weir/core/packet.h"

namespace weir {

// What a host does to packets between the transport and the NIC's port: it classifies and marks
// them, answers congestion with CNPs and runs rate control. In the lab that is the eBPF programs.
class HostPath : Immovable {
 public:
  virtual ~HostPath() = default;
  // Sets the priority and ECN field of data or an ACK that is about to leave.
  virtual void egress(Time now, Packet& packet) = 0;
  // Takes a packet in. True if that caused a CNP, which is then in `cnp`. It causes none if the
  // NIC withholds it, for a limit of its own.
  virtual bool ingress(Time now, Packet& packet, bool withholds_cnp, Packet& cnp) = 0;
  // One from this queue pair that the NIC sends of its own accord, between the NICs now in use.
  virtual Packet make_cnp(QpId qp, PortId from, PortId to) = 0;
  virtual void run_timer(Time now, QpId qp) = 0;
  virtual weir_pace pace(QpId qp) const = 0;
  virtual weir_usage usage(QpId qp) const = 0;
  virtual void order(Time now, QpId qp, const weir_pace_order& order) = 0;
  // For all that this NIC sends. Nothing is the policy's own.
  virtual void tune(PortId nic, const std::optional<DcqcnTuning>& tuning) = 0;
  // A hint that a packet of this queue pair comes soon.
  virtual void prefetch_state(QpId /*qp*/) const {}
};

}  // namespace weir
