#pragma once

#include <string>

#include "weir/formats/convert/conversion.h"
#include "weir/formats/switch/settings.h"

namespace weir::formats {

// A class for each traffic class that a DSCP leads to, as the most typical port has them.
void write_sonic_policy(const SwitchSettings& device, Flags& flags, Draft& out);

// "ecn: {kmin: 100KB, kmax: 400KB, pmax: 0.2}", or "ecn: off".
std::string ecn_text(const std::optional<Marking>& ecn);
// What differs from `usual`; empty if nothing does.
std::string pfc_text(const PfcSettings& pfc, const PfcSettings& usual);

}  // namespace weir::formats
