#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weir::sdn {

// ECMP: each TCP or UDP flow leaves by one of the ports, by a hash of its addresses and ports.
struct SelectGroup {
  uint32_t id = 0;
  uint32_t salt = 0;  // or every tier would make the same choice
  std::vector<uint32_t> outputs;
};

// For OpenFlow 1.5, in which OVS lets a group name what it hashes. By default it ignores UDP ports.
std::string encode_group_mod(uint8_t version, const SelectGroup& group);

}  // namespace weir::sdn
