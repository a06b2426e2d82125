// A line card's configuration has the queues of the whole chassis, and only some are its own.
#pragma once

#include <string>
#include <vector>

#include "weir/formats/sonic/fragment.h"

namespace weir::formats::sonic {

// As keys have them: "card1|Asic0". All is empty for a switch that is no chassis.
struct Cards {
  std::string own{};
  bool is_own_named = false;  // by DEVICE_METADATA
  std::vector<std::string> others{};
};

// Throws InputError if it cannot tell, and that matters.
Cards find_cards(const Fragment& whole);

}  // namespace weir::formats::sonic
