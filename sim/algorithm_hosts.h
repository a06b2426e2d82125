#pragma once

#include "weir/bpf/cc/sender.h"
#include "weir/core/fabric/in_band_telemetry.h"
#include "weir/plugins/native_algorithm.h"

namespace weir::sim {

// Does for every simulated host what bpf/algorithm.bpf.c does for a real one. Like those programs,
// it comes after the usual path, and only if the policy needs it.
class AlgorithmHosts final : public HostPath, TrailerStore {
 public:
  AlgorithmHosts(const Scenario& scenario, std::span<const QueuePairSpec> queue_pairs,
                 HostPath& usual);

  // Before the first packet.
  void watch(Fabric& fabric);

  void egress(Time now, Packet& packet) override;
  bool ingress(Time now, Packet& packet, Packet& cnp) override;
  void run_timer(Time now, QpId qp) override;
  weir_pace pace(QpId qp) const override {
    return weir_sender_pace(&senders_[qp], usual_.pace(qp));
  }
  weir_usage usage(QpId qp) const override { return usual_.usage(qp); }
  void order(Time now, QpId qp, const weir_pace_order& order) override {
    usual_.order(now, qp, order);
  }
  void prefetch_state(QpId qp) const override { usual_.prefetch_state(qp); }

 private:
  static void run(weir_sender* sender, void* self);

  weir_trailer* trailer_of(const Packet& packet) override;
  void dropped(const Packet& packet) override;
  void add_trailer(Packet& packet, const weir_trailer& trailer);
  weir_trailer take_trailer(Packet& packet);

  const Scenario& scenario_;
  HostPath& usual_;
  std::optional<plugins::NativeAlgorithm> own_;
  std::vector<weir_sender> senders_;
  // By Packet::handle, since a packet has no room for one. A handle of 0 is none.
  std::vector<weir_trailer> trailers_{weir_trailer{}};
  std::vector<uint32_t> free_handles_;
  std::optional<InBandTelemetry> telemetry_;
};

}  // namespace weir::sim
