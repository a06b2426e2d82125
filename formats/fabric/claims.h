// What each switch, and each row of a list of links, says is at the far end of a port.
#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>

#include "weir/formats/fabric/fabric.h"

namespace weir::formats::fabric {

// A switch by its place, and one of its ports.
using SwitchPort = std::pair<size_t, std::string>;

struct Claim {
  Neighbour neighbour;
  bool is_listed = false;  // or else it is of DEVICE_NEIGHBOR
};
using Claims = std::map<SwitchPort, Claim>;

// What like machines' names have in common: "gpu", of gpu17.
std::string stem_of(std::string name);

// A list's row comes before DEVICE_NEIGHBOR. Where they differ, the fabric gets a doubt.
Claims gather_claims(std::span<const Cable> list, Flags& flags, Fabric& fabric);

// A finding of the rule `neighbour`, at one port's claim.
Finding doubt_at(const Fabric& fabric, const SwitchPort& port, const Claim& claim,
                 Severity severity);
// "set DEVICE_NEIGHBOR|Ethernet0 to name gpu0 and port rail5"
std::string how_to_claim(const SwitchPort& port, const Claim& claim, const End& wanted);

}  // namespace weir::formats::fabric
