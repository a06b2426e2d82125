#pragma once

#include <optional>
#include <vector>

#include "weir/core/fifo.h"
#include "weir/core/packet.h"
#include "weir/core/transport/uec/header.h"

namespace weir {

// The receiving half of an Ultra Ethernet connection. It takes packets in any order.
class UecReceiver {
 public:
  // Takes data or a trimmed header, and gives the answer if one is due.
  std::optional<UecAnswer> take(const Packet& packet) {
    const auto data = packet.header<UecData>();
    const int32_t ahead = uec_distance(expected_, data.psn);
    const auto place = static_cast<uint32_t>(ahead);
    while (ahead >= 0 && arrived_.size() <= place) arrived_.push(std::nullopt);
    const bool is_new = ahead >= 0 && !arrived_[place];

    UecAnswer answer{.expected = expected_, .psn = data.psn, .entropy = data.entropy};
    answer.attempt = data.attempt & kUecAttemptMask;
    answer.is_nack = is_new && packet.kind == PacketKind::trimmed;
    answer.is_marked = packet.ecn == Ecn::congested;
    if (is_new && !answer.is_nack) {
      arrived_[place] = data;
      // The ACK that a later packet asked for has gone without this one.
      const bool is_straggler = uec_distance(data.psn, last_request_) > 0;
      if (data.ack_requested && !is_straggler) last_request_ = data.psn;
      if (!data.ack_requested && !is_straggler && !answer.is_marked &&
          unreported_.size() < answer.others.size()) {
        unreported_.push_back(data.psn);
        return std::nullopt;
      }
    }
    for (size_t i = 0; i < unreported_.size(); ++i) {
      const int32_t offset = uec_distance(data.psn, unreported_[i]);
      if (offset == static_cast<int16_t>(offset)) answer.others[i] = static_cast<int16_t>(offset);
    }
    unreported_.clear();
    return answer;
  }

  // The next packet in order, if it has come.
  std::optional<UecData> pop() {
    if (arrived_.empty() || !arrived_.front()) return std::nullopt;
    ++expected_;
    return arrived_.pop();
  }

  uint32_t expected() const { return expected_; }

 private:
  uint32_t expected_ = 0;
  uint32_t last_request_ = 0;
  Fifo<std::optional<UecData>> arrived_;  // from `expected_` on
  std::vector<uint32_t> unreported_;
};

}  // namespace weir
