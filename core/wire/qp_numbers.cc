#include "weir/core/wire/qp_numbers.h"

namespace weir {

void ProgramQpNumbers::add(QpId qp, End own, End peer, bool is_datagram) {
  ends_[qp] = {own, peer, false};
  ends_[far_qp(qp)] = {peer, own, is_datagram};
  ages_[key_of(own, peer, qp)] = ages_[key_of(peer, own, far_qp(qp))] = ++added_;
}

void ProgramQpNumbers::remove(QpId qp) {
  for (const QpId end : {qp, far_qp(qp)}) {
    const Named named = ends_.at(end);
    ages_.erase(key_of(named.own, named.peer, end));
    ends_.erase(end);
  }
}

std::optional<QpId> ProgramQpNumbers::search(End own, End peer, bool receives_datagrams) const {
  std::optional<QpId> latest;
  uint64_t latest_age = 0;
  const auto end = ages_.upper_bound(
      key_of(own, {peer.address, peer.number == 0 ? UINT32_MAX : peer.number}, kNoQp));
  for (auto at = ages_.lower_bound(key_of(own, peer, 0)); at != end; ++at) {
    const QpId qp = std::get<4>(at->first);
    if (ends_.at(qp).receives_datagrams != receives_datagrams || at->second < latest_age) continue;
    latest = qp;
    latest_age = at->second;
  }
  return latest;
}

std::optional<QpId> ProgramQpNumbers::find(End own, End peer) const {
  return search(own, peer, false);
}

std::optional<QpId> ProgramQpNumbers::receiver_of(const RoceFrame& frame) const {
  return search({frame.destination_address, frame.destination_qp},
                {frame.source_address, frame.source_qp}, frame.is_datagram());
}

}  // namespace weir
