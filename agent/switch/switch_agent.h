#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "weir/service/net/tls_files.h"

namespace weir::agent {

struct SwitchAgentOptions {
  std::string redis;
  std::optional<uint16_t> sflow_port;
  std::string listen;
  std::optional<service::TlsFiles> tls;
  bool writes = false;  // or else it only says what it would
  std::chrono::milliseconds confirm_within{};
};

// Serves until a signal ends it. What it has written stays.
void run_switch_agent(const SwitchAgentOptions& options);

}  // namespace weir::agent
