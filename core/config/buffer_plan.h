// How a chip's buffer is divided for a set of ports. docs/reference/plan.md explains each sum.
#pragma once

#include <optional>
#include <vector>

#include "weir/core/config/chip.h"

namespace weir {

// Ports of one speed and cable.
struct PlannedPorts {
  int64_t count = 0;
  Rate rate;
  Time cable;                      // one way
  std::optional<Bytes> vendors{};  // the headroom in the platform's own table
};

struct BufferRequest {
  Chip chip;
  std::vector<PlannedPorts> ports;
  Bytes mtu;
  int64_t classes = 1;          // that are lossless
  double oversubscription = 1;  // of the headroom: above 1, the ports share a pool of it
  Time round_trip;              // from NIC to NIC
};

struct PortsPlan {
  HeadroomSum sum;
  Bytes headroom;  // that sum's, or the vendor's if that is more
  Bytes kmin{};
  Bytes kmax{};
  bool is_ecn_lowered = false;  // to stay below the pause point
};

struct BufferPlan {
  std::vector<PortsPlan> ports;
  Bytes reserves;
  Bytes all_headroom;   // of every lossless ingress
  Bytes kept_headroom;  // of the buffer
  Bytes pool;           // 0 or less if nothing is left
  Bytes least_pool;
  Bytes pause_point;  // the queue at which two senders are paused
  int64_t most_classes = 0;
  // How many ports can send to one at once: without a drop; and a round trip's burst, without a
  // pause.
  int64_t lossless_fan_in = 0;
  int64_t unpaused_fan_in = 0;

  bool fits() const { return pool >= least_pool; }
};

BufferPlan plan_buffer(const BufferRequest& request);

}  // namespace weir
