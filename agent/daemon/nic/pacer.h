#pragma once

#include <map>

#include "weir/agent/daemon/config/options.h"
#include "weir/agent/net/qdiscs.h"

namespace weir::agent {

// Whether the interface needs the agent's qdisc for this policy. Linux discards what is sent while
// it changes a qdisc, so the agent changes none until there is something to pace.
bool needs_pacer(const Link& link, const Policy& policy, const Options& options);
// Throws RunError, with the reason, if the agent would have to undo somebody's work there.
void check_qdiscs(const Link& link, const Qdiscs& present, PacerChoice choice, bool is_needed);
// Throws InputError if another's qdisc would keep the agent from pacing there.
void require_room_to_pace(const std::string& device);
// Throws InputError if the policy has a rate that nothing would enforce.
void check_rates(const Policy& policy, PacerChoice choice);
// A sentence, if the kernel's default qdisc is there and puts a class behind traffic of none.
std::optional<std::string> find_demoted_class(const Qdiscs& present, const Policy& policy);

// The qdisc that makes one interface's packets wait.
class Pacer {
 public:
  // Chooses it, or takes over the one that an earlier agent left. It changes nothing.
  Pacer(const Link& link, PacerChoice choice);

  PacerChoice kind() const { return kind_; }
  weir_pacer for_programs() const;
  // Adds what is missing of it, and gives it the policy's rates. Returns whether anything was
  // missing. Throws if another's qdisc is in the way.
  bool reconcile(const Link& link, const Qdiscs& present, const Policy& policy);

 private:
  struct Rates {
    std::optional<Rate> of_class;
    std::optional<Rate> of_flow;
    Bytes largest_frame;
  };

  void set_htb_rates(const Link& link, const Policy& policy);

  PacerChoice kind_;
  std::map<Priority, Rates> htb_rates_;  // as last set
};

}  // namespace weir::agent
