#include "weir/core/telemetry/fabric_view.h"

#include <fmt/format.h>

#include "weir/core/topology/buffer_sizes.h"

namespace weir {

FabricView::FabricView(const FabricConfig& fabric)
    : topology_(fabric.topology),
      policy_(fabric.policy),
      largest_frame_(fabric.transport.largest_frame()),
      is_scheduled_(fabric.switching.scheduled.has_value()) {
  for (NodeId node = topology_.host_count(); node < topology_.node_count(); ++node) {
    pools_.push_back(shared_pool_size(fabric, node));
  }
}

std::string FabricView::name_of(PortId port, ClassId id) const {
  return fmt::format("{}, class '{}'", topology_.port_name(port), policy_.classes[id].name);
}

}  // namespace weir
