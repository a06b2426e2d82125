// The messages of JSON-RPC 1.0, for every server and client. Each is written as one line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "weir/json/json.h"

namespace weir::service::json_rpc {

std::string request(uint64_t id, const std::string& method, Json params);
std::string result_reply(const Json& id, Json result);
std::string error_reply(const Json& id, const std::string& error);

// Nothing if the reply has a result.
std::optional<std::string> error_of(const Json& reply);

// The daemons' methods each take one object. Throws RunError.
const Json& only_argument(const Json& params);

}  // namespace weir::service::json_rpc
