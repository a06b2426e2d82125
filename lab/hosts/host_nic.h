#pragma once

#include <unordered_map>

#include "weir/agent/host_programs.h"
#include "weir/core/fabric/backend.h"
#include "weir/lab/frames/frame_context.h"
#include "weir/lab/hosts/algorithm_programs.h"

#include "weir/lab/net/namespace.h"
#include "weir/lab/net/packet_socket.h"

namespace weir::lab {

// The NICs of a host that have one rate share these, so a queue pair keeps its state if it moves.
struct SharedPrograms {
  agent::HostPrograms programs;
  std::unordered_map<QpId, agent::HostPrograms::Slot> slots{};
  std::optional<AlgorithmPrograms> algorithms{};  // only if the policy needs them
};

// Whether hosts run programs, and on which clock.
enum class Guests : uint8_t { none, in_lockstep, on_wall_clock };

struct NicSetup {
  const NetworkNamespace& host;
  const NetworkNamespace& switches;

  std::string interface;
  Guests guests;
};

// One NIC of a lab host: an interface in the host's namespace with the eBPF programs on it, and the
// veth that joins it to the engine. A queue pair's frame crosses while virtual time stands still.
//
//   transport -> endpoint socket -> tc egress -> veth -> cable socket -> the NIC's port
//   transport <- endpoint socket <- tc ingress <- veth <- cable socket <- the link
//
// A guest's frames come and go by the kernel's IP stack in place of the endpoint socket.
class HostNic final : public HostPath {
 public:
  HostNic(FrameContext& context, PortId nic, SharedPrograms& shared, const NicSetup& setup);

  void egress(Time now, Packet& packet) override;
  bool ingress(Time now, Packet& packet, bool withholds_cnp, Packet& cnp) override;
  Packet make_cnp(QpId qp, PortId from, PortId to) override;
  void run_timer(Time now, QpId qp) override;
  weir_pace pace(QpId qp) const override;
  weir_usage usage(QpId qp) const override { return programs_.queue_pairs()[slots_.at(qp)].usage; }
  void order(Time now, QpId qp, const weir_pace_order& order) override;
  void tune(PortId nic, const std::optional<DcqcnTuning>& tuning) override;

  // Of the RoCE that has come in.
  struct Congestion {
    uint64_t marks = 0;
    uint64_t cnps_handled = 0;
    uint64_t cnps_ignored = 0;  // for a class without DCQCN
  };
  const Congestion& congestion() const { return congestion_; }

  // Adds what waits on the cable to the context's guests.
  void read_guests(Time now);
  FrameSocket& cable() { return *cable_; }
  int interface_index() const { return interface_index_; }
  // Programs may take their interface down, or lower its MTU.
  uint64_t frames_refused() const { return frames_refused_; }
  void release_sockets(std::vector<std::unique_ptr<FrameSocket>>& into);

 private:
  Packet take_from_cable();
  Packet take_from_endpoint(const Packet& expected);
  void count_congestion(const Packet& packet);
  void keep_guest();
  FrameHandle store_incoming();

  FrameContext& context_;
  PortId nic_;
  agent::HostPrograms& programs_;
  const std::optional<AlgorithmPrograms>& algorithms_;
  const std::unordered_map<QpId, agent::HostPrograms::Slot>& slots_;
  bool carries_guests_;
  int interface_index_ = 0;
  uint64_t frames_refused_ = 0;
  Congestion congestion_;
  std::unique_ptr<PacketSocket> cable_;
  std::unique_ptr<FrameSocket> roce_endpoint_;  // only where there are queue pairs
  std::unique_ptr<FrameSocket> pause_endpoint_;
  IncomingFrame incoming_;
};

}  // namespace weir::lab
