#include "weir/verbs/device/adapter.h"

#include <algorithm>

#include "weir/core/wire/qp_numbers.h"
#include "weir/verbs/device/queue_pair.h"

namespace weir::verbs {
namespace {

constexpr uint32_t kMulticastQpNumber = 0xffffff;

}  // namespace

Adapter::Adapter(std::vector<Device> devices, TransportContext& context, Network& network,
                 Observer& observer)
    : devices_(std::move(devices)),
      context_(context),
      network_(network),
      observer_(observer),
      loopback_(*this, context, devices_.front().rate),
      last_number_(kFirstProgramQpNumber) {}

ibv_mtu Adapter::active_mtu() const {
  uint32_t mtu = IBV_MTU_4096;
  while (mtu > IBV_MTU_256 && bytes_of_mtu(mtu) > context_.settings.mtu) --mtu;
  return static_cast<ibv_mtu>(mtu);
}

void Adapter::follow_links() {
  for (uint32_t i = 0; i < devices_.size(); ++i) {
    const bool is_up = network_.is_up(i);
    if (std::exchange(devices_[i].was_up, is_up) == is_up) continue;
    for (const Context* context : devices_[i].contexts)
      context->announce(0, is_up ? IBV_EVENT_PORT_ACTIVE : IBV_EVENT_PORT_ERR);
  }
}

uint32_t Adapter::add(QueuePair& pair) {
  require(pairs_.size() < kMostObjects, ENOMEM);
  do {
    if (++last_number_ == kMulticastQpNumber) last_number_ = kFirstProgramQpNumber;
  } while (!pairs_.try_emplace(last_number_, &pair).second);
  return last_number_;
}

std::unique_ptr<Attachment> Adapter::attach(const Route& route) {
  const bool is_own = std::ranges::count(devices_, route.peer_address, &Device::address) != 0;
  return is_own ? loopback_.attach(route) : network_.attach(route);
}

void Adapter::receive(Time now, const Packet& packet, const RoceFrame& frame) {
  if (const auto found = pairs_.find(frame.destination_qp); found != pairs_.end())
    found->second->receive(now, packet, frame);
}

std::span<uint8_t> Adapter::begin_frame(const RoceFrame& fields, Bytes payload) {
  payload_.assign(static_cast<size_t>(payload.count()), 0);
  outgoing_ = fields;
  outgoing_.payload = payload_;
  return payload_;
}

void Adapter::retire(Time now, std::unique_ptr<Attachment> attachment,
                     std::unique_ptr<Transport> transport, Time quiet_from) {
  attachment->serve(nullptr);
  retired_.erase(retired_.begin(), retired_.lower_bound(now));
  retired_.emplace(std::max(now, quiet_from), Retired{std::move(attachment), std::move(transport)});
}

}  // namespace weir::verbs
