#include "weir/service/blocking_client.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/service/json_rpc.h"

namespace weir::service {

Json BlockingClient::call(const std::string& method, Json params, os::Deadline deadline) {
  const uint64_t id = next_id_++;
  stream_.socket().write(json_rpc::request(id, method, std::move(params)));
  while (true) {
    Json message = stream_.read(deadline);
    if (message.contains("method")) {
      handle_request(message);
      continue;
    }
    // A server that could not read the request does not know its id.
    if (message["id"] != id && !message["id"].is_null()) continue;
    if (const std::optional<std::string> error = json_rpc::error_of(message))
      throw RunError(fmt::format("{} refused '{}': {}", stream_.socket().peer(), method, *error));
    if (message["id"] == id) return std::move(message["result"]);
  }
}

void BlockingClient::poll() {
  while (const std::optional<Json> message = stream_.try_read()) {
    if (message->contains("method")) handle_request(*message);
  }
}

void BlockingClient::handle_request(const Json& request) try {
  const std::string method = request.at("method");
  const Json& params = request.at("params");
  const Json id = request.value("id", Json());
  if (!id.is_null()) {
    // OVSDB's keepalive (RFC 7047, section 4.1.11).
    stream_.socket().write(method == "echo" ? json_rpc::result_reply(id, params)
                                            : json_rpc::error_reply(id, "unknown method"));
  } else if (on_notification_) {
    on_notification_(method, params);
  }
} catch (const Json::exception& error) {
  throw RunError(
      fmt::format("{} sent a malformed call: {}", stream_.socket().peer(), error.what()));
}

}  // namespace weir::service
