#pragma once

#include <optional>
#include <vector>

#include "weir/core/config/switch_counter.h"
#include "weir/core/packet.h"

namespace weir {

struct Fault {
  enum class Kind : uint8_t {
    down,           // `ports` has one end of each link
    loss,           // likewise; `probability` is for each frame
    crc_errors,     // likewise; `probability` is for each bit
    slow_receiver,  // `ports` are NICs
    pause_storm,    // likewise
    routing_loop,   // packets for `host` leave by `ports`, which form a cycle
    telemetry,      // the switches of `ports` miss a sample by `probability`, and report `lag` late
  };

  // What befalls a switch's counters as a fault of telemetry begins.
  enum class CounterJump : uint8_t { none, reset, wrap };

  Kind kind = Kind::down;
  std::vector<PortId> ports;
  Time at;
  std::optional<Time> duration;  // left out: for good
  Time reroute_after;
  Time lag;
  double probability = 0;
  std::optional<PacketKind> frames;  // left out: all
  double drain_share = 1;
  NodeId host = 0;
  std::vector<SwitchCounter> absent;
  CounterJump counter_jump = CounterJump::none;

  bool is_in_force(Time now) const { return now >= at && (!duration || now < at + *duration); }
};

}  // namespace weir
