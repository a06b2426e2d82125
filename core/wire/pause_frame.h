// IEEE 802.1Qbb and 802.3x frames as bytes, without the FCS.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "weir/core/config/policy.h"
#include "weir/core/packet.h"
#include "weir/core/topology/addresses.h"

namespace weir {

void encode_pause(const Packet& pause, const MacAddress& source, std::vector<uint8_t>& bytes,
                  PauseScope scope = PauseScope::priority);
std::optional<Packet> decode_pause(std::span<const uint8_t> bytes);

}  // namespace weir
