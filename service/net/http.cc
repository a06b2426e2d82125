#include "weir/service/net/http.h"

// Boost 1.74's Asio uses this without including it.
#include <utility>
// clang-format off
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
// clang-format on

#include <sstream>

namespace weir::service {
namespace {

namespace http = boost::beast::http;

HttpResponse route(std::string_view header, const HttpRoutes& routes) {
  http::request_parser<http::empty_body> parser;
  parser.header_limit(kLongestHttpHeader);
  boost::system::error_code error;
  parser.put(boost::asio::buffer(header.data(), header.size()), error);
  if (error) return {"This is not an HTTP request: " + error.message() + '\n', 400};

  const bool is_get = parser.get().method() == http::verb::get;
  const std::string target(parser.get().target());
  const auto found = routes.find(target.substr(0, target.find('?')));
  if (!is_get || found == routes.end()) {
    HttpResponse refusal{"Only GET is served, of:", 404};
    for (const auto& [path, handler] : routes) refusal.body.append(" ").append(path);
    refusal.body += '\n';
    return refusal;
  }
  try {
    return found->second();
  } catch (const std::exception& failure) {
    return {std::string(failure.what()) + '\n', 500};
  }
}

}  // namespace

std::string respond_to_http(std::optional<std::string_view> header, const HttpRoutes& routes) {
  HttpResponse given = header ? route(*header, routes) : HttpResponse{"Too long a header.\n", 431};
  http::response<http::string_body> response;
  response.result(given.status);
  response.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
  response.keep_alive(false);
  response.body() = std::move(given.body);
  response.prepare_payload();
  std::ostringstream bytes;
  bytes << response;
  return std::move(bytes).str();
}

}  // namespace weir::service
