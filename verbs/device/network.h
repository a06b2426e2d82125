// What the device needs from the fabric that it is plugged into.
#pragma once

#include <memory>
#include <optional>

#include "weir/core/transport/transport.h"
#include "weir/verbs/protocol.h"

namespace weir::verbs {

// A request that fails, with the errno that the program gets.
struct Refusal {
  int error;
};

inline void require(bool condition, int error = EINVAL) {
  if (!condition) throw Refusal{error};
}

// From one queue pair to another. Addresses are in host byte order.
struct Route {
  uint32_t own_address = 0;
  uint32_t own_qp = 0;
  uint32_t peer_address = 0;
  uint32_t peer_qp = 0;
  uint32_t flow_label = 0;
  uint8_t traffic_class = 0;
  bool is_datagram = false;
  Bytes mtu{};
  std::optional<size_t> workload{};
};

// One end of a connection, for a transport to use.
class Attachment : Immovable {
 public:
  virtual ~Attachment() = default;
  virtual TransportPlace place() = 0;
  // From now on it takes packets from this one; or with null, never again.
  virtual void serve(Transport* transport) = 0;
  virtual void start_sending(uint32_t /*first_psn*/) {}
};

// One host's view of it. Frames that come in go to Adapter::receive().
class Network : Immovable {
 public:
  virtual ~Network() = default;
  // To another host. Throws Refusal.
  virtual std::unique_ptr<Attachment> attach(const Route& route) = 0;
  virtual bool is_up(uint32_t device) const = 0;
};

}  // namespace weir::verbs
