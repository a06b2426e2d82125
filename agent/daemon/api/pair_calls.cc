#include "weir/agent/daemon/api/pair_calls.h"

#include "weir/json/message_reader.h"

namespace weir::agent {
namespace {

HostPrograms& programs_named(const MessageReader& in, std::list<ManagedNic>& nics) {
  for (ManagedNic& nic : nics) {
    if (in.has("dev") ? in.text("dev") == nic.name() : nics.size() == 1) return nic.programs();
  }
  throw RunError("\"dev\" must be one of the agent's interfaces");
}

uint32_t read_qp(const MessageReader& in, const char* key) {
  constexpr uint32_t kQpNumbers = 1U << 24U;
  const uint32_t number = in.index(key, kQpNumbers);
  in.number(key, 1, kQpNumbers - 1);
  return number;
}

void forget_qp(QueuePairMaps& maps, uint32_t own_qp) {
  for (const QueuePairMaps::Slot slot : maps.in_use()) {
    if (maps[slot].own_qp == own_qp) maps.remove(slot);
  }
}

}  // namespace

void pair_queue_pair(const Json& call, std::list<ManagedNic>& nics) {
  const MessageReader in(call);
  in.allow_keys({"dev", "qp", "peer", "peer_qp"});
  const std::optional<IpAddress> peer = IpAddress::parse(in.text("peer"));
  if (!peer) throw RunError("\"peer\" must be an IPv4 or IPv6 address");
  const QueuePairing pairing{*peer, read_qp(in, "qp"), read_qp(in, "peer_qp")};
  HostPrograms& programs = programs_named(in, nics);
  forget_qp(programs.queue_pairs(), pairing.own_qp);
  if (!programs.add_queue_pair(pairing))
    throw RunError("every slot is in use; unpair some, or raise --queue-pairs");
}

void unpair_queue_pair(const Json& call, std::list<ManagedNic>& nics) {
  const MessageReader in(call);
  in.allow_keys({"dev", "qp"});
  forget_qp(programs_named(in, nics).queue_pairs(), read_qp(in, "qp"));
}

}  // namespace weir::agent
