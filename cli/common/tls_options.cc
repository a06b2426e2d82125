#include "weir/cli/common/tls_options.h"

#include <algorithm>
#include <array>

namespace weir::cli {

void add_tls_options(po::options_description& options) {
  options.add_options()("tls-cert", text_value("FILE"),
                        "this end's certificate; with --tls-key and --tls-ca, TCP uses mutual TLS")(
      "tls-key", text_value("FILE"), "its key")(
      "tls-ca", text_value("FILE"), "the authority that signs the other end's certificate");
}

void add_tls_server_options(po::options_description& options) {
  add_tls_options(options);
  options.add_options()("tls-caller", po::value<Arguments>()->value_name("NAME"),
                        "a certificate that may make changes over TLS; may be repeated");
}

std::optional<service::TlsFiles> tls_files_of(const Parsed& parsed, const Arguments& addresses) {
  const std::array files{parsed.text("tls-cert"), parsed.text("tls-key"), parsed.text("tls-ca")};
  const Arguments callers = parsed.list("tls-caller");
  if (!files[0] && !files[1] && !files[2] && callers.empty()) return std::nullopt;
  if (!(files[0] && files[1] && files[2]))
    throw InputError("TLS needs --tls-cert, --tls-key and --tls-ca; give all three");
  const auto is_tcp = [](const std::string& address) {
    return !address.empty() && !address.starts_with("unix:");
  };
  if (std::ranges::none_of(addresses, is_tcp))
    throw InputError("TLS has no effect on Unix sockets; give a TCP address, or leave it out");
  if (!callers.empty() && !is_tcp(parsed.text("listen").value_or("")))
    throw InputError("--tls-caller has no effect unless --listen is a TCP address; leave it out");
  for (const std::string& name : callers) {
    // OpenSSL takes a leading dot for every name below it.
    if (name.empty() || name.starts_with('.'))
      throw InputError("--tls-caller '" + name + "' names no one caller; give its whole name");
  }
  return service::TlsFiles{*files[0], *files[1], *files[2], callers};
}

}  // namespace weir::cli
