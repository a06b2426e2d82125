#pragma once

#include "weir/formats/convert/conversion.h"

namespace weir::formats {

struct ListedPort {
  std::string name;
  std::optional<Rate> rate{};
};

// Of --ports: names with commas between. "Ethernet0-24:8" is a range with a step, and "swp1@400G"
// has a rate. A name has nothing that a shell or a switch would act on, but for a wildcard.
std::vector<ListedPort> read_port_list(Flags& flags);

}  // namespace weir::formats
