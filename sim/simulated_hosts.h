#pragma once

#include <map>
#include <vector>

#include "weir/core/fabric/backend.h"
#include "weir/core/scenario/scenario.h"

namespace weir::sim {

// Does for every simulated host what bpf/host.bpf.c does for a real one, with the same rate
// control.
class SimulatedHosts final : public HostPath {
 public:
  SimulatedHosts(const Scenario& scenario, std::span<const QueuePairSpec> queue_pairs);

  void egress(Time now, Packet& packet) override;
  bool ingress(Time now, Packet& packet, Packet& cnp) override;
  void run_timer(Time now, QpId qp) override;
  weir_pace pace(QpId qp) const override;
  weir_usage usage(QpId qp) const override { return states_[qp].usage; }
  void order(Time now, QpId qp, const weir_pace_order& order) override;
  void prefetch_state(QpId qp) const override { prefetch(&states_[qp]); }

 private:
  struct Profile {
    weir_cc_params cc;
    Priority priority;
    Ecn data_ecn;
    Feedback feedback;
  };
  struct alignas(64) State {
    const Profile* profile;
    bool mark_to_echo;
    weir_usage usage;
    weir_cc_state cc;
  };

  std::span<const QueuePairSpec> queue_pairs_;
  Priority cnp_priority_;
  std::map<std::pair<ClassId, Rate>, Profile> profiles_;
  std::vector<State> states_;
};

}  // namespace weir::sim
