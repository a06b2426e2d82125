#pragma once

#include <deque>
#include <map>

#include "weir/lab/hosts/host_nic.h"

namespace weir::lab {

struct HostSetup {
  const NetworkNamespace& switches;

  Guests guests;
  std::optional<std::filesystem::path>
      joined;  // someone's network namespace, in place of a new one
  const AlgorithmObject* algorithms = nullptr;  // if the policy needs them
};

// A host's network: its namespace, its NICs and their eBPF programs.
class Host : Immovable {
 public:
  Host(FrameContext& context, NodeId node, const HostSetup& setup);
  ~Host();

  const NetworkNamespace& network() const { return network_; }
  bool is_joined() const { return is_joined_; }
  std::deque<HostNic>& nics() { return nics_; }
  // The eBPF programs'.
  struct Counters {
    uint64_t classified = 0;
    uint64_t marks_received = 0;
    uint64_t cnps_sent = 0;
    uint64_t cnps_received = 0;
  };
  Counters counters() const;

  // These three are for programs' queue pairs, whose numbers on the wire are their own.
  void add_queue_pair(QpId qp, uint32_t number, uint32_t peer_number);
  void remove_queue_pair(QpId qp);
  void start_sender(QpId qp, uint32_t first_psn);

  // Writes the scenario's policy to the eBPF programs.
  void follow_policy();

 private:
  void load_programs(Rate line_rate, const HostSetup& setup);
  SharedPrograms& programs_of(QpId qp);
  void set_up_senders(SharedPrograms& shared) const;

  FrameContext& context_;
  NodeId node_;
  bool is_joined_;
  NetworkNamespace network_;
  std::map<Rate, SharedPrograms> programs_;
  std::deque<HostNic> nics_;
};

}  // namespace weir::lab
