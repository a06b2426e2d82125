// HTTP for /metrics and /healthz: one GET to a connection.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace weir::service {

struct HttpResponse {
  std::string body;
  unsigned status = 200;
};
using HttpRoutes = std::map<std::string, std::function<HttpResponse()>>;  // by path

inline constexpr size_t kLongestHttpHeader = 16384;

// The bytes to send back for a request's header, or for none in place of one that was too long.
std::string respond_to_http(std::optional<std::string_view> header, const HttpRoutes& routes);

}  // namespace weir::service
