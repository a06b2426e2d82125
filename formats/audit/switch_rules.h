// The rules that hold for any switch, whether a policy or SONiC's files describe it.
#pragma once

#include "weir/formats/audit/finding.h"
#include "weir/formats/switch/settings.h"

namespace weir::formats {

// What the hosts send.
struct HostTraffic {
  std::vector<uint8_t> roce_dscps;
  uint8_t cnp_dscp = kUsualCnpDscp;
  bool is_of_policy = true;  // or else of --roce-dscp
};

HostTraffic host_traffic_of(const Policy& policy);

// A fix names keys in these words.
enum class Vocabulary : uint8_t { policy, sonic };

// `is_simulated`: its links are the model's, whose peers react to a pause at once.
void audit_switch(const SwitchSettings& device, const HostTraffic& hosts, Vocabulary vocabulary,
                  bool is_simulated, Findings& out);

}  // namespace weir::formats
