// Who may make which call. Every listener answers through this, and decides nothing by itself.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/json/json.h"
#include "weir/service/caller.h"

namespace weir::service {

enum class Access : uint8_t {
  read,
  write,     // anything that the daemon keeps or acts on, telemetry too
  shutdown,  // of the daemon itself
};

// How the error begins when a call is refused for who made it, and not for what it holds.
inline constexpr std::string_view kNotAllowed = "not allowed: ";

// Why such a caller may not make such a call, and what would let it. Nothing if it may.
std::optional<std::string_view> why_denied(Caller::Auth auth, Access access);

class Dispatcher {
 public:
  struct Method {
    std::string name;
    Access access;
    std::function<Json(const Json& params, const Caller& caller)> handler;
  };
  // Is told who changes something, once for each connection and method; and who is refused.
  using Log = std::function<void(std::string_view line)>;

  Dispatcher(std::vector<Method> methods, Log log)
      : methods_(std::move(methods)), log_(std::move(log)) {}

  // Throws RunError for an unknown method or a caller who may not, and whatever the handler throws.
  Json dispatch(Caller& caller, const std::string& name, const Json& params);

 private:
  void log_refusal(const Caller& caller, const Method& method, std::string_view why);

  std::vector<Method> methods_;
  Log log_;
  std::chrono::steady_clock::time_point counting_refusals_since_;
  uint64_t refusals_ = 0;
};

}  // namespace weir::service
