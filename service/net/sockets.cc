#include "weir/service/net/sockets.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/core/parse_number.h"
#include "weir/os/trust.h"

namespace weir::service {

std::filesystem::path socket_file(const std::string& address) {
  // The kernel would choose an abstract name, which has no owner and no mode.
  if (address == kUnix)
    throw InputError("'unix:' names no socket; write it like unix:/run/weir.sock");
  return address.substr(kUnix.size());
}

asio::ip::tcp::endpoint parse_tcp(const std::string& address) {
  const size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  boost::system::error_code bad_host;
  const asio::ip::address ip =
      asio::ip::make_address(host == "localhost" ? "127.0.0.1" : host, bad_host);
  const std::optional<uint16_t> port = parse_number<uint16_t>(address.substr(colon + 1));
  if (colon == std::string::npos || bad_host || !port) {
    throw InputError(fmt::format(
        "'{}' is not an address; write it like unix:/run/weir.sock or 127.0.0.1:9464", address));
  }
  return {ip, *port};
}

asio::ssl::context tls_context(const TlsFiles& files) {
  for (const std::filesystem::path& file : {files.certificate, files.key, files.authority})
    os::require_not_squatted(file);
  asio::ssl::context context(asio::ssl::context::tls);
  ::SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.set_verify_mode(asio::ssl::verify_peer | asio::ssl::verify_fail_if_no_peer_cert);
  // Or OpenSSL would wait at the terminal for the password of a key that has one.
  context.set_password_callback(
      [](size_t /*longest*/, asio::ssl::context::password_purpose /*purpose*/) {
        return std::string();
      });
  boost::system::error_code error;
  const auto check = [&](const std::filesystem::path& file, std::string_view what) {
    if (error)
      throw InputError(fmt::format("cannot use {} ({}); give {} in PEM form", file.string(),
                                   error.message(), what));
  };
  context.use_certificate_chain_file(files.certificate, error);
  check(files.certificate, "a certificate");
  context.use_private_key_file(files.key, asio::ssl::context::pem, error);
  check(files.key, "that certificate's key, with no password,");
  context.load_verify_file(files.authority, error);
  check(files.authority, "an authority's certificate");
  return context;
}

}  // namespace weir::service
