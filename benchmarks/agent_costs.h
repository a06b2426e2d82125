// The cost of the host programs, on packets that a UDP socket sends through a real interface.
#pragma once

#include <cstdint>

namespace weir::bench {

struct AgentLoad {
  uint32_t rules;
  uint32_t flows;
  int rounds;
};

// Nanoseconds a packet by the kernel's own accounting, as medians of rounds that take turns.
struct AgentCosts {
  double nothing;  // a program that returns at once, which is the accounting's own cost
  double dscp_only;
  double marked;        // classified too
  double paced;         // classified and marked too, under a class's rate and a flow's
  double first_packet;  // of each flow after a change of policy, which searches the rules
  double whole_send;    // by the clock, from the socket to the far end, with the empty program
};

AgentCosts measure_agent(const AgentLoad& load);

}  // namespace weir::bench
