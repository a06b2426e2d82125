// The least change that takes one SONiC switch to a policy.
#pragma once

#include <string>
#include <vector>

#include "weir/formats/sonic/port_writer.h"

namespace weir::formats {

struct SwitchPatch {
  bool is_empty() const { return before == after; }
  // Each is a JSON patch for `config apply-patch`.
  std::string forward() const;
  std::string rollback() const;

  sonic::Json before;
  sonic::Json after;
  std::string scope;  // "/asic0", in a switch of several
  std::vector<std::string> ports_taken_down{};
  std::vector<std::string> why_taken_down{};  // a sentence for each profile that they stop sharing
};

// All that it is given must outlive it. Its calls throw InputError.
class SwitchPatcher {
 public:
  SwitchPatcher(const Document& policy, sonic::ConfigDb& config, const SwitchSettings& device,
                Flags& flags, Draft& notes);

  // For one that has no row of PORT_QOS_MAP. Returns it as it then is, still without PFC.
  PortSettings give_maps(PortSettings port, const PortSettings& model);
  // The port gets each setting in which `wanted` differs from `present`.
  void change(PortSettings port, PortSettings present, PortSettings wanted);
  SwitchPatch finish();

 private:
  const Document& policy_;
  sonic::ConfigDb& config_;
  const SwitchSettings& device_;
  Flags& flags_;
  Draft& notes_;
  sonic::Json before_;
  sonic::Json start_;  // for the editor
  std::vector<sonic::PortChange> changes_;
};

// For the names of the profiles of a switch's other rates.
std::string rate_suffix(Rate rate);
void note_what_sonic_lacks(const Policy& policy, Draft& out);

}  // namespace weir::formats
