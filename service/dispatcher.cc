#include "weir/service/dispatcher.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/core/error.h"

namespace weir::service {
namespace {

// Anybody can be refused, and must not fill the log by it.
constexpr uint64_t kRefusalsLoggedInAMinute = 10;

}  // namespace

std::optional<std::string_view> why_denied(Caller::Auth auth, Access access) {
  using Auth = Caller::Auth;
  if (auth == Auth::unlisted_certificate) return "no --tls-caller names this certificate";
  if (access == Access::read || auth == Auth::user_of_own_socket) return std::nullopt;
  if (access == Access::shutdown) return "only the daemon's own socket takes this call";
  if (auth == Auth::none)
    return "TCP without TLS names no caller; changes need a Unix socket, or TLS and --tls-caller";
  if (auth == Auth::certificate)
    return "changes need a named caller; start the daemon with --tls-caller NAME";
  return std::nullopt;
}

Json Dispatcher::dispatch(Caller& caller, const std::string& name, const Json& params) {
  const auto method = std::ranges::find(methods_, name, &Method::name);
  if (method == methods_.end()) {
    std::vector<std::string_view> names(methods_.size());
    std::ranges::transform(methods_, names.begin(), &Method::name);
    throw RunError(
        fmt::format("unknown method {}; use {}", dump(name.substr(0, 60)), fmt::join(names, ", ")));
  }
  if (const std::optional<std::string_view> why = why_denied(caller.auth, method->access)) {
    log_refusal(caller, *method, *why);
    throw RunError(fmt::format("{}{}", kNotAllowed, *why));
  }
  if (method->access != Access::read && caller.logged_methods.insert(name).second)
    log_(fmt::format("{} calls '{}'", caller.name, name));
  return method->handler(params, caller);
}

void Dispatcher::log_refusal(const Caller& caller, const Method& method, std::string_view why) {
  const auto now = std::chrono::steady_clock::now();
  if (refusals_ == 0 || now - counting_refusals_since_ > std::chrono::minutes(1)) {
    counting_refusals_since_ = now;
    refusals_ = 0;
  }
  if (++refusals_ > kRefusalsLoggedInAMinute) return;
  log_(fmt::format(
      "refused '{}' to {}: {}{}", method.name, caller.name, why,
      refusals_ == kRefusalsLoggedInAMinute ? " (no more refusals are logged this minute)" : ""));
}

}  // namespace weir::service
