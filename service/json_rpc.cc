#include "weir/service/json_rpc.h"

#include <utility>

#include "weir/core/error.h"

namespace weir::service::json_rpc {

std::string request(uint64_t id, const std::string& method, Json params) {
  return dump({{"id", id}, {"method", method}, {"params", std::move(params)}}) + '\n';
}

std::string result_reply(const Json& id, Json result) {
  return dump({{"id", id}, {"result", std::move(result)}, {"error", nullptr}}) + '\n';
}

std::string error_reply(const Json& id, const std::string& error) {
  return dump({{"id", id}, {"result", nullptr}, {"error", error}}) + '\n';
}

std::optional<std::string> error_of(const Json& reply) {
  const Json error = reply.value("error", Json());
  if (error.is_null()) return std::nullopt;
  return error.is_string() ? error.get<std::string>() : dump(error);
}

const Json& only_argument(const Json& params) {
  if (!params.is_array() || params.size() != 1)
    throw RunError("\"params\" must be a list of one object");
  return params[0];
}

}  // namespace weir::service::json_rpc
