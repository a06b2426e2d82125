// A policy has one set of thresholds for each rate, and a switch's ports may all differ.
#pragma once

#include <optional>

#include "weir/formats/switch/settings.h"

namespace weir::formats::sonic {

// One of the largest group of like ports, among those of this rate if one is given. Ports with PFC
// come first, and then those that are not shut down. Null if there is none.
const PortSettings* typical_port(const SwitchSettings& device, std::optional<Rate> rate = {});
// Apart from what follows a port's speed or cable.
bool are_alike(const PortSettings& a, const PortSettings& b);
// With their speed, thresholds and buffers too.
bool are_the_same(const PortSettings& a, const PortSettings& b);

}  // namespace weir::formats::sonic
