// What `weir check` finds in files that are valid. docs/reference/audit.md is the reference.
#pragma once

#include <functional>

#include "weir/formats/audit/finding.h"
#include "weir/formats/audit/switch_rules.h"
#include "weir/formats/convert/conversion.h"
#include "weir/formats/document.h"
#include "weir/formats/sonic/config_db.h"

namespace weir::formats {

// `notes` gets what was assumed, and what could not be checked. These throw InputError.
void audit_document(const Document& document, Flags& flags, Findings& out, Draft& notes);
// How a policy's `by_port` names one of a switch's ports.
using PlaceOfPort = std::function<PortPlace(const std::string& port)>;
// `hosts` are the policies, if any, that the switch's hosts run. Returns what it has read.
SwitchSettings audit_sonic(sonic::ConfigDb& config, std::span<const Document> hosts,
                           const PlaceOfPort& place, Flags& flags, Findings& out, Draft& notes);
// What the hosts send: by each of those policies, or else by --roce-dscp and --cnp-dscp.
std::vector<HostTraffic> traffic_of_hosts(std::span<const Document> hosts, Flags& flags);

}  // namespace weir::formats
