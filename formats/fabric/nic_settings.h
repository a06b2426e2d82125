// What a host's NIC does with priorities, from the output of `mlnx_qos`.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "weir/formats/switch/settings.h"
#include "weir/formats/text/text.h"

namespace weir::formats::fabric {

struct NicSettings {
  std::string host;
  std::string nic;  // empty if they are of all the host's NICs
  Placed<bool> trusts_dscp;
  std::array<Placed<Priority>, kHighestDscp + 1> priority_of{};
  Placed<PriorityMask> pfc_enabled{};
};

// Also a .txt that a failed command left, empty or with its complaint, so that it is named.
bool is_nic_output(const SourceFile& file);
// The file is HOST.txt or HOST.NIC.txt. A line with the command names the NIC whose output follows.
// Throws InputError.
std::vector<NicSettings> read_nic_settings(const SourceFile& file);

}  // namespace weir::formats::fabric
