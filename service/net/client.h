#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "weir/json/json.h"
#include "weir/service/net/tls_files.h"

namespace weir::service {

// Calls a Server on any machine, one call at a time, without blocking. It connects whenever it has
// to. For one thread.
class Client {
 public:
  struct Reply {  // NOLINT(bugprone-exception-escape): moving a Json does not throw
    Json result{};
    std::string error{};      // empty if there was none
    bool is_refusal = false;  // the error is the server's reply, and not a failure to get one
  };
  using Handler = std::function<void(const Reply&)>;

  // Throws InputError. Over TLS, the server's certificate must name the address.
  Client(const std::string& address, const std::optional<TlsFiles>& tls);
  ~Client();

  // `handler` is called from a later poll(), within `bound`. None may be under way.
  void start(const std::string& method, const Json& params, std::chrono::milliseconds bound,
             Handler handler);
  bool is_busy() const;
  // If no server would take a change over this address.
  std::optional<std::string_view> why_read_only() const;
  // Does what work there is for every client, without waiting.
  static void poll();
  // The same, until `is_done` or for `bound`.
  static void run_until(const std::function<bool()>& is_done, std::chrono::milliseconds bound);

  Reply call(const std::string& method, const Json& params, std::chrono::milliseconds bound);

 private:
  class Exchange;
  std::shared_ptr<Exchange> exchange_;
};

}  // namespace weir::service
