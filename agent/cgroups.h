#pragma once

#include <map>
#include <string>

#include "weir/core/config/policy.h"

namespace weir::agent {

// By path; 0 for one that does not exist. A cgroup that is made again has a new id.
using CgroupIds = std::map<std::string, uint64_t>;

// Of those that the policy's rules name.
CgroupIds find_cgroups(const Policy& policy);

}  // namespace weir::agent
