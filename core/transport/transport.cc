#include "weir/core/transport/transport.h"

#include "weir/core/topology/routing.h"

namespace weir {

Packet addressed_from(QpId qp, const QueuePairSpec& spec, PacketKind kind) {
  Packet packet;
  packet.qp = far_qp(qp);
  packet.destination = spec.peer_nic;
  packet.path_hash = path_hash_of(spec);
  packet.kind = kind;
  return packet;
}

}  // namespace weir
