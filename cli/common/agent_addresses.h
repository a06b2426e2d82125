#pragma once

#include <map>

#include "weir/cli/common/command.h"

namespace weir::cli {

inline constexpr const char* kSonicRedis = "unix:/var/run/redis/redis.sock";

// The values of an option that takes NAME=ADDRESS, by name. Throws InputError.
std::map<std::string, std::string> named_addresses(const Parsed& parsed, const std::string& option);

}  // namespace weir::cli
