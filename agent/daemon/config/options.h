#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "weir/agent/hardware/link_guard.h"
#include "weir/core/config/policy.h"
#include "weir/service/net/tls_files.h"

namespace weir::agent {

enum class PacerChoice : uint8_t { automatic, fq, htb, none };
inline constexpr std::array<std::string_view, 4> kPacerNames{"auto", "fq", "htb", "none"};

inline constexpr Bytes kLargestPolicy = 1_MB;

// This layer knows no file format. Both throw InputError.
struct PolicyReader {
  std::function<std::string(const std::filesystem::path& file)> read_text;
  std::function<Policy(const std::string& text, const std::string& name)> parse;
};

struct Options {
  std::filesystem::path policy_file;
  PolicyReader reader;
  std::vector<std::string> devices;
  PacerChoice pacer = PacerChoice::automatic;
  std::optional<Rate> line_rate;  // left out: each interface's own
  uint32_t flows = 0;
  uint32_t queue_pairs = 0;
  bool sets_hardware = true;
  LinkConsent link_consent = LinkConsent::withheld;
  std::filesystem::path state_folder;
  std::filesystem::path pin_folder;
  std::filesystem::path sysfs;
  std::optional<std::string> listen;
  std::optional<std::string> metrics;
  std::optional<service::TlsFiles> tls;
};

}  // namespace weir::agent
