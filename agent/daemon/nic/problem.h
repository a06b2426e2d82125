#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace weir::agent {

struct Problem {
  enum Kind : uint8_t {
    detached,
    not_pacing,
    shadowed,
    missing_cgroup,
    drift,
    needs_consent,
    unsupported,
    roce_dscp_zero,
    flow_table_full,
    drops,
    backlog,
    dcqcn_unenforced,
    policy_refused,
    policy_differs,
    state_unsaved,
  };
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"detached", "not_pacing", "shadowed", "missing_cgroup", "drift", "needs_consent",
       "unsupported", "roce_dscp_zero", "flow_table_full", "drops", "backlog", "dcqcn_unenforced",
       "policy_refused", "policy_differs", "state_unsaved"});

  // Whether some of the policy is not in force, and could be.
  bool is_fault() const {
    return kind == detached || kind == not_pacing || kind == shadowed || kind == drift ||
           kind == needs_consent;
  }
  std::string message() const { return device.empty() ? text : device + ": " + text; }

  Kind kind;
  std::string device;  // empty if it is of the agent as a whole
  std::string text;
};

}  // namespace weir::agent
