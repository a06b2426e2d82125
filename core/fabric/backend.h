#pragma once

#include <functional>
#include <memory>

#include "weir/core/engine/engine.h"
#include "weir/core/nic/bulk_path.h"
#include "weir/core/nic/host_path.h"
#include "weir/core/transport/transport_store.h"

namespace weir {

// What the simulators and the lab each supply to the model. One that has real frames, or trace
// sources, also attaches a Wire to each port.
struct Backend {
  Engine& engine;
  std::function<HostPath&(PortId nic)> host_path;
  // For a transport that the model does not have. It must outlive the run.
  TransportStore* transports = nullptr;
  // With this the fabric can carry messages as fluid too.
  BulkPath* bulk_path = nullptr;
};

}  // namespace weir
