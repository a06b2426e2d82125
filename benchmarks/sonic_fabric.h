// The configurations of a sound SONiC fabric of rails, of any size.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

namespace weir::bench {

struct SonicFabricShape {
  int leaves = 4;
  int spines = 2;
  int rails = 2;
  int hosts_per_leaf = 4;
  int uplinks = 4;  // of a leaf, dealt out to the spines in turn
};

// By hostname: leaf0, spine0 and so on. The hosts are gpu0 and so on, with NICs rail0 and so on.
std::map<std::string, nlohmann::json> make_sonic_fabric(const SonicFabricShape& shape);

}  // namespace weir::bench
