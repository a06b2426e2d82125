// The settings on which the two ends of a link must agree.
#pragma once

#include <span>
#include <string>

#include "weir/formats/fabric/fabric.h"

namespace weir::formats::fabric {

struct LinkField {
  std::string_view name;  // in PORT, but for the cable's length
  std::string_view title;
  std::string_view left_out;  // what SONiC then takes; empty if that is the platform's choice
  bool keeps_link_down;       // if the ends differ
  std::string_view consequence;
};

inline constexpr std::string_view kCableField = "cable";

// What a difference in one explains comes after it.
std::span<const LinkField> link_fields();

// Null if the files do not have it.
const Node* node_of(const Switch& device, const std::string& port, const LinkField& field);
// In lower case. Empty if it is not known.
std::string value_of(const Switch& device, const std::string& port, const LinkField& field);
// False for a host's link, and where either end's is not known.
bool do_ends_differ(const Fabric& fabric, const Switch& device, const std::string& port,
                    const LinkField& field);

// The least MTU of a port that carries RoCE with this much payload.
Bytes mtu_for(Bytes payload);

}  // namespace weir::formats::fabric
