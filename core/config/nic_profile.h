// What a model of RoCE NIC was measured to do, beyond what its settings say. docs/reference/nics.md
// has the sources.
#pragma once

#include <span>
#include <string_view>

#include "weir/core/units.h"

namespace weir {

// Who shares one interval between CNPs.
enum class CnpLimit : uint8_t { queue_pair, address, port };

// The defaults are those of the ideal NIC.
struct NicProfile {
  CnpLimit cnp_limit = CnpLimit::queue_pair;
  Time least_cnp_interval{};  // whatever the policy has
  bool defers_cnps = false;   // a mark within the interval is answered at its end, and not ignored
  bool cnp_on_loss = false;   // a CNP goes with each NAK
  Time nak_delay{};           // from the packet that shows a gap to its NAK
  Time resend_delay{};        // from that NAK to the first packet that is sent again
  // These two act only in a class that is not lossless, as NVIDIA's doRoCE.sh sets them.
  Time adaptive_timeout{};  // the first, which doubles up to the queue pair's own; 0: that at once
  bool slow_restart = false;  // a timeout or a repeated loss halves the rate
  double hyper_scale = 1;     // the share of DCQCN's hyper step that it achieves
  // Exact clocks lock senders into phase with a full queue or a CNP timer, which real ones do not.
  bool has_jitter = false;
  bool follows_paper = false;  // as shipped, its DCQCN has the paper's settings and not NVIDIA's

  bool operator==(const NicProfile&) const = default;
};

struct NicModel {
  std::string_view name;
  NicProfile profile;
};

inline constexpr std::string_view kUsualNic = "connectx-5";
inline constexpr std::string_view kNicOfPaper = "connectx-3";
inline constexpr std::string_view kIdealNic = "ideal";

std::span<const NicModel> nic_models();

}  // namespace weir
