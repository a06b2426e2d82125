#pragma once

#include <string>
#include <vector>

#include "weir/agent/daemon/config/state_folder.h"
#include "weir/agent/hardware/link_guard.h"

namespace weir::agent {

struct Leftovers {
  std::vector<std::string> failures;
  std::vector<std::string> held;  // a sentence for each NIC whose settings wait for consent
};

// Undoes all that an agent did to an interface, however far it got, and takes that out of the
// state. What is left stays there, for another try.
void restore_nic(const std::string& name, SavedState& state, LinkConsent consent, Leftovers& left);

struct Detached {
  std::vector<std::string> interfaces;
  std::vector<std::string> held;
};
// For every interface in the folder, which is emptied if nothing is left. Throws RunError if
// something fails, and may then be called again.
Detached detach_all(StateFolder& folder, LinkConsent consent);

// The interfaces that have an agent's programs, whatever any state folder says.
std::vector<std::string> attached_nics();
// For one whose record is lost. Its hardware settings stay. Throws RunError.
void detach_without_record(const std::string& name);

}  // namespace weir::agent
