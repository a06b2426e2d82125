// What a switch does, port by port, and where each setting was written. A policy and a SONiC
// configuration both come to this, so that one audit serves both and the two can be compared.
#pragma once

#include <array>
#include <string>

#include "weir/core/config/chip.h"
#include "weir/core/config/policy.h"
#include "weir/formats/yaml/field.h"

namespace weir::formats {

inline constexpr uint8_t kUsualRoceDscp = 26;
inline constexpr uint8_t kUsualCnpDscp = 48;

template <class T>
struct Placed {
  T value{};
  Location where{};

  bool operator==(const Placed& other) const { return value == other.value; }
};

struct Marking {
  Bytes kmin;
  Bytes kmax;
  double pmax = 1;

  bool operator==(const Marking&) const = default;
};

// Of one priority.
struct QueueSettings {
  Placed<bool> lossless{};
  Placed<std::optional<Marking>> ecn{};
  Placed<std::optional<PfcSettings>> buffer{};  // nothing if it is not known
  bool is_ecn_left_to_weir = false;             // to its defaults, or to a tuner
  bool needs_marks = true;                      // or else its senders have another signal
  bool strict = false;
  std::optional<int64_t> weight{};
  // The hardware's numbers for it.
  Priority queue = 0;
  Priority group = 0;

  bool operator==(const QueueSettings&) const = default;
};

// What the audit may say of a priority, where that depends on how a switch's files have it.
struct Advice {
  std::string why_unmarked = "it has PFC and no ECN thresholds";
  std::string to_mark = "give the class `ecn` and `cc: dcqcn`";
  std::string thresholds = "ecn.kmin and ecn.kmax";
  std::string for_headroom{};  // if raising it is not the remedy
};

struct PortSettings {
  bool has_pfc() const;
  // Whether any DSCP is mapped; and whether one is mapped to this priority.
  bool has_dscps() const;
  bool has_dscp_for(Priority priority) const;
  const QueueSettings& queue_of_dscp(uint8_t dscp) const {
    return queues[priority_of[dscp].value.value_or(0)];
  }

  std::string name{};
  uint32_t count = 1;  // of the ports that it stands for
  std::optional<Rate> rate{};
  std::optional<Time> round_trip{};  // of its cable
  Bytes largest_frame{};
  std::array<Placed<std::optional<Priority>>, kHighestDscp + 1> priority_of{};  // or else 0
  std::array<QueueSettings, kPriorities> queues{};
  Placed<std::optional<WatchdogSettings>> watchdog{};
  std::array<Advice, kPriorities> advice{};

  // The rest are SONiC's.
  std::array<Priority, kPriorities> pause_of{};  // each priority's number in pause frames
  std::array<Placed<Priority>, kPriorities> stopped_queue{};  // by a pause that it receives
  PriorityMask pfc_enabled = 0;                               // by the numbers in pause frames
  Placed<PriorityMask> unwatched{};  // those of them that the watchdog leaves out
  PriorityMask buffered_groups = 0;  // that have headroom, whether or not they pause
  bool is_ready_for_pfc = false;     // by its buffers, queues or watchdog, whether or not PFC is on
  bool has_maps = false;             // a row of PORT_QOS_MAP
  bool has_watchdog_row = false;
  bool is_shut_down = false;
};

struct SwitchSettings {
  // Beside ports with PFC, one with no sign of it is out of use or for management.
  std::vector<const PortSettings*> fabric_ports() const;

  std::vector<PortSettings> ports{};
  std::optional<Placed<Bytes>> pool{};  // that lossless traffic shares
  // A fragment may leave these out.
  bool has_dscp_map = true;
  bool has_ecn = true;
  bool has_pfc = true;
};

}  // namespace weir::formats
