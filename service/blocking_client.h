#pragma once

#include <functional>
#include <string>

#include "weir/service/json_stream.h"

namespace weir::service {

// Calls a server on this machine, such as OVSDB or a lab, over one connection, and waits for each
// reply. For a server that may be far away or down, see net/client.h.
class BlockingClient {
 public:
  using NotificationHandler = std::function<void(const std::string& method, const Json& params)>;

  explicit BlockingClient(os::Stream server, NotificationHandler on_notification = {})
      : stream_(std::move(server)), on_notification_(std::move(on_notification)) {}

  // Throws RunError on an error reply, or on none in time.
  Json call(const std::string& method, Json params, os::Deadline deadline = os::Deadline());
  // Handles the notifications that have arrived, without waiting.
  void poll();

  int fd() { return stream_.socket().fd(); }

 private:
  void handle_request(const Json& request);

  JsonStream stream_;
  NotificationHandler on_notification_;
  uint64_t next_id_ = 0;
};

}  // namespace weir::service
