#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "weir/core/config/calibration.h"
#include "weir/core/workload/series.h"

namespace weir {

// The low-latency protocols put a flag beside the data, so a receiver needs no word that it has
// come: 4 bytes in every 8 under LL, and 8 in 128 under LL128.
enum class Protocol : uint8_t { ll, ll128, simple };

std::string_view name_of(Protocol protocol);
// What is sent for each byte of data.
double wire_ratio(Protocol protocol);

// The ranks that run one collective together. Where groups differ, it has the most hosts and the
// fewest GPUs.
struct GroupShape {
  uint32_t ranks = 0;
  uint32_t hosts = 0;
  uint32_t gpus_per_host = 0;
  uint32_t nics_per_gpu = 1;
  Rate nic_rate{};
  bool is_even = true;       // whether every host of every group has as many GPUs
  bool has_nvswitch = true;  // in every host

  bool operator==(const GroupShape&) const = default;
};

// A connection's buffer has this many slots.
inline constexpr uint32_t kBufferSlots = 8;

// A channel sends to this many peers at a time.
inline constexpr uint32_t kRoundsAtOnce = 8;

// How one call is cut up.
struct Method {
  uint32_t channels = 1;  // of a send: for each peer
  Bytes slice{};          // the most data in one message
  uint32_t slices_in_window = kBufferSlots;
  uint32_t slices_in_chunk = 1;        // of a ring
  std::optional<Protocol> protocol{};  // nothing: the bare algorithm
  uint32_t streams_in_channel = 1;     // which share its threads: a tree's two ways, or peers
  uint32_t channels_in_tree = 1;       // the two trees take the channels in runs of this many
  uint32_t send_channels = 0;          // for all peers together; 0 unless it is made of sends
  uint32_t streams_in_proxy = 1;       // that one GPU sends to other hosts at a time
  Rate gpu_rate{};                     // of its NICs, which they share
  bool uses_nvswitch = false;

  bool is_ideal() const { return !protocol; }
  bool operator==(const Method&) const = default;
};

// A channel's work on each slice that it sends, whose size counts without flags.
Stage stage_of(const Method& method, const Calibration& calibration, bool leaves_host);
// Its work on the last slice that it receives.
Time receiving_time(const Method& method, const Calibration& calibration, Bytes slice);
// One half comes before the kernel runs, and one after it.
inline Time half_launch(const Calibration& calibration) { return calibration.launch / 2; }

}  // namespace weir
