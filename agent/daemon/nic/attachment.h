// Where the agent's programs run: first in tcx, or as tc filters if the kernel has no tcx.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "weir/agent/daemon/config/state_folder.h"
#include "weir/agent/host_programs.h"
#include "weir/agent/net/link.h"

namespace weir::agent {

class Attachment {
 public:
  // Before the programs are loaded, since they take the pins of those that they are to replace.
  Attachment(const Pins& pins, NicRecord& record, std::function<void()> save);

  // Puts them in place of an earlier agent's, back where they were removed, and ahead of any tcx
  // program that has got in front. Returns whether there was anything to do.
  bool reconcile(const Link& link, const HostPrograms& programs);
  // What runs before them and may keep packets from them, as of now.
  static std::optional<std::string> find_shadow(const Link& link, const HostPrograms& programs);

 private:
  bool reconcile_tcx(const Link& link, const HostPrograms& programs);
  bool reconcile_filters(const Link& link, const HostPrograms& programs);

  NicRecord& record_;
  std::function<void()> save_;
  std::array<os::Fd, 2> earlier_;  // by direction
};

// Throws RunError, with the reason, if the interface has no place for them.
void check_hook(const Link& link);
// For a dry run.
std::string describe_attachment(const Link& link);
// These find any agent's programs, in either place.
bool has_programs(int interface_index, const NicRecord& record);
void remove_programs(int interface_index, const NicRecord& record);

}  // namespace weir::agent
