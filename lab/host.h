#pragma once

#include <unordered_map>

#include "weir/agent/host_programs.h"
#include "weir/core/fabric/backend.h"
#include "weir/lab/frame_store.h"
#include "weir/lab/net/namespace.h"
#include "weir/lab/wire/packet_codec.h"

namespace weir::lab {

// What the parts of a lab that handle frames have in common.
struct FrameContext {
  const Scenario& scenario;
  std::span<const QueuePairSpec> queue_pairs;
  size_t largest_frame;
  PacketCodec codec;
  FrameStore frames;
};

// One NIC of a lab host: an interface in the host's namespace with the eBPF programs on it, and the
// veth that joins it to the engine. Each frame crosses while virtual time stands still.
//
//   transport -> endpoint socket -> tc egress -> veth -> cable socket -> the NIC's port
//   transport <- endpoint socket <- tc ingress <- veth <- cable socket <- the link
class HostNic final : public HostPath {
 public:
  HostNic(FrameContext& context, PortId nic, const NetworkNamespace& host,
          const NetworkNamespace& switches);

  void add_queue_pair(QpId qp);

  void egress(Time now, Packet& packet) override;
  bool ingress(Time now, Packet& packet, Packet& cnp) override;
  void run_timer(Time now, QpId qp) override;
  weir_pace pace(QpId qp) const override { return programs_.pace(slots_.at(qp)); }
  weir_usage usage(QpId qp) const override { return programs_.usage(slots_.at(qp)); }
  void order(Time now, QpId qp, const weir_pace_order& order) override;

  weir_counters counters() const { return programs_.counters(); }
  void release_sockets(std::vector<os::Fd>& into);

 private:
  Packet take_from_cable();
  Packet decode(const FrameBytes& bytes) const;

  FrameContext& context_;
  PortId nic_;
  agent::HostPrograms programs_;
  std::optional<PacketSocket> cable_;
  std::optional<PacketSocket> roce_endpoint_;
  std::optional<PacketSocket> pause_endpoint_;
  std::unordered_map<QpId, agent::HostPrograms::Slot> slots_;
  FrameBytes scratch_;
};

}  // namespace weir::lab
