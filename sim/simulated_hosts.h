#pragma once

#include <list>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "weir/bpf/cc/host_path.h"
#include "weir/core/fabric/backend.h"
#include "weir/core/prefetch.h"
#include "weir/core/scenario/scenario.h"
#include "weir/plugins/native_algorithm.h"
#include "weir/sim/trailer_pool.h"

namespace weir::sim {

// Runs bpf/cc/host_path.h for every simulated host, as the eBPF programs do for a real one. Calls
// for different hosts may run at once. The scenario and the queue pairs must outlive it.
class SimulatedHosts final : public HostPath, public BulkPath {
 public:
  SimulatedHosts(const Scenario& scenario, std::span<const QueuePairSpec> queue_pairs);

  // Before the first packet.
  void watch(Fabric& fabric) { telemetry_.emplace(scenario_, fabric, trailers_); }

  // Before the first guest packet. It is given each one that a host takes in.
  void set_guest_sink(PacketSink& sink) { guest_sink_ = &sink; }
  // Null if the packet has none.
  const weir_trailer* trailer_of(const Packet& packet) {
    return scenario_.policy.uses_telemetry() ? trailers_.trailer_of(packet) : nullptr;
  }

  void egress(Time now, Packet& packet) override;
  bool ingress(Time now, Packet& packet, bool withholds_cnp, Packet& cnp) override;
  Packet make_cnp(QpId qp, PortId from, PortId to) override;
  void run_timer(Time now, QpId qp) override;
  weir_pace pace(QpId qp) const override;
  weir_usage usage(QpId qp) const override { return states_[qp].usage; }
  void order(Time now, QpId qp, const weir_pace_order& order) override;
  void tune(PortId nic, const std::optional<DcqcnTuning>& tuning) override;
  void prefetch_state(QpId qp) const override { prefetch(&states_[qp]); }
  Pace count_sent(Time now, QpId qp, Bytes frames) override;
  void receive_cnp(Time now, QpId qp) override;

 private:
  // Of a class, on one kind of NIC.
  struct Profile {
    weir_cc_params cc;
    Priority priority;
    bool ecn_capable;
    bool feedback_on_acks;
  };
  // Until the first CNP, only its first cache line is in use.
  struct alignas(64) State {
    const Profile* profile;
    uint32_t mark_to_echo;
    weir_usage usage;
    weir_cc_state cc;

    weir_path path() {
      return {&profile->cc, profile->feedback_on_acks, &cc, &mark_to_echo, &usage};
    }
  };
  struct alignas(64) Sender : weir_sender {
    NodeId host;
  };

  struct NicKind {
    Rate line_rate;
    std::optional<DcqcnTuning> tuning;
    std::vector<Profile> profiles;  // by class
  };

  const Profile& profile_of(const QueuePairSpec& spec, const std::optional<DcqcnTuning>& tuning);
  bool has_algorithm(QpId qp) const {
    return !senders_.empty() && senders_[qp].setup.algorithm != WEIR_NO_ALGORITHM;
  }
  // Out of line, so that DCQCN's packets do not pay for their stack frames.
  [[gnu::noinline]] void algorithm_egress(Time now, Packet& packet);
  [[gnu::noinline]] void algorithm_ingress(Time now, Packet& packet);
  static void run_algorithm(weir_sender* sender, void* self);

  std::vector<State> states_;
  std::vector<Sender> senders_;  // empty unless a class has a rate control of bpf/cc/sender.h
  const Scenario& scenario_;
  std::span<const QueuePairSpec> queue_pairs_;
  std::list<NicKind> nic_kinds_;
  std::multimap<PortId, QpId> by_nic_;  // made when a NIC is first tuned
  std::optional<plugins::NativeAlgorithm> own_algorithm_;
  PacketSink* guest_sink_ = nullptr;
  TrailerPool trailers_;
  std::optional<InBandTelemetry> telemetry_;
};

}  // namespace weir::sim
