// The commands that `weir` and `weir-agent` both have.
#pragma once

#include "weir/cli/common/command.h"

namespace weir::cli {

ExitStatus agent_run_command(const Command& self, const Arguments& arguments);
ExitStatus agent_status_command(const Command& self, const Arguments& arguments);
ExitStatus agent_policy_command(const Command& self, const Arguments& arguments);
ExitStatus agent_detach_command(const Command& self, const Arguments& arguments);
ExitStatus agent_switch_command(const Command& self, const Arguments& arguments);
ExitStatus trace_command(const Command& self, const Arguments& arguments);

inline constexpr Command kAgentRun{"agent run", "--policy FILE --dev NIC [options]",
                                   "Mark and pace this host's traffic by a policy; needs root",
                                   agent_run_command};
inline constexpr Command kAgentStatus{"agent status", "[options]",
                                      "Show what the agent enforces, its counters and its problems",
                                      agent_status_command};
inline constexpr Command kAgentPolicy{"agent policy", "POLICY [options]",
                                      "Give a running agent another policy", agent_policy_command};
inline constexpr Command kAgentDetach{"agent detach", "[options]",
                                      "End the agent, and put its interfaces back as they were",
                                      agent_detach_command};
inline constexpr Command kAgentSwitch{
    "agent switch", "--listen ADDRESS [options]",
    "On a SONiC switch, read its counters and write its thresholds for a controller",
    agent_switch_command};
inline constexpr Command kTrace{
    "trace", "[KIND]... [options]",
    "Watch the agent's marks, CNPs, rate changes and pacing delays; needs root", trace_command};

}  // namespace weir::cli
