#include "weir/cli/common/agent_addresses.h"

#include <fmt/format.h>

#include "weir/formats/text/text.h"

namespace weir::cli {

std::map<std::string, std::string> named_addresses(const Parsed& parsed,
                                                   const std::string& option) {
  std::map<std::string, std::string> addresses;
  for (const std::string& pair : parsed.list(option)) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos || equals == 0) {
      throw InputError(
          fmt::format("--{} {} does not start with a name; write it like {}=10.0.0.1:7765", option,
                      formats::in_quotes(pair), option == "switch" ? "leaf0" : "h0"));
    }
    if (!addresses.emplace(pair.substr(0, equals), pair.substr(equals + 1)).second)
      throw InputError(
          fmt::format("--{} names {} twice; keep one", option, pair.substr(0, equals)));
  }
  return addresses;
}

}  // namespace weir::cli
