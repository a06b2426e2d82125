#include "weir/ns3-scenarios/model/payloads.h"

#include <utility>

#include "weir/core/assert.h"
#include "weir/core/wire/ip_frame.h"

namespace weir::sim {

uint8_t Payload::tos_in(const Packet& carrier) const {
  return tos_of(dscp, carrier.ecn == ecn_of(tos) ? static_cast<Ecn>(tos & 3U) : carrier.ecn);
}

void Payloads::load(Packet& carrier, Payload payload) {
  // The count wraps, and 0 is no handle.
  do {
    carrier.handle = ++last_handle_;
  } while (carrier.handle == 0 || waiting_.contains(carrier.handle));
  waiting_.emplace(carrier.handle, std::move(payload));
}

const Payload* Payloads::find(const Packet& carrier) const {
  const auto found = may_have_one(carrier) ? waiting_.find(carrier.handle) : waiting_.end();
  return found == waiting_.end() ? nullptr : &found->second;
}

Payload Payloads::unload(const Packet& carrier) {
  const auto entry = waiting_.extract(carrier.handle);
  WEIR_ASSERT(!entry.empty());
  return entry.mapped();
}

}  // namespace weir::sim
